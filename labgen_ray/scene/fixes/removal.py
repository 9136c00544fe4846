"""Deciding what in a region is the unwanted thing, and which frames show what is behind it."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from labgen_ray.core.arrays import Image, Plane, shape_of
from labgen_ray.scene.difference import ALIKE, colour_distance
from labgen_ray.scene.fixes.outlines import (
    beyond_smooth_ground,
    is_still_there,
    off_a_plain_ground,
    roughness,
)
from labgen_ray.scene.fixes.regions import closed, grown, opened
from labgen_ray.scene.fixes.states import objects_in

LIKELY, UNLIKELY = 0.5, 0.25
"""Probabilities of an object, from which a place is flagged, and below which it is free."""
LASTING_DOUBT, SURE = 0.55, 0.9
"""The probability that a change of several frames may have, and that which counts against any."""
STRAY = 0.1
"""The share of a change that may speak against it."""
OFF_CENTRE = 0.12
"""Of the region's size, by which the thing that is meant may miss its centre."""
LEAST_THING = 0.03
"""Of the region. Less is no evidence of what the user means."""
NEARLY_ALL, WORTH_TAKING = 0.9, 0.07
"""Of a thing, the share behind which one frame shows the scene."""


@dataclass(frozen=True)
class Alternative:
    """A region's window in another frame, in 8 bits."""

    picture: Image
    seen: Plane
    frames: int
    """That look like it."""


@dataclass(frozen=True)
class _Comparison:
    """Of the picture with one alternative."""

    alternative: Alternative
    in_own: Plane
    in_other: Plane
    """The probability of an object in either."""
    differs: Plane

    @classmethod
    def of(cls, own: Image, inside: Plane, alternative: Alternative) -> _Comparison:
        differs = cv2.medianBlur(colour_distance(own, alternative.picture), 3) > ALIKE
        return cls(alternative, *objects_in(own, alternative.picture, inside), differs)


@dataclass(frozen=True)
class Piece:
    alternative: int
    wanted: Plane
    allowed: Plane


@dataclass(frozen=True)
class Plan:
    pieces: list[Piece]
    hole: Plane
    """What no frame shows."""


def plan_removal(
    own: Image,
    inside: Plane,
    alternatives: Sequence[Alternative],
    *,
    is_painted: bool,
    often: float = 0.2,
    margin_share: float = 1 / 90,
    least_margin: float = 1.5,
) -> Plan:
    """Where nothing shows the thing's outline, it is the whole region.

    often: the share of the alternatives that must flag a place which none of them bares.
    margin_share: around a thing, for its blurred outline, of the window's long side.
    least_margin: the same in pixels.
    """
    margin, nothing = max(least_margin, margin_share * max(shape_of(own))), np.zeros_like(inside)
    comparisons = [_Comparison.of(own, inside, one) for one in alternatives]
    verdicts = [_verdict(one, inside, margin) for one in comparisons]
    flagged, free = [there for there, _ in verdicts], [clear for _, clear in verdicts]
    bared = [opened(there & clear, margin) for there, clear in verdicts]
    is_often_flagged = np.sum([nothing, *flagged], axis=0) > max(1, often * len(alternatives))
    thing = inside & np.any([is_often_flagged, *bared], axis=0)

    def keeps_it(pieces: Sequence[Piece]) -> bool:
        """Another state of the same thing is no scene."""
        new, gone = own.copy(), nothing.copy()
        for piece in pieces:
            new[piece.wanted] = alternatives[piece.alternative].picture[piece.wanted]
            gone |= piece.wanted & comparisons[piece.alternative].differs
        return is_still_there(own, new, inside, gone)

    if not _may_be_meant(thing, inside):
        if (plan := _other_state(comparisons, inside)) and not (plan.pieces and keeps_it(plan.pieces)):
            return plan
        thing = nothing

    pieces, rest = _pieces(thing, bared, free, [one.frames for one in alternatives], margin)
    standing_out = off_a_plain_ground(own, inside)
    shown = np.any([nothing, *(piece.wanted for piece in pieces)], axis=0)
    if standing_out is not None and 2 * (shown & standing_out).sum() < standing_out.sum():
        pieces, rest = [], nothing  # they are about something else
    if keeps_it(pieces):
        pieces = []
    if pieces and not rest.any():
        return Plan(pieces, nothing)
    # Of a thing that never leaves, a piece that is much rougher than the surroundings shows another part.
    usual = ALIKE / 4 + 2 * np.quantile(roughness(own)[~inside], 0.7)
    pieces = [
        one
        for one in pieces
        if np.median(roughness(alternatives[one.alternative].picture)[one.wanted]) < usual
    ]
    shown = np.any([nothing, *(piece.wanted for piece in pieces)], axis=0)
    # A part that never moves is not flagged, and may have any colour.
    found = thing | (beyond_smooth_ground(own, inside) if standing_out is None else standing_out)
    hole = inside if is_painted or not found.any() else grown(found, 1.5 * margin)
    return Plan(pieces, hole & grown(inside, margin) & ~shown)


