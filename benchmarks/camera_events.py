"""Planted events that are found, and false alarms, on simulated weeks of cameras."""

import argparse
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2

from benchmarks.weeks import HOURS, SIZE, START, Planted, Week
from labgen_ray import read_video
from labgen_ray.cameras.archive import Archive
from labgen_ray.cameras.catalogue import Schedule
from labgen_ray.cameras.naming import named_time
from labgen_ray.cameras.state import CameraEvent
from labgen_ray.cameras.update import Update
from labgen_ray.core.arrays import Image
from labgen_ray.datasets.settings import DatasetSettings
from labgen_ray.methods.auto import Auto
from labgen_ray.methods.base import Workbench
from labgen_ray.selection.tiles import TilePool
from labgen_ray.semantics.segmenter import Segmenter
from labgen_ray.storage.location import Location
from labgen_ray.storage.output import OutputFolder

HOURLY = Schedule(3600, repeats=True)
REPORTED_AS = {"bumped": "moved", "turned": "moved", "zoomed": "moved", "left": "changed", "taken": "changed"}


def week_of(clips: Sequence[str], seed: int) -> Week:
    def frames(clip: str, count: int) -> list[Image]:
        return [cv2.resize(one, SIZE, interpolation=cv2.INTER_AREA) for one in read_video(clip).sample(count)]

    own = clips[seed % len(clips)]
    return Week(frames(own, 120), [frames(clip, 1)[0] for clip in clips if clip != own], seed)


def is_of(event: CameraEvent, planted: Planted) -> bool:
    hour = (named_time(event.began) - START) // 3600
    if event.kind != REPORTED_AS.get(planted.kind, planted.kind) or hour not in planted.hours:
        return False
    if event.box is None:
        return planted.kind in event.detail or event.kind != "moved"
    return all(
        event.box[k] < planted.box[k] + planted.box[k + 2]
        and planted.box[k] < event.box[k] + event.box[k + 2]
        for k in (0, 1)
    )


def run_week(clips: Sequence[str], scratch: Path, seed: int) -> tuple[list[Planted], list[CameraEvent]]:
    cv2.setNumThreads(1)
    week, root, now = week_of(clips, seed), Location.parse(f"{scratch}/{seed}"), START + 3600 * HOURS
    week.write(Path(root.path, "in/gate"))
    (camera,) = Archive(root / "in", DatasetSettings(name="cameras"), HOURLY, now).cameras()
    method = Auto().prepared()
    bench = Workbench(Segmenter(method.network, []), TilePool(cores=1))
    return week.planted, Update(method, HOURLY, OutputFolder.create(root / "out"), now)(camera, bench).events


def print_scores(weeks: Sequence[tuple[list[Planted], list[CameraEvent]]]) -> None:
    planted, found, false = Counter[str](), Counter[str](), Counter[str]()
    for truth, events in weeks:
        planted.update(one.kind for one in truth)
        found.update(one.kind for one in truth if any(is_of(event, one) for event in events))
        false.update(event.kind for event in events if not any(is_of(event, one) for one in truth))
    print("| Planted | Found |\n|---|---|")
    for kind, count in sorted(planted.items()):
        print(f"| {kind} | {found[kind]} of {count} |")
    print(f"| all | {found.total() / planted.total():.0%} |")
    print(f"False alarms per camera and week: {false.total() / len(weeks):.2f}", dict(false))


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.camera_events", description=__doc__)
    parser.add_argument("clips", nargs="+", help="two or more videos of fixed cameras; the weeks take turns")
    parser.add_argument("--seeds", nargs=2, type=int, default=(0, 6), metavar=("FIRST", "COUNT"))
    parser.add_argument("--keep", metavar="DIR", help="for the recordings and the results")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch, ProcessPoolExecutor() as processes:
        run = partial(run_week, options.clips, Path(options.keep or scratch))
        print_scores(list(processes.map(run, range(options.seeds[0], sum(options.seeds)))))


if __name__ == "__main__":
    main()
