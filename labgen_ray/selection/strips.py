"""A horizontal strip of the picture, and the per-pixel state that one tile keeps of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Protocol

from labgen_ray.core.arrays import Array, Image, Pixel, Plane, Shape


@dataclass(frozen=True)
class Strip:
    """Rows [top, bottom) of the picture, whose windows reach rows [halo_top, halo_bottom)."""

    top: int
    bottom: int
    halo_top: int
    halo_bottom: int
    width: int

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def height_with_halo(self) -> int:
        return self.halo_bottom - self.halo_top


def cut_strips(shape: Shape, count: int, halo: int) -> list[Strip]:
    height, width = shape
    count = min(count, height)
    edges = [height * index // count for index in range(count + 1)]
    return [
        Strip(top, bottom, max(0, top - halo), min(height, bottom + halo), width)
        for top, bottom in pairwise(edges)
    ]


class Tile(Protocol):
    def add(self, frames: Sequence[Image], scores: Sequence[Plane]) -> None: ...

    def finish_pass(self) -> Array | None:
        """After the last pass, the strip's part of the result."""
        ...


class Recipe(Protocol):
    """What a tile computes. It is small, and travels to wherever the tile is built."""

    @property
    def passes(self) -> int: ...

    @property
    def halo(self) -> int: ...

    @property
    def bytes_per_pixel(self) -> int: ...

    @property
    def pixel(self) -> Pixel: ...

    def build(self, strip: Strip) -> Tile: ...


class TileKeeper:
    """Holds one tile at a time, and makes sure that it sees every frame once and in order."""

    def __init__(self) -> None:
        self._tile: Tile | None = None
        self._next_frame = 0

    def start(self, recipe: Recipe, strip: Strip) -> None:
        self._tile, self._next_frame = recipe.build(strip), 0

    def add(self, first_frame: int, frames: Sequence[Image], scores: Sequence[Plane]) -> None:
        self._tile_at(first_frame).add(frames, scores)
        self._next_frame += len(frames)

    def finish_pass(self, frame_count: int) -> Array | None:
        tile = self._tile_at(frame_count)
        self._next_frame = 0
        return tile.finish_pass()

    def release(self) -> None:
        self._tile = None

    def _tile_at(self, frame: int) -> Tile:
        if self._tile is None:
            raise RuntimeError("this tile has lost its state")
        if frame != self._next_frame:
            raise RuntimeError(f"this tile expected frame {self._next_frame}, not {frame}")
        return self._tile
