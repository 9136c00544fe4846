"""What `generate_all` made of one video."""

from dataclasses import dataclass

from labgen_ray.core.outcomes import Outcomes
from labgen_ray.datasets.video import Video
from labgen_ray.scoring.metrics import Metrics
from labgen_ray.storage.location import Location

PICTURES = ("background.png", "background.tif")
"""The second is for values that PNG cannot hold."""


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


def with_metrics(outcomes: Outcomes[Video, Generated]) -> list[tuple[Video, Metrics, bool]]:
    """The videos that have a truth, each with whether it trained the priors."""
    return [(video, one.metrics, one.trained_priors) for video, one in outcomes.done if one.metrics]


def stored_picture(folder: Location) -> Location | None:
    return next((folder / name for name in PICTURES if (folder / name).exists()), None)
