"""A video's folder of masks, which never holds those of two runs."""

import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from fractions import Fraction

from labgen_ray.core.frames import Shot
from labgen_ray.errors import SettingsError
from labgen_ray.storage.delivery import Delivery
from labgen_ray.storage.location import Location
from labgen_ray.video.images import encode_image, is_image
from labgen_ray.video.writer import video_writer

MASK, MATTE = "bin", "matte"
"""What their files' names start with."""


def earlier_masks(folder: Location, kind: str = MASK) -> list[Location]:
    """Refuses a folder with other pictures: they are someone's, and would be read as masks."""
    images = [file for file in folder.contents()[0] if is_image(file)] if folder.is_folder() else []
    if others := [file for file in images if not re.fullmatch(rf"{kind}\d{{6,}}\.png", file.name)]:
        raise SettingsError(f"{folder} holds other pictures, such as {others[0].name}: choose another folder")
    return images


@contextmanager
def mask_writer(folder: Location, delivery: Delivery, kind: str = MASK) -> Iterator[Callable[[Shot], None]]:
    def add(mask: Shot) -> None:
        delivery.write(file := folder / f"{kind}{mask.number:06d}.png", encode_image(file, mask.pixels))

    yield add
    delivery.remove(earlier_masks(folder, kind))


@dataclass(frozen=True)
class Reel:
    """Where a picture for every frame goes."""

    place: Location
    kind: str | None = None
    """Of the pictures in a folder. None for a video file."""

    def writer(self, rate: Fraction, delivery: Delivery) -> AbstractContextManager[Callable[[Shot], None]]:
        return (
            mask_writer(self.place, delivery, self.kind)
            if self.kind
            else video_writer(self.place, rate, delivery)
        )
