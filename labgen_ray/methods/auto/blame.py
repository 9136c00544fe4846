"""From the judge's verdicts on pairs, how surely each picture shows an object at each place."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Image, shape_of
from labgen_ray.methods.auto.candidates import Candidate
from labgen_ray.methods.auto.judge import judge
from labgen_ray.methods.auto.survey import UNSEEN_COST

type Mapper = Callable[..., Iterable[Any]]
MAX_PAIRS = 60
BENEFIT_OF_DOUBT = 0.5
"""In verdicts, so that one faint one blames nobody."""
_MARGIN = np.ones((3, 3), np.uint8)


def blame_among(candidates: Sequence[Candidate], mapper: Mapper) -> Array:
    """Each one's share of the blame in the pairs that differ. It takes no guess, which a crowd spoils."""
    count = len(candidates)
    pairs = list(combinations(range(count), 2))
    # Pictures that are far apart in time share the fewest objects.
    pairs = sorted(pairs, key=lambda pair: abs(2 * (pair[1] - pair[0]) - count))[:MAX_PAIRS]
    blamed, disputed = np.zeros((2, count, *shape_of(candidates[0].picture)), np.float32)
    for pair, verdicts in zip(
        pairs, mapper(lambda pair: _verdicts(*(candidates[k] for k in pair)), pairs), strict=True
    ):
        dispute = verdicts.max(axis=0)
        for k, other, verdict in zip(pair, pair[::-1], verdicts, strict=True):
            say = dispute * np.minimum(1, candidates[other].say / (candidates[k].say + 1e-9))
            blamed[k] += say * verdict
            disputed[k] += say
    return blamed / (disputed + BENEFIT_OF_DOUBT)


@dataclass(frozen=True)
class Hearing:
    """Each candidate against one draft. All are (candidates, H, W), from 0 to 1."""

    own: Array
    """That the candidate has an object."""
    drafts: Array
    """That the draft has one."""
    say: Array

    @classmethod
    def of(cls, draft: Image, candidates: Sequence[Candidate], mapper: Mapper) -> Hearing:
        hub = Candidate(draft, *np.zeros((4, *shape_of(draft)), np.float32))
        own, drafts = np.stack(list(mapper(lambda one: _verdicts(one, hub), candidates)), axis=1)
        return cls(own, drafts, np.stack([one.say for one in candidates]))

    def blame(self) -> Array:
        """Those that look like the draft share the blame that the others put on it."""
        disputes = np.maximum(self.own, self.drafts)
        weights = self.say * disputes
        shared = (weights * self.drafts).sum(axis=0) / (weights.sum(axis=0) + BENEFIT_OF_DOUBT)
        return self.own + (1 - disputes) * shared

    def agreement(self) -> Array:
        """That both show the scene."""
        return np.sqrt(self.say) * np.square(1 - np.maximum(self.own, self.drafts))


def _verdicts(first: Candidate, second: Candidate) -> Array:
    """The probability of an object in either, with a margin. What one does not show is no difference."""
    unseen = np.maximum(first.handicap, second.handicap) > UNSEEN_COST / 8
    logits = judge(cv2.copyTo(second.picture, unseen.view(np.uint8), first.picture.copy()), second.picture)
    return np.stack([cv2.dilate(plane, _MARGIN) for plane in (1 + np.tanh(logits / 2)) / 2])
