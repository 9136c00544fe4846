"""Which videos a combiner learns from, and how the videos add up to its score."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from labgen_ray.core.arrays import Array
from labgen_ray.scoring.indicators import Averaging, Indicators, average_indicators, video_weights


@dataclass(frozen=True)
class CountedVideo:
    category: str
    name: str
    frames: int
    totals: tuple[int, int]
    """Its counted background and foreground pixels."""


@dataclass(frozen=True)
class Scoring:
    """Every array has the videos along its last axis."""

    totals: Array
    weights: Array
    learning: Array
    """1 for the videos of the learning set, else 0."""
    averaging: Averaging

    @classmethod
    def of(cls, videos: Sequence[CountedVideo], averaging: Averaging, without: str | None = None) -> Scoring:
        """Learn from each category's shortest video. The category `without` plays no part."""
        kept = [index for index, video in enumerate(videos) if video.category != without]
        weights, learning = np.zeros(len(videos)), np.zeros(len(videos), np.int64)
        weights[kept] = video_weights([videos[index].category for index in kept])
        longest_first = sorted(kept, key=lambda i: (videos[i].frames, videos[i].name), reverse=True)
        learning[list({videos[index].category: index for index in longest_first}.values())] = 1
        return cls(np.array([video.totals for video in videos]).T, weights, learning, averaging)

    def indicators(self, detected: Array) -> Indicators:
        return average_indicators(detected, self.totals, self.weights, self.averaging)

    def roc_steps(self) -> Array:
        """What one pixel that is called foreground adds to the FPR, or to the TPR. Both are linear."""
        if self.averaging == "cdnet":
            return self.weights / self.totals
        shares = self.weights / self.totals.sum(axis=0)
        return shares / (self.totals @ shares)[:, None]

    def background_odds(self) -> float:
        """Background per foreground in the summarized video."""
        background, foreground = self.totals @ (self.weights / self.totals.sum(axis=0))
        return float(background / foreground)

    def f1(self, detected: Array) -> Array:
        """Of (combiners, 2, videos) counts."""
        if self.averaging == "cdnet":
            return 2 * detected[:, 1] / (detected.sum(axis=1) + self.totals[1]) @ self.weights
        fpr, tpr = (detected * self.roc_steps()).sum(axis=2).T
        return 2 * tpr / (tpr + 1 + self.background_odds() * fpr)
