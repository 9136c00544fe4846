"""Ten times the frames, from a file, and ten times the pixels, from memory."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from benchmarks.clips import given_video, looped
from benchmarks.measuring import Inputs, Row, cost, in_fresh_process, peak_gb, side_by_side, timed
from labgen_ray.core.arrays import Image
from labgen_ray.core.frames import ArrayFrames, FrameSource
from labgen_ray.selection.labgen_p import labgen_p
from labgen_ray.selection.temporal_median import temporal_median
from labgen_ray.selection.tiles import TilePool

METHODS: dict[str, Callable[[FrameSource, TilePool], Image]] = {
    "labgen_p": partial(labgen_p, n=3, s=19),
    "median": temporal_median,
}
FRAMES_IN_MEMORY, RUNS = 240, 3


def measure(inputs: Inputs) -> Iterator[Row]:
    video = given_video(inputs)
    with TemporaryDirectory() as folder:
        files = [looped(video, Path(folder, f"{laps}.mp4"), laps * video.length) for laps in (10, 1)]
        for name in METHODS:
            runs = [[in_fresh_process(_from_file, name, file) for file in files] for _ in range(RUNS)]
            seconds, memory = np.median(runs, axis=0).T
            yield cost(f"`{name}`, ten times the frames: time", *seconds, at_most=11)
            yield cost("The same: peak memory", *memory, at_most=1.1, unit="GB")

    small = list(islice(video, FRAMES_IN_MEMORY))
    large = [cv2.resize(frame, None, fx=math.sqrt(10), fy=math.sqrt(10)) for frame in small]
    for name, method in METHODS.items():
        works = [partial(method, ArrayFrames(frames), TilePool()) for frames in (large, small)]
        works[1]()  # loads the kernels
        yield cost(f"`{name}`, ten times the pixels: time", *side_by_side(*works, runs=5), at_most=11)


def _from_file(name: str, video: FrameSource) -> tuple[float, float]:
    METHODS[name](ArrayFrames(list(islice(video, 2))), TilePool())  # loads the kernels
    return timed(lambda: METHODS[name](video, TilePool()))[0], peak_gb()
