"""Deciding what in a region is the unwanted thing, and which frames show what is behind it."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from labgen_ray.core.arrays import Image, Plane, shape_of
from labgen_ray.core.pictures import colour_distance
from labgen_ray.retouching.cuttings import ALIKE
from labgen_ray.retouching.regions import grown, opened
from labgen_ray.retouching.seams import spread
from labgen_ray.retouching.states import objects_in

LIKELY, UNLIKELY = 0.5, 0.25
MARGIN, LEAST_MARGIN = 1 / 90, 1.5
"""Around a thing, for its blurred outline: in shares of the window's long side, and in pixels."""
LEAST_THING = 0.03
"""Of the region. Less is no evidence of what the user means."""
NEARLY_ALL, WORTH_TAKING = 0.9, 0.07
"""Of a thing, the share behind which one frame shows the scene."""
OTHER_STATE, CALM_AROUND = 0.15, 0.1
PLAIN, FAINT = 4, 3
"""Levels from a smooth surface."""
COLOUR_STEP, FOREIGN_STEPS = 4, 3


@dataclass(frozen=True)
class Witness:
    """A region's window in another frame, in 8 bits."""

    picture: Image
    seen: Plane
    frames: int
    """That look like it."""


@dataclass(frozen=True)
class Piece:
    witness: int
    wanted: Plane
    allowed: Plane


@dataclass(frozen=True)
class Plan:
    pieces: list[Piece]
    hole: Plane
    """What no frame shows."""


def plan_removal(own: Image, inside: Plane, witnesses: Sequence[Witness], *, is_painted: bool) -> Plan:
    """Where nothing shows the thing's outline, it is the whole region."""
    margin, nothing = max(LEAST_MARGIN, MARGIN * max(shape_of(own))), np.zeros_like(inside)
    blamed, free = [], []
    for one in witnesses:
        in_own, in_other = objects_in(own, one.picture, inside)
        blamed.append((in_own > LIKELY) & one.seen)
        free.append((in_other < UNLIKELY) & one.seen)
    bared = [opened(there & clear, margin) for there, clear in zip(blamed, free, strict=True)]
    thing = inside & (np.any([nothing, *bared], axis=0) | (np.sum([nothing, *blamed], axis=0) > 1))
    if thing.sum() < LEAST_THING * inside.sum():
        if plan := _other_state(own, inside, witnesses):
            return plan
        thing = nothing

    pieces, rest = _pieces(thing, bared, free, margin)
    shown = np.any([nothing, *(piece.wanted for piece in pieces)], axis=0)
    standing_out = _off_a_plain_ground(own, inside)
    if standing_out is not None and 2 * (shown & standing_out).sum() < standing_out.sum():
        pieces, rest, shown = [], nothing, nothing  # they are about something else
    if pieces and not rest.any():
        return Plan(pieces, nothing)
    if is_painted:
        hole = inside
    elif standing_out is not None:
        hole = grown(standing_out | rest, 1.5 * margin) if (standing_out | rest).any() else inside
    else:
        # A part that never moves is not blamed, but its colours may give it away.
        hole = grown(rest | _foreign(own, inside), margin) if rest.any() else inside
    return Plan(pieces, hole & grown(inside, margin) & ~shown)


def _pieces(
    thing: Plane, bared: Sequence[Plane], free: Sequence[Plane], margin: float
) -> tuple[list[Piece], Plane]:
    """The largest first, and what they leave of the thing. A scrap is often a misjudgement."""
    pieces, rest = [], thing.copy()
    count, parts = cv2.connectedComponents(thing.view(np.uint8))
    for part in (parts == number for number in range(1, count)):
        while (left := part & rest).any():
            areas = [np.count_nonzero(left & one) for one in bared]
            if areas[best := int(np.argmax(areas))] < WORTH_TAKING * part.sum():
                break
            is_whole = np.mean(free[best][left]) >= NEARLY_ALL and areas[best] >= left.sum() / 2
            wanted = grown(left, margin) if is_whole else grown(left & bared[best], 2 * margin) & free[best]
            pieces.append(Piece(best, wanted, free[best]))
            rest &= ~wanted
    return pieces, opened(rest, margin / 2) if pieces else rest


def _off_a_plain_ground(own: Image, inside: Plane) -> Plane | None:
    """What differs from the ground, if the surroundings show that it is plain."""
    levels, ground = cv2.blur(own.astype(np.float32), (3, 3)), ~inside
    for _ in range(3):
        smooth = spread(levels, ground.astype(np.float32), max(inside.shape) / 16)
        distances = np.abs(levels - smooth).max(axis=2)
        if (usual := np.quantile(distances[~inside], 0.8)) > PLAIN:
            return None
        standing_out = inside & (distances > max(FAINT, 2 * usual))
        ground = ~inside | ~grown(standing_out, 2)
    return standing_out


def _other_state(own: Image, inside: Plane, witnesses: Sequence[Witness]) -> Plan | None:
    """A look that lasts, and ends with the region: a door that is shut, where the picture has it open."""
    for index, witness in enumerate(witnesses):
        differs = cv2.medianBlur(colour_distance(own, witness.picture), 3) > ALIKE
        rim = grown(inside, max(inside.shape) / 20) & ~inside
        is_calm = differs[rim].sum() <= CALM_AROUND * rim.sum()
        if (
            witness.frames > 1
            and differs[inside].mean() > OTHER_STATE
            and is_calm
            and witness.seen[inside].all()
        ):
            return Plan([Piece(index, inside, witness.seen)], np.zeros_like(inside))
    return None


def _foreign(own: Image, inside: Plane) -> Plane:
    """Colours in the region that are nowhere around it."""
    known = np.zeros((256 // COLOUR_STEP,) * 3, bool)
    known[*(own[~inside] // COLOUR_STEP).T] = True
    for axis in range(3):
        padded = np.pad(known, [(FOREIGN_STEPS * (k == axis),) * 2 for k in range(3)])
        known = sliding_window_view(padded, 2 * FOREIGN_STEPS + 1, axis).any(axis=-1)
    return inside & ~known[*np.moveaxis(own // COLOUR_STEP, 2, 0)]
