"""From a frame's mask to blobs, each with its body marked: without a shadow, a reflection or a tail."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Image, Plane, shape_of
from labgen_ray.detection.frame import Detection
from labgen_ray.simd.compiling import kernel
from labgen_ray.tracking.animals import FAINT, Build, Sighted
from labgen_ray.tracking.blobs import LIMB, THIN, Blob, Patch, find_blobs, overlaid, with_fragments_joined
from labgen_ray.tracking.bodies import measured

STEPS = 64
"""Of a plane of contrasts, per unit of the logarithm."""
LEG = 0.2
"""Beside a counted animal, what has less than this share of its area is part of it."""
DARKER, LIGHTER = 1, 2
"""The tone of a pixel that differs from the scene in its brightness alone. Any other has 0."""
_LOGARITHMS = np.round(STEPS * np.log(np.arange(256) + 24)).astype(np.int16)


@dataclass(frozen=True)
class Outliner:
    least_area: float
    arenas: Array | None = None
    build: Build | None = None
    """Of the counted animals."""

    def __call__(self, detection: Detection) -> list[Blob]:
        if (build := self.build) is None:
            return with_fragments_joined(self.blobs_in(detection.objects, detection))
        # The network takes a grey animal on a grey floor for a shadow now and then.
        marked = [self.standing_out(one, detection) for one in detection.searched()]
        blobs = self.blobs_in(overlaid([detection.objects, *marked]), detection)
        hands = [one for one in blobs if one.area >= build.areas[1]]
        blobs += [part for one in hands for part in self._beside(one, detection, build)]
        return with_fragments_joined(list(filter(build.fits, blobs)), largest_share=LEG)

    def sighted(self, detection: Detection) -> Sighted:
        return (blobs := self(detection)), measured(blobs, detection.shot.pixels, detection.shot.pixels)

    def standing_out(self, where: Patch, detection: Detection) -> Patch:
        assert self.build
        contrasts, tones = _contrasts_in(where, detection)
        contrasts *= tones != (LIGHTER if self.build.is_dark else DARKER)  # that is where one has left
        marked = cv2.threshold(contrasts, FAINT * STEPS * self.build.contrast, 255, cv2.THRESH_BINARY)[1]
        return replace(where, values=marked & where.values)

    def blobs_in(self, mask: Patch, detection: Detection) -> list[Blob]:
        least = max(self.least_area, self.build.areas[0] if self.build else 0)
        return [
            part for blob in find_blobs(mask, least) for part in self._without_shade(blob, detection, least)
        ]

    def _without_shade(self, blob: Blob, detection: Detection, least: float) -> list[Blob]:
        contrasts, tones = _contrasts_in(blob, detection)
        peak, tone = _peak(contrasts, tones, blob.values, np.zeros((256, 3), np.int64))
        level = FAINT * min(peak, STEPS * self.build.contrast if self.build else peak)
        is_shade = contrasts < np.where(tones == tone, np.float32(level), np.float32(level / 4))
        if not blob.values[is_shade].any():
            return [self._finished(blob, peak, tone)]
        if not self.build:  # it may as well be a pale shirt, so it stays part of the object
            return [self._finished(blob, peak, tone, blob.values * ~is_shade)]
        parts = find_blobs(Patch(blob.values * ~is_shade, blob.top, blob.left), least)
        if not parts[1:]:
            return [self._finished(one, peak, tone) for one in parts]
        counts = np.zeros((len(parts), 256, 3), np.int64)
        return [
            self._finished(one, *_peak(*_contrasts_in(one, detection), one.values, own))
            for one, own in zip(parts, counts, strict=True)
        ]

    def _finished(self, blob: Blob, peak: int, tone: int, solid: Plane | None = None) -> Blob:
        """Its body is the thick part of what is `solid`, or of all."""
        body = cv2.copyMakeBorder(
            blob.values if solid is None else solid, 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=0
        )
        _, depth, _, (x, y) = cv2.minMaxLoc(cv2.distanceTransform(body, cv2.DIST_L2, 3))
        if (side := round(THIN * min(2 * depth, self.build.thickness if self.build else np.inf)) | 1) > 1:
            body = cv2.morphologyEx(body, cv2.MORPH_OPEN, np.ones((side, side), np.uint8))
        values = blob.values & np.maximum(body[1:-1, 1:-1], LIMB)
        arena = 0 if self.arenas is None else int(self.arenas[blob.top + y - 1, blob.left + x - 1])
        contrast = peak / STEPS * (-1 if tone == DARKER else 1)
        return Blob(values, blob.top, blob.left, blob.area, contrast, 2 * depth, arena)

    def _beside(self, hand: Blob, detection: Detection, build: Build) -> list[Blob]:
        """An animal that sticks out of something large, where a square of twice its width does not fit."""
        square = np.ones((round(2 * build.bulk**0.5) | 1,) * 2, np.uint8)
        stencil = cv2.compare(hand.values, np.zeros_like(hand.values), cv2.CMP_GT)
        thin = cv2.morphologyEx(
            stencil, cv2.MORPH_TOPHAT, square, borderType=cv2.BORDER_CONSTANT, borderValue=0
        )
        parts = self.blobs_in(Patch(thin, hand.top, hand.left), detection)
        return [one for one in parts if one.area < 2 * build.bulk and one.thickness > 0.7 * build.thickness]


def _contrasts_in(where: Patch, detection: Detection) -> tuple[Plane, Plane]:
    """How much each pixel differs from the scene, and its tone."""
    seen = np.array(where.within(detection.shot.pixels))
    contrasts, tones = np.empty((2, *shape_of(seen)), np.uint8)
    _compare(seen, np.array(detection.behind(where)), contrasts, tones)
    return contrasts, tones


@kernel()
def _peak(contrasts: Plane, tones: Plane, stencil: Plane, counts: Array) -> tuple[int, int]:
    """The contrast that a tenth of the pixels reach, and the tone that most of those have."""
    area = reached = lighter = 0
    for y in range(stencil.shape[0]):
        for x in range(stencil.shape[1]):
            if stencil[y, x]:
                counts[contrasts[y, x], tones[y, x]] += 1
                area += 1
    level = 256
    while 10 * reached < area:
        level -= 1
        lighter += counts[level, LIGHTER]
        reached += counts[level, 0] + counts[level, DARKER] + counts[level, LIGHTER]
    return level, LIGHTER if 2 * lighter > reached else DARKER


@kernel()
def _compare(seen: Image, empty: Image, contrasts: Plane, tones: Plane) -> None:
    for y in range(seen.shape[0]):
        for x in range(seen.shape[1]):
            low, high = 999, -999
            for channel in range(3):
                ratio = _LOGARITHMS[seen[y, x, channel]] - _LOGARITHMS[empty[y, x, channel]]
                low, high = min(low, ratio), max(high, ratio)
            contrasts[y, x] = contrast = max(high, -low)
            is_grey = high - low < 6 + contrast // 3
            tones[y, x] = is_grey * (LIGHTER if high + low > 0 else DARKER)
