"""The scores that `evaluate` found."""

from dataclasses import dataclass

from labgen_ray.datasets.video import Video
from labgen_ray.scoring.indicators import Indicators
from labgen_ray.scoring.metrics import Metrics
from labgen_ray.storage.names import results_path

TRUTH_VIEW = "views/truth.jpg"


def views_path(video: Video) -> str:
    return f"pictures/{results_path(video.key)}"


def view_names(method: int) -> tuple[str, str]:
    """Of its picture and its error map."""
    return f"views/{method}.jpg", f"views/{method}_error.jpg"


@dataclass(frozen=True)
class Evaluation:
    of_masks: bool
    scores: dict[str, list[tuple[Video, Metrics | Indicators | str]]]
    """By method. Text says why a result is missing."""
    folders: dict[str, str]
    """By method, the name of its folder or archive."""
    left_out: list[Video]
    flagged: dict[str, set[str]]
    """By method, the keys of the videos that trained its priors."""
