"""Frames without what moves, and without the people who do not. A burnt-in clock keeps running."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from weakref import finalize

import numpy as np

from labgen_ray.core.arrays import Box, Image, Plane, Shape, shape_of
from labgen_ray.core.pictures import is_blank, resized_plane, scaled_box
from labgen_ray.detection.clocks import Clock, find_clocks
from labgen_ray.detection.cutting import erased, footprint
from labgen_ray.detection.frame import Detection, RegionOfInterest
from labgen_ray.detection.inspection import Inspection
from labgen_ray.scene.figures import SAME_PLACE, painted, widened
from labgen_ray.scene.fixes.people import clear_of_people, filling_notes
from labgen_ray.scene.fixes.retoucher import Retoucher
from labgen_ray.scene.model import Scene
from labgen_ray.semantics.recogniser import common_area, overlap_of

ROOM = 0.35
"""Around someone who stays, in shares of their box. They may fidget there, so it is always replaced."""


@dataclass(frozen=True)
class _Cleared:
    """One picture of the scene, without its people."""

    picture: Image
    room: Plane
    filled: Plane
    """Both are 255 there, at the frames' size."""


class People:
    """Those in each picture of the scene: each lighting has one, and each stretch of a long video."""

    def __init__(self, scene: Scene, retoucher: Retoucher, region: RegionOfInterest | None) -> None:
        self._scene, self._retoucher = scene, retoucher
        self._shape, self._known = retoucher.video.shape(), dict[int, _Cleared | None]()
        self.filled_in: list[Box] = []
        self.inspection = Inspection(retoucher.recogniser, retoucher.video.estimate_length(), region)

    def cleared(self, picture: Image) -> _Cleared | None:
        """None if it has nobody."""
        if (key := id(picture)) not in self._known:
            self._known[key] = self._clear(picture)
            finalize(picture, self._known.pop, key)
        return self._known[key]

    def finish(self) -> list[str]:
        self.inspection.finish()
        return filling_notes(self.filled_in)

    def _clear(self, picture: Image) -> _Cleared | None:
        if is_blank(picture):  # each blank frame brings its own
            return None
        clearing = clear_of_people(self._retoucher, replace(self._scene, picture=picture))
        if not clearing.people:
            return None
        for box in (scaled_box(one, shape_of(picture), self._shape) for one in clearing.filled_in()):
            self.filled_in += [box] * all(overlap_of(box, other) < SAME_PLACE for other in self.filled_in)
        room = painted((widened(box, ROOM) for box in clearing.people), shape_of(picture))
        room, filled = (
            resized_plane(255 * one.view(np.uint8), self._shape) for one in (room, clearing.filled)
        )
        return _Cleared(clearing.scene.picture, room, filled)


class Eraser:
    def __init__(self, examples: Iterable[Image], shape: Shape, people: People | None = None) -> None:
        """The `examples` are frames from all over the video. They are read only if a frame is erased."""
        self._examples, self._shape, self._people = examples, shape, people

    @cached_property
    def _clocks(self) -> list[Clock]:
        examples, self._examples = list(self._examples), ()
        return find_clocks(examples, self._shape)

    def erased(self, detection: Detection, neighbours: Sequence[Detection]) -> Image:
        covered = footprint([detection, *neighbours])
        if cleared := self._people and self._people.cleared(detection.scene_picture):
            room = detection.in_its_pose(cleared.room)
            covered |= room & detection.region.inside if detection.region else room
        frame = erased(detection, covered, cleared.picture if cleared else None)
        for clock in self._clocks:
            clock.keep_running(detection.shot.pixels, frame, covered)
        if self._people:
            self._people.inspection.offer(detection, frame, covered, cleared.filled if cleared else None)
        return frame

    def has_filled_in(self, box: Box) -> bool:
        """Whether most of this box was someone's."""
        people = self._people.filled_in if self._people else []
        return any(2 * common_area(box, one) > box[2] * box[3] for one in people)

    def finish(self) -> list[str]:
        """Raises `VideoError` if someone is left. Returns its notes."""
        return self._people.finish() if self._people else []
