"""From the judge's verdicts on pairs, how surely each picture shows an object at each place."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Image, shape_of
from labgen_ray.scene.candidates import Candidate
from labgen_ray.scene.judge import as_chances, judge
from labgen_ray.scene.survey import UNSEEN_COST

type Mapper = Callable[..., Iterable[Any]]
MAX_PAIRS = 60
"""Of photographs that are judged, which bounds the time."""
BENEFIT_OF_DOUBT = 0.5
"""In verdicts, so that one faint one flags nothing."""
_MARGIN = np.ones((3, 3), np.uint8)


def foreground_among(candidates: Sequence[Candidate], mapper: Mapper) -> Array:
    """How often each has the object, in the pairs that differ. It takes no guess, which a crowd spoils."""
    count = len(candidates)
    pairs = list(combinations(range(count), 2))
    # Pictures that are far apart in time share the fewest objects.
    pairs = sorted(pairs, key=lambda pair: abs(2 * (pair[1] - pair[0]) - count))[:MAX_PAIRS]
    flagged, disputed = np.zeros((2, count, *shape_of(candidates[0].picture)), np.float32)
    for pair, verdicts in zip(
        pairs, mapper(lambda pair: _verdicts(*(candidates[k] for k in pair)), pairs), strict=True
    ):
        dispute = verdicts.max(axis=0)
        for k, other, verdict in zip(pair, pair[::-1], verdicts, strict=True):
            weight = dispute * np.minimum(1, candidates[other].weight / (candidates[k].weight + 1e-9))
            flagged[k] += weight * verdict
            disputed[k] += weight
    return flagged / (disputed + BENEFIT_OF_DOUBT)


@dataclass(frozen=True)
class Verdicts:
    """Each candidate against one draft. All are (candidates, H, W), from 0 to 1."""

    own: Array
    """That the candidate has an object."""
    drafts: Array
    """That the draft has one."""
    weight: Array

    @classmethod
    def of(cls, draft: Image, candidates: Sequence[Candidate], mapper: Mapper) -> Verdicts:
        hub = Candidate(draft, *np.zeros((4, *shape_of(draft)), np.float32))
        own, drafts = np.stack(list(mapper(lambda one: _verdicts(one, hub), candidates)), axis=1)
        return cls(own, drafts, np.stack([one.weight for one in candidates]))

    def foreground(self) -> Array:
        """Those that look like the draft also have the objects that the others find in it."""
        disputes = np.maximum(self.own, self.drafts)
        weights = self.weight * disputes
        shared = (weights * self.drafts).sum(axis=0) / (weights.sum(axis=0) + BENEFIT_OF_DOUBT)
        return self.own + (1 - disputes) * shared

    def agreement(self) -> Array:
        """That both show the scene."""
        return np.sqrt(self.weight) * np.square(1 - np.maximum(self.own, self.drafts))


def _verdicts(first: Candidate, second: Candidate) -> Array:
    """The probability of an object in either, with a margin. What one does not show is no difference."""
    unseen = np.maximum(first.penalty, second.penalty) > UNSEEN_COST / 8
    logits = judge(cv2.copyTo(second.picture, unseen.view(np.uint8), first.picture.copy()), second.picture)
    return np.stack([cv2.dilate(plane, _MARGIN) for plane in as_chances(logits)])
