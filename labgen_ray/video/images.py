"""Image files."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Lock

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Image
from labgen_ray.core.frames import MAX_PIXELS, check_size
from labgen_ray.errors import UnreadableError, VideoError
from labgen_ray.storage.location import Location
from labgen_ray.video.depth import bits_in_use, to_eight_bits

HEIF_SUFFIXES, TIFF_SUFFIXES = {".heic", ".heif", ".hif"}, {".tif", ".tiff"}
IMAGE_SUFFIXES = (
    {".avif", ".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".webp"} | HEIF_SUFFIXES | TIFF_SUFFIXES
)
_WARNINGS = Lock()


def is_image(file: Location) -> bool:
    return file.suffix in IMAGE_SUFFIXES


def decode_image(file: Location | str, content: bytes, mode: int) -> Array:
    image = cv2.imdecode(np.frombuffer(content, np.uint8), mode) if content else None
    if image is None:
        raise _unreadable(file)
    return image


def _unreadable(file: Location | str) -> UnreadableError:
    return UnreadableError(f"{file} is not a readable image: it is empty, cut short or of another kind")


def read_image(file: Location) -> Image:
    return decode_rgb(str(file), file.read())


def decode_rgb(name: str, content: bytes) -> Image:
    image = decode_deep(name, content)
    return image if image.dtype == np.uint8 else to_eight_bits(image, bits_in_use([image]))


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


def decode_deep(file: str, content: bytes) -> Array:
    """Upright RGB, in 8 or 16 bits."""
    if content[4:8] == b"ftyp":  # by content, since phones also export it as .jpg
        return _decode_heif(file, content)
    _check_header(file, content)
    image = decode_image(file, content, cv2.IMREAD_COLOR_BGR | cv2.IMREAD_ANYDEPTH)
    check_depth(file, image)
    return cv2.cvtColor(image, cv2.COLOR_BGR2RGB)


def check_depth(file: str, image: Array) -> None:
    if image.dtype not in (np.uint8, np.uint16):
        raise VideoError(
            f"{file} holds {image.dtype} values, whose range is unknown: save it in 8 or 16 bits"
        )


def _decode_heif(file: str, content: bytes) -> Image:
    """HEIC or AVIF, with its tiles put together."""
    import PIL.Image
    import PIL.ImageOps
    import pillow_heif

    pillow_heif.register_heif_opener()
    _check_header(file, content)
    try:
        with _quietly():
            return np.array(PIL.ImageOps.exif_transpose(PIL.Image.open(io.BytesIO(content))).convert("RGB"))
    except (EOFError, OSError, RuntimeError, SyntaxError, ValueError) as error:
        raise _unreadable(file) from error


def _check_header(file: str, content: bytes) -> None:
    """OpenCV cannot tell a size without decoding. What Pillow cannot parse is left for OpenCV to judge."""
    import PIL.Image  # a video file does without it

    try:
        with suppress(OSError, ValueError), _quietly():
            check_size(PIL.Image.open(io.BytesIO(content)).size[::-1], file)
    except PIL.Image.DecompressionBombError as error:
        raise VideoError(f"{file} is far past the limit of {MAX_PIXELS:,} pixels") from error


@contextmanager
def _quietly() -> Iterator[None]:
    """Two threads that did this at once could leave all warnings off."""
    with _WARNINGS, warnings.catch_warnings(action="ignore"):
        yield
