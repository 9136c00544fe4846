"""TIFF files of many pages, as microscopes and high-speed cameras save them. Pages are read one at a time."""

import io
import math
import posixpath
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice, repeat
from typing import Any, BinaryIO, NamedTuple, cast

import numpy as np

from labgen_ray.core.arrays import Array, negative
from labgen_ray.core.frames import check_size
from labgen_ray.errors import LabgenError, UnreadableError, VideoError
from labgen_ray.storage.location import Location, explained
from labgen_ray.video.axes import CHANNEL, NAMES, TIME, UNNAMED, Coordinates, seconds_of
from labgen_ray.video.losses import Losses
from labgen_ray.video.ome import metadata_file, ome_coordinates
from labgen_ray.video.pixels import ORIENTATION, as_image, upright

_WHITE_IS_ZERO, _PALETTE = 0, 3
_GREY, _GREY_OR_RGB = (0, 1), (0, 1, 2, 3, 6)
_ALPHA = (1, 2)


class Page(NamedTuple):
    ordinal: int
    """Among the stack's pages, from 0."""
    header: int
    place: int
    """Among the pages that follow that header without one of their own."""
    sample: int | None
    """Of a page that holds several grey channels."""
    coordinates: Coordinates
    is_inverted: bool


def list_pages(file: Location, losses: Losses) -> list[Page]:
    """None of a file that is no TIFF after all: decoding it will tell."""
    is_stack = False
    try:
        with _open(file) as tiff:
            is_stack, first = len(tiff.pages) > 1, tiff.pages.first
            frames, is_inverted = _frames_of(tiff), first.photometric == _WHITE_IS_ZERO
            places, channels = _coordinates(file, tiff, frames), _grey_channels(first)
            pages = [
                Page(ordinal, *frame, sample, _with_channel(place, sample, len(channels)), is_inverted)
                for ordinal, (frame, place) in enumerate(zip(frames, places, strict=True))
                for sample in channels or [None]
            ]
            if _is_cut(tiff):
                losses.judge_cut(f"{file} is cut short after {len(frames)} pages")
            return pages
    except UnreadableError:
        if is_stack:
            raise
        return []


def read_pages(file: Location, pages: Sequence[Page]) -> Iterator[Array | UnreadableError]:
    """Upright, or why that page cannot be read."""
    with _open(file) as tiff:
        for page in pages:
            try:
                with _damage_in(f"page {page.ordinal + 1} of {file}"):
                    pixels = _read(str(file), tiff, page.header, page.place, page.sample)
            except UnreadableError as error:
                yield error
            else:
                yield pixels


def decode_deep_tiff(name: str, content: bytes) -> Array | None:
    """A single picture, if it has more than 8 bits. OpenCV would rescale some, and scramble others."""
    # Closed, since the parser's reference cycles would keep its content.
    with io.BytesIO(content) as file, _parsed(name, file) as tiff:
        return _read(name, tiff, 0, 0) if tiff.pages.first.dtype.itemsize > 1 else None


@contextmanager
def _open(file: Location) -> Iterator[Any]:
    with file.open() as opened, _parsed(str(file), cast(BinaryIO, _Explaining(opened, file))) as tiff:
        yield tiff


@contextmanager
def _parsed(name: str, file: BinaryIO) -> Iterator[Any]:
    import tifffile  # other inputs do without it

    tifffile.logger().disabled = True  # what matters of it becomes an error or a note
    with _damage_in(name), tifffile.TiffFile(file) as tiff:
        yield tiff


class _Explaining(io.RawIOBase):
    """Tells the failures of storage from those of the parser."""

    def __init__(self, file: Any, place: Location) -> None:
        self._file, self._place = file, place
        self.seek, self.tell = file.seek, file.tell  # type: ignore[method-assign]

    def readinto(self, buffer: Any) -> int:
        with explained("read", self._place):
            return self._file.readinto(buffer)


@contextmanager
def _damage_in(name: str) -> Iterator[None]:
    try:
        yield
    except LabgenError, MemoryError:
        raise
    except Exception as error:  # each codec has its own errors
        raise UnreadableError(f"{name} is not a readable image: {error}") from error


