"""`labgen` as a whole process beside the peer, and its memory on a 4K clip."""

import subprocess
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.clips import given_video, resized
from benchmarks.measuring import (
    LABGEN,
    Inputs,
    Row,
    bounded,
    peak_of,
    require_same,
    side_by_side,
    speed_up,
    timed,
)
from benchmarks.peer import run_peer
from labgen_ray.storage.location import Location
from labgen_ray.video.images import read_image

RUNS, S = 5, 19
FRAMES_AT_4K = {"auto": 300, "labgen_p": 300, "median": 300, "semantic": 100}
BUDGET_GB = 2.5


def measure(inputs: Inputs) -> Iterator[Row]:
    (for_help,) = side_by_side(lambda: _run("--help"), runs=RUNS)
    yield bounded("`labgen --help`", for_help, "s", at_most=0.5)
    video = given_video(inputs)
    with TemporaryDirectory() as scratch:
        picture = f"{scratch}/background.png"
        if inputs.peer:
            frames, arguments = np.stack(list(video)), (str(video.file), "--method=labgen_p", "-o", picture)
            _run(*arguments)  # compiles
            runs = [
                (timed(lambda: _run(*arguments))[0], *run_peer(inputs.peer, frames, S)) for _ in range(RUNS)
            ]
            require_same(read_image(Location.parse(picture)), runs[0][2])
            seconds = np.median([run[:2] for run in runs], axis=0)
            yield speed_up("`labgen --method labgen_p`, against the peer", *seconds, at_least=4)
        clip = resized(video, Path(scratch, "4k.mp4"), (3840, 2160), max(FRAMES_AT_4K.values()))
        for method, length in FRAMES_AT_4K.items():
            options = f"--method={method}", f"--end={float(length / clip.rate())}", f"--memory-gb={BUDGET_GB}"
            peak = peak_of(str(clip.file), "-o", picture, *options)
            yield bounded(f"`{method}` on {length} frames of 4K: peak memory", peak, "GB", at_most=BUDGET_GB)


def _run(*arguments: str) -> None:
    subprocess.run([*LABGEN, *arguments], check=True, stdout=subprocess.DEVNULL)
