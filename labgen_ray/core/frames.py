"""The frame source that every method reads."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import chain, islice
from typing import Any, Protocol, runtime_checkable

import numpy as np

from labgen_ray.core.arrays import EIGHT_BITS, Image, Pixel, Plane, Shape, is_deep, negative, shape_of
from labgen_ray.core.tone import BYTES, FULL_RANGE, TONE_FRAMES, Tone, fills_its_range, fit_tone
from labgen_ray.errors import VideoError

VERY_SHORT = 20
"""A video of at most this many frames is "very short"."""

DEFAULT_RATE = Fraction(25)
MAX_PIXELS = 8192 * 8192

BACKGROUND, FOREGROUND, IGNORED = 0, 1, 2
"""The values of a plane of motion labels."""


type Place = int | float
"""Of a frame: its number, or else the seconds of playing from the input's first frame."""


@dataclass(frozen=True)
class Shot:
    """A frame, and its place in the video."""

    pixels: Image
    number: int
    """As CDnet would number it. Frames that were lost keep their numbers."""
    time: float | None = None
    """Of a video file's frame: seconds from the first that was asked for."""
    played: float | None = None
    """Seconds from the input's first frame."""

    @property
    def place(self) -> Place:
        """Where to find it again."""
        return self.number if self.time is None or self.played is None else float(self.played)

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.pixels.dtype

    @property
    def shape(self) -> tuple[int, ...]:
        return self.pixels.shape


class FrameSource(Protocol):
    """Frames of one size and type, at least one, that can be read any number of times."""

    def __iter__(self) -> Iterator[Image]: ...

    def estimate_length(self) -> int:
        """The frame count, found without decoding. Headers lie, so nothing exact may depend on it."""
        ...

    def sample(self, count: int) -> Iterator[Image]:
        """At most `count` frames spread over the whole video, in order, and the same ones every time."""
        ...

    def shots(self) -> Iterator[Shot]:
        return (Shot(frame, number) for number, frame in enumerate(self, 1))

    def sample_shots(self, count: int) -> Iterator[Shot]:
        """The frames of `sample`. Only their `place` is sure."""
        return map(
            Shot,
            self.sample(count),
            (1 + t for t in evenly_spaced(self.estimate_length(), count)),
            strict=False,
        )

    def frame_at(self, place: Place) -> Image | None:
        """None if there is no such frame."""
        return next((shot.pixels for shot in self.shots() if shot.number == place), None)

    def notes(self) -> list[str]:
        """What the readings so far had to leave out."""
        return []

    def shape(self) -> Shape:
        return shape_of(next(iter(self)))

    def pixel(self) -> Pixel:
        return Pixel.of(next(iter(self)))

    def is_for_display(self) -> bool:
        """Whether its format says that deep frames run from black to white, as in 10-bit video."""
        return False

    @cached_property
    def tone(self) -> Tone:
        return tone_of(self)

    def view(self, frame: Image) -> Image:
        """One of its frames, or a part of one, as 8-bit RGB."""
        return self.tone.view(frame) if is_deep(frame) else frame

    def is_inverted(self) -> bool:
        """Whether its format says that low values are white."""
        return False

    def shown(self, frame: Image) -> Image:
        """Its `view`, for people to look at."""
        return negative(self.view(frame)) if self.is_inverted() else self.view(frame)

    def stored_shape(self) -> Shape | None:
        """Of a video file, before its pixels are made square."""
        return None

    def rate(self) -> Fraction:
        """The mean frames per second."""
        return DEFAULT_RATE

    def has_times(self) -> bool:
        """If not, its rate is a guess."""
        return False

    def numbers(self) -> Sequence[int] | None:
        """Of the frames, if they are files of their own. Names without distinct numbers are an error."""
        return None


@dataclass(frozen=True)
class Altered(FrameSource):
    """The base of a source that changes or drops another's frames."""

    frames: FrameSource

    def estimate_length(self) -> int:
        return self.frames.estimate_length()

    def notes(self) -> list[str]:
        return self.frames.notes()

    def shape(self) -> Shape:
        return self.frames.shape()

    def pixel(self) -> Pixel:
        return self.frames.pixel()

    def is_for_display(self) -> bool:
        return self.frames.is_for_display()

    def is_inverted(self) -> bool:
        return self.frames.is_inverted()

    @cached_property
    def tone(self) -> Tone:
        return self.frames.tone

    def stored_shape(self) -> Shape | None:
        return self.frames.stored_shape()

    def numbers(self) -> Sequence[int] | None:
        return self.frames.numbers()


