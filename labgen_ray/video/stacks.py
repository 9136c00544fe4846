"""TIFF files of many pages, as microscopes and high-speed cameras save them. Pages are read one at a time."""

import io
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, BinaryIO, NamedTuple, cast

import numpy as np

from labgen_ray.core.arrays import Array
from labgen_ray.core.frames import check_size
from labgen_ray.errors import LabgenError, UnreadableError, VideoError
from labgen_ray.storage.location import Location, explained
from labgen_ray.video.losses import Losses
from labgen_ray.video.pixels import as_image

_ORIENTATION = 274
_WHITE_IS_ZERO, _PALETTE = 0, 3
_GREY_OR_RGB = (0, 1, 2, 3, 6)


class Page(NamedTuple):
    ordinal: int
    """Among the stack's frames, from 0."""
    header: int
    place: int
    """Among the frames that follow that header without one of their own."""


def list_pages(file: Location, losses: Losses) -> list[Page]:
    """None of a single picture, nor of a file that is no TIFF after all: decoding it will tell."""
    is_stack = False
    try:
        with _open(file) as tiff:
            is_stack = len(tiff.pages) > 1
            pages = [Page(ordinal, *frame) for ordinal, frame in enumerate(_frames_of(file, tiff))]
            if _is_cut(tiff):
                losses.judge_cut(f"{file} is cut short after {len(pages)} pages")
            return pages if pages[1:] else []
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
                    pixels = _read(str(file), tiff, page.header, page.place)
            except UnreadableError as error:
                yield error
            else:
                yield pixels


def decode_deep_tiff(name: str, content: bytes) -> Array | None:
    """A single picture, if it has more than 8 bits. OpenCV would rescale some, and scramble others."""
    with _parsed(name, io.BytesIO(content)) as tiff:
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
    except (LabgenError, MemoryError):
        raise
    except Exception as error:  # each codec has its own errors
        raise UnreadableError(f"{name} is not a readable image: {error}") from error


def _frames_of(file: Location, tiff: Any) -> list[tuple[int, int]]:
    """Each frame's header and place."""
    first = tiff.pages.first
    if len(tiff.pages) > 1 or tiff.is_imagej or tiff.is_stk:
        _check_one_axis(file, tiff)
    if len(tiff.pages) == 1 and (tiff.is_imagej or tiff.is_stk) and first.is_final:  # ImageJ's, past 4 GB
        return [(0, place) for place in range(tiff.series[0].size // first.size)]
    headers = enumerate(page.keyframe for page in tiff.pages)
    return [(index, 0) for index, page in headers if not (page.is_reduced or page.is_mask)] or [(0, 0)]


def _check_one_axis(file: Location, tiff: Any) -> None:
    if tiff.is_imagej or tiff.is_ome:
        series = tiff.series[0]
        sizes = {
            axis: size for axis, size in zip(series.axes, series.shape, strict=True) if axis not in "YXS"
        }
        if math.prod(sizes.values()) > max(sizes.values(), default=1):
            layout = " × ".join(f"{size} {axis}" for axis, size in sizes.items())
            raise VideoError(f"{file} mixes channels or depths ({layout}): save one of them as its own stack")


def _is_cut(tiff: Any) -> bool:
    """The last page of a whole file points to no other."""
    if (end := tiff.pages.next_page_offset) is None:
        return False
    tiff.filehandle.seek(end)
    return tiff.filehandle.read(tiff.tiff.offsetsize) != bytes(tiff.tiff.offsetsize)


def _read(file: str, tiff: Any, index: int, place: int) -> Array:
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
    pixels = pixels * np.uint8(255) if pixels.dtype == bool else pixels
    # In deep files, that only says how to show the values.
    pixels = ~pixels if page.photometric == _WHITE_IS_ZERO and pixels.dtype == np.uint8 else pixels
    return as_image(_upright(pixels, page.tags.valueof(_ORIENTATION, 1)), file)


def _upright(pixels: Array, orientation: int) -> Array:
    pixels = pixels.swapaxes(0, 1) if orientation > 4 else pixels
    return pixels[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]
