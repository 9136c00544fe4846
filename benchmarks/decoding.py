"""`labgen_p` from the file, beside the least that it could cost: decoding to colours. On one core."""

from collections.abc import Iterator
from functools import partial

import cv2

from benchmarks.clips import given_video
from benchmarks.measuring import Inputs, Row, cost, keep_to_one_core, side_by_side
from labgen_ray.core.memory import reuse_freed_frames
from labgen_ray.selection.labgen_p import labgen_p
from labgen_ray.selection.tiles import TilePool


def measure(inputs: Inputs) -> Iterator[Row]:
    keep_to_one_core()
    video = given_video(inputs)
    reuse_freed_frames()
    run = partial(labgen_p, video, TilePool(tiles=1), n=3, s=19)
    run()  # compiles
    seconds = side_by_side(run, partial(_decode, inputs.need("video")), runs=7)
    yield cost("`labgen_p` at S=19 from the file, against OpenCV's decoding", *seconds, at_most=2.5)


def _decode(file: str) -> None:
    capture = cv2.VideoCapture(file, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
    while capture.read()[0]:
        pass
