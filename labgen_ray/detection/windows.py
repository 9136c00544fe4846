"""Where the network must look, and how closely: small changes at full size, large ones from afar."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from labgen_ray.core.arrays import Plane, Shape
from labgen_ray.core.small_networks import rounded_up

CELL = 4
"""Pixels of the coarsest size."""
MARGIN, LEAST_SIDE = 8, 64
"""Pixels that the network needs around a change, and across a window."""
CALL_PIXELS = 3000
"""What a call of the network costs beside its pixels."""


@dataclass(frozen=True)
class Window:
    level: int
    top: int
    left: int
    shape: Shape

    @property
    def cost(self) -> int:
        return self.shape[0] * self.shape[1] + CALL_PIXELS


def plan_windows(
    excess: Plane,
    shapes: Sequence[Shape],
    *,
    close_side: int = 112,
    close_pixels: int = 600_000,
    faint: int = 16,
    few: int = 6,
) -> list[Window]:
    """`excess` is above 0 where the coarsest size has changed. `shapes` are those of the pyramid.

    close_side: the pixels across to which a change is enlarged at most.
    close_pixels: per frame. Changes past that are looked at from afar, the faintest first.
    faint: levels past the gate.
    few: small changes, after which faint ones are leaves, and get no look.
    """
    cells = cv2.dilate(excess, np.ones((CELL, CELL), np.uint8), anchor=(0, 0))[::CELL, ::CELL].copy()
    joined = cv2.dilate(cells, np.ones((3, 3), np.uint8), anchor=(0, 0))
    outlines, _ = cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    changes = []
    for x, y, width, height in map(cv2.boundingRect, outlines):
        part = cells[y : y + height, x : x + width]
        left, top, width, height = cv2.boundingRect(part)
        changes.append(
            (cv2.norm(part, cv2.NORM_INF), (y + top, x + left, y + top + height, x + left + width))
        )
    close: list[Window] = []
    coarsest, distant, spent = len(shapes) - 1, [], 0
    for peak, box in sorted(changes, reverse=True):
        side = CELL * max(box[2] - box[0], box[3] - box[1])
        closer = min(coarsest, (close_side // side).bit_length() - 1)
        if closer > 0 and peak < faint and len(close) >= few:
            continue
        if closer > 0 and spent < close_pixels:
            close.append(_around(box, coarsest - closer, shapes))
            spent += close[-1].cost
        else:
            distant.append(box)
    if not distant:
        return close
    tops, lefts, bottoms, rights = zip(*distant, strict=True)
    together = _around((min(tops), min(lefts), max(bottoms), max(rights)), coarsest, shapes)
    apart = [_around(box, coarsest, shapes) for box in distant]
    return close + (apart if sum(window.cost for window in apart) < together.cost else [together])


def _around(cells: Sequence[int], level: int, shapes: Sequence[Shape]) -> Window:
    """`cells` are the top, left, bottom and right of a box. A window's corner and sides are even."""
    zoom, spans = CELL << (len(shapes) - 1 - level), []
    for first, last, whole in zip(cells[:2], cells[2:], shapes[level], strict=True):
        whole += whole % 2
        side = min(whole, max(LEAST_SIDE, rounded_up(zoom * (last - first) + 2 * MARGIN)))
        spans.append((min(max(0, zoom * (first + last) - side) // 2, whole - side) // 2 * 2, side))
    (top, height), (left, width) = spans
    return Window(level, top, left, (height, width))
