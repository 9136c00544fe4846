"""P(foreground | class), and the paper's estimators of it (equations 13 to 17 and 20 to 24)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from labgen_ray.core.arrays import Array
from labgen_ray.errors import PriorsError
from labgen_ray.semantics.classes import Classes, canonical_label
from labgen_ray.semantics.settings import Score


@dataclass(frozen=True)
class ClassCounts:
    """Per class, a sum over labelled pixels: of its probability (CV), or of being the most probable (MP)."""

    cv_foreground: Array
    cv_all: Array
    mp_foreground: Array
    mp_all: Array

    def __add__(self, other: ClassCounts) -> ClassCounts:
        return ClassCounts(*(self._stacked() + other._stacked()))

    @property
    def pixels(self) -> float:
        return float(self.mp_all.sum())

    def _stacked(self) -> Array:
        return np.stack([self.cv_foreground, self.cv_all, self.mp_foreground, self.mp_all])


def estimate_shares(videos: Sequence[ClassCounts]) -> ClassCounts:
    """Equations 16, 17, 23 and 24: every video weighs the same. For one video, 14, 15, 21 and 22."""
    return ClassCounts(*np.mean([video._stacked() / video.pixels for video in videos], axis=0))


@dataclass(frozen=True)
class Priors:
    classes: Classes
    cv: Array
    """P(foreground | the class is i)."""
    mp: Array
    """P(foreground | the most probable class is i)."""
    cv_share: Array
    """P(the class is i)."""
    mp_share: Array
    """P(the most probable class is i)."""
    vocabulary: Array | None = None
    """The classes as (classes, features) unit vectors, for a segmenter that has none of its own."""
    videos: tuple[str, ...] = ()
    """What they were counted on."""

    @classmethod
    def from_counts(
        cls,
        counts: Sequence[ClassCounts],
        classes: Classes,
        vocabulary: Array | None = None,
        videos: Sequence[str] = (),
    ) -> Priors:
        """Equations 13 and 20. A class that was never seen gets the overall share of foreground."""
        shares = estimate_shares(counts)

        def conditional(foreground: Array, total: Array) -> Array:
            unseen = np.full_like(total, shares.mp_foreground.sum())
            return np.divide(foreground, total, out=unseen, where=total > 0).clip(0, 1)

        cv = conditional(shares.cv_foreground, shares.cv_all)
        mp = conditional(shares.mp_foreground, shares.mp_all)
        return cls(classes, cv, mp, shares.cv_all, shares.mp_all, vocabulary, tuple(videos))

    def of(self, score: Score) -> Array:
        return self.cv if score == "cv" else self.mp

    def matched_to(self, classes: Classes) -> Priors:
        """These priors in the order of a segmenter's classes, or an error if those are other classes."""
        mismatch = f"priors counted with {self.classes} do not fit the classes of {classes}"
        if self.classes.fingerprint != classes.fingerprint:
            raise PriorsError(f"{mismatch}: count new ones with jobs.estimate_priors")
        if self.classes.labels == classes.labels:
            return self
        position = {canonical_label(label): index for index, label in enumerate(self.classes.labels)}
        wanted = [canonical_label(label) for label in classes.labels]
        if unmatched := sorted(set(wanted) ^ set(position)):
            raise PriorsError(f"{mismatch}: {len(unmatched)} labels are in only one, such as {unmatched[:3]}")
        order = [position[label] for label in wanted]
        return replace(
            self,
            classes=replace(self.classes, labels=classes.labels),
            cv=self.cv[order],
            mp=self.mp[order],
            cv_share=self.cv_share[order],
            mp_share=self.mp_share[order],
        )
