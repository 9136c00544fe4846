"""What became of each video of a job."""

from dataclasses import dataclass
from typing import Generic, TypeVar

from labgen_ray.datasets.video import Video
from labgen_ray.scoring.indicators import Indicators
from labgen_ray.scoring.metrics import Metrics

T = TypeVar("T")


@dataclass(frozen=True)
class Outcomes(Generic[T]):
    done: list[tuple[Video, T]]
    failed: list[tuple[Video, str]]
    """Each with its cause."""


@dataclass(frozen=True)
class Generated:
    metrics: Metrics | None
    trained_priors: bool
    confidence: float | None
    """The mean of the map, from 0 to 1."""
    views: list[str]
    notes: list[str]
    method: str
    recipe: str
    """A digest of the settings, the priors and the network."""
    reused: bool = False


@dataclass(frozen=True)
class Evaluation:
    of_masks: bool
    scores: dict[str, list[tuple[Video, Metrics | Indicators | str]]]
    """By method. Text says why a result is missing."""
    left_out: list[Video]
    flagged: dict[str, set[str]]
    """By method, the keys of the videos that trained its priors."""


def with_metrics(outcomes: Outcomes[Generated]) -> list[tuple[Video, Metrics, bool]]:
    """The videos that have a truth, each with whether it trained the priors."""
    return [(video, one.metrics, one.trained_priors) for video, one in outcomes.done if one.metrics]
