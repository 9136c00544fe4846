"""What the recogniser of people adds to erasing, to tracks and to a burst of photographs."""

import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import pyarrow.parquet as pq

from benchmarks.clips import given_video, looped
from benchmarks.measuring import Inputs, Row, bounded, cost, in_fresh_process, timed
from labgen_ray import generate_background, save_motion
from labgen_ray.detection.erasing import People
from labgen_ray.detection.inspection import Inspection
from labgen_ray.semantics.recogniser import Recogniser

LONG = 12_000
"""Frames."""
STEPS = (Recogniser, "load"), (People, "cleared"), (Inspection, "offer"), (People, "finish")
"""All that erasing does for people. The run waits for each."""


def measure(inputs: Inputs) -> Iterator[Row]:
    data, video = Path(inputs.need("data")), given_video(inputs)
    with TemporaryDirectory() as scratch:
        for clip in (Path(inputs.need("video")), data / "still_people/classroom.mp4"):
            added, _ = in_fresh_process(_erasing, clip, scratch)
            yield bounded(f"Added to erasing {clip.name}", added, "s", at_most=8)
        added, whole = in_fresh_process(
            _erasing, looped(video, Path(scratch, "long.mp4"), LONG).file.path, scratch
        )
        yield cost(
            f"Erasing {LONG:,} frames, against that without people", whole, whole - added, at_most=1.05
        )
        for clip in (Path(inputs.need("video")), data / "cctv/junction.mp4"):
            yield bounded(
                f"CPU time per track of {clip.name}",
                in_fresh_process(_kinds, clip, scratch),
                "s",
                at_most=0.5,
            )
    seconds = [
        in_fresh_process(_burst, data / "photos/handheld_dam", moving_only) for moving_only in (False, True)
    ]
    yield cost("Seven photographs, against `--moving-only`", *seconds)


def _erasing(clip: Path | str, scratch: str) -> tuple[float, float]:
    """The seconds for people, and for all. Two runs would differ by more than the first."""
    spent = []

    def clocked(step: Callable[..., Any]) -> Callable[..., Any]:
        def run(*arguments: Any) -> Any:
            seconds, result = timed(partial(step, *arguments))
            spent.append(seconds)
            return result

        return run

    with ExitStack() as patches, warnings.catch_warnings(action="ignore"):
        for owner, name in STEPS:
            patches.enter_context(patch.object(owner, name, clocked(getattr(owner, name))))
        whole, _ = timed(lambda: save_motion(clip, erase=f"{scratch}/erased.mp4"))
    return sum(spent), whole


def _kinds(clip: Path, scratch: str) -> float:
    table, marks = f"{scratch}/objects.parquet", [time.process_time()]
    for kinds in (False, True):
        save_motion(clip, objects=table, kinds=kinds)
        marks.append(time.process_time())
    return (marks[2] - 2 * marks[1] + marks[0]) / len(pq.read_table(table)["track"].unique())


def _burst(folder: Path, moving_only: bool) -> float:
    with warnings.catch_warnings(action="ignore"):
        return timed(lambda: generate_background(folder, moving_only=moving_only))[0]
