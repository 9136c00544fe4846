"""What became of each video or camera of a job."""

from dataclasses import dataclass
from typing import Generic, TypeVar

T = TypeVar("T")
Item = TypeVar("Item")


@dataclass(frozen=True)
class Outcomes(Generic[Item, T]):
    done: list[tuple[Item, T]]
    failed: list[tuple[Item, str]]
    """Each with its cause."""
