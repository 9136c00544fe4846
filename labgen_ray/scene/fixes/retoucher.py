"""A scene with a region taken from a frame, or removed. The frames are not analysed again."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from labgen_ray.core.arrays import Box, Image, Plane, Shape, as_type, shape_of
from labgen_ray.core.frames import Place, evenly_spaced
from labgen_ray.core.hosts import in_parallel
from labgen_ray.core.pictures import per_channel, resized_plane, shrink
from labgen_ray.core.tone import BYTES, Tone
from labgen_ray.errors import SettingsError
from labgen_ray.scene.figures import LIKELY, painted, widened
from labgen_ray.scene.fixes.clearing import (
    PERSON_MARGIN,
    Clearing,
    filling_notes,
    free_places,
    left_at_their_feet,
    people_among,
    plan_clearing,
    silhouettes,
)
from labgen_ray.scene.fixes.cuttings import ALIKE, Cutter, Cutting, distance
from labgen_ray.scene.fixes.filling import fill
from labgen_ray.scene.fixes.regions import Region, grown
from labgen_ray.scene.fixes.removal import Alternative, Plan, plan_removal
from labgen_ray.scene.fixes.seams import seam_around, splice
from labgen_ray.scene.fixes.states import State, find_states
from labgen_ray.scene.model import Scene
from labgen_ray.scene.survey import Survey, survey_video
from labgen_ray.semantics.recogniser import Recogniser, common_area, tiles_of
from labgen_ray.video.blanks import WithoutBlanks
from labgen_ray.video.opened import OpenVideo

MOST_STATES, MOST_AVERAGED = 16, 5
"""Looks of a region that are judged, and frames of one that are averaged."""
PLANNED_PIXELS = 400 * 400
"""At which a removal is planned."""
LEAST_ALIKE = 0.25
"""The share of a box's surroundings in which a frame must match, or its edge may show."""
SURE = 0.8
"""The score of someone to remove from a burst. Doubtful shapes are far off, and a fill would show more."""
FIXING_BYTES_PER_PIXEL = 20
"""For the picture's copies, and the frames that are cut from."""


