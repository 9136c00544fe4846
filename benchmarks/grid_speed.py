"""Time the paper's grid of N and S for one video, in single runs of `labgen_p` at its largest S."""

import argparse
import math
import time

import numpy as np

from labgen_ray.background.labgen_p import labgen_p
from labgen_ray.background.motion import MAX_DIFFERENCE, Motion, frame_differences
from labgen_ray.background.tiles import TilePool
from labgen_ray.data.footage import SequenceFolder
from labgen_ray.data.storage import Location
from labgen_ray.frames import ArrayFrames
from labgen_ray.parameters.grid import Grid, cqm_grid

GRID = Grid((*range(1, 51), math.inf), 201)
RUNS = 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sequence", help="a folder with frames and a true background")
    footage = SequenceFolder(Location.parse(parser.parse_args().sequence))
    frames, truths, tiles = ArrayFrames(list(footage.frames())), footage.truths(), TilePool()
    motion = Motion(lambda: frame_differences(frames), MAX_DIFFERENCE)
    seconds = []
    for _ in range(1 + RUNS):
        start = time.perf_counter()
        labgen_p(frames, tiles, n=3, s=GRID.max_s)
        middle = time.perf_counter()
        cells = cqm_grid(frames, motion, truths, GRID, tiles).size
        seconds.append((middle - start, time.perf_counter() - middle))
    single, whole = np.median(seconds[1:], axis=0)  # the first round compiles
    print(f"| One run | {cells:,} cells | Ratio | Target |\n|---|---|---|---|")
    print(f"| {single:.2f} s | {whole:.1f} s | {whole / single:.0f} | ≤ 150; aim 60 |")


if __name__ == "__main__":
    main()
