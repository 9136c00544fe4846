"""What became of each video or camera of a job."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Outcomes[Item, T]:
    done: list[tuple[Item, T]]
    failed: list[tuple[Item, str]]
    """Each with its cause."""
