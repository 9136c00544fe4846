"""What `open_video` returns."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from numbers import Integral
from typing import Any

import cv2
import numpy as np

from labgen_ray.core.arrays import EIGHT_BITS, Array, Image, Pixel, Shape, negative, shape_of
from labgen_ray.core.frames import DEFAULT_RATE, VERY_SHORT, Altered, Place, Shot, size_text, tone_of
from labgen_ray.core.framing import Framing
from labgen_ray.core.tone import Tone
from labgen_ray.errors import SettingsError
from labgen_ray.setups.schema import NO_SETUP, Setup
from labgen_ray.storage.location import Location
from labgen_ray.video.file import VideoFile
from labgen_ray.video.frame_files import FrameFiles
from labgen_ray.video.given_frames import as_picture
from labgen_ray.video.joined import Joined
from labgen_ray.video.metadata import Metadata, read_metadata
from labgen_ray.video.reading import Reading

LEAST_PHOTO_SIDE = 480


@dataclass(frozen=True)
class OpenVideo(Altered):
    """Its `frames`, cropped and scaled down."""

    name: str
    reading: Reading
    files: Sequence[Location] = ()
    folder: Location | None = None
    """If it was given as one. That of its labels and truths, where the frames are in `input/`."""
    setup: Setup = field(default_factory=lambda: NO_SETUP)

    def __iter__(self) -> Iterator[Image]:
        return map(self.reframe, self.frames)

    def sample(self, count: int) -> Iterator[Image]:
        return map(self.reframe, self.frames.sample(count))

    def shots(self) -> Iterator[Shot]:
        """Each has its time in `played`."""
        for shot in self.frames.shots():
            played = (
                (shot.number - 1) / float(self.rate() * self.reading.step)
                if shot.played is None
                else shot.played
            )
            yield replace(shot, pixels=self.reframe(shot.pixels), played=played)

    def sample_shots(self, count: int) -> Iterator[Shot]:
        return (replace(shot, pixels=self.reframe(shot.pixels)) for shot in self.frames.sample_shots(count))

    def frame(self, place: Place) -> Image:
        place = int(place) if isinstance(place, Integral) else float(place)
        if isinstance(place, float) and not (self._recording or self.frames.has_times()):
            raise SettingsError(f"the frames of {self.name} have no times: give a frame's number")
        if (frame := self.frames.frame_at(place) if 0 <= place < math.inf else None) is None:
            where = f"{place}" if isinstance(place, int) else f"at {place:g} s"
            raise SettingsError(f"{self.name} has no frame {where}")
        return self.reframe(frame)

    def shape(self) -> Shape:
        return self._first[1]

    def whole_shape(self) -> Shape:
        return self._first[0]

    def framing(self) -> Framing:
        corner, size = np.reshape(self.reading.crop or (0, 0, *self.whole_shape()[::-1]), (2, 2))
        return Framing(corner, size / self.shape()[::-1])

    def pixel(self) -> Pixel:
        return self._first[2]

    @cached_property
    def tone(self) -> Tone:
        """Of the crop."""
        return tone_of(self)

    def stored_shape(self) -> Shape | None:
        return None if self.reading.crop or self.reading.scale < 1 else self.frames.stored_shape()

    def rate(self) -> Fraction:
        return Fraction(self.reading.fps or self.frames.rate()) / self.reading.step

    def playing_rate(self) -> Fraction:
        """For a video of its frames. Pictures that were taken a minute apart are played as a time-lapse."""
        return self.rate() if self._recording or self.reading.fps else DEFAULT_RATE / self.reading.step

    def has_times(self) -> bool:
        return bool(self.reading.fps) or self.frames.has_times()

    def is_burst(self) -> bool:
        """A few colour photographs, rather than a video or measurements."""
        if self._recording or not 1 < self.estimate_length() <= VERY_SHORT:  # known without decoding
            return False
        return min(self.whole_shape()) >= LEAST_PHOTO_SIDE and self.pixel().channels == (3,)

    def timing_notes(self) -> list[str]:
        """For whoever gives out its times."""
        if self.has_times():
            return []
        guess = f"{float(self.frames.rate()):g} frames a second"
        return [f"the input has no times, so they are counted at {guess}: give the true rate with fps"]

    @property
    def _recording(self) -> VideoFile | None:
        """Its first video file."""
        first = self.frames.files[0] if isinstance(self.frames, Joined) else self.frames
        return first if isinstance(first, VideoFile) else None

    def metadata(self, place: Place | None = None) -> Metadata:
        """Of the photograph at this place, or of the first."""
        found = Metadata(self._recording.profile() if self._recording else b"")
        if isinstance(self.frames, FrameFiles) and (entry := self.frames.entry_at(place)):
            found = read_metadata(entry.file, self.reading.scale)
        is_for_display = self.pixel() != EIGHT_BITS and self.is_for_display()
        return replace(found, is_for_display=is_for_display, is_inverted=self.is_inverted())

    @property
    def key(self) -> str:
        """`category/name`, where the category is the folder that it is in."""
        if not (place := self.folder or next(iter(self.files), None)):
            return "frames"
        return f"{place.parent.name}/{place.name if self.folder else place.stem}".lstrip("/")

    @cached_property
    def _first(self) -> tuple[Shape, Shape, Pixel]:
        first = next(iter(self.frames))
        return shape_of(first), shape_of(self.reframe(first)), Pixel.of(first)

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

    def picture(self, given: Any, name: str) -> Image:
        """Another of its view, from a file or an array. Its values run the same way as the frames'."""
        picture = self.fitted(as_picture(given, name), name)
        return negative(picture) if self.is_inverted() and not hasattr(given, "__array__") else picture

    def fitted(self, picture: Array, name: str) -> Array:
        """A picture of the same view, which may be cropped and scaled already, or not."""
        if shape_of(picture) == self.shape():
            return picture
        if shape_of(picture) == self.whole_shape():
            return self.reframe(picture)
        raise SettingsError(
            f"{name} is {size_text(picture.shape)}, but the frames are {size_text(self.whole_shape())}"
        )


def rendering_notes(video: OpenVideo, *outputs: str | None) -> list[str]:
    """For videos that show its frames."""
    if video.pixel() == EIGHT_BITS:
        return []
    return [video.tone.note(name, is_inverted=video.is_inverted()) for name in outputs if name]
