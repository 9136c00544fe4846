"""`median` on decoded frames and one core, beside NumPy's."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from benchmarks.clips import given_video
from benchmarks.measuring import Inputs, Row, keep_to_one_core, require_same, side_by_side, speed_up
from labgen_ray.core.frames import ArrayFrames
from labgen_ray.selection.temporal_median import temporal_median
from labgen_ray.selection.tiles import TilePool


def measure(inputs: Inputs) -> Iterator[Row]:
    keep_to_one_core()
    frames = np.stack(list(given_video(inputs)))
    ours = partial(temporal_median, ArrayFrames(frames), TilePool(tiles=1))
    require_same(ours(), np.floor(np.median(frames, axis=0)))
    seconds = side_by_side(ours, lambda: np.median(frames, axis=0), runs=3)
    yield speed_up("`median`, against NumPy's over the stacked frames", *seconds, at_least=10)
