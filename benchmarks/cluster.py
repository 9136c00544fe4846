"""The driver's memory over 1,000 small videos, and each actor's on a 4K video at S=90."""

import shutil
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from benchmarks.clips import given_video, resized
from benchmarks.measuring import Inputs, Row, bounded, cost

FEW, MANY = 100, 1000


def run_job(root: Path, *settings: str) -> Counter[str]:
    """The peak resident MB of the driver and of each kind of actor."""
    command = [sys.executable, "-m", "jobs.generate_all", "+dataset=folder", "method=labgen_p", *settings]
    command += [f"dataset.root={root}", f"output={root}-out"]
    job = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    peaks = Counter[str]()
    while job.poll() is None:
        with suppress(psutil.Error, IndexError):
            for process in [job, *job.children(recursive=True)]:
                name = "driver" if process is job else process.cmdline()[0].split(".")[0]
                peaks[name] = max(peaks[name], process.memory_info().rss // 10**6)
        time.sleep(0.1)
    if job.returncode:
        raise SystemExit("the job failed")
    return peaks


def measure(inputs: Inputs) -> Iterator[Row]:
    video, drivers = given_video(inputs), []
    with TemporaryDirectory() as folder:
        small = resized(video, Path(folder, "small.mp4"), (160, 120), 30)
        for count in (MANY, FEW):
            (root := Path(folder, str(count))).mkdir()
            for index in range(count):
                shutil.copy(small.file.path, root / f"{index}.mp4")
            drivers.append(run_job(root)["driver"])
        yield cost(
            f"The driver's memory for {MANY:,} videos, against {FEW}", *drivers, at_most=1.1, unit="MB"
        )
        resized(video, Path(folder, "large/4k.mp4"), (3840, 2160), 120)
        peaks = run_job(Path(folder, "large"), "method.s=90")
    yield bounded("The worker's memory at 4K and S=90", peaks["ray::VideoWorker"], "MB", at_most=2000)
    yield bounded("Its largest tile actor's", peaks["ray::TileActor"], "MB", at_most=2000)
