"""What `generate_all` made of one video."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from labgen_ray.core.outcomes import Outcomes
from labgen_ray.datasets.video import Video
from labgen_ray.scoring.metrics import Metrics
from labgen_ray.storage.location import Location

PICTURES = ("background.png", "background.tif")
"""The second is for values that PNG cannot hold."""


@dataclass(frozen=True, slots=True)
class Generated:
    metrics: Metrics | None
    trained_priors: bool
    confidence: float | None
    """The mean of the map, from 0 to 1."""
    views: Sequence[str]
    notes: Sequence[str]
    method: str
    recipe: str
    """A digest of the settings, the priors and the network."""
    reused: bool = False

    def __reduce__(self) -> tuple[Any, ...]:
        """The driver holds one per video, and most of their texts are the same."""
        texts = tuple(self.views), tuple(self.notes), self.method, self.recipe
        return _with_shared_texts, (self.metrics, self.trained_priors, self.confidence, texts, self.reused)


@lru_cache(maxsize=256)
def _shared(texts: tuple[Any, ...]) -> tuple[Any, ...]:
    return texts


def _with_shared_texts(
    metrics: Metrics | None, trained: bool, confidence: float | None, texts: tuple[Any, ...], reused: bool
) -> Generated:
    views, notes, method, recipe = _shared(texts)
    return Generated(metrics, trained, confidence, views, notes, method, recipe, reused)


def with_metrics(outcomes: Outcomes[Video, Generated]) -> list[tuple[Video, Metrics, bool]]:
    """The videos that have a truth, each with whether it trained the priors."""
    return [(video, one.metrics, one.trained_priors) for video, one in outcomes.done if one.metrics]


def stored_picture(folder: Location) -> Location | None:
    return next((folder / name for name in PICTURES if (folder / name).exists()), None)
