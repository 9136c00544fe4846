"""The scores that `evaluate` found."""

from dataclasses import dataclass

from labgen_ray.datasets.video import Video
from labgen_ray.scoring.indicators import Indicators
from labgen_ray.scoring.metrics import Metrics


@dataclass(frozen=True)
class Evaluation:
    of_masks: bool
    scores: dict[str, list[tuple[Video, Metrics | Indicators | str]]]
    """By method. Text says why a result is missing."""
    left_out: list[Video]
    flagged: dict[str, set[str]]
    """By method, the keys of the videos that trained its priors."""
