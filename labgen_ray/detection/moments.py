"""What is known of each frame, as users get it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np

from labgen_ray.core.arrays import Array, Image, Plane
from labgen_ray.detection.cutting import cut_out
from labgen_ray.detection.erasing import Eraser
from labgen_ray.detection.frame import Detection
from labgen_ray.detection.settings import MotionSettings
from labgen_ray.tracking.blobs import Blob, find_blobs, with_fragments_joined
from labgen_ray.tracking.events import MovingObject
from labgen_ray.tracking.tracks import Tracks
from labgen_ray.video.opened import OpenVideo


@dataclass(frozen=True)
class Moment:
    """One frame. Its pictures are cropped and scaled as the video was read."""

    frame: int
    """Its number, which counts from 1."""
    time: float
    """Seconds from the start of the input."""
    objects: list[MovingObject]
    blobs: Sequence[Blob] = field(repr=False)
    """Those of the objects."""
    detection: Detection = field(repr=False)
    neighbours: Sequence[Detection] = field(repr=False)
    eraser: Eraser = field(repr=False)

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
    detections: Iterable[Detection],
    video: OpenVideo,
    settings: MotionSettings,
    tracks: Tracks | None,
    eraser: Eraser,
) -> Iterator[Moment]:
    reading = video.reading
    corner, size = np.reshape(reading.crop or (0, 0, *video.whole_shape()[::-1]), (2, 2))
    zoom = size / video.shape()[::-1]

    def in_the_input(blob: Blob) -> list[Any]:
        centre = corner + zoom * (blob.centre + 0.5) - 0.5
        box = np.round([corner + zoom * (blob.left, blob.top), zoom * blob.stencil.shape[::-1]]).astype(int)
        return [*centre.round(2).tolist(), round(blob.area * zoom.prod()), *box.ravel().tolist()]

    for detection, neighbours in _with_neighbours(detections):
        shot = detection.shot
        time = round(shot.played or 0.0, 6)
        followed = tracks.follow(blobs_in(detection, video, settings), time) if tracks else []
        found = [MovingObject(shot.number, time, n, *in_the_input(blob)) for n, blob in followed]
        yield Moment(shot.number, time, found, [blob for _, blob in followed], detection, neighbours, eraser)


def blobs_in(detection: Detection, video: OpenVideo, settings: MotionSettings) -> list[Blob]:
    """The largest first."""
    return with_fragments_joined(find_blobs(detection.objects, settings.min_area * video.reading.scale**2))


def _with_neighbours(detections: Iterable[Detection]) -> Iterator[tuple[Detection, list[Detection]]]:
    before = current = None
    for after in chain(detections, [None]):
        if current:
            yield current, [one for one in (before, after) if one]
        before, current = current, after
