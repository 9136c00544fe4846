"""Taking people out of a picture: what frames show of the places behind them, and what none does."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from labgen_ray.core.arrays import Box, Image, Plane, shape_of
from labgen_ray.scene.difference import colour_distance
from labgen_ray.scene.figures import LIKELY, painted, widened
from labgen_ray.scene.fixes.cuttings import ALIKE
from labgen_ray.scene.fixes.regions import grown, opened
from labgen_ray.scene.fixes.removal import Alternative, Piece, Plan
from labgen_ray.scene.fixes.states import objects_in
from labgen_ray.scene.model import Scene, listed
from labgen_ray.semantics.recogniser import CLOSE_UP_PIXELS, Recogniser, Sighting

MOST_LOOKS, LEAST_CHANGE = 4, 0.3
"""Frames that the recogniser sees of one region, and the share of it in which one must differ for that."""
MADE_UP = 0.7
"""The share of a box that was filled in, from which it holds nobody."""


@dataclass(frozen=True)
class Clearing:
    scene: Scene
    people: list[Box]
    """Those who were taken out."""
    filled: Plane
    """What no frame shows."""

    def filled_in(self) -> list[Box]:
        return [(x, y, w, h) for x, y, w, h in self.people if self.filled[y : y + h, x : x + w].any()]


def filling_notes(people: Sequence[Box]) -> list[str]:
    who = f"{len(people)} people" if people[1:] else "1 person"
    return [f"filled in {who} at {listed(people)}, where no frame shows the scene"] * bool(people)


def people_among(sightings: Iterable[Sighting], filled: Plane, least_score: float = LIKELY) -> list[Box]:
    boxes = (one.box for one in sightings if one.kind == "person" and one.score >= least_score)
    return [(x, y, w, h) for x, y, w, h in boxes if filled[y : y + h, x : x + w].mean() < MADE_UP]


def free_places(
    own: Image, inside: Plane, alternatives: Sequence[Alternative], recogniser: Recogniser
) -> list[Plane]:
    """Where each shows nobody. One that looks much like the picture shows the same people."""
    changes = [np.mean((colour_distance(own, one.picture) > ALIKE)[inside]) for one in alternatives]
    unknown = [k for k, one in enumerate(alternatives) if one.figures is None and changes[k] > LEAST_CHANGE]
    objects = {k: objects_in(own, alternatives[k].picture, inside)[1] > LIKELY for k in unknown}
    asked = sorted(unknown, key=lambda k: np.mean(objects[k][inside]) - changes[k])[:MOST_LOOKS]
    free = [np.zeros_like(inside) if one.figures is None else one.seen & ~one.figures for one in alternatives]
    for k, found in zip(
        asked, recogniser.look((alternatives[k].picture for k in asked), CLOSE_UP_PIXELS), strict=True
    ):
        people = painted((widened(one.box) for one in found if one.kind == "person"), shape_of(own))
        free[k] = alternatives[k].seen & ~people & ~objects[k]
    return free


def plan_clearing(
    inside: Plane, free: Sequence[Plane], *, margin_share: float = 1 / 120, least_share: float = 0.01
) -> Plan:
    """The frame that shows the most comes first.

    margin_share: of the window's long side. It is kept from a frame's people, and from thin pieces.
    least_share: of the region, for a piece.
    """
    margin, pieces, rest = max(1.5, margin_share * max(inside.shape)), [], inside
    offers = [opened(~grown(~one, margin), margin) for one in free]
    while offers and (areas := [cv2.countNonZero((rest & one).view(np.uint8)) for one in offers]):
        if areas[best := int(np.argmax(areas))] <= least_share * inside.sum():
            break
        pieces.append(Piece(best, grown(rest, margin) & offers[best], offers[best]))
        rest = rest & ~offers[best]
    # The first pieces go in last, so that they stay whole.
    return Plan(pieces[::-1], grown(rest, margin) if pieces else rest)
