"""Which pictures in some files make a video, in what order, and at what times."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from labgen_ray.core.frames import DEFAULT_RATE
from labgen_ray.storage.location import Location, for_each
from labgen_ray.video.axes import Coordinates, axes_in_names, picked
from labgen_ray.video.images import TIFF_SUFFIXES
from labgen_ray.video.losses import Losses
from labgen_ray.video.numbering import frame_number
from labgen_ray.video.reading import Reading
from labgen_ray.video.stacks import Page, list_pages
from labgen_ray.video.timing import by_exif, by_stacks


@dataclass(frozen=True)
class Entry:
    file: Location
    page: Page | None
    """None unless the file is a stack."""
    number: int
    time: float
    """Seconds from the first."""

    def __str__(self) -> str:
        return str(self.file) if self.page is None else f"page {self.page.ordinal + 1} of {self.file}"


class Series(NamedTuple):
    entries: list[Entry]
    has_times: bool
    """If not, they are counted at the usual rate."""
    is_inverted: bool
    notes: Sequence[str]


class _Picture(NamedTuple):
    file: Location
    page: Page | None
    coordinates: Coordinates
    is_inverted: bool = False


def series_of(name: str, files: Sequence[Location], reading: Reading, losses: Losses) -> Series:
    everything = _pictures_in(files, losses)
    axes = [one.coordinates.axes for one in everything]
    pictures = [everything[k] for k in picked(name, axes, reading.pick, is_one_file=not files[1:])]
    order, times, notes = by_stacks([one.coordinates.time for one in pictures])
    if not times and not any(one.page for one in pictures):
        order, times, notes = by_exif([one.file for one in pictures])
    pictures, has_times = [pictures[k] for k in order], bool(times or reading.fps)
    if reading.fps or not times:
        times = [k / (reading.fps or float(DEFAULT_RATE)) for k in range(len(pictures))]
    named = [n for n in dict.fromkeys(frame_number(one.file.stem) for one in pictures) if n is not None]
    numbers = named if len(named) == len(pictures) else range(1, len(pictures) + 1)
    entries = [
        Entry(one.file, one.page, number, round(time, 9))
        for one, number, time in zip(pictures, numbers, times, strict=True)
    ]
    return Series(entries, has_times, any(one.is_inverted for one in pictures), notes)


def _pictures_in(files: Sequence[Location], losses: Losses) -> list[_Picture]:
    tiffs = [file for file in files if file.suffix in TIFF_SUFFIXES]
    stacks = dict(zip(tiffs, for_each(lambda file: list_pages(file, losses), tiffs), strict=True))
    pictures = []
    for file, named in zip(files, axes_in_names([file.stem for file in files]), strict=True):
        pages = stacks.get(file, [])
        pictures += [
            _Picture(
                file,
                page if len(pages) > 1 else None,
                page.coordinates._replace(axes={**page.coordinates.axes, **named}),
                page.is_inverted,
            )
            for page in pages
        ] or [_Picture(file, None, Coordinates(named))]
    return pictures
