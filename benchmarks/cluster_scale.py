"""The driver's memory over 1,000 small videos, and each actor's on a 4K video at S=90."""

import argparse
import shutil
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from fractions import Fraction
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import psutil

from labgen_ray.data.storage import Location
from labgen_ray.data.video_file import VideoFile
from labgen_ray.data.video_writer import write_video

COUNTS = (100, 1000)


def run_job(root: Path, *settings: str) -> tuple[float, Counter[str]]:
    """Seconds, and the peak resident MB of the driver and of each kind of actor."""
    command = [sys.executable, "-m", "jobs.generate_all", "+dataset=folder", "method=labgen_p", *settings]
    command += [f"dataset.root={root}", f"output={root}-out"]
    job = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    start, peaks = time.perf_counter(), Counter[str]()
    while job.poll() is None:
        with suppress(psutil.Error, IndexError):
            for process in [job, *job.children(recursive=True)]:
                name = "driver" if process is job else process.cmdline()[0].split(".")[0]
                peaks[name] = max(peaks[name], process.memory_info().rss // 10**6)
        time.sleep(0.1)
    if job.returncode:
        raise SystemExit("the job failed")
    return time.perf_counter() - start, peaks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video")
    video = VideoFile(Location.parse(parser.parse_args().video))

    def cut(file: Path, size: tuple[int, int], length: int) -> Path:
        write_video(
            Location.parse(str(file)), (cv2.resize(f, size) for f in islice(video, length)), Fraction(25)
        )
        return file

    print("| Measure | Result | Target |\n|---|---|---|")
    with TemporaryDirectory() as folder:
        small = cut(Path(folder, "small.mp4"), (160, 120), 30)
        for count in COUNTS:
            (root := Path(folder, str(count))).mkdir()
            for index in range(count):
                shutil.copy(small, root / f"{index}.mp4")
            seconds, peaks = run_job(root)
            print(f"| The driver, for {count:,} videos in {seconds:.0f} s | {peaks['driver']} MB | flat |")
        _, peaks = run_job(cut(Path(folder, "large/4k.mp4"), (3840, 2160), 120).parent, "method.s=90")
        print(f"| The worker, at 4K and S=90 | {peaks['ray::VideoWorker']} MB | ≤ 2,000 MB |")
        print(f"| Its largest tile actor | {peaks['ray::TileActor']} MB | ≤ 2,000 MB |")


if __name__ == "__main__":
    main()