@runtime_checkable
class WithGaps(Protocol):
    """A frame source in which not every frame comes straight after the one before."""

    def runs(self) -> Iterator[Iterator[Image]]: ...


@dataclass(frozen=True)
class Viewed(Altered):
    """As 8-bit RGB, for work whose result holds no values of the frames."""

    def __iter__(self) -> Iterator[Image]:
        return map(self.frames.shown, self.frames)

    def runs(self) -> Iterator[Iterator[Image]]:
        return (map(self.frames.shown, run) for run in runs_of(self.frames))

    def sample(self, count: int) -> Iterator[Image]:
        return map(self.frames.shown, self.frames.sample(count))

    def shots(self) -> Iterator[Shot]:
        return (replace(shot, pixels=self.frames.shown(shot.pixels)) for shot in self.frames.shots())

    def pixel(self) -> Pixel:
        return EIGHT_BITS

    def is_inverted(self) -> bool:
        return False


class LabelledFrames(Protocol):
    """The frames that have motion labels, each with its labels."""

    def __len__(self) -> int: ...

    def __getitem__(self, index: int, /) -> tuple[Image, Plane]: ...


@dataclass(frozen=True)
class Subject:
    """What a method works on."""

    frames: FrameSource
    key: str = ""
    """`category/name`, which finds its saved masks."""
    labelled: Callable[[], LabelledFrames] = list
    is_burst: bool = False
    """A few photographs, in which people are worth recognising."""


@dataclass(frozen=True)
class ArrayFrames(FrameSource):
    """Frames that are already in memory."""

    frames: Sequence[Image] | Image

    def __iter__(self) -> Iterator[Image]:
        return of_one_size(((f"frame {t}", frame) for t, frame in enumerate(self.frames)), "the array")

    def estimate_length(self) -> int:
        return len(self.frames)

    def sample(self, count: int) -> Iterator[Image]:
        return iter(ArrayFrames([self.frames[t] for t in evenly_spaced(len(self.frames), count)]))


def tone_of(frames: FrameSource) -> Tone:
    if frames.pixel() == EIGHT_BITS:
        return BYTES
    if frames.is_for_display():
        return FULL_RANGE
    first = next(sample := frames.sample(TONE_FRAMES))
    return FULL_RANGE if fills_its_range(first) else fit_tone(chain([first], sample))


def of_one_size[Sized: (Image, Shot)](
    named_frames: Iterable[tuple[str, Sized]], source: str
) -> Iterator[Sized]:
    """Pass the frames on, and refuse a change of size or type, or a source without frames."""
    first = None
    for name, frame in named_frames:
        check_size(frame.shape, name)
        shape, pixel = frame.shape[:2], Pixel(frame.dtype, frame.shape[2:])
        first = first or (shape, pixel)
        if shape != first[0]:
            raise VideoError(f"{name} is {size_text(shape)}, but earlier frames are {size_text(first[0])}")
        if pixel != first[1]:
            raise VideoError(f"{name} holds {pixel}, but earlier frames hold {first[1]}: save all alike")
        yield frame
    if first is None:
        raise VideoError(f"{source} holds no frames")


def check_size(shape: tuple[int, ...], name: str) -> None:
    if shape[0] * shape[1] > MAX_PIXELS:
        raise VideoError(f"{name} is {size_text(shape)}, past the limit of {MAX_PIXELS:,} pixels")


def size_text(shape: tuple[int, ...]) -> str:
    return f"{shape[1]}x{shape[0]}"


def runs_of(frames: Iterable[Image]) -> Iterable[Iterable[Image]]:
    """The stretches in which each frame comes straight after the one before."""
    return frames.runs() if isinstance(frames, WithGaps) else [frames]


def is_very_short(frames: FrameSource) -> bool:
    return sum(1 for _ in islice(frames, VERY_SHORT + 1)) <= VERY_SHORT


def evenly_spaced(length: int, count: int) -> list[int]:
    """At most `count` distinct indices below `length`, the first and the last among them."""
    return np.linspace(0, length - 1, min(count, length)).round().astype(int).tolist()
