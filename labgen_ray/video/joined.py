"""Several video files as one video."""

import math
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, partial
from itertools import islice

import numpy as np

from labgen_ray.core.arrays import Image
from labgen_ray.core.frames import FrameSource, Place, Shot, evenly_spaced, of_one_size
from labgen_ray.errors import BadFileError, VideoError
from labgen_ray.video.file import VideoFile
from labgen_ray.video.seeking import STRIDE


def blaming[Sized: (Image, Shot)](file: VideoFile, frames: Iterable[Sized]) -> Iterator[Sized]:
    try:
        yield from frames
    except VideoError as error:
        raise BadFileError(str(error), str(file.file)) from error


@dataclass(frozen=True)
class Joined(FrameSource):
    files: Sequence[VideoFile]
    step: int = 1
    offsets: Sequence[float] = ()
    """Seconds of playing before each file, where they are known."""
    earlier: Sequence[VideoFile] = ()
    """Those that end before the part that is read."""

    @classmethod
    def between(cls, files: Sequence[VideoFile], start: float, end: float, step: int) -> Joined:
        """The times run on from one file to the next."""
        parts, offsets, earlier, offset = [], [], [], 0.0
        for file in files:
            length = file.duration()
            if round(start - offset - length + float(1 / file.rate()), 6) > 0:
                earlier.append(file)
            elif offset < end:
                parts.append(
                    replace(file, start=max(0, round(start - offset, 6)), end=round(end - offset, 6))
                )
                offsets.append(offset)
            offset += length
        if not parts:
            raise VideoError(f"the videos end at {offset:g} s, so from {start:g} s they hold no frames")
        return cls(parts, step, offsets, earlier)

    def __iter__(self) -> Iterator[Image]:
        return (shot.pixels for shot in self.shots(numbered=False))

    def shots(self, *, numbered: bool = True) -> Iterator[Shot]:
        return islice(self._checked(self._running_on(numbered)), 0, None, self.step)

    def has_times(self) -> bool:
        return all(file.has_times() for file in self.files)

    def rate(self) -> Fraction:
        return self.files[0].rate()

    def notes(self) -> list[str]:
        return [note for file in self.files for note in file.notes()]

    def estimate_length(self) -> int:
        return math.ceil(sum(self._lengths) / self.step)

    def sample(self, count: int) -> Iterator[Image]:
        return (shot.pixels for shot in self.sample_shots(count))

    def sample_shots(self, count: int) -> Iterator[Shot]:
        """Like `VideoFile.sample`, so that a short video gives the same frames however it is cut up."""
        if self.estimate_length() <= count * STRIDE:
            wanted = set(evenly_spaced(math.ceil(sum(file.length for file in self.files) / self.step), count))
            return (shot for t, shot in enumerate(self.shots(numbered=False)) if t in wanted)
        ends = np.cumsum(self._lengths)
        shares = np.bincount(np.searchsorted(ends, evenly_spaced(ends[-1], count), side="right")).tolist()
        return self._checked(
            (self.files[k], map(partial(self._played_on, k), self.files[k].sample_shots(n)))
            for k, n in enumerate(shares)
            if n
        )

    def frame_at(self, place: Place) -> Image | None:
        if isinstance(place, int):
            return super().frame_at(place)
        found = (
            self.files[k].frame_at(max(0.0, place - self.offsets[k]))
            for k in range(max(0, bisect_right(self.offsets, place) - 1), len(self.files))
        )
        return (
            next((frame for frame in found if frame is not None), None) if place >= self.offsets[0] else None
        )

    def is_for_display(self) -> bool:
        return self.files[0].is_for_display()

    def _played_on(self, file: int, shot: Shot) -> Shot:
        return replace(shot, played=self.offsets[file] + (shot.played or 0) if self.offsets else None)

    def _running_on(self, numbered: bool) -> Iterator[tuple[VideoFile, Iterator[Shot]]]:
        """Each file's numbers and times follow those of the one before."""
        number = sum(file.number_at(file.duration() - 1 / file.rate()) for file in self.earlier if numbered)
        time = 0.0

        def shifted(k: int, numbers_before: int, time_before: float) -> Iterator[Shot]:
            nonlocal number, time
            for shot in self.files[k].shots(numbered=numbered):
                number, time = numbers_before + shot.number, time_before + (shot.time or 0)
                yield replace(self._played_on(k, shot), number=number, time=time)
            time += float(1 / self.files[k].rate())

        return ((file, shifted(k, number, time)) for k, file in enumerate(self.files))

    def _checked[Sized: (Image, Shot)](
        self, parts: Iterable[tuple[VideoFile, Iterable[Sized]]]
    ) -> Iterator[Sized]:
        return of_one_size(
            ((str(file.file), f) for file, frames in parts for f in blaming(file, frames)), "the time range"
        )

    @cached_property
    def _lengths(self) -> list[int]:
        return [max(1, file.checked_length()) for file in self.files]