@dataclass(frozen=True)
class Retoucher:
    video: OpenVideo
    threads: int
    recogniser: Recogniser
    for_motion: bool = False
    examples: Mapping[Place, Image] | None = None
    """The survey's frames in 8 bits, to be used in place of the video's, for a scene like them."""

    @property
    def _tone(self) -> Tone:
        return BYTES if self.examples else self.video.tone

    def surveyed(self, scene: Scene) -> tuple[Scene, Survey]:
        """Only `auto` has made a survey already."""
        survey = scene.survey or self._survey
        return replace(scene, survey=survey), survey

    @cached_property
    def _survey(self) -> Survey:
        return survey_video(WithoutBlanks(self.video), self.threads, for_motion=self.for_motion)

    @np.errstate(invalid="ignore")
    def take(self, scene: Scene, region: Region, frame: Image) -> Scene:
        tone, own, inside = self._tone, scene.picture[region.window], region.inside
        (cutting,) = Cutter(scene.picture, tone).cut(frame, [region])
        if not (wanted := inside & cutting.seen).any():
            raise SettingsError(f"that frame does not show the box {region.box}")
        around = (distance(own, cutting.pixels, tone) < ALIKE)[cutting.seen & ~inside]
        doubts = {
            "part of it is outside that frame, and stays as it was": (inside & ~wanted).any(),
            "that frame looks different around it, so its edge may show": around.sum()
            < LEAST_ALIKE * around.size,
        }
        notes = (f"the box {region.box}: {text}" for text, holds in doubts.items() if holds)
        scene = replace(scene, notes=(*scene.notes, *notes))
        return self._with(scene, region, cutting, wanted, cutting.seen)

    @np.errstate(invalid="ignore")
    def remove(self, scene: Scene, region: Region) -> Scene:
        if (inside := region.inside).all():
            raise SettingsError("a region to remove needs surroundings, and this is the whole picture")
        scene, _ = self.surveyed(scene)
        own = self._small(scene.picture[region.window])
        plan = partial(plan_removal, own, _at(inside, own), is_painted=region.stencil is not None)
        replaced, hole = self._replaced(scene, region, plan)
        if replaced is scene and not hole.any():
            note = f"what most frames show in the box {region.box} is gone already. To bring it back, take it"
            return replace(scene, notes=(*scene.notes, note))
        note = f"no frame shows {hole.sum():,} pixels of the box {region.box}, so they were filled in"
        return (
            replace(self._filled(replaced, region, hole), notes=(*replaced.notes, note))
            if hole.any()
            else replaced
        )

    @np.errstate(invalid="ignore")
    def remove_people(self, scene: Scene) -> Scene:
        """For a picture to look at, so as little as can be is made up."""
        scene, survey = self.surveyed(scene)
        holes, shape = np.zeros(shape_of(scene.picture), bool), shape_of(scene.picture)
        everyone = scene.people
        if scene.emptiest:
            emptiest, hidden = scene.emptiest()
            is_fixed = np.atleast_3d(scene.picture != scene.fitted).any(axis=2)
            picture = np.where(per_channel(is_fixed, emptiest), scene.picture, emptiest)
            scene, holes = (
                replace(scene, picture=picture, emptiest=None),
                grown(_at(hidden, picture), max(shape) / 300),
            )
            people = self._people_in(scene, np.zeros_like(holes), tiles_of(shape), SURE)
        elif people := self._people_in(scene, holes, tiles_of(shape), LIKELY):
            scene = self._bared(scene, people)[0]
            people = self._people_in(scene, holes, tiles_of(shape), LIKELY)
        else:
            return replace(scene, notes=(*scene.notes, "nobody is found in the scene, so it stays as it is"))
        frames = [one.picture for one in survey.frames]
        holes, passing = silhouettes(self._tone.view(scene.picture), people, holes, frames)
        scene = self._all_filled(self._mingled(scene, survey, passing), holes)
        scene = self._all_filled(
            scene, left_at_their_feet(self._tone.view(scene.picture), [*everyone, *people])
        )
        holes |= passing
        notes = filling_notes([one.box for one in Region.painted(holes, math.inf)])
        return replace(scene, notes=(*scene.notes, *notes)).with_leftovers(scene.leftovers)

    def without_people(self, scene: Scene, *, rounds: int = 3) -> Clearing:
        """For privacy, so whole boxes go.

        rounds: of searching. What was taken from a frame can hold someone too, so later ones only fill in.
        """
        shape, everyone = shape_of(scene.picture), list[Box]()
        filled, tiles = np.zeros(shape, bool), tiles_of(shape)
        for turn in range(rounds):
            if not (people := self._people_in(scene, filled, tiles, LIKELY)):
                break
            scene, holes = (scene, _boxes_of(people, shape)) if turn else self._bared(scene, people)
            scene, everyone, filled = self._all_filled(scene, holes), everyone + people, filled | holes
            tiles = [tile for tile in tiles if any(common_area(tile, box) for box in people)]
        return Clearing(scene, everyone, filled)

    def _people_in(self, scene: Scene, filled: Plane, tiles: Sequence[Box], least_score: float) -> list[Box]:
        shown = scene.picture if self.examples else self.video.shown(scene.picture)
        return people_among(self.recogniser.search(shown, tiles), filled, least_score)

    def _bared(self, scene: Scene, people: Sequence[Box]) -> tuple[Scene, Plane]:
        """With what other frames show of their boxes, and the holes that are left."""
        (scene, _), holes = self.surveyed(scene), _boxes_of(people, shape_of(scene.picture))
        for region in Region.painted(holes, math.inf):
            own = self._small(scene.picture[region.window])
            scene, hole = self._replaced(scene, region, partial(self._clearing, own, _at(region.inside, own)))
            holes[region.window] = holes[region.window] & ~region.inside | hole
        return scene, holes

    def _mingled(self, scene: Scene, survey: Survey, places: Plane) -> Scene:
        """With the frames' median there. In a far crowd, that keeps the edges that a fill would bend."""
        if not places.any():
            return scene
        frames = [survey.frames[k] for k in evenly_spaced(len(survey.frames), MOST_STATES)]
        views = in_parallel(
            lambda one: one.correct(self.video.frame(one.place), self._tone.black)[places],
            frames,
            self.threads,
        )
        (picture := scene.picture.copy())[places] = as_type(
            np.median(list(views), axis=0), scene.picture.dtype
        )
        return _put(
            scene, Region((0, 0, places.shape[1], len(places)), shape_of(places), places), picture, places, 0
        )

    def _all_filled(self, scene: Scene, holes: Plane) -> Scene:
        for region in Region.painted(holes, math.inf):
            scene = self._filled(scene, region, region.inside, holes[region.window])
        return scene

    def cuttings(
        self, cutter: Cutter, wishes: Iterable[tuple[Place, Sequence[Region]]]
    ) -> Iterator[list[Cutting]]:
        frame_at = self.examples.__getitem__ if self.examples else self.video.frame
        return in_parallel(lambda wish: cutter.cut(frame_at(wish[0]), wish[1]), wishes, self.threads)

    def _clearing(self, own: Image, inside: Plane, alternatives: Sequence[Alternative]) -> Plan:
        return plan_clearing(inside, free_places(own, inside, alternatives, self.recogniser))

    def _replaced(
        self, scene: Scene, region: Region, planner: Callable[[Sequence[Alternative]], Plan]
    ) -> tuple[Scene, Plane]:
        """With what other frames show of a region, and the hole that is left."""
        assert scene.survey
        cutter, states = Cutter(scene.picture, self._tone), find_states(scene.survey, region, MOST_STATES)
        cuttings = list(self.cuttings(cutter, [(one.frames[0].place, [region]) for one in states]))
        smalls = [self._small(cutting.pixels) for (cutting,) in cuttings]
        alternatives = [
            Alternative(small, _at(cutting.seen, small), len(state.frames))
            for small, (cutting,), state in zip(smalls, cuttings, states, strict=True)
        ]
        plan, inside = planner(alternatives), region.inside
        calmed = {
            k: self._calmed(cutter, region, states[k], *cuttings[k])
            for k in {p.alternative for p in plan.pieces}
        }
        for piece in plan.pieces:
            wanted, allowed = _at(piece.wanted, inside), _at(piece.allowed, inside)
            scene = self._with(
                scene, region, cutting := calmed[piece.alternative], wanted & cutting.seen, allowed
            )
        return scene, _at(plan.hole, inside)

    def _filled(self, scene: Scene, region: Region, hole: Plane, avoided: Plane | None = None) -> Scene:
        return _put(scene, region, fill(scene.picture[region.window], hole, self._tone, avoided), hole, 0)

    def _calmed(self, cutter: Cutter, region: Region, state: State, cutting: Cutting) -> Cutting:
        """One frame is noisier than the picture around it, so those that look like it are averaged in."""
        wishes = [(frame.place, [region]) for frame in state.frames[1:MOST_AVERAGED]]
        total, count = cutting.pixels.astype(float), np.ones(cutting.pixels.shape)
        for (other,) in self.cuttings(cutter, wishes):
            agrees = other.seen & (distance(cutting.pixels, other.pixels, cutter.tone) < ALIKE / 2)
            total[agrees] += other.pixels[agrees]
            count[agrees] += 1
        return replace(cutting, pixels=as_type(total / count, cutting.pixels.dtype))

    def _with(self, scene: Scene, region: Region, cutting: Cutting, wanted: Plane, allowed: Plane) -> Scene:
        tone, own = self._tone, scene.picture[region.window]
        taken = seam_around(wanted, allowed & region.off_the_rim(), own, cutting.pixels, tone)
        return _put(scene, region, splice(own, cutting.pixels, taken, cutting.seen, tone), taken, 255)

    def _small(self, window: Image) -> Image:
        return self._tone.view(shrink(window, PLANNED_PIXELS))


def _boxes_of(people: Sequence[Box], shape: Shape) -> Plane:
    return painted((widened(box, PERSON_MARGIN) for box in people), shape)


def _at(mask: Plane, like: Image) -> Plane:
    return resized_plane(mask.view(np.uint8), shape_of(like)).view(bool)


def _put(scene: Scene, region: Region, window: Image, changed: Plane, confidence: int) -> Scene:
    picture, sureness = scene.picture.copy(), scene.confidence
    picture[region.window] = window
    if sureness is not None:
        (sureness := sureness.copy())[region.window][changed] = confidence
    (is_new := np.zeros(shape_of(picture), bool))[region.window] = changed | region.inside
    leftovers, people = (
        [(x, y, w, h) for x, y, w, h in boxes if is_new[y : y + h, x : x + w].mean() < 0.75]
        for boxes in (scene.leftovers, scene.people)
    )
    return replace(scene, picture=picture, confidence=sureness).with_leftovers(leftovers, people)
