"""CDnet's indicators for masks, and the two ways to average them over videos."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from labgen_ray.core.arrays import Array, Plane
from labgen_ray.core.frames import BACKGROUND, FOREGROUND
from labgen_ray.errors import MaskError

Averaging = Literal["cdnet", "summarization"]


@dataclass(frozen=True)
class Indicators:
    recall: float
    specificity: float
    fpr: float
    fnr: float
    pwc: float
    precision: float
    f1: float


def indicators_of(frames: Iterable[tuple[Plane, Iterable[Plane]]], algorithms: int) -> list[Indicators]:
    """Each frame of one video is its labels, and each algorithm's mask of zeros and ones."""
    detected, totals = np.zeros((algorithms, 2, 1), np.int64), np.zeros((2, 1), np.int64)
    for truth, planes in frames:
        places = {label: truth == label for label in (BACKGROUND, FOREGROUND)}
        for label, place in places.items():
            totals[label] += np.count_nonzero(place)
        for counts, mask in zip(detected, planes, strict=True):
            for label, place in places.items():
                counts[label] += np.count_nonzero(mask & place)
    if not totals.all():
        raise MaskError("the labels must have both foreground and background")
    return [average_indicators(counts, totals, np.ones(1), "cdnet") for counts in detected]


def video_weights(categories: Sequence[str]) -> Array:
    """Every category weighs the same, and so does every video within one."""
    sizes = Counter(categories)
    return np.array([1 / (len(sizes) * sizes[category]) for category in categories])


def average_indicators(detected: Array, totals: Array, weights: Array, averaging: Averaging) -> Indicators:
    """`totals` holds each video's background and foreground pixels, as (2, videos), and `detected` those of
    them that the masks call foreground. The precision of an empty mask is 0.
    """
    if averaging == "summarization":
        shares = weights / totals.sum(axis=0)
        detected, totals, weights = (detected @ shares)[:, None], (totals @ shares)[:, None], np.ones(1)
    (fp, tp), (negatives, positives) = detected, totals
    per_video = (
        tp / positives,
        1 - fp / negatives,
        fp / negatives,
        1 - tp / positives,
        100 * (fp + positives - tp) / (negatives + positives),
        tp / np.where(tp > 0, tp + fp, 1),
        2 * tp / (tp + fp + positives),
    )
    return Indicators(*(float(values @ weights) for values in per_video))
