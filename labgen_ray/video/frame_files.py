"""Image files as the frames of a video."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, islice

from labgen_ray.core.arrays import Array, Image
from labgen_ray.core.frames import FrameSource, Place, Shot, evenly_spaced, of_one_size
from labgen_ray.core.hosts import in_parallel
from labgen_ray.errors import UnreadableError
from labgen_ray.storage.location import Location, for_each, read_all
from labgen_ray.video.images import HEIF_SUFFIXES, TIFF_SUFFIXES, decode_picture
from labgen_ray.video.losses import Losses, passed_over_notes
from labgen_ray.video.numbering import by_frame_number, frame_number
from labgen_ray.video.raw import RAW_SUFFIXES
from labgen_ray.video.stacks import Page, list_pages, read_pages

FAIR_SAMPLE = 100
"""Frames. A smaller sample says too little about how much of a video is damaged."""


@dataclass(frozen=True)
class Entry:
    file: Location
    page: Page | None
    """None unless the file is a stack."""
    number: int

    def __str__(self) -> str:
        return str(self.file) if self.page is None else f"page {self.page.ordinal + 1} of {self.file}"


@dataclass(frozen=True)
class FrameFiles(FrameSource):
    name: str
    files: Sequence[Location]
    accept_truncated: bool = False
    chosen: slice | None = None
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
        return next((entry for entry in self._all_entries if entry.number == place), None)

    def is_for_display(self) -> bool:
        return self.files[0].suffix in RAW_SUFFIXES | HEIF_SUFFIXES

    def notes(self) -> list[str]:
        return self._losses.notes() + passed_over_notes(self.passed_over)

    def is_one_picture(self) -> bool:
        """Whatever is chosen of it."""
        return len(self._all_entries) == 1

    def numbered(self) -> dict[int, Entry]:
        """For pairing with other files, so names must have distinct numbers. Pages count from 1."""
        if all(entry.page is None for entry in self._entries):
            by_frame_number(self.files)
        return {entry.number: entry for entry in self._entries}

    def numbers(self) -> list[int]:
        return list(self.numbered())

    def read(self, entry: Entry) -> Image:
        (image,) = _decoded([entry])
        if isinstance(image, UnreadableError):
            raise image
        return image

    @cached_property
    def _losses(self) -> Losses:
        return Losses(self.accept_truncated)

    @cached_property
    def _entries(self) -> list[Entry]:
        return self._all_entries[self.chosen or slice(None)]

    @cached_property
    def _all_entries(self) -> list[Entry]:
        tiffs = [file for file in self.files if file.suffix in TIFF_SUFFIXES]
        stacks = dict(zip(tiffs, for_each(lambda file: list_pages(file, self._losses), tiffs), strict=True))
        pages: list[tuple[Location, Page | None]] = []
        for file in self.files:
            pages += [(file, page) for page in stacks.get(file, [])] or [(file, None)]
        named = [n for n in dict.fromkeys(frame_number(file.stem) for file in self.files) if n is not None]
        numbers = named if len(named) == len(pages) else range(1, len(pages) + 1)
        return [Entry(file, page, number) for (file, page), number in zip(pages, numbers, strict=True)]

    def _spread(self, count: int) -> list[Entry]:
        return [self._entries[t] for t in evenly_spaced(len(self._entries), count)]

    def _readable(self, entries: Sequence[Entry]) -> Iterator[tuple[str, Shot]]:
        total, lost, first_cause = max(len(entries), min(len(self._entries), FAIR_SAMPLE)), 0, ""
        for entry, image in zip(entries, _decoded(entries, self.threads), strict=True):
            if isinstance(image, UnreadableError):
                lost, first_cause = lost + 1, first_cause or str(image)
                self._losses.judge(self.name, lost, total, first_cause)
            else:
                yield str(entry), Shot(image, entry.number)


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
