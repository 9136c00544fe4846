"""A scene with a region taken from a frame, or removed. The frames are not analysed again."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from labgen_ray.core.arrays import Box, Image, Plane, as_type, shape_of
from labgen_ray.core.frames import Place
from labgen_ray.core.hosts import in_parallel
from labgen_ray.core.pictures import resized_plane, shrink
from labgen_ray.core.tone import BYTES, Tone
from labgen_ray.errors import SettingsError
from labgen_ray.scene.figures import LIKELY, painted, widened
from labgen_ray.scene.fixes.clearing import Clearing, filling_notes, free_places, people_among, plan_clearing
from labgen_ray.scene.fixes.cuttings import ALIKE, Cutter, Cutting, distance
from labgen_ray.scene.fixes.filling import fill
from labgen_ray.scene.fixes.regions import Region
from labgen_ray.scene.fixes.removal import Alternative, Plan, plan_removal
from labgen_ray.scene.fixes.seams import seam_around, splice
from labgen_ray.scene.fixes.states import State, find_states
from labgen_ray.scene.model import Scene
from labgen_ray.scene.survey import Survey, survey_video
from labgen_ray.semantics.recogniser import LEAST_SCALE, Recogniser, common_area, overlap_of, tiles_of
from labgen_ray.video.blanks import WithoutBlanks
from labgen_ray.video.opened import OpenVideo

MOST_STATES, MOST_AVERAGED = 16, 5
"""Looks of a region that are judged, and frames of one that are averaged."""
PLANNED_PIXELS = 400 * 400
"""At which a removal is planned."""
LEAST_ALIKE = 0.25
"""The share of a box's surroundings in which a frame must match, or its edge may show."""
PERSON_MARGIN = 0.06
"""Of the sides of their box, for what it cuts off."""
FIXING_BYTES_PER_PIXEL = 20
"""For the picture's copies, and the frames that are cut from."""


@dataclass(frozen=True)
class Retoucher:
    video: OpenVideo
    threads: int
    recogniser: Recogniser
    for_motion: bool = False
    is_shown: bool = False
    """Whether the scenes are in 8 bits, as people see the frames."""

    @property
    def _tone(self) -> Tone:
        return BYTES if self.is_shown else self.video.tone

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

    def remove_people(self, scene: Scene) -> Scene:
        clearing = self.without_people(scene, least_scale=1)
        notes = filling_notes(clearing.filled_in()) if clearing.people else ["nobody is found in the scene"]
        return replace(clearing.scene, notes=(*clearing.scene.notes, *notes))

    @np.errstate(invalid="ignore")
    def without_people(self, scene: Scene, *, least_scale: float = LEAST_SCALE, rounds: int = 3) -> Clearing:
        """least_scale: at which the recogniser sees the picture.

        rounds: of searching. What was taken from a frame can hold someone too, so later ones only fill in.
        """
        shape, everyone, known = shape_of(scene.picture), list[Box](), list(scene.people)
        filled, tiles = np.zeros(shape, bool), tiles_of(shape, least_scale)
        for turn in range(rounds):
            shown = scene.picture if self.is_shown else self.video.shown(scene.picture)
            found = people_among(self.recogniser.search(shown, tiles), filled)
            if not (people := known + [a for a in found if all(overlap_of(a, b) < LIKELY for b in known)]):
                break
            holes = painted((widened(box, PERSON_MARGIN) for box in people), shape)
            for region in Region.painted(holes) * (turn == 0):
                scene, _ = self.surveyed(scene)
                own = self._small(scene.picture[region.window])
                scene, hole = self._replaced(
                    scene, region, partial(self._clearing, own, _at(region.inside, own))
                )
                holes[region.window] = holes[region.window] & ~region.inside | hole
            for region in Region.painted(holes):
                scene = self._filled(scene, region, region.inside, holes[region.window])
            everyone, known, filled = everyone + people, [], filled | holes
            tiles = [tile for tile in tiles if any(common_area(tile, box) for box in people)]
        return Clearing(scene.with_leftovers(scene.leftovers), everyone, filled)

    def cuttings(
        self, cutter: Cutter, wishes: Iterable[tuple[Place, Sequence[Region]]]
    ) -> Iterator[list[Cutting]]:
        def cut(wish: tuple[Place, Sequence[Region]]) -> list[Cutting]:
            frame = self.video.frame(wish[0])
            return cutter.cut(self.video.shown(frame) if self.is_shown else frame, wish[1])

        return in_parallel(cut, wishes, self.threads)

    def _clearing(self, own: Image, inside: Plane, alternatives: Sequence[Alternative]) -> Plan:
        return plan_clearing(inside, free_places(own, inside, alternatives, self.recogniser))

    def _replaced(
        self, scene: Scene, region: Region, planner: Callable[[Sequence[Alternative]], Plan]
    ) -> tuple[Scene, Plane]:
        """With what other frames show of a region, and the hole that is left."""
        assert scene.survey
        cutter, states = Cutter(scene.picture, self._tone), find_states(scene.survey, region, MOST_STATES)
        cuttings = list(self.cuttings(cutter, [(one.frames[0].place, [region]) for one in states]))
        alternatives = []
        for (cutting,), state in zip(cuttings, states, strict=True):
            small, figures = self._small(cutting.pixels), scene.figures.get(state.frames[0].place)
            figures = None if figures is None else _at(region.cut_from(figures), small)
            alternatives.append(Alternative(small, _at(cutting.seen, small), len(state.frames), figures))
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
