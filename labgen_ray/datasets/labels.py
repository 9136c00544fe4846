"""Motion labels in CDnet's format."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from labgen_ray.core.arrays import Image, Plane
from labgen_ray.core.frames import BACKGROUND, FOREGROUND, IGNORED, of_one_size, size_text
from labgen_ray.errors import VideoError
from labgen_ray.storage.location import Location, read_all
from labgen_ray.video.frame_files import FrameFiles
from labgen_ray.video.images import decode_image
from labgen_ray.video.series import Entry

MEANINGS = {0: BACKGROUND, 50: BACKGROUND, 85: IGNORED, 170: IGNORED, 255: FOREGROUND}
"""Static, shadow, outside the region of interest, unknown, moving."""
_INVALID = 255
_LOOKUP = np.array([MEANINGS.get(level, _INVALID) for level in range(256)], np.uint8)


def read_labels(file: Location) -> Plane:
    return _decode_labels(file, file.read())


def read_all_labels(files: Sequence[Location]) -> Iterator[Plane]:
    """Of one size."""
    named = (
        (str(file), _decode_labels(file, content))
        for file, content in zip(files, read_all(files), strict=True)
    )
    return of_one_size(named, "the labels")


def _decode_labels(file: Location, content: bytes) -> Plane:
    return from_levels(decode_image(file, content, cv2.IMREAD_GRAYSCALE), file)


def from_levels(levels: Plane, file: Location | str) -> Plane:
    labels = cv2.LUT(levels, _LOOKUP)
    if labels.max() == _INVALID:
        stray = levels[labels == _INVALID][0]
        raise VideoError(f"{file} holds the grey level {stray}; labels can only be {sorted(MEANINGS)}")
    return labels


def read_temporal_roi(file: Location) -> range:
    """The frame numbers to count."""
    numbers = re.findall(r"\d+", file.read().decode("utf-8-sig", errors="replace"))
    if len(numbers) != 2 or int(numbers[0]) > int(numbers[1]):
        raise VideoError(f"{file} must hold two frame numbers, the first and the last, as plain text")
    return range(int(numbers[0]), int(numbers[1]) + 1)


@dataclass(frozen=True)
class LabelledFiles:
    frames: FrameFiles
    pairs: Sequence[tuple[Entry, Location]]

    def __len__(self) -> int:
        return len(self.pairs)

    def __getitem__(self, index: int) -> tuple[Image, Plane]:
        entry, label_file = self.pairs[index]
        frame, labels = self.frames.read(entry), read_labels(label_file)
        if labels.shape != frame.shape[:2]:
            raise VideoError(
                f"{label_file} is {size_text(labels.shape)}, but its frame is {size_text(frame.shape)}"
            )
        return self.frames.view(frame), labels
