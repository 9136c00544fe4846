"""The best way to combine several detectors' masks."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from labgen_ray.combination.in_memory import search_here
from labgen_ray.combination.settings import SearchSettings
from labgen_ray.combination.strategies import Combiner, Strategy
from labgen_ray.core.arrays import Array
from labgen_ray.core.progress import SILENT, Progress
from labgen_ray.core.settings import split_off
from labgen_ray.datasets.given_masks import as_mask
from labgen_ray.errors import MaskError, warn_of
from labgen_ray.scoring.indicators import Averaging, Indicators

type Planes = Iterable[ArrayLike]
"""One per frame, such as an array of shape (frames, H, W)."""


@dataclass(frozen=True)
class Combination:
    """Some algorithms, and a rule that makes one mask of theirs."""

    strategy: Strategy
    algorithms: tuple[str, ...]
    threshold: float
    indicators: Indicators
    _combiner: Combiner = field(repr=False, compare=False)

    def combine(self, masks: Mapping[str, ArrayLike]) -> Array:
        """From each algorithm's mask, of shape (H, W) or (frames, H, W), a bool mask of that shape."""
        if lacking := [name for name in self.algorithms if name not in masks]:
            raise MaskError(f"this combination needs the masks of {lacking[0]}")
        given = {name: np.atleast_2d(masks[name]) for name in self.algorithms}
        if len(shapes := {one.shape for one in given.values()}) > 1:
            raise MaskError(f"the masks differ in shape: {' and '.join(map(str, shapes))}")
        (shape,) = shapes
        planes = [as_mask(one.reshape(-1, shape[-1]), name) for name, one in given.items()]
        return self._combiner.combine(planes).reshape(shape)


def search_combinations(
    masks: Mapping[str, Planes] | Mapping[str, Mapping[str, Planes]],
    labels: Planes | Mapping[str, Planes],
    *,
    max_size: int = 5,
    top: int = 1,
    require: Iterable[str] = (),
    averaging: Averaging = "cdnet",
    progress: Callable[[float], None] | None = None,
) -> list[Combination]:
    """Try every selection of the algorithms with each of four strategies, at its best threshold.

    Args:
        masks: By algorithm, its masks: bool, 0 and 1, or foreground above half range. For several videos,
            each is a mapping like `labels`.
        labels: A plane per frame, as for `score_masks`; or a mapping from "category/video" to such.
        max_size: Algorithms in one combination, up to 16.
        top: Selections that are kept per strategy and size.
        require: Search only the selections that contain these.
        averaging: Over videos: "cdnet" or "summarization".
        progress: Called with the share of the search that is done, from 0 to 1.

    Returns:
        The best of each strategy and size, by falling F1, and of equals the smallest first. The scores are on
        the frames that chose them, and so are flattering.

    Example:
        >>> import numpy as np
        >>> random = np.random.default_rng(0)
        >>> labels = random.random((4, 40, 40)) < 0.3
        >>> masks = {name: labels ^ (random.random(labels.shape) < 0.1) for name in "abc"}
        >>> best = search_combinations(masks, labels)[0]
        >>> best.algorithms, best.indicators.f1 > 0.94, best.combine(masks).shape
        (('a', 'b', 'c'), True, (4, 40, 40))
    """
    asked = {"max_size": max_size, "top": top, "averaging": averaging, "held_out_size": 0}
    settings = split_off(
        SearchSettings, asked | {"require": [require] if isinstance(require, str) else list(require)}
    )
    leaders, left_out = search_here(masks, labels, settings, Progress(progress) if progress else SILENT)
    warn_of(f"{key} is left out: its labels lack foreground or background" for key in left_out)
    return [
        Combination(
            one.combiner.strategy,
            one.combiner.algorithms,
            one.combiner.threshold,
            one.indicators,
            one.combiner,
        )
        for one in sorted(leaders, key=lambda one: (-round(one.indicators.f1, 12), one.size))
    ]
