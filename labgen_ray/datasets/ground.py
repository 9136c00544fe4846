"""The region, the arenas and the zones of a video, on its frames."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Plane
from labgen_ray.core.frames import size_text
from labgen_ray.datasets.painted import read_painted
from labgen_ray.errors import SettingsError
from labgen_ray.setups.schema import MOST_SHAPES, PATCHES, Figure
from labgen_ray.video.opened import OpenVideo

SPECK = 0.02
"""A patch with less than this share of the largest one's area is a slip of the brush."""


@dataclass(frozen=True)
class Ground:
    inside: Plane | None
    """255 where objects are looked for. Arenas that meet have a line of 0 between them."""
    arenas: Array | None
    """Each pixel's arena, numbered from 0 in reading order."""
    names: Sequence[str | int]
    zones: Mapping[str, Callable[[Array], Array]]
    """Whether each of (n, 2) places in the input's pixels is in it."""

    @classmethod
    def of(cls, video: OpenVideo, region: Any, arenas: Any) -> Ground:
        """A `region` or `arenas`, as a file or an array, takes the place of the setup's."""
        setup, inside, numbered = video.setup, None, None
        names: Sequence[str | int] = []
        if region is not None or setup.region:
            inside = plane_of(setup.region if region is None else region, "the region", video)
        if arenas is not None or setup.arenas:
            given = setup.arenas.get(PATCHES) if arenas is None else arenas
            numbered, names = _named(setup.arenas, video) if given is None else _patches(given, video)
            apart = (numbered > 0) & (numbered == cv2.dilate(numbered, np.ones((3, 3), np.uint8)))
            inside, numbered = apart * (np.uint8(255) if inside is None else inside), numbered.clip(min=1) - 1
        zones = {name: _zone(one, f"the zone {name}", video) for name, one in setup.zones.items()}
        return cls(inside, numbered, names, zones)


def covers(figure: Figure, x: Array, y: Array) -> Array:
    """For a drawn one. The two are broadcast."""
    if figure.box:
        left, top, width, height = figure.box  # of whole pixels, whose centres are the places
        return ((x >= left - 0.5) & (x < left + width - 0.5)) & ((y >= top - 0.5) & (y < top + height - 0.5))
    if figure.circle:
        return (x - figure.circle[0]) ** 2 + (y - figure.circle[1]) ** 2 <= figure.circle[2] ** 2
    corners, is_inside = figure.polygon or (), np.zeros(np.broadcast(x, y).shape, bool)
    for (x0, y0), (x1, y1) in zip(corners, (*corners[1:], corners[0]), strict=True):
        if y0 != y1:
            is_inside ^= ((y0 <= y) != (y1 <= y)) & (x < x0 + (y - y0) * (x1 - x0) / (y1 - y0))
    return is_inside


def plane_of(given: Any, role: str, video: OpenVideo) -> Plane:
    """255 on a figure, or on what is painted in a file or an array."""
    if not isinstance(given, Figure) or given.picture:
        return read_painted(given.picture if isinstance(given, Figure) else given, role, video)
    height, width = video.shape()
    x, y = video.framing().to_input(np.arange(max(height, width))[:, None]).T
    if not (plane := covers(given, x[:width], y[:height, None])).any():
        raise SettingsError(f"{role} holds no pixel of the {size_text(video.shape())} frames of {video.name}")
    return np.uint8(255) * plane


def _zone(figure: Figure, role: str, video: OpenVideo) -> Callable[[Array], Array]:
    plane = plane_of(figure, role, video)
    return partial(_is_painted, plane, video) if figure.picture else lambda places: covers(figure, *places.T)


def _is_painted(plane: Plane, video: OpenVideo, places: Array) -> Array:
    x, y = video.framing().to_frame(places).round().astype(int).clip(0, np.subtract(plane.shape[::-1], 1)).T
    return plane[y, x] > 0


def _patches(given: Any, video: OpenVideo) -> tuple[Array, Sequence[int]]:
    count, numbered, stats, _ = cv2.connectedComponentsWithStats(
        plane_of(given, "the picture of the arenas", video), connectivity=4
    )
    kept = 1 + np.flatnonzero(stats[1:, 4] >= SPECK * stats[1:, 4].max())
    if len(kept) > MOST_SHAPES:
        raise SettingsError(f"there are {len(kept)} arenas, past the limit of {MOST_SHAPES}")
    numbers = np.zeros(count, np.uint16)
    numbers[kept[_reading_order(stats[kept, :4].tolist())]] = 1 + np.arange(len(kept))
    return numbers[numbered.astype(np.intp)], range(1, len(kept) + 1)


def _named(figures: Mapping[str, Figure], video: OpenVideo) -> tuple[Array, Sequence[str]]:
    numbered, names, boxes = np.zeros(video.shape(), np.uint16), list(figures), []
    for number, (name, figure) in enumerate(figures.items(), 1):
        is_own = (plane := plane_of(figure, f"the arena {name}", video)) > 0
        if np.count_nonzero(taken := numbered[is_own]) > SPECK * len(taken):
            raise SettingsError(f"the arenas {names[np.bincount(taken)[1:].argmax()]} and {name} overlap")
        numbered[is_own] = number
        boxes.append(cv2.boundingRect(plane))
    order = _reading_order(boxes)
    return np.array([0, *np.argsort(order) + 1], np.uint16)[numbered], [names[k] for k in order]


def _reading_order(boxes: Sequence[Sequence[int]]) -> list[int]:
    """From the left, each box goes on the row whose last box is most nearly at its height."""
    rows: list[list[int]] = []
    middles = [top + height / 2 for _, top, _, height in boxes]
    for k in sorted(range(len(boxes)), key=lambda k: boxes[k][0]):
        row = min(rows, key=lambda row: abs(middles[row[-1]] - middles[k]), default=None)
        if row and abs(middles[row[-1]] - middles[k]) < min(boxes[k][3], boxes[row[-1]][3]) / 2:
            row.append(k)
        else:
            rows.append([k])
    return [k for row in sorted(rows, key=lambda row: np.mean([middles[k] for k in row])) for k in row]
