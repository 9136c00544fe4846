"""The least that a feature could cost: `python -m benchmarks.floors NAME PATH...` only reads and writes."""

import sys
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import cv2
import numpy as np


def frames_of(file: str) -> Iterator[Any]:
    capture = cv2.VideoCapture(file)
    while (frame := capture.read()[1]) is not None:
        yield frame


def video(file: str) -> None:
    deque(frames_of(file), 0)


def videos(folder: str) -> None:
    for file in Path(folder).iterdir():
        video(str(file))


def to_masks(file: str) -> None:
    Path("floor").mkdir(exist_ok=True)
    for number, frame in enumerate(frames_of(file)):
        cv2.imwrite(f"floor/{number}.png", np.zeros(frame.shape[:2], np.uint8))


def videos_to_masks(folder: str) -> None:
    for file in Path(folder).iterdir():
        to_masks(str(file))


def to_video(file: str) -> None:
    _encode(file, "libx264", "yuv420p", {"crf": "16", "preset": "veryfast", "bf": "0"})


def to_lossless(file: str) -> None:
    _encode(file, "ffv1", "bgra", {})


def _encode(file: str, codec: str, layout: str, options: dict[str, str]) -> None:
    import av

    with av.open("floor.mkv", "w") as container:
        stream: Any = container.add_stream(codec, 25, options)
        stream.pix_fmt, (stream.height, stream.width) = layout, next(frames_of(file)).shape[:2]
        for frame in frames_of(file):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="bgr24")))
        container.mux(stream.encode())


def pictures(*folders: str) -> None:
    files = [str(file) for folder in folders for file in Path(folder).rglob("*.*g")]
    with ThreadPoolExecutor(cv2.getNumberOfCPUs()) as threads:
        deque(threads.map(lambda file: cv2.imread(file, cv2.IMREAD_UNCHANGED) is None, files), 0)


def with_masks(file: str) -> None:
    video(file)
    pictures("rivals/a")


def fetched(folder: str) -> None:
    import fsspec

    bucket = fsspec.filesystem("s3")
    for content in bucket.cat(bucket.ls(folder)).values():
        cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR)


def stack(file: str) -> None:
    import tifffile

    with tifffile.TiffFile(file) as tiff:
        deque((page.asarray() for page in tiff.pages), 0)


def array(file: str) -> None:
    np.load(file, "r").max()


if __name__ == "__main__":
    bytes(31 << 20)  # glibc then reuses the frames' memory, as it does for us
    globals()[sys.argv[1]](*sys.argv[2:])
