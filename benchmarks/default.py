"""`labgen` with its defaults, as a whole process: beside an OpenCV script, and beside release 0.2.0."""

import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from benchmarks.measuring import LABGEN, Inputs, Row, bounded, cost, peak_of, side_by_side, speed_up, timed

RUNS = 5
MOG2 = """
import sys, cv2
video, model = cv2.VideoCapture(sys.argv[1]), cv2.createBackgroundSubtractorMOG2()
while (frame := video.read()[1]) is not None:
    model.apply(frame)
cv2.imwrite(sys.argv[3], model.getBackgroundImage())
"""
PHOTOGRAPHS, PHOTOGRAPH_SIZE = 8, (6000, 4000)


def measure(inputs: Inputs) -> Iterator[Row]:
    video, data = Path(inputs.need("video")), Path(inputs.need("data"))
    spiders, tripod = data / "videos/spiders.mp4", data / "photos/tripod_crowd"
    with TemporaryDirectory() as scratch:

        def run(program: Sequence[str], source: Path, *more: str, cache: str | None = None) -> None:
            variables = os.environ | ({"NUMBA_CACHE_DIR": cache} if cache else {})
            command = [*program, str(source), "-o", f"{scratch}/background.png", *more]
            subprocess.run(command, check=True, env=variables, stderr=subprocess.DEVNULL)

        def first_run_extra(program: Sequence[str], method: str) -> float:
            with TemporaryDirectory() as cache:
                once = partial(run, program, video, f"--method={method}", cache=cache)
                return timed(once)[0] - min(timed(once)[0] for _ in range(2))

        run(LABGEN, video)  # compiles
        seconds = side_by_side(
            partial(run, LABGEN, video), partial(run, [sys.executable, "-c", MOG2], video), runs=RUNS
        )
        yield cost(f"`labgen {video.name}`, against a script with OpenCV's MOG2", *seconds, at_most=0.75)
        large = _enlarged(tripod, Path(scratch, "large"))
        for source, name, limit in (
            (video, video.name, 0.8),
            (spiders, spiders.name, 1.2),
            (large, "eight 24-megapixel photographs, with `--moving-only`", 2),
        ):
            peak = peak_of(str(source), "--moving-only", "-o", f"{scratch}/background.png")
            yield bounded(f"Peak memory on {name}", peak, "GB", at_most=limit)

        earlier = [inputs.need("earlier"), "--quiet"]
        run(earlier, tripod)
        for source in (video, spiders, data / "sbi/CaVignal", tripod):
            seconds = side_by_side(partial(run, LABGEN, source), partial(run, earlier, source), runs=3)
            yield speed_up(f"`labgen {source.name}`, against 0.2.0", *seconds, at_least=3)
        for method in ("auto", "labgen_p"):
            extras = np.median(
                [[first_run_extra(one, method) for one in (LABGEN, earlier)] for _ in range(2)], axis=0
            )
            yield speed_up(f"What the first run of `{method}` takes more, against 0.2.0", *extras, at_least=3)


def _enlarged(photographs: Path, folder: Path) -> Path:
    folder.mkdir()
    for file in sorted(photographs.iterdir())[:PHOTOGRAPHS]:
        cv2.imwrite(
            str(folder / f"{file.stem}.jpg"), cv2.resize(np.asarray(cv2.imread(str(file))), PHOTOGRAPH_SIZE)
        )
    return folder
