"""`generate_all` beside the same methods in one process. Each starts cold, in a process of its own.

The job's time starts once Ray is up. It includes starting the workers, the metrics and the report's pictures.
"""

import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.measuring import (
    LABGEN,
    Inputs,
    Row,
    cost,
    in_fresh_process,
    require_same,
    side_by_side,
    timed,
)
from labgen_ray.cluster.settings import ClusterSettings
from labgen_ray.cluster.startup import embedded
from labgen_ray.datasets.layouts import find_videos
from labgen_ray.datasets.settings import DatasetSettings
from labgen_ray.datasets.video import Video
from labgen_ray.generation.driver import generate_all
from labgen_ray.methods.auto import Auto
from labgen_ray.methods.base import Method, Workbench
from labgen_ray.methods.labgen_p import LabgenP
from labgen_ray.selection.tiles import TilePool
from labgen_ray.semantics.segmenter import Segmenter
from labgen_ray.semantics.settings import DinoSettings
from labgen_ray.storage.location import Location
from labgen_ray.storage.output import OutputFolder
from labgen_ray.video.images import read_image, write_image

COPIES, RUNS = 32, 3


def measure(inputs: Inputs) -> Iterator[Row]:
    video = Path(inputs.need("video"))
    with TemporaryDirectory() as folder:
        for index in range(COPIES):
            shutil.copy(video, Path(folder, f"{index}{video.suffix}"))
        copies = find_videos(DatasetSettings(name="folder", root=folder))
        name = f"`generate_all` with `labgen_p` on {COPIES} copies, against in-process"
        yield cost(name, *_compare(copies, LabgenP()), at_most=1.2)
        job = "-m jobs.generate_all +dataset=folder dataset.root=. dataset.include=[0] redo=true"
        commands = (
            [sys.executable, *job.split(), "method=labgen_p"],
            [*LABGEN, f"0{video.suffix}", "--method=labgen_p"],
        )
        runs = (partial(subprocess.run, one, cwd=folder, check=True, capture_output=True) for one in commands)
        name = "The whole command on one copy, against `labgen`"
        yield cost(name, *side_by_side(*runs, runs=5), at_most=3)
    sbi = find_videos(DatasetSettings(name="sbi"), inputs.need("data"))
    yield cost(f"The same with `auto` on {len(sbi)} SBI videos", *_compare(sbi, Auto()), at_most=1.2)


def _compare(videos: Sequence[Video], settings: Method) -> list[float]:
    method, seconds = settings.prepared(DinoSettings()), []
    for _ in range(RUNS):
        with TemporaryDirectory() as folder:
            job, alone = Location.parse(folder) / "job", Location.parse(folder) / "alone"
            seconds.append(
                [
                    in_fresh_process(_on_ray, videos, method, job),
                    in_fresh_process(_here, videos, method, alone),
                ]
            )
            for video in videos:
                require_same(*(read_image(output / video.key / "background.png") for output in (job, alone)))
    return np.median(seconds, axis=0).tolist()


def _on_ray(videos: Sequence[Video], method: Method, output: Location) -> float:
    folder, cluster = OutputFolder.create(output), ClusterSettings()
    with embedded():
        return timed(lambda: generate_all(videos, folder, method=method, cluster=cluster))[0]


def _here(videos: Sequence[Video], method: Method, output: Location) -> float:
    def run() -> None:
        network = method.network
        segmenter = Segmenter.in_process(network) if method.needs_network else Segmenter(network, [])
        for video in videos:
            picture = method.run(video.subject(), Workbench(segmenter, TilePool())).picture
            write_image(output / video.key / "background.png", picture)

    return timed(run)[0]
