"""A parameter sweep's cells: per video as each is finished, and all together at the end."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from labgen_ray.core.arrays import Array
from labgen_ray.datasets.video import Video
from labgen_ray.parameters.grid import Grid
from labgen_ray.parameters.summary import VideoGrid
from labgen_ray.storage.location import Location
from labgen_ray.storage.output import OutputFolder
from labgen_ray.storage.tables import read_table, write_table

FORMAT_VERSION = 1


@dataclass(frozen=True)
class GridFolder:
    output: OutputFolder

    def load(self, video: Video, variant: str, stamp: str) -> Array | None:
        try:
            table, header = read_table(self._file(video, variant), "grid", FORMAT_VERSION)
        except OSError, ValueError:
            return None
        return np.array(table["cqm"].to_pylist()) if header["stamp"] == stamp else None

    def save(self, video: Video, variant: str, stamp: str, cqm: Array) -> None:
        write_table(
            self._file(video, variant), pa.table({"cqm": list(cqm)}), "grid", FORMAT_VERSION, stamp=stamp
        )

    def _file(self, video: Video, variant: str) -> Location:
        return self.output.shared() / f"grids/{video}/{variant}.parquet"


def write_cells(file: Location, grids: Sequence[VideoGrid], grid: Grid) -> None:
    n, s = (axis.ravel() for axis in np.meshgrid(grid.ns, 1 + np.arange(grid.max_s), indexing="ij"))
    tables = []
    for one in grids:
        facts = {key: pa.repeat(value, len(n)) for key, value in vars(one).items() if key != "cqm"}
        tables.append(pa.table({**facts, "n": n.astype(float), "s": s, "cqm": one.cqm.ravel()}))
    write_table(file, pa.concat_tables(tables), "cells", FORMAT_VERSION)
