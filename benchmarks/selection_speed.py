"""Time `labgen_p` on decoded frames and one core, beside another implementation if one is given.

The peer is a program called as `PEER FRAMES WIDTH HEIGHT N S OUTPUT.png`, where FRAMES holds raw RGB frames.
It loads them all, prints the seconds that LaBGen-P alone took, and writes the background.
"""

import argparse
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import psutil

from labgen_ray.arrays import Image
from labgen_ray.background.labgen_p import labgen_p
from labgen_ray.background.tiles import TilePool
from labgen_ray.data.images import read_image
from labgen_ray.data.storage import Location
from labgen_ray.data.video_file import VideoFile
from labgen_ray.frames import ArrayFrames

N = 3
TARGETS = {90: 10, 19: 4}
"""The least speed-up over the authors' library, by S."""


def run_peer(peer: str, frames: Image, s: int) -> tuple[float, Image]:
    with TemporaryDirectory() as scratch:
        raw, picture = Path(scratch, "frames.rgb"), Path(scratch, "background.png")
        frames.tofile(raw)
        command = [peer, raw, frames.shape[2], frames.shape[1], N, s, picture]
        seconds = float(subprocess.check_output([str(part) for part in command]))
        return seconds, read_image(Location.parse(str(picture)))


def run_ours(frames: Image, s: int) -> tuple[float, Image]:
    start = time.perf_counter()
    background = labgen_p(ArrayFrames(frames), TilePool(tiles=1), n=N, s=s)
    return time.perf_counter() - start, background


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video")
    parser.add_argument("--peer")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    process = psutil.Process()
    process.cpu_affinity(process.cpu_affinity()[:1])  # threads and the peer inherit it
    cv2.setNumThreads(1)
    frames = np.stack(list(VideoFile(Location.parse(options.video))))
    run_ours(frames[:3], 2)  # compiles

    print("| S | labgen-ray | peer | speed-up | target | same picture |\n" + "|---" * 6 + "|")
    for s, target in TARGETS.items():
        ours, theirs, same = [], [], True
        for _ in range(options.runs):
            seconds, background = run_ours(frames, s)
            ours.append(seconds)
            if options.peer:
                seconds, expected = run_peer(options.peer, frames, s)
                theirs.append(seconds)
                same &= np.array_equal(background, expected)
        cells = [str(s), f"{np.median(ours):.2f} s", "", "", f"{target}×", ""]
        if theirs:
            cells[2:4] = f"{np.median(theirs):.1f} s", f"{np.median(theirs) / np.median(ours):.1f}×"
            cells[5] = "yes" if same else "NO"
        print("|", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
