"""Several video files as one video."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import islice

import numpy as np

from labgen_ray.core.arrays import Image
from labgen_ray.core.frames import FrameSource, Shot, Sized, evenly_spaced, of_one_size
from labgen_ray.errors import BadFileError, VideoError
from labgen_ray.video.file import VideoFile
from labgen_ray.video.seeking import STRIDE


def blaming(file: VideoFile, frames: Iterable[Sized]) -> Iterator[Sized]:
    try:
        yield from frames
    except VideoError as error:
        raise BadFileError(str(error), str(file.file)) from error


@dataclass(frozen=True)
class Joined(FrameSource):
    files: Sequence[VideoFile]
    step: int = 1

    @classmethod
    def between(cls, files: Sequence[VideoFile], start: float, end: float, step: int) -> "Joined":
        """The times run on from one file to the next."""
        parts, offset = [], 0.0
        for file in files:
            length = file.duration()
            if start < offset + length and offset < end:
                parts.append(
                    replace(file, start=max(0, round(start - offset, 6)), end=round(end - offset, 6))
                )
            offset += length
        return cls(parts, step)

    def __iter__(self) -> Iterator[Image]:
        return (shot.pixels for shot in self.shots())

    def shots(self) -> Iterator[Shot]:
        return islice(self._checked(self._running_on()), 0, None, self.step)

    def rate(self) -> Fraction:
        return self.files[0].rate()

    def notes(self) -> list[str]:
        return [note for file in self.files for note in file.notes()]

    def estimate_length(self) -> int:
        return math.ceil(sum(self._lengths) / self.step)

    def sample(self, count: int) -> Iterator[Image]:
        """Like `VideoFile.sample`, so that a short video gives the same frames however it is cut up."""
        if self.estimate_length() <= count * STRIDE:
            wanted = set(evenly_spaced(math.ceil(sum(file.length for file in self.files) / self.step), count))
            return (frame for t, frame in enumerate(self) if t in wanted)
        ends = np.cumsum(self._lengths)
        shares = np.bincount(np.searchsorted(ends, evenly_spaced(ends[-1], count), side="right")).tolist()
        return self._checked((file, file.sample(n)) for file, n in zip(self.files, shares, strict=False) if n)

    def _running_on(self) -> Iterator[tuple[VideoFile, Iterator[Shot]]]:
        """Each file's numbers and times follow those of the one before."""
        number, time = 0, 0.0

        def shifted(file: VideoFile, numbers_before: int, time_before: float) -> Iterator[Shot]:
            nonlocal number, time
            for shot in file.shots():
                number, time = numbers_before + shot.number, time_before + (shot.time or 0)
                yield Shot(shot.pixels, number, time)
            time += float(1 / file.rate())

        return ((file, shifted(file, number, time)) for file in self.files)

    def _checked(self, parts: Iterable[tuple[VideoFile, Iterable[Sized]]]) -> Iterator[Sized]:
        return of_one_size(
            ((str(file.file), f) for file, frames in parts for f in blaming(file, frames)), "the time range"
        )

    @cached_property
    def _lengths(self) -> list[int]:
        return [max(1, file.checked_length()) for file in self.files]
