"""One frame's verdict: a small network's, or that of a plain rule."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Image, Plane, Shape, shape_of
from labgen_ray.core.frames import Shot
from labgen_ray.core.pictures import colour_distance, stretch
from labgen_ray.core.small_networks import SmallNetwork, rounded_up
from labgen_ray.motion.evidence import FLICKER
from labgen_ray.motion.light import colour_grid
from labgen_ray.motion.scene import Scene, View, pyramid
from labgen_ray.motion.windows import Window, plan_windows
from labgen_ray.simd.compiling import kernel
from labgen_ray.video.blanks import colour_of

OBJECT, OBJECT_OR_SHADOW = 0, 1
EVEN, STEPS_PER_LOGIT = 127, 16
"""Scores are 8-bit log-odds. One above `EVEN` is more likely than not."""
SHADOW_DOUBT = 0.35
"""The network learnt from drawn shadows, and takes the dark parts of real objects for them too readily."""
CAUTION = 0.7
"""Log-odds. Training weighs objects above their surroundings, and this takes that back."""
SURE, FLICKERS, AROUND = (EVEN + 3, EVEN + 2 * STEPS_PER_LOGIT), (-40, -15), 8
"""The score that a patch must reach somewhere, as the flicker around it goes from about 1.5 to 6 levels."""
QUIET_SHARE = 0.001
SPECK = 5
_network = SmallNetwork(__package__, "shipped/detector.onnx")


@dataclass(frozen=True)
class Patch:
    """The part of a plane outside of which it is 0."""

    values: Plane
    top: int = 0
    left: int = 0

    def within(self, plane: Plane) -> Plane:
        return plane[self.top :, self.left :][: self.values.shape[0], : self.values.shape[1]]

    def whole(self, shape: Shape) -> Plane:
        if shape_of(self.values) == shape:
            return self.values
        plane = np.zeros(shape, np.uint8)
        self.within(plane)[:] = self.values
        return plane


@dataclass(frozen=True)
class Detection:
    """Its pictures are made on demand, since at a large size they cost more than the verdict."""

    shot: Shot
    patch: Callable[[int], Patch]
    """The scores of `OBJECT` or `OBJECT_OR_SHADOW`."""
    empty: Callable[[], Image]
    """The scene as this frame would show it."""

    def scores(self, kind: int) -> Plane:
        return self.patch(kind).whole(shape_of(self.shot.pixels))

    @cached_property
    def objects(self) -> Patch:
        patch = self.patch(OBJECT)
        return replace(patch, values=_likely(patch.values))

    @cached_property
    def mask(self) -> Plane:
        return self.objects.whole(shape_of(self.shot.pixels))

    @cached_property
    def trace(self) -> Plane:
        return cv2.max(self.scores(OBJECT_OR_SHADOW), self.mask)


class Region:
    """Where to look, in the frames' own pixels."""

    def __init__(self, inside: Plane) -> None:
        self.inside = inside
        self.coarsest = cv2.threshold(pyramid(inside)[-1], 0, 255, cv2.THRESH_BINARY)[1]


def _inside(region: Region | None, patch: Patch) -> Patch:
    return replace(patch, values=patch.values & patch.within(region.inside)) if region else patch


def _likely(scores: Plane) -> Plane:
    return cv2.threshold(scores, EVEN, 255, cv2.THRESH_BINARY)[1]


def by_blank(shot: Shot) -> Detection:
    """A blank frame has no objects, and whatever little it shows is erased."""
    return Detection(
        shot,
        lambda kind: Patch(np.full(shape_of(shot.pixels), 255 * (kind == OBJECT_OR_SHADOW), np.uint8)),
        lambda: np.full_like(shot.pixels, colour_of(shot.pixels)),
    )


def by_threshold(shot: Shot, background: Image, threshold: int, region: Region | None = None) -> Detection:
    """Where most pixels nearby differ by more than `threshold` in some channel."""
    _, differs = cv2.threshold(colour_distance(shot.pixels, background), threshold, 255, cv2.THRESH_BINARY)
    patch = _inside(region, Patch(cv2.medianBlur(differs, SPECK)))
    return Detection(shot, lambda _: patch, lambda: background)


