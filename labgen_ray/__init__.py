"""The empty scene of fixed-camera video and what moved in it, on a laptop or a Ray cluster."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from labgen_ray.errors import LabgenError, LabgenWarning

if TYPE_CHECKING:
    from labgen_ray.api import OnlineBackground, detect_motion, generate_background, save_motion

__all__ = [
    "LabgenError",
    "LabgenWarning",
    "OnlineBackground",
    "detect_motion",
    "generate_background",
    "save_motion",
]


def __getattr__(name: str) -> Any:
    # On first use, so that `labgen --help` does not wait for NumPy, OpenCV and numba.
    if name not in __all__:
        raise AttributeError(f"module 'labgen_ray' has no attribute '{name}'")
    return getattr(import_module("labgen_ray.api"), name)
