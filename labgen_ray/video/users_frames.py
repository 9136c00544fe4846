"""An open video, as users get it."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from labgen_ray.core.arrays import Array, Image
from labgen_ray.video.opened import OpenVideo


class Frames:
    """A video's frames. Iterate as often as you like, pass it on as a video, or load all with `np.array`."""

    def __init__(self, video: OpenVideo) -> None:
        self._video = video
        self.shape: tuple[int, ...] = (*video.shape(), *video.pixel().channels)
        """Of one frame."""
        self.dtype: np.dtype[Any] = video.pixel().dtype
        self.fps = float(video.rate())

    def __iter__(self) -> Iterator[Image]:
        return (shot.pixels for shot in self._video.shots())

    def sample(self, count: int) -> list[Image]:
        """At most so many, spread over the whole video. Of a long one, little else is decoded."""
        return [frame.copy() for frame in self._video.sample(count)]

    def frame(self, which: int | float) -> Image:
        """By its number, which counts from 1 or is that in its file's name; or by its seconds, as a float."""
        return self._video.frame(which).copy()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(list(self._video), dtype)

    def __repr__(self) -> str:
        length = self._video.estimate_length()
        return f"<Frames of {self._video.name}: about {length} × {self.shape}, {self.dtype}>"


def opened(frames: Frames) -> OpenVideo:
    return frames._video
