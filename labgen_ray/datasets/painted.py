"""Where a user painted white: on black, or on a copy of the scene."""

import os
from typing import Any

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Plane, shape_of
from labgen_ray.errors import SettingsError, UnreadableError
from labgen_ray.storage.location import Location
from labgen_ray.video.images import decode_picture
from labgen_ray.video.opened import OpenVideo

NEARLY = 0.04
"""The share of the range by which JPEG moves a flat black or white."""
EDGE = np.ones((5, 5), np.uint8)
"""A stroke's soft edge is thinner than this."""
BRIGHT, GLINT, MOST_BRIGHT = 235, 0.001, 0.05
"""A level at which the scene could pass for paint; the share of the picture up to which such a patch is
dropped; and the share of the paint that may lie on larger ones."""


def read_painted(given: Any, role: str, video: OpenVideo) -> Plane:
    """255 where it is painted. `given` is a file or an array of the video's view."""
    if isinstance(given, str | os.PathLike):
        name = f"{role} {os.fspath(given)}"
        picture = _on_black(Location.parse(os.fspath(given)), name)
    elif (picture := np.asarray(given)).ndim == 2:
        name = role
    else:
        raise SettingsError(f"{role} has the shape {picture.shape}, not (height, width)")
    channels = np.atleast_3d(picture)
    strongest = channels.max(axis=2).astype(np.float32)
    if not (peak := strongest.max()) > 0:
        raise SettingsError(f"{name} is all black: paint white over what is meant")
    between = (strongest > NEARLY * peak) & (strongest < (1 - NEARLY) * peak)
    if not cv2.erode(between.view(np.uint8), EDGE).any():
        inside = _fitted(strongest > peak / 2, name, video)
    else:
        white = np.iinfo(picture.dtype).max if picture.dtype in (np.uint8, np.uint16) else peak
        inside = _without_the_scene(
            _fitted(channels.min(axis=2) >= (1 - NEARLY) * white, name, video), name, video
        )
    if not inside.any():
        raise SettingsError(
            f"{name} has no white paint within the frames: paint pure white over what is meant"
        )
    return inside


def _on_black(file: Location, name: str) -> Array:
    """Upright. What is transparent is not painted."""
    try:
        picture = decode_picture(str(file), content := file.read())
    except UnreadableError as error:
        raise SettingsError(f"{name} is not a readable image") from error
    layered = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED)
    if layered is not None and layered.shape == (*shape_of(picture), 4):
        return np.minimum(np.atleast_3d(picture), layered[..., 3:])
    return picture


def _fitted(mask: Plane, name: str, video: OpenVideo) -> Plane:
    return cv2.threshold(video.fitted(np.uint8(255) * mask, name), 127, 255, cv2.THRESH_BINARY)[1]


def _without_the_scene(white: Plane, name: str, video: OpenVideo) -> Plane:
    """Its own white is no paint."""
    is_bright = np.zeros(white.shape, bool)
    for frame in video.sample(3):
        is_bright |= video.shown(frame).min(axis=2) >= BRIGHT
    count, numbered = cv2.connectedComponents(white)
    patches = numbered.astype(np.intp)
    areas, bright = (
        np.bincount(patches[where], minlength=count) for where in (white > 0, is_bright & (white > 0))
    )
    is_paint = (areas > GLINT * white.size) | (2 * bright < areas)
    if bright[is_paint].sum() > MOST_BRIGHT * areas[is_paint].sum():
        raise SettingsError(
            f"in {name}, the paint cannot be told from the scene's own white: paint white on black"
        )
    return np.uint8(255) * is_paint[patches]
