"""The tool's peak memory, when it is given just what its refusal of a smaller budget asks for."""

import re
import subprocess
from collections.abc import Iterator
from contextlib import chdir
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import tifffile

from benchmarks.clips import given_video, resized
from benchmarks.measuring import LABGEN, Inputs, Row, bounded, peak_of

FRAMES_AT_4K, STEP = 60, 30
FOLDERS = {"3_megapixels": (20, (2000, 1500)), "24_megapixels": (8, (6000, 4000))}
"""How many 16-bit TIFFs, and their size."""
COMMANDS = (
    "4k.mp4",
    "4k.mp4 --method labgen_p",
    "4k.mp4 --method labgen",
    "4k.mp4 --method labgen_of",
    "4k.mp4 --method median --remove 1000,600,400,400",
    "4k.mp4 --remove 1000,600,400,400 --candidates sheet.jpg",
    "4k.mp4 --method labgen_p --online online.mp4",
    "4k.mp4 --threshold 30 --objects objects.csv",
    "4k.mp4 --erase empty.mp4 --matte cut.mov --foreground masks.mkv --moving-only",
    "3_megapixels --moving-only",
    "3_megapixels --objects objects.csv",
    "24_megapixels --moving-only",
    "24_megapixels --remove 2000,1500,600,600 --moving-only",
)


def measure(inputs: Inputs) -> Iterator[Row]:
    video = given_video(inputs)
    with TemporaryDirectory() as scratch, chdir(scratch):
        resized(video, Path("4k.mp4"), (3840, 2160), FRAMES_AT_4K)
        for folder, (count, size) in FOLDERS.items():
            Path(folder).mkdir()
            for number, frame in enumerate(islice(video, 0, count * STEP, STEP)):
                tifffile.imwrite(f"{folder}/{number}.tif", cv2.resize(frame.astype(np.uint16) * 257, size))
        for command in COMMANDS:
            arguments = [*command.split(), "--quiet"]
            asked = _asked(arguments)
            yield bounded(f"`{command}`", peak_of(*arguments, f"--memory-gb={asked}"), "GB", at_most=asked)


def _asked(arguments: list[str]) -> float:
    refusal = subprocess.run([*LABGEN, *arguments, "--memory-gb=0.1"], capture_output=True, text=True).stderr
    (amount,) = re.findall(r"need ([\d.]+) GB", refusal)
    return float(amount)
