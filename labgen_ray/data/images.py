"""Image files, and folders of them as videos."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from labgen_ray.arrays import Array, Image
from labgen_ray.data.storage import Location
from labgen_ray.errors import VideoError
from labgen_ray.frames import evenly_spaced, of_one_size

IMAGE_SUFFIXES = {".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}


def is_image(file: Location) -> bool:
    return file.suffix in IMAGE_SUFFIXES


def read_image(file: Location, mode: int = cv2.IMREAD_COLOR_RGB) -> Array:
    content = file.read()
    image = cv2.imdecode(np.frombuffer(content, np.uint8), mode) if content else None
    if image is None:
        raise VideoError(f"{file} is not a readable image: it is empty, cut short or of another kind")
    return image


def write_png(file: Location, image: Array) -> None:
    """Write an RGB or a grey image."""
    _, content = cv2.imencode(".png", image[..., ::-1] if image.ndim == 3 else image)
    file.write(content.tobytes())


@dataclass(frozen=True)
class FrameFolder:
    folder: Location
    files: Sequence[Location]

    def __post_init__(self) -> None:
        for earlier, later in pairwise(self.files):
            if earlier.stem == later.stem:
                raise VideoError(f"{earlier} and {later.name} are the same frame twice: keep one of them")

    def __iter__(self) -> Iterator[Image]:
        return of_one_size(((str(file), read_image(file)) for file in self.files), str(self.folder))

    def estimate_length(self) -> int:
        return len(self.files)

    def sample(self, count: int) -> Iterator[Image]:
        return iter(FrameFolder(self.folder, [self.files[t] for t in evenly_spaced(len(self.files), count)]))
