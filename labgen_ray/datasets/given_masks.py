"""Masks and labels that a caller hands over as arrays."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import zip_longest
from typing import Any

import numpy as np

from labgen_ray.core.arrays import Plane
from labgen_ray.datasets.labels import from_levels
from labgen_ray.errors import MaskError


def as_mask(given: Any, name: str) -> Plane:
    """Zeros and ones, as uint8. Foreground is above half range, or 1 where no value is higher."""
    levels = _plane(given, name)
    peak = levels.max()
    half = 0.5 if peak <= 1 else 32767 if peak > 255 else 127
    return (levels > half).view(np.uint8)


def beside_given_labels(
    masks: Mapping[str, Iterable[Any]], labels: Iterable[Any]
) -> Iterator[tuple[Plane, list[Plane]]]:
    """Each frame's labels, and its masks."""
    for t, (given, *others) in enumerate(zip_longest(labels, *masks.values())):
        for name, one in zip(("labels", *masks), (given, *others), strict=True):
            if one is None:
                raise MaskError(f"there are only {t} frames of {name}, and more of the others")
        levels = _plane(given, f"frame {t} of labels")
        if levels.min() < 0 or levels.max() > 255 or (levels.dtype.kind == "f" and (levels % 1).any()):
            raise MaskError(f"frame {t} of labels holds values that are no whole numbers from 0 to 255")
        truth = from_levels(
            levels.astype(np.uint8) * np.uint8(255 if levels.max() == 1 else 1), f"frame {t} of labels"
        )
        planes = [as_mask(one, f"frame {t} of {name}") for name, one in zip(masks, others, strict=True)]
        for name, plane in zip(masks, planes, strict=True):
            if plane.shape != truth.shape:
                raise MaskError(
                    f"frame {t} of {name} has the shape {plane.shape}, but its labels {truth.shape}"
                )
        yield truth, planes


def _plane(given: Any, name: str) -> Plane:
    levels = np.asarray(given)
    if levels.ndim == 3 and levels.shape[2] == 3:  # as `read_video` gives them
        levels = np.maximum(np.maximum(levels[..., 0], levels[..., 1]), levels[..., 2])
    if levels.ndim != 2 or not levels.size or levels.dtype.kind not in "buif":
        raise MaskError(
            f"{name} holds {levels.dtype} in the shape {levels.shape}, not (height, width) numbers"
        )
    return levels
