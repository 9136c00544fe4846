"""A video's folder of masks, which never holds those of two runs."""

import re
from collections.abc import Iterable
from pathlib import Path
from tempfile import gettempdir

from labgen_ray.core.arrays import Plane
from labgen_ray.errors import SettingsError
from labgen_ray.storage.location import Location, explained
from labgen_ray.storage.partials import partial_in
from labgen_ray.video.images import encode_image, is_image

_NAME = re.compile(r"bin\d{6,}\.png")


def earlier_masks(folder: Location) -> list[Location]:
    """Refuses a folder with other pictures: they are someone's, and would be read as masks."""
    images = [file for file in folder.contents()[0] if is_image(file)] if folder.is_folder() else []
    if others := [file for file in images if not _NAME.fullmatch(file.name)]:
        raise SettingsError(f"{folder} holds other pictures, such as {others[0].name}: choose another folder")
    return images


def replace_masks(folder: Location, masks: Iterable[tuple[int, Plane]]) -> None:
    """The earlier ones go only once all the new ones are made."""
    scratch = Path(folder.path if folder.is_local else gettempdir())
    with explained("write to", folder), partial_in(scratch) as staged:
        staged.mkdir()
        for number, mask in masks:
            name = f"bin{number:06d}.png"
            (staged / name).write_bytes(encode_image(folder / name, mask))
        for file in earlier_masks(folder):
            file.remove()
        for path in sorted(staged.iterdir()):
            (folder / path.name).take(path)
