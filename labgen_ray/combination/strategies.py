"""The four deterministic strategies for one selection. `kernel` does the same for millions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from labgen_ray.combination.counts import patterns_of
from labgen_ray.combination.scoring import Scoring
from labgen_ray.core.arrays import Array, Plane

Strategy = Literal["majority_vote", "prop_fg", "averaged_bayes", "bks"]
STRATEGIES: tuple[Strategy, ...] = get_args(Strategy)
SAME_MEAN = 1e-14
"""Averaged Bayes scores that are equal on paper differ by less than this after rounding."""


@dataclass(frozen=True)
class Combiner:
    strategy: Strategy
    algorithms: tuple[str, ...]
    threshold: float
    decisions: Array
    """For each pattern, whether it is foreground."""

    def combine(self, masks: Sequence[Plane]) -> Plane:
        return self.decisions[patterns_of(masks)]

    def detected(self, pixels: Array) -> Array:
        """Of (patterns, 2, videos) counts, those that it calls foreground."""
        return pixels[self.decisions].sum(axis=0)


def outputs_of(size: int) -> Array:
    """(patterns, size): each algorithm's output in each pattern."""
    return np.arange(1 << size)[:, None] >> np.arange(size) & 1


def foreground_share(pixels: Array, everything: Array) -> Array:
    """Of (..., 2) counts. With nothing to count, it is the share in `everything`."""
    pixels = np.where(pixels.any(axis=-1, keepdims=True), pixels, everything)
    return pixels[..., 1] / pixels.sum(axis=-1)


def pattern_scores(strategy: Strategy, learnt: Array) -> Array:
    """From the learning set's (patterns, 2) counts."""
    outputs, everything = outputs_of(len(learnt).bit_length() - 1), learnt.sum(axis=0)
    if strategy == "bks":
        return foreground_share(learnt, everything)
    if strategy == "averaged_bayes":
        precision = foreground_share(outputs.T @ learnt, everything)
        false_omission_rate = foreground_share((1 - outputs.T) @ learnt, everything)
        return np.where(outputs, precision, false_omission_rate).mean(axis=1)
    return outputs.mean(axis=1)


def best_combiner(strategy: Strategy, algorithms: Sequence[str], pixels: Array, scoring: Scoring) -> Combiner:
    """The threshold with the best F1 on (patterns, 2, videos) counts; of equals, the highest.

    The lowest score would call everything foreground, so it is a threshold only if there is no other.
    """
    scores = pattern_scores(strategy, pixels @ scoring.learning)
    threshold = 0.5
    if strategy != "majority_vote":
        order = np.argsort(-scores)
        ends = np.flatnonzero(-np.diff(scores[order]) > SAME_MEAN * (strategy == "averaged_bayes"))
        end = ends[scoring.f1(np.cumsum(pixels[order], axis=0)[ends]).argmax()] if len(ends) else -1
        threshold = float(scores[order[end]])
    return Combiner(strategy, tuple(algorithms), threshold, scores >= threshold)
