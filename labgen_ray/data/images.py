"""Image files, and folders of them as videos."""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import cv2
import numpy as np

from labgen_ray.arrays import Array, Image
from labgen_ray.data.depth import DEPTH_FRAMES, bits_in_use, to_eight_bits
from labgen_ray.data.storage import Location, read_all
from labgen_ray.errors import VideoError
from labgen_ray.frames import MAX_PIXELS, check_size, evenly_spaced, of_one_size

IMAGE_SUFFIXES = {".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}


def is_image(file: Location) -> bool:
    return file.suffix in IMAGE_SUFFIXES


def decode_image(file: Location | str, content: bytes, mode: int) -> Array:
    image = cv2.imdecode(np.frombuffer(content, np.uint8), mode) if content else None
    if image is None:
        raise VideoError(f"{file} is not a readable image: it is empty, cut short or of another kind")
    return image


def read_image(file: Location) -> Image:
    return decode_rgb(str(file), _content(file))


def decode_rgb(name: str, content: bytes) -> Image:
    image = _decode_deep(name, content)
    return image if image.dtype == np.uint8 else to_eight_bits(image, bits_in_use([image]))


def write_image(file: Location, image: Array) -> None:
    """Write an RGB or a grey image, in the format of the file's extension."""
    encoded, content = cv2.imencode(file.suffix, image[..., ::-1] if image.ndim == 3 else image)
    if not encoded:
        raise VideoError(f"{file}: that format cannot hold this picture; use .png")
    file.write(content.tobytes())


def _content(file: Location) -> bytes:
    with _naming(file):
        return file.read()


@contextmanager
def _naming(file: Location) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise VideoError(f"{file} is not a readable image: {error.strerror or error}") from error


def _read_rgb(file: Location) -> Array:
    return _decode_deep(str(file), _content(file))


def _decode_deep(file: str, content: bytes) -> Array:
    """Upright RGB, in 8 or 16 bits."""
    _check_header(file, content)
    image = decode_image(file, content, cv2.IMREAD_COLOR_BGR | cv2.IMREAD_ANYDEPTH)
    if image.dtype not in (np.uint8, np.uint16):
        raise VideoError(
            f"{file} holds {image.dtype} values, whose range is unknown: save it in 8 or 16 bits"
        )
    return cv2.cvtColor(image, cv2.COLOR_BGR2RGB)


def _check_header(file: str, content: bytes) -> None:
    """OpenCV cannot tell a size without decoding. What Pillow cannot parse is left for OpenCV to judge."""
    import PIL.Image  # a video file does without it

    try:
        with suppress(OSError, ValueError), warnings.catch_warnings(action="ignore"):
            check_size(PIL.Image.open(io.BytesIO(content)).size[::-1], file)
    except PIL.Image.DecompressionBombError as error:
        raise VideoError(f"{file} is far past the limit of {MAX_PIXELS:,} pixels") from error


@dataclass(frozen=True)
class FrameFolder:
    folder: Location
    files: Sequence[Location]

    def __post_init__(self) -> None:
        for earlier, later in pairwise(self.files):
            if earlier.stem == later.stem:
                raise VideoError(f"{earlier} and {later.name} are the same frame twice: keep one of them")

    def __iter__(self) -> Iterator[Image]:
        return self.sample(len(self.files))

    def estimate_length(self) -> int:
        return len(self.files)

    def sample(self, count: int) -> Iterator[Image]:
        return of_one_size(self._named(self._spread(count)), str(self.folder))

    def read(self, file: Location) -> Image:
        return self._decode(file, _content(file))

    def _named(self, files: Sequence[Location]) -> Iterator[tuple[str, Image]]:
        contents = read_all(files)
        for file in files:
            with _naming(file):
                content = next(contents)
            yield str(file), self._decode(file, content)

    def _decode(self, file: Location, content: bytes) -> Image:
        image = _decode_deep(str(file), content)
        return image if image.dtype == np.uint8 else to_eight_bits(image, self._bits)

    def _spread(self, count: int) -> list[Location]:
        return [self.files[t] for t in evenly_spaced(len(self.files), count)]

    @cached_property
    def _bits(self) -> int:
        return bits_in_use(map(_read_rgb, self._spread(DEPTH_FRAMES)))
