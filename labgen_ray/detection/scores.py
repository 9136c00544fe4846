"""The network's answer on one window, and what is held against it."""

from collections.abc import Sequence

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Plane
from labgen_ray.core.small_networks import SmallNetwork, rounded_up
from labgen_ray.detection.windows import Window, boxes_in
from labgen_ray.scene.reference import MatchedFrame
from labgen_ray.scene.usual import FLICKER
from labgen_ray.simd.compiling import inlined, kernel

OBJECT, OBJECT_OR_SHADOW = 0, 1
"""The two planes of scores."""
EVEN, STEPS_PER_LOGIT = 127, 16
"""Scores are 8-bit log-odds. One above `EVEN` is more likely than not."""
SHADOW_DOUBT = 0.35
"""The network learnt from drawn shadows, and takes the dark parts of real objects for them too readily."""
CAUTION = 0.7
"""Log-odds. Training weighs objects above their surroundings, and this takes that back."""
SURE_IF_CALM, SURE = EVEN + 3, EVEN + 2 * STEPS_PER_LOGIT
"""The score that a patch must reach somewhere, on a still floor and among leaves."""
_network = SmallNetwork(__package__, "shipped/detector.onnx")


def scores_in(match: MatchedFrame, window: Window) -> Array:
    """(2, h, w)."""
    (height, width), corner = window.shape, (window.top, window.left)
    rows, columns = rounded_up(height) // 2, rounded_up(width) // 2
    part = match.part(window.level, *corner, window.shape)
    evidence = match.reference.usual[window.level].evidence(part, *corner, (rows, columns))
    unfolded = np.empty((2, 2 * rows, 2 * columns), np.uint8)
    _unfold(_network(evidence), unfolded)
    scores = unfolded[:, :height, :width]
    _promote_lone_shadows(scores, evidence[FLICKER])
    _drop_doubtful(scores[OBJECT], evidence[FLICKER])
    return scores


@kernel()
def _unfold(logits: Array, scores: Array) -> None:
    for pixel in range(4):
        for y in range(logits.shape[1]):
            alone, either, (lower, right) = logits[pixel, y], logits[4 + pixel, y], divmod(pixel, 2)
            objects, traces = scores[0, 2 * y + lower][right:], scores[1, 2 * y + lower][right:]
            for x in range(len(alone)):
                objects[2 * x] = _score(alone[x] + SHADOW_DOUBT * (either[x] - alone[x]) - CAUTION)
                traces[2 * x] = _score(either[x])


@inlined
def _score(logit: float) -> int:
    return min(255, max(0, int(STEPS_PER_LOGIT * logit + EVEN + 1)))


def likely(scores: Plane) -> Plane:
    return cv2.threshold(scores, EVEN, 255, cv2.THRESH_BINARY)[1]


def _promote_lone_shadows(
    scores: Array,
    flicker: Plane,
    *,
    largest: int = 96,
    clear: int = EVEN + 16,
    cast: Sequence[float] = (EVEN + 16, EVEN + 48),
) -> None:
    """On a quiet floor, a small, clear "shadow" that nothing surely casts is a dark animal.

    largest: pixels across.
    clear: the score that it must reach as a shadow.
    cast: the scores of an object within it, between which it comes to be that one's shadow.
    """
    for box in _patches(scores[OBJECT_OR_SHADOW]):
        objects, traces = scores[:, *box]
        if max(traces.shape) <= largest and _peak(traces) >= clear:
            share = np.interp(_peak(objects), cast, (1, 0)) * _calm(flicker, box)
            objects[:] = cv2.addWeighted(objects, 1 - share, traces, share, 0)


def _drop_doubtful(scores: Plane, flicker: Plane) -> None:
    """A patch that is nowhere sure is no object. Among leaves that takes more than on a quiet floor."""
    for box in _patches(scores):
        if (peak := _peak(scores[box])) < SURE and peak < SURE - (SURE - SURE_IF_CALM) * _calm(flicker, box):
            scores[box] = 0


def _patches(scores: Plane) -> list[tuple[slice, slice]]:
    if _peak(scores) <= EVEN:
        return []
    return [np.s_[y : y + height, x : x + width] for x, y, width, height in boxes_in(likely(scores))]


def _peak(scores: Plane) -> float:
    return cv2.norm(scores, cv2.NORM_INF)


def _calm(
    flicker: Plane, box: tuple[slice, slice], *, calm: int = -40, restless: int = -15, around: int = 8
) -> float:
    """From 0 to 1.

    calm: a flicker of about 1.5 levels, as the evidence has it.
    restless: one of about 6.
    around: the squares beside the patch that count.
    """
    near = flicker[*(slice(max(0, span.start // 2 - around), span.stop // 2 + around) for span in box)]
    return min(1, max(0, (restless - cv2.mean(near)[0]) / (restless - calm)))
