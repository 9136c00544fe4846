"""What is known of each frame, as users get it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

from labgen_ray.core.arrays import Array, Image, Plane
from labgen_ray.detection.cutting import cut_out
from labgen_ray.detection.erasing import Eraser
from labgen_ray.detection.frame import Detection
from labgen_ray.tracking.following import NOBODY, Followed, Following
from labgen_ray.tracking.objects import MovingObject


@dataclass(frozen=True)
class Moment:
    """One frame. Its pictures are cropped and scaled as the video was read."""

    frame: int
    """Its number, which counts from 1."""
    time: float
    """Seconds from the start of the input."""
    followed: Followed = field(repr=False)
    detection: Detection = field(repr=False)
    neighbours: Sequence[Detection] = field(repr=False)
    eraser: Eraser = field(repr=False)

    @cached_property
    def objects(self) -> list[MovingObject]:
        """By their numbers, which are given without a look ahead."""
        return self.followed.objects(self.frame, self.time)

    @property
    def picture(self) -> Image:
        """(H, W, 3) uint8 RGB."""
        return self.detection.shot.pixels

    @property
    def mask(self) -> Plane:
        """(H, W) uint8: 255 on objects, and 0 elsewhere."""
        return self.detection.mask

    def erased(self) -> Image:
        """The picture, with the scene wherever it or a frame beside it has objects or shadows.

        Someone who never moves stays in it. `save_motion` looks for such people too.
        """
        return self.eraser.erased(self.detection, self.neighbours)

    def matte(self) -> Array:
        """(H, W, 4) uint8 RGBA: the objects alone, with soft edges."""
        return cut_out(self.detection)


def moments_of(
    detections: Iterable[Detection], following: Following | None, eraser: Eraser
) -> Iterator[Moment]:
    for detection, neighbours in _with_neighbours(detections):
        shot = detection.shot
        time = round(shot.played or 0.0, 6)
        followed = following.follow(detection.blobs, shot.pixels, time) if following else NOBODY
        yield Moment(shot.number, time, followed, detection, neighbours, eraser)


def _with_neighbours(detections: Iterable[Detection]) -> Iterator[tuple[Detection, list[Detection]]]:
    before = current = None
    for after in chain(detections, [None]):
        if current:
            yield current, [one for one in (before, after) if one]
        before, current = current, after
