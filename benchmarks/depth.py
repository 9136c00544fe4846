"""What 16 bits cost beside 8: the tool, on the same frames in the same kind of file."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import cv2
import numpy as np
import tifffile

from benchmarks.clips import given_video
from benchmarks.measuring import Inputs, Row, cost, peak_of, timed
from labgen_ray.core.arrays import Array

METHODS, RUNS, LENGTH, PHOTOGRAPHS = ("auto", "labgen_p", "median"), 3, 400, 8


def measure(inputs: Inputs) -> Iterator[Row]:
    frames = np.stack(list(islice(given_video(inputs), LENGTH)))
    for name, save in {
        "a thermal TIFF stack": partial(_stack, frames[..., 1], 29300, 3),
        "a colour TIFF stack": partial(_stack, frames, 0, 257),
        "24-megapixel TIFFs": partial(_photographs, frames[:: LENGTH // PHOTOGRAPHS]),
        "10-bit HEVC": partial(_video, frames),
    }.items():
        with TemporaryDirectory() as scratch:
            files = [str(save(Path(scratch, str(is_deep)), is_deep)) for is_deep in (True, False)]
            for method in METHODS:
                runs = [
                    partial(peak_of, file, f"--method={method}", "-o", f"{scratch}/a.tif") for file in files
                ]
                results = np.array([[timed(run) for run in runs] for _ in range(1 + RUNS)][1:])
                seconds, peaks = np.median(results, axis=0).T
                yield cost(f"`{method}` on {name}", *seconds, at_most=2)
                yield cost("The same: peak memory", *peaks, at_most=2, unit="GB")


def _deepened(frame: Array, zero: int, step: int) -> Array:
    """With noise in the low bits, as a sensor has."""
    noise = np.random.default_rng(int(frame.sum())).integers(0, step, frame.shape, np.uint16)
    return cv2.add(zero + frame * np.uint16(step), noise)


def _stack(frames: Array, zero: int, step: int, stem: Path, is_deep: bool) -> Path:
    with tifffile.TiffWriter(file := stem.with_suffix(".tif")) as stack:
        for frame in frames:
            stack.write(_deepened(frame, zero, step) if is_deep else frame, contiguous=True)
    return file


def _photographs(frames: Array, folder: Path, is_deep: bool) -> Path:
    folder.mkdir()
    for number, frame in enumerate(frames):
        large = cv2.resize(frame, (6000, 4000))
        tifffile.imwrite(folder / f"{number}.tif", _deepened(large, 0, 257) if is_deep else large)
    return folder


def _video(frames: Array, stem: Path, is_deep: bool) -> Path:
    with av.open(file := stem.with_suffix(".mp4"), "w") as video:
        options = {"preset": "ultrafast", "x265-params": "log-level=none"}
        stream = video.add_stream("libx265", 25, options)
        assert isinstance(stream, av.VideoStream)
        stream.height, stream.width = frames.shape[1:3]
        stream.pix_fmt = "yuv420p10le" if is_deep else "yuv420p"
        for frame in frames:
            video.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="rgb24")))
        video.mux(stream.encode())
    return file