def _may_be_meant(thing: Plane, inside: Plane) -> bool:
    """A user draws the box around what is meant, so a change at its edge is something else."""
    if thing.sum() < LEAST_THING * inside.sum():
        return False
    (corner, size), (around, extent) = (
        np.reshape(cv2.boundingRect(one.view(np.uint8)), (2, 2)) for one in (thing, inside)
    )
    return bool((np.abs(corner + size / 2 - around - extent / 2) <= size / 2 + OFF_CENTRE * extent).all())


def _verdict(comparison: _Comparison, inside: Plane, margin: float) -> tuple[Plane, Plane]:
    """Where it shows that the picture has an object, and where it has none itself."""
    alternative, differs = comparison.alternative, comparison.differs
    in_own, in_other = comparison.in_own, comparison.in_other
    flagged, free = in_own > LIKELY, in_other < UNLIKELY
    # A change that ends within the region is one thing, whatever the judge says of its parts.
    _, changes, boxes, _ = cv2.connectedComponentsWithStats(closed(differs, 2 * margin).view(np.uint8))
    beyond, doubt = ~grown(inside, 2 * margin), LASTING_DOUBT if alternative.frames > 1 else UNLIKELY
    for number in 1 + np.flatnonzero(boxes[1:, cv2.CC_STAT_AREA] > LEAST_THING * inside.sum()):
        change = changes == number
        is_clear = np.mean((beyond | (in_other > SURE))[change]) < STRAY
        if is_clear and in_other[change].mean() < min(doubt, in_own[change].mean()):
            flagged, free = flagged | change, free | grown(change, 2 * margin)
    return flagged & alternative.seen, free & alternative.seen


def _pieces(
    thing: Plane, bared: Sequence[Plane], free: Sequence[Plane], frames: Sequence[int], margin: float
) -> tuple[list[Piece], Plane]:
    """The largest first, and what they leave of the thing. A scrap is often a misjudgement."""
    pieces, rest = [], thing.copy()
    count, parts = cv2.connectedComponents(thing.view(np.uint8))
    for part in (parts == number for number in range(1, count)):
        while (left := part & rest).any():
            areas = [np.count_nonzero(left & one) for one in bared]
            if areas[best := int(np.argmax(areas * (1 + np.log(frames) / 20)))] < WORTH_TAKING * part.sum():
                break
            is_whole = np.mean(free[best][left]) >= NEARLY_ALL and areas[best] >= left.sum() / 2
            wanted = grown(left, margin) if is_whole else grown(left & bared[best], 2 * margin) & free[best]
            pieces.append(Piece(best, wanted, free[best]))
            rest &= ~wanted
    if pieces:
        rest = opened(rest, margin / 2) & (rest.sum() > LEAST_THING * thing.sum())
    return pieces, rest


def _other_state(
    comparisons: Sequence[_Comparison], inside: Plane, *, least_share: float = 0.15, most_around: float = 0.1
) -> Plan | None:
    """A look that lasts, and ends with the region: a door that is shut, where the picture has it open.

    A sure thing is never put in. A likely one that most frames show is what was meant, and is gone already.

    least_share: of the region, that looks different.
    most_around: the share of its rim that may.
    """
    all_frames = sum(one.alternative.frames for one in comparisons)
    for index, comparison in enumerate(comparisons):
        alternative, differs = comparison.alternative, comparison.differs
        solid = opened(differs, max(inside.shape) / 60)
        rim = grown(inside, max(inside.shape) / 20) & ~inside
        is_calm = differs[rim].sum() <= most_around * rim.sum()
        if (
            alternative.frames > 1
            and solid[inside].mean() > least_share
            and is_calm
            and alternative.seen[inside].all()
        ):
            in_own, in_other = (
                one[solid & inside].mean() for one in (comparison.in_own, comparison.in_other)
            )
            if in_other >= in_own and 2 * alternative.frames > all_frames:
                return Plan([], np.zeros_like(inside))
            if in_other < SURE or in_own > UNLIKELY:
                return Plan([Piece(index, inside, alternative.seen)], np.zeros_like(inside))
    return None
