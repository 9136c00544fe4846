"""What a period with ten times the footage costs, and a rerun over 100 cameras after one new file.

The recordings are the given video in files of 40 frames, repeated. They go to a new folder in the bucket,
which is deleted afterwards.
"""

import time
from collections.abc import Iterator
from fractions import Fraction
from itertools import batched, count, islice
from tempfile import TemporaryDirectory
from typing import Any
from uuid import uuid4

import cv2

from benchmarks.clips import given_video
from benchmarks.measuring import Inputs, Row, amount, cost, verdict
from labgen_ray.cameras.archive import Archive
from labgen_ray.cameras.catalogue import Schedule
from labgen_ray.cameras.driver import update_cameras
from labgen_ray.cameras.update import Update
from labgen_ray.cluster.settings import ClusterSettings
from labgen_ray.cluster.startup import embedded
from labgen_ray.core.frames import Shot
from labgen_ray.datasets.settings import DatasetSettings
from labgen_ray.methods.auto import Auto
from labgen_ray.methods.base import Workbench
from labgen_ray.methods.labgen_p import LabgenP
from labgen_ray.selection.tiles import TilePool
from labgen_ray.semantics.segmenter import Segmenter
from labgen_ray.semantics.settings import DinoSettings
from labgen_ray.storage.location import Location
from labgen_ray.storage.output import OutputFolder
from labgen_ray.video.file import VideoFile
from labgen_ray.video.writer import write_video

START, FILE_SECONDS, FILES, CAMERAS = 1_780_002_000, 4, 20, 100
HOURLY, DATASET = Schedule(3600, repeats=True), DatasetSettings(name="cameras")


def cut(video: VideoFile) -> list[bytes]:
    with TemporaryDirectory() as folder:
        file, files = Location.parse(f"{folder}/a.mp4"), []
        for frames in islice(batched((cv2.resize(frame, (384, 288)) for frame in video), 40), FILES):
            write_video(file, map(Shot, frames, count(1)), Fraction(10))
            files.append(file.read())
    return files


def compare_periods(root: Location, files: list[bytes]) -> Iterator[Row]:
    for times in (1, 10):
        for index, content in enumerate(files * times):
            (root / f"in/x{times}/{START + FILE_SECONDS * index}.mp4").write(content)
    cameras, output = (
        Archive(root / "in", DATASET, HOURLY, time.time()).cameras(),
        OutputFolder.create(root / "out"),
    )
    fetched: list[int] = []

    def count(parsed: dict[str, Any], **_: Any) -> None:
        fetched.append(parsed.get("ContentLength", 0))

    root.filesystem.s3.meta.events.register("after-call.s3.GetObject", count)
    for settings in (LabgenP(), Auto()):
        method, costs = settings.prepared(DinoSettings()), []
        for camera in (cameras[1], *cameras):  # the first run compiles and loads
            bench = Workbench(Segmenter.in_process(method.network), TilePool())
            method = method.matched_to(bench.segmenter.classes) if method.needs_network else method
            fetched.clear()
            start = time.perf_counter()
            Update(method, HOURLY, output, time.time(), redo=True)(camera, bench)
            costs.append((time.perf_counter() - start, sum(fetched) / 1e6))
        seconds, sizes = zip(costs[2], costs[1], strict=True)
        name = f"A camera's period of {10 * FILES} files, against {FILES}, with `{settings.name}`"
        yield cost(name, *seconds, at_most=2)
        yield cost("The same: bytes fetched", *sizes, at_most=2, unit="MB")


def rerun_many(root: Location, files: list[bytes]) -> Iterator[Row]:
    def run() -> tuple[int, float]:
        start, archive = time.perf_counter(), Archive(root / "in", DATASET, HOURLY, time.time())
        archive.resume(root / "out", "")
        update = Update(LabgenP().prepared(), HOURLY, OutputFolder.create(root / "out"), time.time())
        outcomes = update_cameras(archive, archive.cameras(), update, cluster=ClusterSettings())
        return sum(status.computed for _, status in outcomes.done), time.perf_counter() - start

    for camera in range(CAMERAS):
        for hour in range(2):
            (root / f"in/{camera}/{START + 3600 * hour}.mp4").write(files[hour])
    with embedded():
        first, first_seconds = run()
        (root / f"in/7/{START + 3600 + FILE_SECONDS}.mp4").write(files[2])
        again, seconds = run()
    cells = f"{again} in {amount(seconds, 's')}", f"{first} in {amount(first_seconds, 's')}", ""
    name = f"Periods that {CAMERAS} cameras compute after one new file, against the first run"
    yield Row(name, *cells, verdict("1", again == 1))


def measure(inputs: Inputs) -> Iterator[Row]:
    root, files = Location.parse(inputs.need("bucket")) / uuid4().hex, cut(given_video(inputs))
    try:
        yield from compare_periods(root / "one", files)
        yield from rerun_many(root / "many", files)
    finally:
        root.filesystem.rm(root.path, recursive=True)
