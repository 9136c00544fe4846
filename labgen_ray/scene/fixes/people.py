"""A scene without its people: for a picture to look at, or for privacy."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from labgen_ray.core.arrays import Box, Plane, Shape, as_type, shape_of
from labgen_ray.core.frames import evenly_spaced
from labgen_ray.core.hosts import in_parallel
from labgen_ray.core.pictures import per_channel
from labgen_ray.scene.figures import LIKELY, painted, widened
from labgen_ray.scene.fixes.clearing import (
    PERSON_MARGIN,
    left_at_their_feet,
    people_among,
    plan_clearing,
    silhouettes,
)
from labgen_ray.scene.fixes.regions import Region, grown
from labgen_ray.scene.fixes.retoucher import MOST_STATES, Retoucher, sized_like, with_window
from labgen_ray.scene.model import Scene, listed
from labgen_ray.scene.survey import Survey
from labgen_ray.semantics.recogniser import common_area, tiles_of

SURE = 0.8
"""The score of someone to remove from a burst. Doubtful shapes are far off, and a fill would show more."""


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


@np.errstate(invalid="ignore")
def remove_people(retoucher: Retoucher, scene: Scene) -> Scene:
    """For a picture to look at, so as little as can be is made up."""
    retoucher.recogniser.load()
    (scene, survey), shape, known = retoucher.surveyed(scene), shape_of(scene.picture), scene.people
    hidden = nothing = np.zeros(shape, bool)
    search = partial(_people_in, retoucher, filled=nothing, tiles=tiles_of(shape))
    if scene.emptiest:
        emptiest, hidden = scene.emptiest()
        is_fixed = np.atleast_3d(scene.picture != scene.fitted).any(axis=2)
        picture = np.where(per_channel(is_fixed, emptiest), scene.picture, emptiest)
        scene, hidden = (
            replace(scene, picture=picture, emptiest=None),
            sized_like(hidden, picture) & ~is_fixed,
        )
        people = search(scene, least_score=SURE)
    elif people := search(scene):
        people = search(scene := _bared(retoucher, scene, people)[0])
    else:
        return replace(scene, notes=(*scene.notes, "nobody is found in the scene, so it stays as it is"))
    view, frames = retoucher.tone.view, [one.picture for one in survey.frames]
    holes, passing = silhouettes(view(scene.picture), people, grown(hidden, max(shape) / 300), frames)
    scene = _filled(retoucher, _mingled(retoucher, scene, survey, passing), holes)
    scene = _filled(retoucher, scene, left_at_their_feet(view(scene.picture), [*known, *people]))
    notes = filling_notes([one.box for one in Region.painted(holes | passing, math.inf)])
    return replace(scene, notes=(*scene.notes, *notes)).with_leftovers(scene.leftovers)


def clear_of_people(retoucher: Retoucher, scene: Scene, *, rounds: int = 3) -> Clearing:
    """For privacy, so whole boxes go.

    rounds: of searching. What was taken from a frame can hold someone too, so later ones only fill in.
    """
    shape, everyone = shape_of(scene.picture), list[Box]()
    filled, tiles = np.zeros(shape, bool), tiles_of(shape)
    for turn in range(rounds):
        if not (people := _people_in(retoucher, scene, filled, tiles)):
            break
        scene, holes = (scene, _boxes_of(people, shape)) if turn else _bared(retoucher, scene, people)
        scene, everyone, filled = _filled(retoucher, scene, holes), everyone + people, filled | holes
        tiles = [tile for tile in tiles if any(common_area(tile, box) for box in people)]
    return Clearing(scene, everyone, filled)


def _people_in(
    retoucher: Retoucher, scene: Scene, filled: Plane, tiles: Sequence[Box], least_score: float = LIKELY
) -> list[Box]:
    shown = scene.picture if retoucher.examples else retoucher.video.shown(scene.picture)
    return people_among(retoucher.recogniser.search(shown, tiles), filled, least_score)


def _bared(retoucher: Retoucher, scene: Scene, people: Sequence[Box]) -> tuple[Scene, Plane]:
    """With what other frames show of their boxes, and the holes that are left."""
    holes = _boxes_of(people, shape_of(scene.picture))
    for region in Region.painted(holes, math.inf):
        own = retoucher.small(scene.picture[region.window])
        planner = partial(plan_clearing, own, sized_like(region.inside, own), recogniser=retoucher.recogniser)
        scene, hole = retoucher.replaced(scene, region, planner)
        holes[region.window] = holes[region.window] & ~region.inside | hole
    return scene, holes


def _mingled(retoucher: Retoucher, scene: Scene, survey: Survey, places: Plane) -> Scene:
    """With the frames' median there. In a far crowd, that keeps the edges that a fill would bend."""
    if not places.any():
        return scene
    video, picture = retoucher.video, scene.picture.copy()
    frames = [survey.frames[k] for k in evenly_spaced(len(survey.frames), MOST_STATES)]
    views = in_parallel(
        lambda one: one.correct(video.frame(one.place), video.tone.black)[places], frames, retoucher.threads
    )
    picture[places] = as_type(np.median(list(views), axis=0), picture.dtype)
    return with_window(
        scene, Region((0, 0, places.shape[1], len(places)), shape_of(places), places), picture, places, 0
    )


def _filled(retoucher: Retoucher, scene: Scene, holes: Plane) -> Scene:
    for region in Region.painted(holes, math.inf):
        scene = retoucher.filled(scene, region, region.inside, holes[region.window])
    return scene


def _boxes_of(people: Sequence[Box], shape: Shape) -> Plane:
    return painted((widened(box, PERSON_MARGIN) for box in people), shape)
