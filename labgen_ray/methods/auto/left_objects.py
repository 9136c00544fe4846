"""Things that stayed for most of the video, such as a parked car or a bag that was put down.

Where a place has two states, time cannot say which is the scene. But an object has an outline, differs from
its surroundings and looks like foreground, and the spot that it covered does not.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from labgen_ray.core.arrays import Image, Plane, shape_of
from labgen_ray.core.pictures import colour_distance

DIFFERENT = 20
MIN_AREA, MAX_AREA = 0.0008, 0.25
MARGIN = 6
SEMANTIC_WEIGHT = 10
MAX_SEMANTIC_RISE = 0.02
"""A plain passer-by hides outlines too, so a state that looks more like foreground is never taken."""
EVIDENCE_IF_STABLE, EVIDENCE_IF_RARE = 1.5, 5
STABLE_SHARE = 1 / 8
SAME_STATE = 0.3
_SQUARE = np.ones((3, 3), np.uint8)


@dataclass(frozen=True)
class Sighting:
    """A picture, how much each place in it looks like foreground, and where it shows the scene at all."""

    picture: Image
    foreground: Plane
    in_frame: Plane


@dataclass(frozen=True)
class _Region:
    box: tuple[slice, slice]
    inside: Plane

    def of(self, plane: Plane) -> float:
        return float(plane[self.box][self.inside].mean())

    def distance(self, a: Image, b: Image) -> float:
        return float(colour_distance(a[self.box], b[self.box])[self.inside].mean())


def remove_left_objects(
    background: Image, foreground: Plane, sightings: Sequence[Sighting], *, trust_one_sighting: bool
) -> tuple[Image, Plane]:
    """The background with such things replaced from the sightings, and where that happened."""
    findings = []
    for sighting in sightings:
        for region in _differing_regions(sighting, background):
            rise = region.of(sighting.foreground) - region.of(foreground)
            if rise > MAX_SEMANTIC_RISE:
                continue
            evidence = _object_evidence(region, background, sighting.picture) * math.exp(
                -SEMANTIC_WEIGHT * rise
            )
            reach = SAME_STATE * region.distance(sighting.picture, background)
            repeats = sum(region.distance(sighting.picture, other.picture) < reach for other in sightings) - 1
            stable = repeats >= max(1, int(STABLE_SHARE * len(sightings)))
            if (repeats or trust_one_sighting) and evidence > (
                EVIDENCE_IF_STABLE if stable else EVIDENCE_IF_RARE
            ):
                findings.append((evidence, region, sighting.picture))

    cleared, replaced = background.copy(), np.zeros(shape_of(background), bool)
    for _, region, picture in sorted(findings, key=lambda finding: finding[0]):
        patch = cv2.dilate(region.inside.astype(np.uint8), _SQUARE, iterations=3) > 0
        cleared[region.box][patch] = picture[region.box][patch]
        replaced[region.box] |= patch
    return cleared, replaced


def _differing_regions(sighting: Sighting, background: Image) -> Iterator[_Region]:
    differs = cv2.blur(colour_distance(sighting.picture, background), (3, 3)) > DIFFERENT
    mask = cv2.erode(sighting.in_frame.astype(np.uint8), _SQUARE, iterations=4) * differs
    mask = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, _SQUARE, iterations=2)
    for outline in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        if MIN_AREA < cv2.contourArea(outline) / mask.size < MAX_AREA:
            x, y, width, height = cv2.boundingRect(outline)
            box = np.s_[max(0, y - MARGIN) : y + height + MARGIN, max(0, x - MARGIN) : x + width + MARGIN]
            yield _Region(box, cv2.drawContours(np.zeros_like(mask), [outline], 0, 1, cv2.FILLED)[box] > 0)


def _object_evidence(region: _Region, held: Image, seen: Image) -> float:
    """Above 1 if the region is more of an object in `held` than in `seen`."""
    inside = region.inside.astype(np.uint8)
    outline = cv2.dilate(inside, _SQUARE) > cv2.erode(inside, _SQUARE, iterations=2)
    continuation = cv2.inpaint(held[region.box], inside, 3, cv2.INPAINT_TELEA)

    def distinctness(picture: Image) -> float:
        crop = picture[region.box]
        slopes = np.hypot(cv2.Sobel(crop, cv2.CV_32F, 1, 0), cv2.Sobel(crop, cv2.CV_32F, 0, 1))
        edge = np.linalg.norm(slopes, axis=2)[outline].mean()
        contrast = colour_distance(crop, continuation)[region.inside].mean()
        return float((edge + 1) * (contrast + 4))  # the offsets are about what noise gives

    return distinctness(held) / distinctness(seen)
