"""Frames that a caller hands over: arrays, lists, and iterables that can be read only once."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import numpy as np

from labgen_ray.core.arrays import Array, Image, Shape, shape_of
from labgen_ray.core.frames import (
    VERY_SHORT,
    FrameSource,
    Place,
    Shot,
    check_size,
    evenly_spaced,
    of_one_size,
)
from labgen_ray.core.spool import Spool
from labgen_ray.errors import VideoError
from labgen_ray.storage.location import Location
from labgen_ray.video.blanks import is_plain
from labgen_ray.video.images import read_image
from labgen_ray.video.pixels import as_image

SOURCE = "the input"


def given_frames(
    video: Any, chosen: slice, is_read_once: Callable[[Shape], bool], temporary: ExitStack
) -> FrameSource:
    if isinstance(video, np.ndarray) and (video.ndim < 3 or (video.ndim == 3 and video.shape[2] in (3, 4))):
        raise VideoError(f"an array of shape {video.shape} is not a video: give (frames, height, width, 3)")
    if isinstance(video, list | tuple | np.ndarray):
        return IndexedFrames(video[chosen], chosen)
    if not isinstance(video, Iterable):
        raise VideoError(
            f"a video is a path, a URL, an array or an iterable of frames, not {type(video).__name__}"
        )
    frames = as_frames(islice(video, chosen.start, chosen.stop, chosen.step))
    head = [next(frames).copy()]
    if head[0].dtype == np.uint8 and is_read_once(shape_of(head[0])):
        frames = map(np.ndarray.copy, frames)
        head += islice(frames, VERY_SHORT)
        if not any(map(is_plain, head)):  # or else only the whole video can tell which frames are blank
            return OnePass(chain(head, frames), VERY_SHORT + 1)
    spool = temporary.enter_context(Spool())
    for frame in chain(head, frames):
        spool.append(frame)
    return IndexedFrames(spool, chosen)


def as_frame(given: Any, name: str) -> Array:
    """It may be the caller's own buffer, which a camera may reuse."""
    frame = np.asarray(given)
    frame = frame[..., None] if frame.ndim == 2 else frame
    if frame.ndim != 3 or frame.shape[2] not in (1, 3, 4) or not frame.size:
        raise VideoError(f"{name} has the shape {np.shape(given)}, not (height, width) or (height, width, 3)")
    check_size(frame.shape, name)
    return as_image(frame, name)


def as_picture(given: Any, name: str) -> Image:
    """From an array, or from a file's path."""
    if isinstance(given, str | os.PathLike):
        return read_image(Location.parse(os.fspath(given)))
    return as_frame(given, name)


def as_frames(given: Iterable[Any]) -> Iterator[Array]:
    return of_one_size(
        ((f"frame {t}", as_frame(frame, f"frame {t}")) for t, frame in enumerate(given)), SOURCE
    )


@dataclass(frozen=True)
class IndexedFrames(FrameSource):
    frames: Sequence[Any] | Array | Spool
    chosen: slice
    """Which of the given frames these are."""

    def shots(self) -> Iterator[Shot]:
        """Copies, since users get these back, and may draw on them."""
        return map(Shot, map(np.ndarray.copy, self), self._numbers, strict=False)

    def __iter__(self) -> Iterator[Image]:
        return self.sample(len(self.frames))

    def estimate_length(self) -> int:
        return len(self.frames)

    def sample(self, count: int) -> Iterator[Image]:
        names = ((f"frame {t}", t) for t in evenly_spaced(len(self.frames), count))
        return of_one_size(((name, as_frame(self.frames[t], name)) for name, t in names), SOURCE)

    def sample_shots(self, count: int) -> Iterator[Shot]:
        return map(
            Shot,
            self.sample(count),
            (self._numbers[t] for t in evenly_spaced(len(self.frames), count)),
            strict=False,
        )

    def frame_at(self, place: Place) -> Image | None:
        if place not in self._numbers:
            return None
        return as_frame(self.frames[self._numbers.index(int(place))], f"frame {place}")

    @property
    def _numbers(self) -> range:
        first, step = 1 + self.chosen.start, self.chosen.step
        return range(first, first + len(self.frames) * step, step)


class OnePass(FrameSource):
    """8-bit frames for a method that looks at the first `head` of them, and then reads them all once."""

    def __init__(self, frames: Iterator[Image], head: int) -> None:
        self._head = list(islice(frames, head))
        self._rest = [frames] if len(self._head) == head else None

    def __iter__(self) -> Iterator[Image]:
        return chain(self._head, self._take_rest())

    def estimate_length(self) -> int:
        return len(self._head)

    def sample(self, count: int) -> Iterator[Image]:
        """Of the head alone: the rest has not come yet."""
        return (self._head[t] for t in evenly_spaced(len(self._head), count))

    def _take_rest(self) -> Iterator[Image]:
        if self._rest is not None:
            yield from self._rest.pop()  # a second pass fails here, instead of seeing a shorter video
