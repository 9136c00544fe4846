"""Time `labgen` as a whole process beside a LaBGen-P peer, and measure its memory on a 4K clip.

`benchmarks.selection_speed` describes the peer. The 4K clip is the start of the given video, enlarged.
"""

import argparse
import re
import subprocess
import sys
import time
from fractions import Fraction
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from benchmarks.selection_speed import run_peer
from labgen_ray.data.images import read_image
from labgen_ray.data.storage import Location
from labgen_ray.data.video_file import VideoFile
from labgen_ray.data.video_writer import write_video

LABGEN = [sys.executable, "-m", "labgen_ray", "--quiet"]
RUNS, S = 5, 19
CLIP_FRAMES, BUDGET_GB = 300, 2


def seconds_of(*arguments: str) -> float:
    start = time.perf_counter()
    subprocess.run([*LABGEN, *arguments], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def seconds_and_peak_gb(*arguments: str) -> tuple[float, float]:
    start, peak = time.perf_counter(), 0
    with subprocess.Popen([*LABGEN, *arguments]) as tool:
        while tool.poll() is None:
            if found := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{tool.pid}/status").read_text()):
                peak = int(found[1])
            time.sleep(0.02)
    if tool.returncode:
        raise SystemExit("labgen failed")
    return time.perf_counter() - start, peak * 1024 / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video")
    parser.add_argument("--peer")
    parser.add_argument(
        "--methods", nargs="*", default=["auto", "labgen_p", "semantic", "median"], help="for 4K"
    )
    options = parser.parse_args()
    video = VideoFile(Location.parse(options.video))
    print("| Measure | Result | Target |\n|---|---|---|")
    print(f"| `labgen --help` | {np.median([seconds_of('--help') for _ in range(RUNS)]):.2f} s | ≤ 0.5 s |")
    with TemporaryDirectory() as scratch:
        picture, clip = f"{scratch}/background.png", f"{scratch}/4k.mp4"
        if options.peer:
            frames, arguments = np.stack(list(video)), (options.video, "--method", "labgen_p", "-o", picture)
            seconds_of(*arguments)  # compiles
            runs = [(seconds_of(*arguments), *run_peer(options.peer, frames, S)) for _ in range(RUNS)]
            if not np.array_equal(read_image(Location.parse(picture)), runs[0][2]):
                raise SystemExit("the pictures differ")
            ours, theirs = np.median([run[:2] for run in runs], axis=0)
            print(
                f"| `labgen_p`, against the peer | {ours:.2f} s, {theirs:.1f} s: {theirs / ours:.1f}× | 4× |"
            )
        if options.methods:
            enlarged = (cv2.resize(frame, (3840, 2160)) for frame in islice(video, CLIP_FRAMES))
            write_video(Location.parse(clip), enlarged, Fraction(30))
        for method in options.methods:
            seconds, peak = seconds_and_peak_gb(
                clip, "-o", picture, f"--method={method}", f"--memory-gb={BUDGET_GB}"
            )
            print(f"| `{method}` at 4K | {peak:.2f} GB, in {seconds:.0f} s | ≤ {BUDGET_GB} GB |", flush=True)


if __name__ == "__main__":
    main()
