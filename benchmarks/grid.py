"""The paper's grid of N and S for one video, in single runs of `labgen_p` at its largest S."""

import math
from collections.abc import Iterator
from functools import partial

from benchmarks.measuring import Inputs, Row, cost, side_by_side
from labgen_ray.core.frames import ArrayFrames
from labgen_ray.datasets.video import Video
from labgen_ray.parameters.grid import Grid, cqm_grid
from labgen_ray.selection.labgen_p import labgen_p
from labgen_ray.selection.motion import difference_motion
from labgen_ray.selection.tiles import TilePool
from labgen_ray.storage.location import Location

GRID = Grid((*range(1, 51), math.inf), 201)


def measure(inputs: Inputs) -> Iterator[Row]:
    footage = Video.at(Location.parse(inputs.need("data")) / "sbi/HallAndMonitor")
    frames, tiles = ArrayFrames(list(footage.frames())), TilePool()
    whole = partial(cqm_grid, frames, difference_motion(frames), footage.truths(), GRID, tiles)
    single = partial(labgen_p, frames, tiles, n=3, s=GRID.max_s)
    name = f"{whole().size:,} cells of N and S, against one run at S={GRID.max_s}"  # compiles
    yield cost(name, *side_by_side(whole, single, runs=3), at_most=60)