def by_network(shot: Shot, scenes: Sequence[Scene], region: Region | None = None) -> Detection:
    """Against the scene whose lighting is nearest."""
    levels, shape = pyramid(shot.pixels), shape_of(shot.pixels)
    scene = scenes[0]
    if scenes[1:]:
        colours = colour_grid(levels[-1])
        scene = min(scenes, key=lambda one: np.median(np.abs(colours - one.colours)))
    view = View(scene, levels, None, None, levels[-1])
    excess = view.excess()
    is_quiet = cv2.countNonZero(excess) <= QUIET_SHARE * excess.size  # so pose and light cannot be far off
    if not is_quiet:
        view = scene.view(levels)
        excess = view.excess()
    if region and view.pose is None:
        excess = cv2.min(excess, region.coarsest)
    windows = plan_windows(excess, list(map(shape_of, levels)))
    verdicts = [(window, _scores_in(view, window)) for window in windows]
    return Detection(
        shot,
        lambda kind: _inside(region, _painted(view, verdicts, shape, kind)),
        lambda: stretch((scene.view(levels) if is_quiet else view).empty(), shape),
    )


def _scores_in(view: View, window: Window) -> Array:
    """(2, h, w)."""
    (height, width), corner = window.shape, (window.top, window.left)
    rows, columns = rounded_up(height) // 2, rounded_up(width) // 2
    part = view.part(window.level, *corner, window.shape)
    evidence = view.scene.usual[window.level].evidence(part, *corner, (rows, columns))
    scores = _unfolded(_network(evidence))[:, :height, :width]
    _drop_doubtful(scores[OBJECT], evidence[FLICKER])
    return scores


@kernel()
def _unfolded(logits: Array) -> Array:
    scores = np.empty((2, 2 * logits.shape[1], 2 * logits.shape[2]), np.uint8)
    for pixel in range(4):
        for y in range(logits.shape[1]):
            alone, either, (lower, right) = logits[pixel, y], logits[4 + pixel, y], divmod(pixel, 2)
            objects, traces = scores[0, 2 * y + lower][right:], scores[1, 2 * y + lower][right:]
            for x in range(len(alone)):
                objects[2 * x] = _score(alone[x] + SHADOW_DOUBT * (either[x] - alone[x]) - CAUTION)
                traces[2 * x] = _score(either[x])
    return scores


@kernel(inline="always")
def _score(logit: float) -> int:
    return min(255, max(0, int(STEPS_PER_LOGIT * logit + EVEN + 1)))


def _drop_doubtful(scores: Plane, flicker: Plane) -> None:
    """A patch that is nowhere sure is no object. Among leaves that takes more than on a quiet floor."""
    for outline in cv2.findContours(_likely(scores), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y, width, height = cv2.boundingRect(outline)
        if (peak := cv2.norm(part := scores[y : y + height, x : x + width], cv2.NORM_INF)) < SURE[1]:
            near = flicker[
                max(0, y // 2 - AROUND) : (y + height) // 2 + AROUND,
                max(0, x // 2 - AROUND) : (x + width) // 2 + AROUND,
            ]
            if peak < np.interp(cv2.mean(near)[0], FLICKERS, SURE):
                part[:] = 0


def _painted(view: View, verdicts: Sequence[tuple[Window, Array]], shape: Shape, kind: int) -> Patch:
    patches = [
        Patch(
            cv2.resize(scores[kind], None, fx=1 << one.level, fy=1 << one.level),
            one.top << one.level,
            one.left << one.level,
        )
        for one, scores in verdicts
        if kind != OBJECT or scores[kind].max() > EVEN
    ]
    if not patches:
        return Patch(np.zeros((1, 1), np.uint8))
    finest = shape_of(view.levels[0])
    top, left = min(one.top for one in patches), min(one.left for one in patches)
    bottom = min(finest[0], max(one.top + one.values.shape[0] for one in patches))
    right = min(finest[1], max(one.left + one.values.shape[1] for one in patches))
    canvas = Patch(np.zeros((bottom - top, right - left), np.uint8), top, left)
    for patch in patches:
        part = Patch(patch.values, patch.top - top, patch.left - left).within(canvas.values)
        np.maximum(part, patch.values[: part.shape[0], : part.shape[1]], out=part)
    if view.pose is None and finest == shape:
        return canvas
    return Patch(stretch(view.as_filmed(canvas.whole(finest)), shape))
