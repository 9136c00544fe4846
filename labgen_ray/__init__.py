"""The empty scene of fixed-camera video, on a laptop or a Ray cluster."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from labgen_ray.errors import LabgenError, LabgenWarning

if TYPE_CHECKING:
    from labgen_ray.api import generate_background
    from labgen_ray.generation.online import OnlineBackground

__all__ = ["LabgenError", "LabgenWarning", "OnlineBackground", "generate_background"]
_HOMES = {"generate_background": "api", "OnlineBackground": "generation.online"}


def __getattr__(name: str) -> Any:
    # On first use, so that `labgen --help` does not wait for NumPy, OpenCV and numba.
    if name not in _HOMES:
        raise AttributeError(f"module 'labgen_ray' has no attribute '{name}'")
    return getattr(import_module(f"labgen_ray.{_HOMES[name]}"), name)
