"""Core-seconds and bytes per stage for an hour of 1080p at 25 frames a second.

The hour is the start of the given video, enlarged and looped, in H.264. Stages that take every frame are
timed on a part of it.
"""

import time
from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

import cv2
from fsspec.implementations.local import LocalFileSystem
from fsspec.spec import AbstractBufferedFile

from benchmarks.clips import RATE, given_video, looped, resized
from benchmarks.measuring import Inputs, Row, amount, cost
from labgen_ray.core.frames import ArrayFrames
from labgen_ray.scene.pipeline import auto
from labgen_ray.selection.labgen_p import labgen_p
from labgen_ray.selection.tiles import TilePool
from labgen_ray.semantics.priors_file import universal_priors
from labgen_ray.semantics.segmenter import Segmenter
from labgen_ray.semantics.settings import DinoSettings
from labgen_ray.storage.location import REMOTE_BLOCK_BYTES, Location
from labgen_ray.video.file import VideoFile

FRAMES_PER_HOUR, PART, NETWORK_PART = 3600 * RATE, 500, 24


class MeteredFile(Location):
    """Reads in the blocks that S3 would be asked for, and counts them."""

    fetched = 0

    def open(self) -> BinaryIO:
        disk, path = self.filesystem, self.path

        class File(AbstractBufferedFile):  # type: ignore[misc]
            def _fetch_range(self, start: int, end: int) -> bytes:
                block = disk.cat_file(path, start, end)
                MeteredFile.fetched += len(block)
                return block

        return File(disk, path, block_size=REMOTE_BLOCK_BYTES)


def core_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def measure(inputs: Inputs) -> Iterator[Row]:
    source = given_video(inputs)
    cv2.setNumThreads(1)
    segmenter, priors, tiles = Segmenter.in_process(DinoSettings()), universal_priors("dino"), TilePool()
    with TemporaryDirectory() as folder:
        hour = Path(folder, "hour.mp4")
        looped(resized(source, Path(folder, "large.mp4"), (1920, 1080), PART), hour, FRAMES_PER_HOUR)
        video = VideoFile(MeteredFile(LocalFileSystem(), str(hour)))
        frames = list(islice(video, PART))
        labgen_p(ArrayFrames(frames[:3]), tiles, n=3, s=2)
        deque(segmenter.motion_scores(frames[-2:], priors, "cv"), 0)
        stages: dict[str, tuple[Callable[[], object], int]] = {
            "Decoding an hour of 1080p": (lambda: deque(islice(video, PART), 0), PART),
            "`labgen_p` on its frames": (lambda: labgen_p(ArrayFrames(frames), tiles, n=3, s=19), PART),
            "`dino` on its frames": (
                lambda: deque(segmenter.motion_scores(frames[:NETWORK_PART], priors, "cv"), 0),
                NETWORK_PART,
            ),
        }
        for name, (work, part) in stages.items():
            yield Row(name, amount(core_seconds(work) * FRAMES_PER_HOUR / part, "core-s"))
        frames.clear()
        auto(ArrayFrames(list(islice(source, 30))), tiles)  # compiles
        MeteredFile.fetched = 0
        seconds = core_seconds(lambda: auto(video, tiles))
        yield Row("All of `auto` on that hour", amount(seconds, "core-s"))
        sizes = MeteredFile.fetched / 1e9, hour.stat().st_size / 1e9
        yield cost("What `auto` fetches, against the whole file", *sizes, unit="GB")
