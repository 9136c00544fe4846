"""Image files as the frames of a video."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from itertools import groupby, islice

import numpy as np

from labgen_ray.core.arrays import Array, Image, negative
from labgen_ray.core.frames import DEFAULT_RATE, FrameSource, Place, Shot, evenly_spaced, of_one_size
from labgen_ray.core.hosts import in_parallel
from labgen_ray.core.settings import MAX_COUNT
from labgen_ray.errors import UnreadableError
from labgen_ray.storage.location import Location, read_all
from labgen_ray.video.images import HEIF_SUFFIXES, decode_picture
from labgen_ray.video.losses import Losses, passed_over_notes
from labgen_ray.video.numbering import by_frame_number
from labgen_ray.video.raw import RAW_SUFFIXES
from labgen_ray.video.reading import Reading
from labgen_ray.video.series import Entry, Series, series_of
from labgen_ray.video.stacks import read_pages

FAIR_SAMPLE = 100
"""Frames. A smaller sample says too little about how much of a video is damaged."""


@dataclass(frozen=True)
class FrameFiles(FrameSource):
    name: str
    files: Sequence[Location]
    reading: Reading = field(default_factory=Reading)
    passed_over: Sequence[Location] = ()
    threads: int = 1

    def __iter__(self) -> Iterator[Image]:
        return (shot.pixels for shot in self.shots())

    def shots(self) -> Iterator[Shot]:
        return of_one_size(self._readable(self._entries), self.name)

    def estimate_length(self) -> int:
        return len(self._entries)

    def sample(self, count: int) -> Iterator[Image]:
        return (shot.pixels for shot in self.sample_shots(count))

    def sample_shots(self, count: int) -> Iterator[Shot]:
        return of_one_size(self._readable(self._spread(count)), self.name)

    def frame_at(self, place: Place) -> Image | None:
        return self.read(entry) if (entry := self.entry_at(place)) else None

    def entry_at(self, place: Place | None) -> Entry | None:
        """Without a place, the first that is read."""
        if place is None:
            return self._entries[0]
        if isinstance(place, float):
            return next((entry for entry in self._series.entries if entry.time >= place), None)
        return next((entry for entry in self._series.entries if entry.number == place), None)

    def is_for_display(self) -> bool:
        return self.files[0].suffix in RAW_SUFFIXES | HEIF_SUFFIXES

    def notes(self) -> list[str]:
        return [*self._losses.notes(), *self._series.notes, *passed_over_notes(self.passed_over)]

    def is_inverted(self) -> bool:
        return self._series.is_inverted

    def has_times(self) -> bool:
        return self._series.has_times

    def rate(self) -> Fraction:
        """By the usual wait for the next picture."""
        waits = np.diff([entry.time for entry in self._series.entries])
        return Fraction(1 / np.median(waits)).limit_denominator(MAX_COUNT) if len(waits) else DEFAULT_RATE

    def is_one_picture(self) -> bool:
        """Whatever is chosen of it."""
        return len(self._series.entries) == 1

    def numbered(self) -> dict[int, Entry]:
        """For pairing with other files, so names must have distinct numbers. Pages count from 1."""
        if all(entry.page is None for entry in self._entries):
            by_frame_number([entry.file for entry in self._series.entries])
        return {entry.number: entry for entry in self._entries}

    def numbers(self) -> list[int]:
        return list(self.numbered())

    def read(self, entry: Entry) -> Image:
        (image,) = _decoded([entry])
        if isinstance(image, UnreadableError):
            raise image
        return self._as_stored(image)

    def _as_stored(self, image: Image) -> Image:
        """Decoders give a picture as it looks."""
        return negative(image) if self.is_inverted() else image

    @cached_property
    def _losses(self) -> Losses:
        return Losses(self.reading.accept_truncated)

    @cached_property
    def _entries(self) -> list[Entry]:
        entries, reading = self._series.entries, self.reading
        if not self.has_times():
            return entries[reading.chosen()]
        return [entry for entry in entries if reading.start <= entry.time < reading.end][:: reading.step]

    @cached_property
    def _series(self) -> Series:
        return series_of(self.name, self.files, self.reading, self._losses)

    def _spread(self, count: int) -> list[Entry]:
        return [self._entries[t] for t in evenly_spaced(len(self._entries), count)]

    def _readable(self, entries: Sequence[Entry]) -> Iterator[tuple[str, Shot]]:
        total, lost, first_cause = max(len(entries), min(len(self._entries), FAIR_SAMPLE)), 0, ""
        for entry, image in zip(entries, _decoded(entries, self.threads), strict=True):
            if isinstance(image, UnreadableError):
                lost, first_cause = lost + 1, first_cause or str(image)
                self._losses.judge(self.name, lost, total, first_cause)
            else:
                yield str(entry), Shot(self._as_stored(image), entry.number, played=entry.time)


def _decoded(entries: Sequence[Entry], threads: int = 1) -> Iterator[Array | UnreadableError]:
    for stack, group in groupby(entries, lambda entry: None if entry.page is None else entry.file):
        if stack:
            yield from read_pages(stack, [entry.page for entry in group if entry.page])
            continue
        files = [entry.file for entry in group]
        contents = zip(files, read_all(files), strict=True)
        yield from map(_attempt, islice(contents, 1))  # many readings want only the first
        yield from in_parallel(_attempt, contents, threads)


def _attempt(read: tuple[Location, bytes]) -> Array | UnreadableError:
    file, content = read
    try:
        return decode_picture(str(file), content)
    except UnreadableError as error:
        return error
