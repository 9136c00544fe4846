"""Averages over categories, and SBMnet's two rankings. A method that lacks a video gets neither."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from labgen_ray.core.arrays import Array

HIGHER_IS_BETTER = np.array([False, False, False, True, True, True])
"""Of the six background metrics."""


def ranks(values: Array) -> Array:
    """Along the first axis, 1 for the lowest. Equals share the better rank, and NaN is last."""
    values = np.nan_to_num(values, nan=np.inf)
    return 1 + (values[None] < values[:, None]).sum(axis=1)


def average_ranking(metrics: Array) -> Array:
    """Of (methods, 6) metrics: the mean of each method's six ranks."""
    return ranks(np.where(HIGHER_IS_BETTER, -metrics, metrics)).mean(axis=1)


@dataclass(frozen=True)
class Averages:
    by_category: dict[str, Array | None]
    overall: Array | None

    @classmethod
    def of(cls, scores: Sequence[tuple[str, Sequence[float] | None]]) -> Averages:
        """From each video's category and scores."""
        groups: dict[str, list[Sequence[float] | None]] = {}
        for category, values in scores:
            groups.setdefault(category, []).append(values)
        by_category = {category: _mean(group) for category, group in groups.items()}
        return cls(by_category, _mean(list(by_category.values())))


@dataclass(frozen=True)
class Ranking:
    average: float
    across_categories: float
    by_category: dict[str, float]


def rank_methods(methods: Mapping[str, Averages]) -> dict[str, Ranking]:
    if not (complete := {name: one for name, one in methods.items() if one.overall is not None}):
        return {}
    categories = list(next(iter(complete.values())).by_category)
    overall = average_ranking(np.array([one.overall for one in complete.values()]))
    within = np.transpose(
        [average_ranking(np.array([one.by_category[c] for one in complete.values()])) for c in categories]
    )
    across = ranks(within).mean(axis=1)
    return {
        name: Ranking(
            float(overall[i]), float(across[i]), dict(zip(categories, within[i].tolist(), strict=True))
        )
        for i, name in enumerate(complete)
    }


def _mean(rows: Sequence[Sequence[float] | Array | None]) -> Array | None:
    return None if any(row is None for row in rows) else np.mean(np.array(rows), axis=0)
