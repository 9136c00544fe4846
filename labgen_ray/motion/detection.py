"""One frame's verdict: a small network's, or that of a plain rule."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Image, Plane, Shape, shape_of
from labgen_ray.core.frames import Shot
from labgen_ray.core.pictures import colour_distance, stretch
from labgen_ray.core.small_networks import COARSEST_CELL, SmallNetwork
from labgen_ray.motion.light import colour_grid
from labgen_ray.motion.scene import Scene, View, pyramid
from labgen_ray.motion.windows import Window, plan_windows
from labgen_ray.video.blanks import colour_of

OBJECT, OBJECT_OR_SHADOW = 0, 1
EVEN, STEPS_PER_LOGIT = 127, 16
"""Scores are 8-bit log-odds. One above `EVEN` is more likely than not."""
SPECK = 5
_network = SmallNetwork(__package__, "shipped/detector.onnx")


@dataclass(frozen=True)
class Detection:
    """Its pictures are made on demand, since at a large size they cost more than the verdict."""

    shot: Shot
    scores: Callable[[int], Plane]
    """Of `OBJECT` or `OBJECT_OR_SHADOW`."""
    empty: Callable[[], Image]
    """The scene as this frame would show it."""

    @cached_property
    def mask(self) -> Plane:
        return cv2.threshold(self.scores(OBJECT), EVEN, 255, cv2.THRESH_BINARY)[1]

    @cached_property
    def trace(self) -> Plane:
        return cv2.max(self.scores(OBJECT_OR_SHADOW), self.mask)


class Region:
    """Where to look, in the frames' own pixels."""

    def __init__(self, inside: Plane) -> None:
        self.inside = inside
        self.coarsest = cv2.threshold(pyramid(inside)[-1], 0, 255, cv2.THRESH_BINARY)[1]


def _within(region: Region | None, plane: Plane) -> Plane:
    return plane & region.inside if region else plane


def by_blank(shot: Shot) -> Detection:
    """A blank frame has no objects, and whatever little it shows is erased."""
    return Detection(
        shot,
        lambda kind: np.full(shape_of(shot.pixels), 255 * (kind == OBJECT_OR_SHADOW), np.uint8),
        lambda: np.full_like(shot.pixels, colour_of(shot.pixels)),
    )


def by_threshold(shot: Shot, background: Image, threshold: int, region: Region | None = None) -> Detection:
    """Where most pixels nearby differ by more than `threshold` in some channel."""
    _, differs = cv2.threshold(colour_distance(shot.pixels, background), threshold, 255, cv2.THRESH_BINARY)
    mask = _within(region, cv2.medianBlur(differs, SPECK))
    return Detection(shot, lambda _: mask, lambda: background)


def by_network(shot: Shot, scenes: Sequence[Scene], region: Region | None = None) -> Detection:
    """Against the scene whose lighting is nearest."""
    levels, shape = pyramid(shot.pixels), shape_of(shot.pixels)
    scene = scenes[0]
    if scenes[1:]:
        colours = colour_grid(levels[-1])
        scene = min(scenes, key=lambda one: np.median(np.abs(colours - one.colours)))
    view = scene.view(levels)
    excess = cv2.subtract(colour_distance(view.coarsest, scene.levels[-1]), scene.gate)
    if region and view.pose is None:
        excess &= region.coarsest
    verdicts = [
        (window, _scores_in(view, window)) for window in plan_windows(excess, list(map(shape_of, levels)))
    ]
    return Detection(
        shot,
        lambda kind: _within(region, _painted(view, verdicts, shape, kind)),
        lambda: stretch(view.empty(), shape),
    )


def _scores_in(view: View, window: Window) -> Array:
    """(2, h, w)."""
    (height, width), corner = window.shape, (window.top, window.left)
    padded = -(-height // COARSEST_CELL) * COARSEST_CELL // 2, -(-width // COARSEST_CELL) * COARSEST_CELL // 2
    part = view.part(window.level, *corner, window.shape)
    logits = _network(view.scene.usual[window.level].evidence(part, *corner, padded))
    rows, columns = logits.shape[1:]
    flat = logits.reshape(-1, columns)
    squares = cv2.addWeighted(flat, STEPS_PER_LOGIT, flat, 0, EVEN + 0.5, dtype=cv2.CV_8U).reshape(
        2, 2, 2, rows, columns
    )
    scores = np.empty((2, 2 * rows, 2 * columns), np.uint8)
    for y, x in ((0, 0), (0, 1), (1, 0), (1, 1)):
        scores[:, y::2, x::2] = squares[:, y, x]
    return scores[:, :height, :width]


def _painted(view: View, verdicts: Sequence[tuple[Window, Array]], shape: Shape, kind: int) -> Plane:
    canvas = np.zeros(shape_of(view.levels[0]), np.uint8)
    for window, scores in verdicts:
        zoom = 1 << window.level
        enlarged = cv2.resize(scores[kind], None, fx=zoom, fy=zoom)
        part = canvas[zoom * window.top :, zoom * window.left :][: len(enlarged), : enlarged.shape[1]]
        np.maximum(part, enlarged[: len(part), : part.shape[1]], out=part)
    return stretch(view.as_filmed(canvas), shape)
