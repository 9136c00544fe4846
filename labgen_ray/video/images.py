"""Image files."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import PurePath
from threading import Lock
from typing import TYPE_CHECKING, BinaryIO

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Image, is_deep
from labgen_ray.core.frames import MAX_PIXELS, check_size
from labgen_ray.errors import UnreadableError, VideoError
from labgen_ray.storage.location import Location
from labgen_ray.video.hdr import HLG, PQ, tone_map
from labgen_ray.video.pixels import ORIENTATION, as_image, upright
from labgen_ray.video.raw import RAW_SUFFIXES, develop
from labgen_ray.video.stacks import decode_deep_tiff

if TYPE_CHECKING:
    import PIL.Image

HEAD_BYTES = 1 << 16
HEIF_SUFFIXES, TIFF_SUFFIXES = {".heic", ".heif", ".hif"}, {".tif", ".tiff"}
IMAGE_SUFFIXES = (
    {".avif", ".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".webp"} | HEIF_SUFFIXES | TIFF_SUFFIXES
)
_WARNINGS = Lock()


def is_image(file: Location) -> bool:
    return file.suffix in IMAGE_SUFFIXES or file.suffix in RAW_SUFFIXES


def decode_image(file: Location | str, content: bytes, mode: int) -> Array:
    image = cv2.imdecode(np.frombuffer(content, np.uint8), mode) if content else None
    if image is None:
        raise _unreadable(file)
    return image


def _unreadable(file: Location | str) -> UnreadableError:
    return UnreadableError(f"{file} is not a readable image: it is empty, cut short or of another kind")


def read_image(file: Location) -> Image:
    return decode_picture(str(file), file.read())


def write_image(file: Location, image: Array) -> None:
    file.write(encode_image(file, image))


def encode_image(file: Location, image: Array) -> bytes:
    """A grey, RGB or RGBA image, in the format of the file's extension."""
    if image.ndim == 3:
        image = cv2.cvtColor(image, cv2.COLOR_RGB2BGR if image.shape[2] == 3 else cv2.COLOR_RGBA2BGRA)
    encoded, content = cv2.imencode(file.suffix, image)
    if not encoded:
        raise VideoError(f"{file}: that format cannot hold this picture; use .png")
    return content.tobytes()


def decode_picture(file: str, content: bytes) -> Image:
    """Upright, as deep as it is stored, and with high values bright."""
    if PurePath(file).suffix.lower() in RAW_SUFFIXES:
        return as_image(develop(file, content), file)
    if content[4:8] == b"ftyp":  # by content, since phones also export it as .jpg
        return _decode_heif(file, content)
    if content[:2] in (b"II", b"MM") and (image := decode_deep_tiff(file, content)) is not None:
        return image
    _check_header(file, content)
    image = decode_image(file, content, cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH)
    return as_image(cv2.cvtColor(image, cv2.COLOR_BGR2RGB) if image.ndim == 3 else image, file)


def open_with_pillow(file: BinaryIO) -> PIL.Image.Image:
    import PIL.Image
    import pillow_heif

    pillow_heif.register_heif_opener()
    return PIL.Image.open(file)


def named_colours(image: PIL.Image.Image, head: bytes) -> tuple[int, int]:
    """The primaries and the transfer function of a HEIC or AVIF without a profile. 0 is unknown."""
    if image.format == "AVIF":  # of which Pillow does not tell. The first are those of the main picture
        found = re.search(b"colr(nclx|prof|rICC)(..)(..)", head, re.DOTALL)
        return (
            (int.from_bytes(found[2]), int.from_bytes(found[3])) if found and found[1] == b"nclx" else (0, 0)
        )
    named = image.info.get("nclx_profile") or {}
    return named.get("color_primaries", 0), named.get("transfer_characteristics", 0)


def _decode_heif(file: str, content: bytes) -> Image:
    """HEIC or AVIF, with its tiles put together."""
    import imagecodecs
    import PIL.ImageOps
    import pillow_heif

    try:
        with quietly():
            image = open_with_pillow(io.BytesIO(content))
            check_size(image.size[::-1], file)
            primaries, transfer = named_colours(image, content[:HEAD_BYTES])
            if image.info.get("bit_depth", 8) == 8 and transfer not in (PQ, HLG):
                return np.array(PIL.ImageOps.exif_transpose(image).convert("RGB"))
        if image.format == "AVIF":
            stored = upright(imagecodecs.avif_decode(content, 0), image.getexif().get(ORIENTATION, 1))
            bits = found[1][0] if (found := re.search(b"pixi.{5}(.)", content, re.DOTALL)) else 10
            stored = stored if stored.dtype == np.uint8 else stored << (16 - bits)
        else:
            stored = np.array(pillow_heif.open_heif(io.BytesIO(content), convert_hdr_to_8bit=False))
    except PIL.Image.DecompressionBombError as error:
        raise VideoError(f"{file} is far past the limit of {MAX_PIXELS:,} pixels") from error
    except (EOFError, OSError, RuntimeError, SyntaxError, ValueError) as error:
        raise _unreadable(file) from error
    pixels = as_image(stored, file)
    if transfer not in (PQ, HLG) or pixels.ndim == 2:
        return pixels
    return tone_map(pixels if is_deep(pixels) else pixels * np.uint16(257), transfer, primaries)


def _check_header(file: str, content: bytes) -> None:
    """OpenCV cannot tell a size without decoding. What Pillow cannot parse is left for OpenCV to judge."""
    import PIL.Image  # a video file does without it

    try:
        with suppress(OSError, ValueError), quietly():
            check_size(PIL.Image.open(io.BytesIO(content)).size[::-1], file)
    except PIL.Image.DecompressionBombError as error:
        raise VideoError(f"{file} is far past the limit of {MAX_PIXELS:,} pixels") from error


@contextmanager
def quietly() -> Iterator[None]:
    """Two threads that did this at once could leave all warnings off."""
    with _WARNINGS, warnings.catch_warnings(action="ignore"):
        yield
