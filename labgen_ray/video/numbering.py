"""The frame numbers in files' names."""

import re
from collections.abc import Sequence

from labgen_ray.errors import VideoError
from labgen_ray.storage.location import Location


def frame_number(stem: str) -> int | None:
    """Prefixes differ between frames, labels and masks, so the last number in a name identifies the frame."""
    numbers = re.findall(r"\d+", stem)
    return int(numbers[-1]) if numbers else None


def by_frame_number(files: Sequence[Location]) -> dict[int, Location]:
    numbered: dict[int, Location] = {}
    for file in files:
        if (number := frame_number(file.stem)) is None:
            raise VideoError(f"{file} has no frame number in its name")
        if (other := numbered.setdefault(number, file)) != file:
            raise VideoError(f"{other} and {file.name} have the same frame number")
    return numbered
