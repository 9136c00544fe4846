"""Several video files as one video."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np

from labgen_ray.arrays import Image
from labgen_ray.data.demuxer import STRIDE
from labgen_ray.data.video_file import VideoFile
from labgen_ray.errors import BadFileError, VideoError
from labgen_ray.frames import evenly_spaced, of_one_size


def blaming(file: VideoFile, frames: Iterable[Image]) -> Iterator[Image]:
    try:
        yield from frames
    except VideoError as error:
        raise BadFileError(str(error), str(file.file)) from error


@dataclass(frozen=True)
class Joined:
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
        return islice(self._checked((file, file) for file in self.files), 0, None, self.step)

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

    def _checked(self, parts: Iterable[tuple[VideoFile, Iterable[Image]]]) -> Iterator[Image]:
        return of_one_size(
            ((str(file.file), f) for file, frames in parts for f in blaming(file, frames)), "the time range"
        )

    @cached_property
    def _lengths(self) -> list[int]:
        return [max(1, file.estimate_length()) for file in self.files]
