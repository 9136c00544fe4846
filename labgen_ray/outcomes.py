"""What became of each video of a job."""

from dataclasses import dataclass
from typing import Generic, TypeVar

from labgen_ray.data.footage import Video

T = TypeVar("T")


@dataclass(frozen=True)
class Outcomes(Generic[T]):
    done: list[tuple[Video, T]]
    failed: list[tuple[Video, str]]
    """Each with its cause."""
