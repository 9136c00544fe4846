"""What comes and goes in one place all the time, as twigs and their shadows do, is scene."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from labgen_ray.core.arrays import Image, Plane, shape_of
from labgen_ray.core.frames import VERY_SHORT, evenly_spaced
from labgen_ray.core.pictures import local_mean, stretch
from labgen_ray.scene.difference import DIFFERENT, colour_distance
from labgen_ray.selection.median import median_of_pictures

RESTLESS = 0.17
"""The share of the steps between frames in which a place takes or loses its usual colour."""
CLEAR = 0.3
"""Surroundings are clear while they differ from the draft by less than this share of what is usual."""
TWIG = 1 / 12
"""Of the short side. What is thicker, such as a branch right before the lens, hides the scene."""


@dataclass(frozen=True)
class Unrest:
    pictures: Sequence[Image]
    usual: Image
    """Their median."""
    changes: Plane
    """The share of their steps that lead to or from the usual colour. Few pictures tell of none."""

    @classmethod
    def of(cls, pictures: Sequence[Image], count: int = 63) -> Unrest:
        some = [pictures[t] for t in evenly_spaced(len(pictures), count)]
        is_usual = _agree(some, usual := median_of_pictures(some))
        changes = np.count_nonzero(is_usual[1:] != is_usual[:-1], axis=0) / np.float32(len(some))
        return cls(some, usual, changes * (len(some) > VERY_SHORT))

    def swaying(self, draft: Image) -> Plane:
        """Where the draft has left out something thin that keeps coming back."""
        differs = (colour_distance(draft, self.usual) > DIFFERENT).view(np.uint8)
        square = np.ones((1 + round(TWIG * min(shape_of(draft))),) * 2, np.uint8)
        is_thin = cv2.dilate(cv2.erode(differs, square), square, iterations=3) == 0
        is_restless = local_mean(differs * (self.changes - RESTLESS), 2 * TWIG) > 1e-4
        if not (sways := is_thin & is_restless).any():
            return sways
        # Whatever travels, or comes and goes for good, leaves its surroundings clear at times.
        covered = np.stack(
            [local_mean((~one).view(np.uint8), 2 * TWIG) for one in _agree(self.pictures, draft)]
        )
        least, usual = np.sort(covered[:, ::4, ::4], axis=0)[[len(covered) // 20, len(covered) // 2]]
        return sways & (stretch(least - CLEAR * usual, shape_of(draft)) > 0)


def _agree(pictures: Sequence[Image], other: Image) -> Plane:
    return np.stack([colour_distance(picture, other) <= DIFFERENT for picture in pictures])
