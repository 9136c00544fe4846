"""A result that can be looked at, fixed and saved."""

import os
from typing import Any

import numpy as np
import PIL.Image

from labgen_ray.core.arrays import Array, Image, Plane
from labgen_ray.core.frames import size_text
from labgen_ray.core.pictures import shrink
from labgen_ray.datasets.claims import Claims
from labgen_ray.errors import warn_of
from labgen_ray.scene.fixes.layers import LAYER, write_layers
from labgen_ray.scene.fixes.people import remove_people
from labgen_ray.scene.fixes.requests import PEOPLE, Where, Which, frame_of, regions_of
from labgen_ray.scene.fixes.retoucher import Retoucher
from labgen_ray.scene.fixes.sheet import contact_sheet
from labgen_ray.scene.model import Scene
from labgen_ray.storage.delivery import delivering
from labgen_ray.storage.location import Location
from labgen_ray.video.metadata import Metadata
from labgen_ray.video.own_pictures import PICTURE_FORMATS, encode_signed, rendering, write_signed

SHOWN_PIXELS = 1600 * 1000


class Plate:
    """The empty scene, from `make_plate`. It shows itself in Jupyter.

    A fix returns a new plate and leaves this one as it is. It reads only the few frames that it needs.
    Boxes are (left, top, width, height), in the pixels of `picture`.
    """

    def __init__(self, background: Scene, retoucher: Retoucher) -> None:
        self._background, self._retoucher = background, retoucher

    @property
    def picture(self) -> Image:
        """What `generate_background` returns."""
        return self._background.picture

    @property
    def confidence(self) -> Plane | None:
        """From `auto` only: (H, W) uint8, dark where it may not be the scene, and 0 where filled in."""
        return self._background.confidence

    @property
    def notes(self) -> tuple[str, ...]:
        """What was left out, what is in doubt, and what was filled in."""
        return self._background.notes

    def take(self, where: Where, frame: Which) -> Plate:
        """With a region from one frame: aligned, in the plate's exposure, and with a seam where both agree.

        Args:
            where: A box, or a mask as an array or a file.
            frame: Its number; its time, as a float or as "1:30"; a photograph's name or path; or its pixels.
        """
        video, background = self._retoucher.video, self._background
        regions, pixels = regions_of(where, video), frame_of(frame, video)
        for region in regions:
            background = self._retoucher.take(background, region, pixels)
        warn_of([note for note in background.notes if note not in self.notes])
        return Plate(background, self._retoucher)

    def remove(self, where: Where) -> Plate:
        """Without what is in a region: other frames show what is behind it, and the rest is filled in.

        Args:
            where: A box around the thing, a mask as an array or a file, or "people" for everyone.
        """
        if isinstance(where, str) and where == PEOPLE:
            return Plate(remove_people(self._retoucher, self._background), self._retoucher)
        background = self._background
        for region in regions_of(where, self._retoucher.video):
            background = self._retoucher.remove(background, region)
        return Plate(background, self._retoucher)

    def candidates(self, *wheres: Where) -> PIL.Image.Image:
        """A contact sheet of these regions' alternatives, or else of the doubtful regions'."""
        regions = [region for where in wheres for region in regions_of(where, self._retoucher.video)]
        return PIL.Image.fromarray(contact_sheet(self._retoucher, self._background, regions))

    def rendering(self) -> Image:
        """As (H, W, 3) uint8 RGB, for looking at."""
        return rendering(self.picture, self._metadata())

    def save(self, file: str | os.PathLike[str]) -> None:
        """As `labgen -o` does: with the photograph's profile and EXIF, and never over the input."""
        place = Claims(self._retoucher.video).file(os.fspath(file), PICTURE_FORMATS)
        warn_of(write_signed(place, self.picture, self._metadata()))

    def save_layers(self, folder: str | os.PathLike[str]) -> None:
        """As `labgen --layers` does: the aligned photographs, each opaque where it was chosen."""
        place = Claims(self._retoucher.video).sequence(os.fspath(folder), (), LAYER).place
        with delivering() as delivery:
            write_layers(place, self._retoucher, self._background, delivery)

    def _metadata(self) -> Metadata:
        return self._retoucher.video.metadata(self._background.reference)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.picture, dtype, copy=copy)

    def __repr__(self) -> str:
        return (
            f"<Plate of {self._retoucher.video.name}: {size_text(self.picture.shape)}, {self.picture.dtype}>"
        )

    def _repr_png_(self) -> bytes:
        """With the profile alone: a notebook that is passed on should not tell where a picture was taken."""
        small = shrink(self.rendering(), SHOWN_PIXELS)
        return encode_signed(Location.parse("plate.png"), small, Metadata(self._metadata().profile))
