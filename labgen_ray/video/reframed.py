"""A video, cropped and scaled down."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2

from labgen_ray.core.arrays import Image
from labgen_ray.core.frames import FrameSource, Shot, size_text
from labgen_ray.errors import SettingsError


@dataclass(frozen=True)
class Reframed(FrameSource):
    frames: FrameSource
    crop: tuple[int, int, int, int] | None
    """Left, top, width and height, before scaling."""
    scale: float

    def __iter__(self) -> Iterator[Image]:
        return map(self._reframe, self.frames)

    def estimate_length(self) -> int:
        return self.frames.estimate_length()

    def sample(self, count: int) -> Iterator[Image]:
        return map(self._reframe, self.frames.sample(count))

    def shots(self) -> Iterator[Shot]:
        return (replace(shot, pixels=self._reframe(shot.pixels)) for shot in self.frames.shots())

    def notes(self) -> list[str]:
        return self.frames.notes()

    def _reframe(self, frame: Image) -> Image:
        if self.crop:
            left, top, width, height = self.crop
            if left + width > frame.shape[1] or top + height > frame.shape[0]:
                raise SettingsError(
                    f"the crop {self.crop} reaches outside the {size_text(frame.shape)} frames"
                )
            frame = frame[top : top + height, left : left + width].copy()  # a view would keep the whole frame
        if self.scale < 1:
            size = [max(1, round(side * self.scale)) for side in frame.shape[1::-1]]
            frame = cv2.resize(frame, size, interpolation=cv2.INTER_AREA)
        return frame
