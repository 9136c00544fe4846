"""Detectors beside ours, for the combinations: OpenCV's, the frame difference, and users' own."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import cv2
import numpy as np

from labgen_ray.core.arrays import Image, Plane, shape_of
from labgen_ray.core.pictures import grey
from labgen_ray.core.plugins import load_class
from labgen_ray.errors import SettingsError
from labgen_ray.methods.labgen import CHANGE
from labgen_ray.methods.own_motion import own_detector

type MaskMaker = Callable[[Image], Plane]
OURS = "auto"
SHADOW = 127
"""What OpenCV's masks mark shadows with."""


def _opencv(subtractor: cv2.BackgroundSubtractor) -> MaskMaker:
    return lambda frame: cv2.threshold(subtractor.apply(frame), SHADOW, 255, cv2.THRESH_BINARY)[1]


def _frame_difference() -> MaskMaker:
    before = None

    def mask_of(frame: Image) -> Plane:
        nonlocal before
        now = grey(frame)
        change, before = cv2.absdiff(now, now if before is None else before), now
        return cv2.threshold(change, CHANGE, 255, cv2.THRESH_BINARY)[1]

    return mask_of


BUILT_IN: dict[str, Callable[[], MaskMaker]] = {
    "mog2": lambda: _opencv(cv2.createBackgroundSubtractorMOG2()),
    "knn": lambda: _opencv(cv2.createBackgroundSubtractorKNN()),
    "frame_difference": _frame_difference,
}


def is_own(name: str) -> bool:
    return name != OURS and name not in BUILT_IN


def folder_name(name: str) -> str:
    return name.replace(":", ".").rpartition(".")[2]


def check_detectors(names: Sequence[str]) -> None:
    for name in filter(is_own, names):
        if folder_name(name) == name:
            raise SettingsError(
                f"there is no detector {name}: choose {', '.join([OURS, *BUILT_IN])} or module.Class"
            )
        load_class(name)
    if len({folder_name(name).casefold() for name in names}) < len(names):
        raise SettingsError("two of the detectors have the same name, and so would share a folder")


def start_detector(name: str, options: Mapping[str, Any]) -> MaskMaker:
    """For one video. A user's scores count above half of their range, or at 1 if none is higher."""
    if name in BUILT_IN:
        cv2.setRNGSeed(0)  # KNN draws from it
        return BUILT_IN[name]()
    scores_of = own_detector(name, options)

    def mask_of(frame: Image) -> Plane:
        if (scores := scores_of(frame)) is None:
            return np.zeros(shape_of(frame), np.uint8)
        is_zero_or_one = scores.dtype == np.uint8 and scores.max() == 1
        return np.uint8(255) * (scores > (0 if is_zero_or_one else np.iinfo(scores.dtype).max // 2))

    return mask_of
