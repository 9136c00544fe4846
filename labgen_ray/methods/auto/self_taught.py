"""Priors without labels: what differs from a first guess stands in for the labelled foreground."""

from collections.abc import Sequence

import numpy as np

from labgen_ray.core.arrays import Image, Plane
from labgen_ray.core.frames import BACKGROUND, FOREGROUND
from labgen_ray.core.pictures import colour_distance, local_mean
from labgen_ray.core.progress import SILENT, Progress
from labgen_ray.semantics.estimation import scene_priors
from labgen_ray.semantics.grid import MAX_SCORE
from labgen_ray.semantics.priors import Priors
from labgen_ray.semantics.segmenter import Segmenter

FOREGROUND_DISTANCE = 25
UNIVERSAL_SHARE = 0.5
"""Universal priors undo a wrong guess, but would also paint over a car that belongs to the scene."""


def guess_labels(picture: Image, guess: Image) -> Plane:
    differs = local_mean(colour_distance(picture, guess), 1 / 60) > FOREGROUND_DISTANCE
    return np.where(differs, FOREGROUND, BACKGROUND).astype(np.uint8)


def teach_priors(
    pictures: Sequence[Image], guess: Image, segmenter: Segmenter, progress: Progress = SILENT
) -> Priors:
    """The paper's scene-specific estimators, on guessed labels.

    The guess need not be right everywhere: a person whom it wrongly keeps in one place is foreground
    wherever else they go, and so gets a high prior all the same.
    """
    return scene_priors(
        [(picture, guess_labels(picture, guess)) for picture in pictures], segmenter, progress
    )


def foreground_probability(
    pictures: Sequence[Image], segmenter: Segmenter, taught: Priors | None, universal: Priors | None
) -> Plane:
    """(pictures, H, W): the CV scores under both priors, mixed."""
    total = np.zeros((len(pictures), *pictures[0].shape[:2]), np.float32)
    share = UNIVERSAL_SHARE if taught and universal else float(universal is not None)
    for priors, weight in ((taught, 1 - share), (universal, share)):
        if priors:
            scores = np.stack([scores for _, scores in segmenter.motion_scores(pictures, priors, "cv")])
            total += np.float32(weight / MAX_SCORE) * scores
    return total
