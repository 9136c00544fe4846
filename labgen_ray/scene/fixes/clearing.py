"""What of a picture is its people, and which frames show the places behind them."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from labgen_ray.core.arrays import Box, Image, Plane, shape_of
from labgen_ray.core.pictures import resized_plane, shrink, stretch
from labgen_ray.scene.difference import ALIKE, colour_distance
from labgen_ray.scene.figures import LIKELY, painted, spines, widened
from labgen_ray.scene.fixes.outlines import by_colour
from labgen_ray.scene.fixes.regions import Region, closed, grown, opened
from labgen_ray.scene.fixes.removal import Alternative, Piece, Plan
from labgen_ray.scene.fixes.states import objects_in
from labgen_ray.semantics.recogniser import CLOSE_UP_PIXELS, Recogniser, Sighting

MOST_LOOKS, LEAST_CHANGE = 4, 0.3
"""Frames that the recogniser sees of one region, and the share of it in which one must differ for that."""
PERSON_MARGIN = 0.06
"""Of the sides of their box, for what it cuts off."""
USUAL = 0.4
"""The share of the frames that must show the same, for it to be no passer-by."""
MADE_UP = 0.7
"""The share of a box that was filled in, from which it holds nobody."""


def people_among(sightings: Iterable[Sighting], filled: Plane, least_score: float = LIKELY) -> list[Box]:
    boxes = (one.box for one in sightings if one.kind == "person" and one.score >= least_score)
    return [(x, y, w, h) for x, y, w, h in boxes if filled[y : y + h, x : x + w].mean() < MADE_UP]


def silhouettes(
    picture: Image, people: Sequence[Box], hidden: Plane, frames: Sequence[Image]
) -> tuple[Plane, Plane]:
    """Of those who rest in the `frames` or stand where the scene is always `hidden`, and of passers-by."""
    shape, passing, sure = shape_of(picture), *np.zeros((2, *shape_of(picture)), bool)
    small = cv2.resize(picture, frames[0].shape[1::-1], interpolation=cv2.INTER_AREA)
    alike = [cv2.blur(colour_distance(small, one), (3, 3)) < ALIKE for one in frames]
    is_usual, lasting = stretch(np.mean(alike, axis=0, dtype=np.float32), shape) > USUAL, hidden.copy()
    for box in people:
        inside, spine = painted([widened(box, PERSON_MARGIN)], shape), spines([box], shape)
        if hidden[spine].any() or is_usual[spine].sum() > LIKELY * spine.sum():
            lasting, sure = lasting | inside, sure | spine
        else:
            passing |= inside & ~is_usual
    figures = np.zeros(shape, bool)
    for region in Region.painted(lasting, np.inf):
        window, margin = region.window, 1 + max(region.box[2:]) / 60
        figure = by_colour(picture[window], region.inside, sure[window], lasting[window])
        figures[window] |= grown(closed(figure, margin), margin)
    return figures, closed(passing, max(shape) / 500) & ~figures


def left_at_their_feet(
    picture: Image, people: Sequence[Box], *, height: int = 120, calm: float = 0.2
) -> Plane:
    """Shadows and bags: small things that lie alone on a plain ground, near where people stood.

    height: to which a person is scaled for that.
    calm: the share of a thing's surroundings that may stand out too.
    """
    found = np.zeros(shape_of(picture), bool)
    for x, y, width, tall in (box for box in people if box[3] > height / 2):
        reach = (x + width // 2 - tall, y + tall // 2, 2 * tall, tall)
        left, top, across, down = Region.boxed(reach, shape_of(picture)).box
        part = picture[top : top + down, left : left + across]
        small = shrink(part, round(part.size / 3 * (height / tall) ** 2))
        stands_out = colour_distance(small, cv2.medianBlur(small, height // 3 | 1)) > ALIKE
        count, things, boxes, _ = cv2.connectedComponentsWithStats(grown(stands_out, 1.5).view(np.uint8))
        chosen = np.zeros(count, bool)
        for k, (u, v, wide, high, _) in list(enumerate(boxes))[1:]:
            if (
                min(u, v, small.shape[1] - u - wide, len(small) - v - high) > 0
                and max(wide, high) < 0.8 * height
            ):
                around = grown(things == k, height / 25) & (things != k)
                # A corner of a large surface stands out too.
                is_like = (
                    np.abs(small - np.median(small[stands_out & (things == k)], axis=0)).max(axis=2)
                    < ALIKE / 2
                )
                chosen[k] = max((things[around] > 0).mean(), is_like[around].mean()) < calm
        found[top : top + down, left : left + across] |= (
            resized_plane(np.take(chosen, things.astype(np.intp)).view(np.uint8), shape_of(part)) > 0
        )
    return found


def _free_places(
    own: Image, inside: Plane, alternatives: Sequence[Alternative], recogniser: Recogniser
) -> list[Plane]:
    """Where each shows nobody. One that looks much like the picture shows the same people."""
    changes = [np.mean((colour_distance(own, one.picture) > ALIKE)[inside]) for one in alternatives]
    unknown = [k for k, change in enumerate(changes) if change > LEAST_CHANGE]
    objects = {k: objects_in(own, alternatives[k].picture, inside)[1] > LIKELY for k in unknown}
    asked = sorted(unknown, key=lambda k: np.mean(objects[k][inside]) - changes[k])[:MOST_LOOKS]
    free = [np.zeros_like(inside) for _ in alternatives]
    for k, found in zip(
        asked, recogniser.look((alternatives[k].picture for k in asked), CLOSE_UP_PIXELS), strict=True
    ):
        people = painted((widened(one.box) for one in found if one.kind == "person"), shape_of(own))
        free[k] = alternatives[k].seen & ~people & ~objects[k]
    return free


def plan_clearing(
    own: Image,
    inside: Plane,
    alternatives: Sequence[Alternative],
    *,
    recogniser: Recogniser,
    margin_share: float = 1 / 120,
    least_share: float = 0.01,
) -> Plan:
    """The frame that shows the most comes first.

    margin_share: of the window's long side. It is kept from a frame's people, and from thin pieces.
    least_share: of the region, for a piece.
    """
    margin, pieces, rest = max(1.5, margin_share * max(inside.shape)), [], inside
    offers = [
        opened(~grown(~one, margin), margin) for one in _free_places(own, inside, alternatives, recogniser)
    ]
    while offers and (areas := [cv2.countNonZero((rest & one).view(np.uint8)) for one in offers]):
        if areas[best := int(np.argmax(areas))] <= least_share * inside.sum():
            break
        pieces.append(Piece(best, grown(rest, margin) & offers[best], offers[best]))
        rest = rest & ~offers[best]
    # The first pieces go in last, so that they stay whole.
    return Plan(pieces[::-1], grown(rest, margin) if pieces else rest)
