"""A region of another frame, in the picture's view and exposure."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Image, Plane, shape_of
from labgen_ray.core.pictures import places_of, shrink
from labgen_ray.core.tone import Tone
from labgen_ray.registration.aligner import Aligner
from labgen_ray.scene.difference import colour_distance
from labgen_ray.scene.fixes.regions import Region
from labgen_ray.scene.light import DARK, colour_grid, gain_between, relit

ALIGNED_PIXELS = 400_000
"""At which poses are found."""
MAX_PARALLAX = 0.03
"""How far a window may be from the whole picture's pose, in shares of its long side."""


@dataclass(frozen=True)
class Cutting:
    pixels: Image
    """Of a region's window."""
    seen: Plane
    """False where the window is outside the frame."""


@dataclass(frozen=True)
class Cutter:
    picture: Image
    tone: Tone

    @np.errstate(invalid="ignore")  # NaN and infinity stay as they are
    def cut(self, frame: Image, regions: Sequence[Region]) -> list[Cutting]:
        """The picture may be a smaller copy."""
        if (shape := shape_of(self.picture)) != shape_of(frame):
            frame = cv2.resize(frame, shape[::-1], interpolation=cv2.INTER_AREA)
        small, black = self._small(frame), self.tone.black - DARK / self.tone.gain
        pose = self._aligner.pose_of(small)
        gain = gain_between(colour_grid(self._reference), colour_grid(pose.align(small) if pose else small))
        cuttings = []
        for region in regions:
            pixels, own = frame[region.window], self.picture[region.window]
            seen = np.ones(shape_of(pixels), bool)
            if pose:
                places = self._refined(pose.places(region.shape, region.window), frame, own)
                pixels = cv2.remap(frame, places, None, cv2.INTER_LANCZOS4, borderMode=cv2.BORDER_REPLICATE)
                seen &= ((places > -1) & (places < region.shape[::-1])).all(axis=2)
            top, left = (side.start for side in region.window)
            cuttings.append(Cutting(relit(pixels, gain, shape, top, left, black), seen))
        return cuttings

    @cached_property
    def _reference(self) -> Image:
        return self._small(self.picture)

    @cached_property
    def _aligner(self) -> Aligner:
        return Aligner(self._reference)

    def _small(self, picture: Image) -> Image:
        return self.tone.view(shrink(picture, ALIGNED_PIXELS))

    def _refined(self, places: Array, frame: Image, own: Image) -> Array:
        """A pose that suits the whole picture can be some pixels off in one place."""
        shape, reference = shape_of(own), self._small(own)
        rough = cv2.remap(frame, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        if not (
            pose := Aligner(reference).pose_of(self._small(rough), MAX_PARALLAX * max(shape_of(reference)))
        ):
            return places
        grid, nearby = places_of(shape), pose.places(shape, np.s_[0 : shape[0], 0 : shape[1]])
        return nearby + cv2.remap(
            places - grid, nearby, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
        )


def distance(a: Image, b: Image, tone: Tone) -> Plane:
    """In levels of the view, with some of the noise smoothed away."""
    return colour_distance(*(cv2.blur(tone.view(one), (3, 3)) for one in (a, b)))
