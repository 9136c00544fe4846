"""The driver of `generate_all` with 100,000 tiny videos in one folder, against 1,000."""

import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import numpy as np

from benchmarks.measuring import Inputs, Row, bounded, cost, peak_gb

MANY, FEW = 100_000, 1000
FRAMES, SIDE = 3, 16


def measure(inputs: Inputs) -> Iterator[Row]:
    with TemporaryDirectory() as scratch:
        (few_seconds, few_gb), (seconds, gb) = (run(Path(scratch, str(n)), n) for n in (FEW, MANY))
        name = f"`generate_all` on {MANY:,} videos, against {FEW:,}: the driver's peak memory"
        yield cost(name, gb, few_gb, at_most=1.5, unit="GB")
        yield cost(
            "The same: time per video", 1e3 * seconds / MANY, 1e3 * few_seconds / FEW, at_most=1, unit="ms"
        )
        size = Path(scratch, f"{MANY}/out/report.html").stat().st_size
        yield bounded("The same: report.html", size / 1e6, "MB", at_most=5)


def run(folder: Path, count: int) -> tuple[float, float]:
    """The job's seconds, and its driver's peak in GB."""
    (folder / "in").mkdir(parents=True)
    content = _tiny_video(folder / "tiny.avi")
    for index in range(count):
        (folder / f"in/clip_{index}.avi").write_bytes(content)
    job = "-m jobs.generate_all +dataset=folder dataset.root=in output=out method=median"
    start, peak = time.perf_counter(), 0.0
    with subprocess.Popen([sys.executable, *job.split()], cwd=folder, stdout=sys.stderr) as driver:
        while driver.poll() is None:
            peak = max(peak, peak_gb(driver.pid))
            time.sleep(0.1)
    if driver.returncode:
        raise SystemExit("the job failed")
    return time.perf_counter() - start, peak


def _tiny_video(file: Path) -> bytes:
    with av.open(file, "w") as video:
        stream = video.add_stream("mpeg4", 25)
        stream.width = stream.height = SIDE
        for frame in np.random.default_rng(0).integers(0, 256, (FRAMES, SIDE, SIDE, 3), np.uint8):
            video.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="rgb24")))
        video.mux(stream.encode())
    return file.read_bytes()
