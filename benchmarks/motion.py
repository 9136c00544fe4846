"""The detector: its masks beside PAWCS's, and its time beside MOG2's and decoding's. On one core."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from benchmarks.clips import repeated
from benchmarks.measuring import Inputs, Row, cost, in_fresh_process, keep_to_one_core, peak_gb, verdict
from labgen_ray import detect_motion, save_motion
from labgen_ray.core.arrays import Image
from labgen_ray.core.frames import FOREGROUND, IGNORED
from labgen_ray.datasets.labels import read_labels
from labgen_ray.datasets.video import Video
from labgen_ray.storage.location import Location
from labgen_ray.video.opening import open_video

PAWCS = {
    "baseline/pedestrians": 0.946,
    "cameraJitter/traffic": 0.832,
    "dynamicBackground/canoe": 0.814,
    "dynamicBackground/fall": 0.826,
}
"""BGSLibrary's F1 on these videos. It is not run here."""
RUNS, LAPS = 3, 5


def measure(inputs: Inputs) -> Iterator[Row]:
    keep_to_one_core()
    data = Path(inputs.need("data"))
    scores = {name: score(data / "cdnet_whole" / name) for name in PAWCS}
    for name, (f1, _) in scores.items():
        target = verdict(f"≥ {PAWCS[name] - 0.02:.3f}", f1 >= PAWCS[name] - 0.02)
        yield Row(f"F1 on {name}, against PAWCS", f"{f1:.3f}", f"{PAWCS[name]:.3f}", target=target)
    f1s, erased = np.array(list(scores.values())).T
    yield Row(
        "Mean F1",
        f"{f1s.mean():.3f}",
        f"{np.mean([*PAWCS.values()]):.3f}",
        "",
        verdict("≥ 0.9", f1s.mean() >= 0.9),
    )
    yield Row(
        "Labelled pixels erased, on the worst video",
        f"{erased.min():.2%}",
        target=verdict("≥ 99.5%", erased.min() >= 0.995),
    )
    for name in PAWCS:
        frames = list(open_video(data / "cdnet_whole" / name))
        seconds = _cpu_seconds(partial(_masks, np.stack(frames)), partial(_mog2, frames))
        yield cost(f"Masks of {name}, against MOG2", *seconds, at_most=5)
    short = data / "videos/spiders.mp4"
    with TemporaryDirectory() as scratch:
        long = Path(repeated(short, Path(scratch, "long.mp4"), LAPS).file.path)
        runs = [in_fresh_process(_table_of, file, scratch) for file in (short, long)]
    for label, (seconds, _) in zip(("spiders.mp4", f"{LAPS} times that"), runs, strict=True):
        yield cost(f"Objects of {label}, against decoding", *seconds, at_most=2)
    yield cost("The same: peak memory, against the short one", runs[1][1], runs[0][1], at_most=1.5, unit="GB")


def score(folder: Path) -> tuple[float, float]:
    """F1 by CDnet's rule, and the share of the labelled foreground that is erased in full."""
    labels = Video.at(Location.parse(str(folder))).scored_labels()
    right = found = labelled = erased = 0
    for moment in (moment for moment in detect_motion(folder) if moment.frame in labels):
        truth, mask = read_labels(labels[moment.frame]), moment.mask > 0
        right += mask[truth == FOREGROUND].sum()
        found += mask[truth != IGNORED].sum()
        labelled += (truth == FOREGROUND).sum()
        erased += (moment.erased() == moment.detection.empty()).all(axis=2)[truth == FOREGROUND].sum()
    return 2 * right / (found + labelled), erased / labelled


def _masks(frames: Image) -> None:
    deque((moment.mask for moment in detect_motion(frames)), 0)


def _mog2(frames: list[Image]) -> None:
    deque(map(cv2.createBackgroundSubtractorMOG2().apply, frames), 0)


def _table_of(file: Path, scratch: str) -> tuple[list[float], float]:
    keep_to_one_core()
    np.empty(30 * 10**6, np.uint8)  # or glibc would return every frame to the system, and slow bare decoding
    table = partial(save_motion, file, objects=f"{scratch}/objects.csv")
    return _cpu_seconds(table, lambda: deque(open_video(file), 0), runs=1), peak_gb()


def _cpu_seconds(*works: Callable[[], object], runs: int = RUNS) -> list[float]:
    def spent(work: Callable[[], object]) -> float:
        start = time.process_time()
        work()
        return time.process_time() - start

    return np.median([list(map(spent, works)) for _ in range(runs)], axis=0).tolist()
