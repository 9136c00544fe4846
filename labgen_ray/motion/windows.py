"""Where the network must look, and how closely: small changes at full size, large ones from afar."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from labgen_ray.core.arrays import Plane, Shape
from labgen_ray.core.small_networks import COARSEST_CELL

CELL = 4
"""Pixels of the coarsest size."""
CLOSE_SIDE, MARGIN, LEAST_SIDE = 112, 8, 64
CLOSE_PIXELS = 600_000
"""Per frame. Changes past that are looked at from afar, the faintest first."""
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


def plan_windows(excess: Plane, shapes: Sequence[Shape]) -> list[Window]:
    """`excess` is above 0 where the coarsest size has changed. `shapes` are those of the pyramid."""
    cells = cv2.dilate(excess, np.ones((CELL, CELL), np.uint8), anchor=(0, 0))[::CELL, ::CELL].copy()
    joined = cv2.dilate(cells, np.ones((3, 3), np.uint8), anchor=(0, 0))
    outlines, _ = cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    changes = []
    for x, y, width, height in map(cv2.boundingRect, outlines):
        part = cells[y : y + height, x : x + width]
        left, top, width, height = cv2.boundingRect(part)
        changes.append((int(part.max()), CELL * np.array([[y + top, x + left], [height, width]])))
    coarsest, close, distant, spent = len(shapes) - 1, [], [], 0
    for _, box in sorted(changes, key=lambda change: -change[0]):
        closer = min(coarsest, max(0, int(np.log2(CLOSE_SIDE / box[1].max())))) * (spent < CLOSE_PIXELS)
        if closer:
            close.append(_around(box << closer, coarsest - closer, shapes))
            spent += close[-1].cost
        else:
            distant.append(box)
    if not distant:
        return close
    apart, boxes = [_around(box, coarsest, shapes) for box in distant], np.array(distant)
    first, last = boxes[:, 0].min(axis=0), boxes.sum(axis=1).max(axis=0)
    together = _around(np.array([first, last - first]), coarsest, shapes)
    return close + (apart if sum(window.cost for window in apart) < together.cost else [together])


def _around(box: Plane, level: int, shapes: Sequence[Shape]) -> Window:
    spans = []
    for start, length, whole in zip(*box.tolist(), shapes[level], strict=True):
        whole += whole % 2
        side = min(whole, max(LEAST_SIDE, -(-(length + 2 * MARGIN) // COARSEST_CELL) * COARSEST_CELL))
        spans.append((min(max(0, start - (side - length) // 2), whole - side) // 2 * 2, side))
    (top, height), (left, width) = spans
    return Window(level, top, left, (height, width))
