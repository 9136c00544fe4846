"""`labgen_p` from the file, beside the least that it could cost: decoding to RGB. On one core."""

from collections import deque
from collections.abc import Iterator
from functools import partial

import numpy as np

from benchmarks.clips import given_video
from benchmarks.measuring import Inputs, Row, cost, keep_to_one_core, side_by_side
from labgen_ray.selection.labgen_p import labgen_p
from labgen_ray.selection.tiles import TilePool


def measure(inputs: Inputs) -> Iterator[Row]:
    keep_to_one_core()
    video = given_video(inputs)
    # Until it has freed a large block, glibc returns every frame to the system, which slows bare decoding.
    np.empty(30 * 10**6, np.uint8)
    run = partial(labgen_p, video, TilePool(tiles=1), n=3, s=19)
    run()  # compiles
    seconds = side_by_side(run, lambda: deque(video, 0), runs=5)
    yield cost("`labgen_p` at S=19 from the file, against decoding alone", *seconds, at_most=2.8)
