"""A region of another frame, in the picture's view and exposure."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Image, Plane, as_type, shape_of
from labgen_ray.core.pictures import colour_distance, places_of, shrink
from labgen_ray.core.tone import Tone
from labgen_ray.registration.following import LEAST_SHARE_OF_A_FRAME, Follower
from labgen_ray.registration.landmarks import Landmarks
from labgen_ray.registration.steadying import LEAST_SIDE
from labgen_ray.registration.tracking import Tracker
from labgen_ray.retouching.regions import Region

ALIGNED_PIXELS = 400_000
MAX_PARALLAX = 0.03
"""Of a window's long side."""
GAIN_PIXELS, LEAST_ALIKE = 20_000, 0.3
DARK, ALIKE = 4, 20
"""Levels."""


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
        match = self._follower.match(small) if min(shape_of(small)) >= LEAST_SIDE else None
        pose = match.pose if match and match.moved else None
        overall = _overall_gain(self._reference, pose.align(small) if pose else small)
        cuttings = []
        for region in regions:
            pixels, own = frame[region.window], self.picture[region.window]
            seen = np.ones(shape_of(pixels), bool)
            if pose:
                places = self._refined(pose.places(region.shape, region.window), frame, own)
                pixels = cv2.remap(frame, places, None, cv2.INTER_LANCZOS4, borderMode=cv2.BORDER_REPLICATE)
                seen &= ((places > -1) & (places < region.shape[::-1])).all(axis=2)
            gain = self._local_gain(
                pixels, own, seen & ~region.inside, overall if own.ndim == 3 else overall[0], black
            )
            relit = pixels * np.asarray(gain, np.float32) + np.asarray(black * (1 - gain), np.float32)
            cuttings.append(Cutting(as_type(relit, pixels.dtype), seen))
        return cuttings

    @cached_property
    def _reference(self) -> Image:
        return self._small(self.picture)

    @cached_property
    def _follower(self) -> Follower:
        return Follower(self._reference, LEAST_SHARE_OF_A_FRAME, Landmarks)

    def _small(self, picture: Image) -> Image:
        return self.tone.view(shrink(picture, ALIGNED_PIXELS))

    def _refined(self, places: Array, frame: Image, own: Image) -> Array:
        """A pose that suits the whole picture can be some pixels off in one place."""
        if min(shape := shape_of(own)) < LEAST_SIDE:
            return places
        rough = cv2.remap(frame, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        match = Tracker(reference := self._small(own)).match(self._small(rough))
        if not (match and match.moved and match.pose.travel() < MAX_PARALLAX * max(shape_of(reference))):
            return places
        grid, nearby = places_of(shape), match.pose.places(shape, np.s_[0 : shape[0], 0 : shape[1]])
        return nearby + cv2.remap(
            places - grid, nearby, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
        )

    def _local_gain(self, pixels: Image, own: Image, around: Plane, overall: Array, black: float) -> Array:
        """Per channel, from where both show the scene. What is left is evened out at the seam."""
        step = max(1, round((around.size / GAIN_PIXELS) ** 0.5))
        ours, theirs = (
            one[::step, ::step][around[::step, ::step]].astype(float) - black for one in (own, pixels)
        )
        is_close = np.abs(ours - overall * theirs) * self.tone.gain < ALIKE
        alike = is_close.all(axis=1) if own.ndim == 3 else is_close
        if alike.sum() <= LEAST_ALIKE * len(alike):
            return overall
        return ours[alike].sum(axis=0) / theirs[alike].sum(axis=0).clip(min=1 / self.tone.gain)


def _overall_gain(reference: Image, aligned: Image) -> Array:
    ours, theirs = (shrink(one, GAIN_PIXELS).reshape(-1, 3) + float(DARK) for one in (reference, aligned))
    return np.median(ours / theirs, axis=0)


def distance(a: Image, b: Image, tone: Tone) -> Plane:
    """In levels of the view, with some of the noise smoothed away."""
    return colour_distance(*(cv2.blur(tone.view(one), (3, 3)) for one in (a, b)))
