"""The empty scene of fixed-camera video and what moved in it, on a laptop or a Ray cluster."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from labgen_ray.errors import LabgenError, LabgenWarning

if TYPE_CHECKING:
    from labgen_ray.api.backgrounds import OnlineBackground, generate_background, make_plate, read_video
    from labgen_ray.api.combinations import Combination, search_combinations
    from labgen_ray.api.motion import detect_motion, save_motion
    from labgen_ray.api.plate import Plate
    from labgen_ray.api.scores import ParameterGrid, score_background, score_masks, sweep_parameters
    from labgen_ray.detection.moments import Moment
    from labgen_ray.scoring.indicators import Indicators
    from labgen_ray.scoring.metrics import Metrics
    from labgen_ray.tracking.events import Event
    from labgen_ray.tracking.objects import MovingObject
    from labgen_ray.video.users_frames import Frames

    __version__: str
else:  # a type checker would take any misspelt name for one of these

    def __getattr__(name: str) -> Any:
        # On first use, so that `labgen --help` does not wait for NumPy, OpenCV and numba.
        if name == "__version__":
            return import_module("importlib.metadata").version("labgen-ray")
        if name not in __all__:
            raise AttributeError(f"module 'labgen_ray' has no attribute '{name}'")
        modules = (import_module(f"labgen_ray.{module}") for module in _MODULES)
        return next(getattr(module, name) for module in modules if hasattr(module, name))


__all__ = [
    "Combination",
    "Event",
    "Frames",
    "Indicators",
    "LabgenError",
    "LabgenWarning",
    "Metrics",
    "Moment",
    "MovingObject",
    "OnlineBackground",
    "ParameterGrid",
    "Plate",
    "__version__",
    "detect_motion",
    "generate_background",
    "make_plate",
    "read_video",
    "save_motion",
    "score_background",
    "score_masks",
    "search_combinations",
    "sweep_parameters",
]
_MODULES = ("api.backgrounds", "api.motion", "detection.moments", "api.scores", "api.combinations")
"""Between them, they define or import every name."""


def __dir__() -> list[str]:
    return __all__
