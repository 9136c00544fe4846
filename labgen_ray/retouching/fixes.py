"""A background with a region taken from a frame, or removed. The frames are not analysed again."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from labgen_ray.core.arrays import Image, Plane, as_type, shape_of
from labgen_ray.core.frames import Place
from labgen_ray.core.hosts import in_parallel
from labgen_ray.core.pictures import resized_plane, shrink
from labgen_ray.errors import SettingsError
from labgen_ray.methods.base import Background
from labgen_ray.retouching.cuttings import ALIKE, Cutter, Cutting, distance
from labgen_ray.retouching.filling import fill
from labgen_ray.retouching.regions import Region
from labgen_ray.retouching.removal import Alternative, plan_removal
from labgen_ray.retouching.seams import seam_around, splice
from labgen_ray.retouching.states import State, find_states
from labgen_ray.scene.survey import Survey, survey_video
from labgen_ray.selection.tiles import TilePool
from labgen_ray.video.blanks import WithoutBlanks
from labgen_ray.video.opened import OpenVideo

MOST_STATES, MOST_AVERAGED = 16, 5
PLANNED_PIXELS = 400 * 400
LEAST_ALIKE = 0.25
FIXING_BYTES_PER_PIXEL = 20
"""For the picture's copies, and the frames that are cut from."""


@dataclass(frozen=True)
class Retoucher:
    video: OpenVideo
    threads: int
    known: Survey | None
    """If the method made one."""

    @cached_property
    def survey(self) -> Survey:
        holding_nothing = TilePool(cores=self.threads, memory=1)
        return self.known or survey_video(WithoutBlanks(self.video), holding_nothing)

    @np.errstate(invalid="ignore")
    def take(self, background: Background, region: Region, frame: Image) -> Background:
        tone, own, inside = self.video.tone, background.picture[region.window], region.inside
        (cutting,) = Cutter(background.picture, tone).cut(frame, [region])
        if not (wanted := inside & cutting.seen).any():
            raise SettingsError(f"that frame does not show the box {region.box}")
        around = (distance(own, cutting.pixels, tone) < ALIKE)[cutting.seen & ~inside]
        doubts = {
            "part of it is outside that frame, and stays as it was": (inside & ~wanted).any(),
            "that frame looks different around it, so its edge may show": around.sum()
            < LEAST_ALIKE * around.size,
        }
        notes = (f"the box {region.box}: {text}" for text, holds in doubts.items() if holds)
        background = replace(background, notes=(*background.notes, *notes))
        return self._with(background, region, cutting, wanted, cutting.seen)

    @np.errstate(invalid="ignore")
    def remove(self, background: Background, region: Region) -> Background:
        tone, inside = self.video.tone, region.inside
        if inside.all():
            raise SettingsError("a region to remove needs surroundings, and this is the whole picture")
        cutter, states = Cutter(background.picture, tone), find_states(self.survey, region, MOST_STATES)
        cuttings = list(
            self.cuttings(cutter, [(self.survey.place_of(one.views[0]), [region]) for one in states])
        )
        own = self._small(background.picture[region.window])
        alternatives = [
            Alternative(self._small(cutting.pixels), _at(cutting.seen, own), len(state.views))
            for (cutting,), state in zip(cuttings, states, strict=True)
        ]
        plan = plan_removal(own, _at(inside, own), alternatives, is_painted=region.stencil is not None)
        if not (plan.pieces or plan.hole.any()):
            note = f"what most frames show in the box {region.box} is gone already. To bring it back, take it"
            return replace(background, notes=(*background.notes, note))
        calmed = {
            k: self._calmed(cutter, region, states[k], *cuttings[k])
            for k in {p.alternative for p in plan.pieces}
        }
        for piece in plan.pieces:
            wanted, allowed = _at(piece.wanted, inside), _at(piece.allowed, inside)
            background = self._with(
                background, region, cutting := calmed[piece.alternative], wanted & cutting.seen, allowed
            )
        if not (hole := _at(plan.hole, inside)).any():
            return background
        note = f"no frame shows {hole.sum():,} pixels of the box {region.box}, so they were filled in"
        filled = fill(background.picture[region.window], hole, tone)
        return replace(_put(background, region, filled, hole, 0), notes=(*background.notes, note))

    def cuttings(
        self, cutter: Cutter, wishes: Iterable[tuple[Place, Sequence[Region]]]
    ) -> Iterator[list[Cutting]]:
        return in_parallel(lambda wish: cutter.cut(self.video.frame(wish[0]), wish[1]), wishes, self.threads)

    def _calmed(self, cutter: Cutter, region: Region, state: State, cutting: Cutting) -> Cutting:
        """One frame is noisier than the picture around it, so those that look like it are averaged in."""
        wishes = [(self.survey.place_of(view), [region]) for view in state.views[1:MOST_AVERAGED]]
        total, count = cutting.pixels.astype(float), np.ones(cutting.pixels.shape)
        for (other,) in self.cuttings(cutter, wishes):
            agrees = other.seen & (distance(cutting.pixels, other.pixels, cutter.tone) < ALIKE / 2)
            total[agrees] += other.pixels[agrees]
            count[agrees] += 1
        return replace(cutting, pixels=as_type(total / count, cutting.pixels.dtype))

    def _with(
        self, background: Background, region: Region, cutting: Cutting, wanted: Plane, allowed: Plane
    ) -> Background:
        tone, own = self.video.tone, background.picture[region.window]
        taken = seam_around(wanted, allowed & region.off_the_rim(), own, cutting.pixels, tone)
        return _put(background, region, splice(own, cutting.pixels, taken, cutting.seen, tone), taken, 255)

    def _small(self, window: Image) -> Image:
        return self.video.view(shrink(window, PLANNED_PIXELS))


def _at(mask: Plane, like: Image) -> Plane:
    return resized_plane(mask.view(np.uint8), shape_of(like)).view(bool)


def _put(
    background: Background, region: Region, window: Image, changed: Plane, confidence: int
) -> Background:
    picture, sureness = background.picture.copy(), background.confidence
    picture[region.window] = window
    if sureness is not None:
        (sureness := sureness.copy())[region.window][changed] = confidence
    return replace(background, picture=picture, confidence=sureness)
