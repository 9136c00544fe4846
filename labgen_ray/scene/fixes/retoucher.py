"""A scene with a region taken from a frame, or removed. The frames are not analysed again."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from labgen_ray.core.arrays import Image, Plane, as_type, shape_of
from labgen_ray.core.frames import Place
from labgen_ray.core.hosts import in_parallel
from labgen_ray.core.pictures import resized_plane, shrink
from labgen_ray.core.tone import BYTES, Tone
from labgen_ray.errors import SettingsError
from labgen_ray.scene.difference import ALIKE
from labgen_ray.scene.fixes.cuttings import Cutter, Cutting, distance
from labgen_ray.scene.fixes.filling import fill
from labgen_ray.scene.fixes.regions import Region
from labgen_ray.scene.fixes.removal import Alternative, Plan, plan_removal
from labgen_ray.scene.fixes.seams import seam_around, splice
from labgen_ray.scene.fixes.states import State, find_states
from labgen_ray.scene.model import Scene
from labgen_ray.scene.survey import Survey, survey_video
from labgen_ray.semantics.recogniser import Recogniser
from labgen_ray.video.blanks import WithoutBlanks
from labgen_ray.video.opened import OpenVideo

MOST_STATES, MOST_AVERAGED = 16, 5
"""Looks of a region that are judged, and frames of one that are averaged."""
PLANNED_PIXELS = 400 * 400
"""At which a removal is planned."""
LEAST_ALIKE = 0.25
"""The share of a box's surroundings in which a frame must match, or its edge may show."""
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
    def tone(self) -> Tone:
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
        tone, own, inside = self.tone, scene.picture[region.window], region.inside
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
        own = self.small(scene.picture[region.window])
        plan = partial(plan_removal, own, sized_like(inside, own), is_painted=region.stencil is not None)
        replaced, hole = self.replaced(scene, region, plan)
        if replaced is scene and not hole.any():
            note = f"what most frames show in the box {region.box} is gone already. To bring it back, take it"
            return replace(scene, notes=(*scene.notes, note))
        note = f"no frame shows {hole.sum():,} pixels of the box {region.box}, so they were filled in"
        return (
            replace(self.filled(replaced, region, hole), notes=(*replaced.notes, note))
            if hole.any()
            else replaced
        )

    def cuttings(
        self, cutter: Cutter, wishes: Iterable[tuple[Place, Sequence[Region]]]
    ) -> Iterator[list[Cutting]]:
        frame_at = self.examples.__getitem__ if self.examples else self.video.frame
        return in_parallel(lambda wish: cutter.cut(frame_at(wish[0]), wish[1]), wishes, self.threads)

    def replaced(
        self, scene: Scene, region: Region, planner: Callable[[Sequence[Alternative]], Plan]
    ) -> tuple[Scene, Plane]:
        """With what other frames show of a region, and the hole that is left."""
        assert scene.survey
        cutter, states = Cutter(scene.picture, self.tone), find_states(scene.survey, region, MOST_STATES)
        cuttings = list(self.cuttings(cutter, [(one.frames[0].place, [region]) for one in states]))
        smalls = [self.small(cutting.pixels) for (cutting,) in cuttings]
        alternatives = [
            Alternative(small, sized_like(cutting.seen, small), len(state.frames))
            for small, (cutting,), state in zip(smalls, cuttings, states, strict=True)
        ]
        plan, inside = planner(alternatives), region.inside
        calmed = {
            k: self._calmed(cutter, region, states[k], *cuttings[k])
            for k in {p.alternative for p in plan.pieces}
        }
        for piece in plan.pieces:
            wanted, allowed = sized_like(piece.wanted, inside), sized_like(piece.allowed, inside)
            scene = self._with(
                scene, region, cutting := calmed[piece.alternative], wanted & cutting.seen, allowed
            )
        return scene, sized_like(plan.hole, inside)

    def filled(self, scene: Scene, region: Region, hole: Plane, avoided: Plane | None = None) -> Scene:
        return with_window(
            scene, region, fill(scene.picture[region.window], hole, self.tone, avoided), hole, 0
        )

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
        tone, own = self.tone, scene.picture[region.window]
        taken = seam_around(wanted, allowed & region.off_the_rim(), own, cutting.pixels, tone)
        return with_window(scene, region, splice(own, cutting.pixels, taken, cutting.seen, tone), taken, 255)

    def small(self, window: Image) -> Image:
        return self.tone.view(shrink(window, PLANNED_PIXELS))


def sized_like(mask: Plane, like: Image) -> Plane:
    return resized_plane(mask.view(np.uint8), shape_of(like)).view(bool)


def with_window(scene: Scene, region: Region, window: Image, changed: Plane, confidence: int) -> Scene:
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
