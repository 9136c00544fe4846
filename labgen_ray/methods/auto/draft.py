"""A draft of the background at the working size: it settles which state of each place is the scene."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from labgen_ray.core.arrays import Image, Plane
from labgen_ray.core.pictures import local_mean, mismatch
from labgen_ray.methods.auto.blend import blend_pictures
from labgen_ray.methods.auto.candidates import Candidate
from labgen_ray.methods.auto.left_objects import Sighting, remove_left_objects
from labgen_ray.methods.auto.survey import UNSEEN_COST
from labgen_ray.selection.tiles import TilePool

SEMANTIC_COST, SEMANTIC_WINDOW = 12, 1 / 25
MOTION_COST = 6
AGREEMENT = 8
LEEWAY = 0.16
"""The mismatch at which a sample costs 1 in a noiseless, still place."""
NOISE_LEEWAY, RESTLESS_LEEWAY = 1.3, 2
SEMANTIC_CONTRAST = (0.15, 0.25)
"""As the spread of the foreground probability crosses this range, change stops being the scene's own."""


@dataclass(frozen=True)
class Draft:
    picture: Image
    leeway: Plane
    """How far a true sample of the scene strays from the picture: by noise, and in leaves or water."""
    foreground: Plane
    """How much the picture itself looks like foreground."""

    def cost_of(self, picture: Image) -> Plane:
        """Flat within the leeway, so that true samples are averaged alike, and steep beyond it."""
        return np.square(np.square(mismatch(picture, self.picture) / self.leeway))


def make_draft(
    candidates: Sequence[Candidate],
    foreground: Plane,
    tiles: TilePool,
    *,
    left_objects: bool,
    photographs: bool,
) -> Draft:
    """`foreground` holds each candidate's probability of foreground."""
    pictures = [one.picture for one in candidates]
    costs = [
        one.handicap + MOTION_COST * one.motion + SEMANTIC_COST * local_mean(probability, SEMANTIC_WINDOW)
        for one, probability in zip(candidates, foreground, strict=True)
    ]
    picture = blend_pictures(pictures, costs, tiles)
    mismatches = np.stack([mismatch(other, picture) for other in pictures])

    replaced = np.zeros(foreground.shape[1:], bool)
    if left_objects:
        sightings = [
            Sighting(one.picture, probability, one.handicap < UNSEEN_COST / 8)
            for one, probability in zip(candidates, foreground, strict=True)
        ]
        held = _where_agreeing(foreground, mismatches)
        picture, replaced = remove_left_objects(picture, held, sightings, trust_one_sighting=photographs)
        mismatches = np.stack([mismatch(other, picture) for other in pictures])

    noise = np.median(np.sort(mismatches, axis=0)[len(pictures) // 4])
    restless = _restlessness(candidates, foreground) * (
        local_mean(replaced.astype(np.float32), 1 / 25) < 0.01
    )
    leeway = LEEWAY + np.maximum(NOISE_LEEWAY * noise, RESTLESS_LEEWAY * restless)
    return Draft(picture, leeway.astype(np.float32), _where_agreeing(foreground, mismatches))


def _where_agreeing(values: Plane, mismatches: Plane) -> Plane:
    return np.average(values, axis=0, weights=np.exp(-AGREEMENT * mismatches))


def _restlessness(candidates: Sequence[Candidate], foreground: Plane) -> Plane:
    """The usual change between moments, where the network sees the same kind of thing throughout."""
    ordered = np.sort(foreground, axis=0)
    spread = ordered[int(0.8 * len(ordered))] - ordered[0]
    return np.interp(spread, SEMANTIC_CONTRAST, (1, 0)) * np.median(
        [one.change for one in candidates], axis=0
    )
