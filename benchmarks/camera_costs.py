"""What a period with ten times the footage costs, and a rerun over 100 cameras after one new file.

The recordings are the given video in files of 40 frames, repeated. They go to a new folder in the bucket,
which is deleted afterwards.
"""

import argparse
import time
from fractions import Fraction
from itertools import islice
from tempfile import TemporaryDirectory
from typing import Any
from uuid import uuid4

import cv2

from labgen_ray.background.tiles import TilePool
from labgen_ray.cameras.catalogue import Schedule, find_cameras
from labgen_ray.cameras.update import update_camera
from labgen_ray.cluster.cameras import update_cameras
from labgen_ray.cluster.startup import embedded
from labgen_ray.data.results import OutputFolder
from labgen_ray.data.storage import Location
from labgen_ray.data.video_file import VideoFile
from labgen_ray.data.video_writer import write_video
from labgen_ray.frames import chunks
from labgen_ray.generation import Method, Workbench
from labgen_ray.semantics.segmenter import Segmenter
from labgen_ray.settings import AutoSettings, ClusterSettings, DatasetSettings, DinoSettings, LabgenPSettings

START, FILE_SECONDS, FILES, CAMERAS = 1_780_002_000, 4, 20, 100
HOURLY, DATASET = Schedule(3600, repeats=True), DatasetSettings(name="cameras")


def cut(video: VideoFile) -> list[bytes]:
    with TemporaryDirectory() as folder:
        file, files = Location.parse(f"{folder}/a.mp4"), []
        for frames in islice(chunks((cv2.resize(frame, (384, 288)) for frame in video), 40), FILES):
            write_video(file, frames, Fraction(10))
            files.append(file.read())
    return files


def compare_periods(root: Location, files: list[bytes]) -> None:
    for times in (1, 10):
        for index, content in enumerate(files * times):
            (root / f"in/x{times}/{START + FILE_SECONDS * index}.mp4").write(content)
    cameras, output = find_cameras(root / "in", DATASET)[0], OutputFolder.create(root / "out")
    fetched: list[int] = []

    def count(parsed: dict[str, Any], **_: Any) -> None:
        fetched.append(parsed.get("ContentLength", 0))

    root.filesystem.s3.meta.events.register("after-call.s3.GetObject", count)
    for settings in (LabgenPSettings(), AutoSettings()):
        method, costs = Method.load(settings, DinoSettings()), []
        for camera in (cameras[1], *cameras):  # the first run compiles and loads
            bench = Workbench(Segmenter.in_process(DinoSettings()), TilePool())
            method = method.matched_to(bench.segmenter.classes) if method.needs_network else method
            fetched.clear()
            start = time.perf_counter()
            update_camera(method, HOURLY, output, True, camera, bench)
            costs.append((time.perf_counter() - start, sum(fetched)))
        (seconds, size), (more_seconds, more_size) = costs[1:]
        result = f"{more_seconds / seconds:.2f}× the time, {more_size / size:.2f}× the bytes"
        print(f"| `{settings.name}`, {10 * FILES} files against {FILES} | {result} | ≤ 2× |")


def rerun_many(root: Location, files: list[bytes]) -> None:
    def run() -> tuple[int, float]:
        start, cameras = time.perf_counter(), find_cameras(root / "in", DATASET)[0]
        tools: dict[str, Any] = {"segmenter": DinoSettings(), "cluster": ClusterSettings()}
        outcomes = update_cameras(
            cameras,
            OutputFolder.create(root / "out"),
            schedule=HOURLY,
            method=Method(LabgenPSettings()),
            **tools,
        )
        return sum(status.computed for _, status in outcomes.done), time.perf_counter() - start

    for camera in range(CAMERAS):
        for hour in range(2):
            (root / f"in/{camera}/{START + 3600 * hour}.mp4").write(files[hour])
    with embedded():
        print("| {} cameras, at first | {} periods, in {:.0f} s | |".format(CAMERAS, *run()))
        (root / f"in/7/{START + 3600 + FILE_SECONDS}.mp4").write(files[2])
        print("| Again, after one new file | {} period, in {:.0f} s | 1 |".format(*run()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video")
    parser.add_argument("bucket", help="such as s3://videos")
    options = parser.parse_args()
    files, root = cut(VideoFile(Location.parse(options.video))), Location.parse(options.bucket) / uuid4().hex
    print("| Measure | Result | Target |\n|---|---|---|")
    try:
        compare_periods(root / "one", files)
        rerun_many(root / "many", files)
    finally:
        root.filesystem.rm(root.path, recursive=True)


if __name__ == "__main__":
    main()
