"""What `open_video` returns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

import cv2

from labgen_ray.core.arrays import Image, Shape, shape_of
from labgen_ray.core.frames import Altered, Shot, size_text
from labgen_ray.errors import SettingsError
from labgen_ray.storage.location import Location
from labgen_ray.video.reading import Reading


@dataclass(frozen=True)
class OpenVideo(Altered):
    """Its `frames`, cropped and scaled down."""

    name: str
    reading: Reading
    files: Sequence[Location] = ()
    folder: Location | None = None
    """If it was given as one. That of its labels and truths, where the frames are in `input/`."""

    def __iter__(self) -> Iterator[Image]:
        return map(self.reframe, self.frames)

    def sample(self, count: int) -> Iterator[Image]:
        return map(self.reframe, self.frames.sample(count))

    def shots(self) -> Iterator[Shot]:
        return (replace(shot, pixels=self.reframe(shot.pixels)) for shot in self.frames.shots())

    def shape(self) -> Shape:
        return self._shapes[1]

    def whole_shape(self) -> Shape:
        return self._shapes[0]

    def stored_shape(self) -> Shape | None:
        return None if self.reading.crop or self.reading.scale < 1 else self.frames.stored_shape()

    def rate(self) -> Fraction:
        return Fraction(self.reading.fps or self.frames.rate()) / self.reading.step

    @property
    def key(self) -> str:
        """`category/name`, where the category is the folder that it is in."""
        if not (place := self.folder or next(iter(self.files), None)):
            return "frames"
        return f"{place.parent.name}/{place.name if self.folder else place.stem}".lstrip("/")

    @cached_property
    def _shapes(self) -> tuple[Shape, Shape]:
        first = next(iter(self.frames))
        return shape_of(first), shape_of(self.reframe(first))

    def reframe(self, frame: Image) -> Image:
        if self.reading.crop:
            left, top, width, height = self.reading.crop
            if left + width > frame.shape[1] or top + height > frame.shape[0]:
                raise SettingsError(
                    f"the crop {self.reading.crop} reaches outside the {size_text(frame.shape)} frames"
                )
            frame = frame[top : top + height, left : left + width].copy()  # a view would keep the whole frame
        if self.reading.scale < 1:
            size = [max(1, round(side * self.reading.scale)) for side in frame.shape[1::-1]]
            frame = cv2.resize(frame, size, interpolation=cv2.INTER_AREA)
        return frame
