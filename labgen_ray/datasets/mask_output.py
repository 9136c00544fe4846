"""A video's folder of masks, which never holds those of two runs."""

import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from tempfile import gettempdir

from labgen_ray.core.frames import Shot
from labgen_ray.errors import SettingsError
from labgen_ray.storage.location import Location, explained
from labgen_ray.storage.partials import partial_in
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
def mask_writer(folder: Location, kind: str = MASK) -> Iterator[Callable[[Shot], None]]:
    """The earlier ones go only once all the new ones are made."""

    def add(mask: Shot) -> None:
        name = f"{kind}{mask.number:06d}.png"
        (staged / name).write_bytes(encode_image(folder / name, mask.pixels))

    scratch = Path(folder.path if folder.is_local else gettempdir())
    with explained("write to", folder), partial_in(scratch) as staged:
        staged.mkdir()
        yield add
        for file in earlier_masks(folder, kind):
            file.remove()
        for path in sorted(staged.iterdir()):
            (folder / path.name).take(path)


@dataclass(frozen=True)
class Reel:
    """Where a picture for every frame goes."""

    place: Location
    kind: str | None = None
    """Of the pictures in a folder. None for a video file."""

    def writer(self, rate: Fraction) -> AbstractContextManager[Callable[[Shot], None]]:
        return mask_writer(self.place, self.kind) if self.kind else video_writer(self.place, rate)