def _frames_of(tiff: Any) -> list[tuple[int, int]]:
    """Each frame's header and place."""
    first = tiff.pages.first
    if len(tiff.pages) == 1 and (tiff.is_imagej or tiff.is_stk) and first.is_final:  # ImageJ's, past 4 GB
        return [(0, place) for place in range(tiff.series[0].size // first.size)]
    headers = enumerate(page.keyframe for page in tiff.pages)
    return [(index, 0) for index, page in headers if not (page.is_reduced or page.is_mask)] or [(0, 0)]


def _coordinates(file: Location, tiff: Any, frames: Sequence[tuple[int, int]]) -> list[Coordinates]:
    if tiff.is_ome:
        own = xml = tiff.ome_metadata
        if name := metadata_file(own):
            xml = _description_in(file.parent / posixpath.basename(name))
        described = ome_coordinates(file.name, own, xml)
        return [described.get(header, Coordinates()) for header, _ in frames]
    interval, layouts = None, list[tuple[str, Sequence[int]]]()
    if tiff.is_imagej:
        facts = tiff.imagej_metadata
        sizes = [facts.get(key, 1) for key in ("frames", "slices", "channels")]
        interval, layouts = seconds_of(facts.get("finterval"), facts.get("tunit")), [("TZC", sizes)]
    elif tiff.pages.first.flags:  # a writer that tifffile knows
        layouts = [_layout_of(series) for series in tiff.series]
    named = (
        {
            NAMES.get(axis, f"{UNNAMED}{k}"): at
            for k, (axis, at) in enumerate(zip(axes, place, strict=True), 1)
        }
        for axes, shape in layouts
        for place in np.ndindex(*shape)
    )
    found = list(islice(chain(named, repeat({})), len(frames)))
    has_time_axis = any(axes.get(TIME) for axes in found)
    return [
        Coordinates(axes, interval * (axes.get(TIME, 0) if has_time_axis else k) if interval else None)
        for k, axes in enumerate(found)
    ]


def _layout_of(series: Any) -> tuple[str, Sequence[int]]:
    """Without the axes within a page."""
    outer = next(
        k for k in range(len(series.shape) + 1) if math.prod(series.shape[k:]) <= series.keyframe.size
    )
    return series.axes[:outer], series.shape[:outer]


def _description_in(file: Location) -> str:
    if file.suffix == ".ome":
        return file.read().decode()
    with _open(file) as tiff:
        return tiff.ome_metadata


def _grey_channels(page: Any) -> range:
    count = page.samplesperpixel - sum(kind in _ALPHA for kind in page.extrasamples)
    return range(count if count > 1 and page.photometric in _GREY else 0)


def _with_channel(place: Coordinates, sample: int | None, samples: int) -> Coordinates:
    if sample is None:
        return place
    return place._replace(axes={**place.axes, CHANNEL: place.axes.get(CHANNEL, 0) * samples + sample})


def _is_cut(tiff: Any) -> bool:
    """The last page of a whole file points to no other."""
    if (end := tiff.pages.next_page_offset) is None:
        return False
    tiff.filehandle.seek(end)
    return tiff.filehandle.read(tiff.tiff.offsetsize) != bytes(tiff.tiff.offsetsize)


def _read(file: str, tiff: Any, index: int, place: int, sample: int | None = None) -> Array:
    page = tiff.pages[index].aspage()
    check_size((page.imagelength, page.imagewidth), file)
    if page.photometric not in _GREY_OR_RGB:
        raise VideoError(f"{file} holds {page.photometric.name} colours: save it as RGB or grey")
    if place:
        tiff.filehandle.seek(page.dataoffsets[0] + place * page.nbytes)
        pixels = tiff.filehandle.read_array(tiff.byteorder + page.dtype.char, page.size).reshape(page.shape)
    else:
        pixels = page.asarray(maxworkers=1)
    if page.photometric == _PALETTE:
        pixels = (page.colormap.T >> 8 * (page.colormap.max() > 255)).astype(np.uint8)[pixels]
    elif page.axes[0] == "S":
        pixels = np.moveaxis(pixels, 0, -1)
    pixels = pixels if sample is None else pixels[..., sample]
    pixels = pixels * np.uint8(255) if pixels.dtype == bool else pixels
    image = as_image(upright(pixels, page.tags.valueof(ORIENTATION, 1)), file)
    return negative(image) if page.photometric == _WHITE_IS_ZERO else image
