"""Core-seconds and bytes per stage for an hour of 1080p at 25 frames a second.

The hour is the start of the given video, enlarged and looped, in H.264. Stages that take every frame are
timed on a part of it.
"""

import argparse
import time
from collections import deque
from collections.abc import Callable
from fractions import Fraction
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
from fsspec.implementations.local import LocalFileSystem
from fsspec.spec import AbstractBufferedFile

from benchmarks.auto_speed import RATE, loop_video
from labgen_ray.auto.method import auto
from labgen_ray.background.labgen_p import labgen_p
from labgen_ray.background.tiles import TilePool
from labgen_ray.data.priors_file import universal_priors
from labgen_ray.data.storage import REMOTE_BLOCK_BYTES, Location
from labgen_ray.data.video_file import VideoFile
from labgen_ray.data.video_writer import write_video
from labgen_ray.frames import ArrayFrames
from labgen_ray.semantics.segmenter import Segmenter
from labgen_ray.settings import DinoSettings

FRAMES_PER_HOUR, PART, NETWORK_PART = 3600 * RATE, 500, 24


class MeteredDisk(LocalFileSystem):  # type: ignore[misc]
    """Reads in the blocks that S3 would be asked for, and counts them."""

    fetched = 0

    def _open(self, path: str, *_: object, **__: object) -> AbstractBufferedFile:
        class File(AbstractBufferedFile):  # type: ignore[misc]
            def _fetch_range(self, start: int, end: int) -> bytes:
                block = LocalFileSystem().cat_file(path, start, end)
                MeteredDisk.fetched += len(block)
                return block

        return File(self, path, block_size=REMOTE_BLOCK_BYTES)


def core_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video")
    source = VideoFile(Location.parse(parser.parse_args().video))
    cv2.setNumThreads(1)
    segmenter, priors, tiles = Segmenter.in_process(DinoSettings()), universal_priors("dino"), TilePool()
    with TemporaryDirectory() as folder:
        large, hour = Location.parse(f"{folder}/large.mp4"), Path(folder, "hour.mp4")
        write_video(
            large, (cv2.resize(frame, (1920, 1080)) for frame in islice(source, PART)), Fraction(RATE)
        )
        loop_video(VideoFile(large), hour, 60)
        video = VideoFile(Location(MeteredDisk(), str(hour)))
        frames = list(islice(video, PART))
        labgen_p(ArrayFrames(frames[:3]), tiles, n=3, s=2)
        deque(segmenter.motion_scores(frames[-2:], priors, "cv"), 0)
        stages: dict[str, tuple[Callable[[], object], int]] = {
            "Decoding every frame": (lambda: deque(islice(video, PART), 0), PART),
            "`labgen_p` on them": (lambda: labgen_p(ArrayFrames(frames), tiles, n=3, s=19), PART),
            "`dino` on them": (
                lambda: deque(segmenter.motion_scores(frames[:NETWORK_PART], priors, "cv"), 0),
                NETWORK_PART,
            ),
        }
        print("| Per hour of video | Core-seconds | GB fetched |\n|---|---|---|")
        for name, (work, part) in stages.items():
            size = f"{hour.stat().st_size / 1e9:.2f}" * name.startswith("Decoding")
            print(f"| {name} | {core_seconds(work) * FRAMES_PER_HOUR / part:,.0f} | {size} |")
        frames.clear()
        MeteredDisk.fetched = 0
        seconds = core_seconds(lambda: auto(video, segmenter, tiles, universal=priors))
        print(f"| All of `auto` | {seconds:.0f} | {MeteredDisk.fetched / 1e9:.2f} |")


if __name__ == "__main__":
    main()
