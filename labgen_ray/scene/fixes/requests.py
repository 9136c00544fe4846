"""What a user names in a fix, looked up and checked."""

import os
import re
from collections.abc import Sequence

import numpy as np

from labgen_ray.core.arrays import Array, Image, Pixel
from labgen_ray.core.frames import Place
from labgen_ray.core.settings import seconds_in
from labgen_ray.datasets.painted import read_painted
from labgen_ray.errors import SettingsError
from labgen_ray.scene.fixes.regions import Region
from labgen_ray.storage.location import Location
from labgen_ray.video.images import is_image
from labgen_ray.video.opened import OpenVideo

type Where = Sequence[int] | Array | str | os.PathLike[str]
"""A box as left, top, width and height; or a mask, as an array or a file that is white there."""
type Which = Place | Array | str | os.PathLike[str]
"""A frame's number, its time, a photograph's name or path, or its pixels."""
PEOPLE = "people"
"""In place of a region to remove."""


def regions_of(where: Where, video: OpenVideo) -> list[Region]:
    if isinstance(where, str | os.PathLike) or np.ndim(where) > 1:
        return Region.painted(read_painted(where, "the mask", video) > 0)
    return [Region.boxed(np.ravel(where).tolist(), video.shape())]


def frame_of(which: Which, video: OpenVideo) -> Image:
    if isinstance(which, np.ndarray):
        return _like_the_frames(which, "the photograph", video)
    if not isinstance(which, str | os.PathLike):
        return video.frame(which)
    if (place := place_in(text := os.fspath(which))) is not None:
        return video.frame(place)
    return _like_the_frames(str(photograph_named(text, video)), text, video)


def place_in(text: str) -> Place | None:
    """7 is a number. 7s, 7.5 and 1:30 are times."""
    if text.isdecimal():
        return int(text)
    return seconds_in(text.removesuffix("s")) if re.fullmatch(r"(\d+:){0,2}\d+(\.\d*)?s?", text) else None


def photograph_named(text: str, video: OpenVideo) -> Location:
    """One of the input's, by its name, or any other, by its path."""
    own = [file for file in video.files if is_image(file) and text in (file.name, file.stem)]
    if not (file := own[0] if own else Location.parse(text)).exists():
        raise SettingsError(f"{text} is no frame's number, no time such as 12.5s or 1:30, and no file")
    return file


def _like_the_frames(given: Array | str, name: str, video: OpenVideo) -> Image:
    if Pixel.of(picture := video.picture(given, name)) != video.pixel():
        raise SettingsError(
            f"{name} holds {Pixel.of(picture)}, but the frames {video.pixel()}: save it like them"
        )
    return picture
