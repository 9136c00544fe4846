"""Small image operations that several packages share. Windows are given as shares of the short side."""

import math

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Box, Image, Plane, Shape, shape_of
from labgen_ray.core.tone import Viewer

VIEW_PIXELS, THUMBNAIL_PIXELS = 960 * 540, 128 * 96
"""Of the pictures in reports."""
MINIATURE_PIXELS = 4800
"""Of those on which blankness and plain backdrops are judged."""
CAPTION_ROWS = 0.09
FLAT_SHARE = 0.94
"""Of a blank frame. The rest may be a time stamp."""


def shrink(image: Array, pixels: int) -> Array:
    """Down to about this many pixels; a smaller image stays as it is."""
    scale = math.sqrt(pixels / (image.shape[0] * image.shape[1]))
    if scale >= 1:
        return image
    height, width = (max(1, round(side * scale)) for side in shape_of(image))
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)


def even(image: Array) -> Array:
    """With its last row or column repeated, where their number is odd."""
    height, width = shape_of(image)
    if height % 2 or width % 2:
        return cv2.copyMakeBorder(image, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
    return image


def halved(image: Array) -> Array:
    """Much faster than any other ratio. An odd side is rounded up."""
    return cv2.resize(even(image), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def halved_to(image: Array, pixels: int) -> Array:
    """As often as it takes to have at most this many."""
    while image.shape[0] * image.shape[1] > pixels:
        image = halved(image)
    return image


def stretch(image: Array, shape: Shape) -> Array:
    return (
        image if shape_of(image) == shape else cv2.resize(image, shape[::-1], interpolation=cv2.INTER_LINEAR)
    )


def resized_plane(plane: Plane, shape: Shape) -> Plane:
    """Without new values, as masks need."""
    if shape_of(plane) == shape:
        return plane
    return cv2.resize(plane, shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)


def scaled_box(box: Box, shape: Shape, new_shape: Shape) -> Box:
    x, y, width, height = np.round(np.tile(np.divide(new_shape, shape)[::-1], 2) * box).astype(int).tolist()
    return x, y, max(1, width), max(1, height)


def between_captions(shape: Shape) -> Plane:
    """1 but for the rows at the top and bottom where cameras write their name and the time."""
    rows, inside = round(CAPTION_ROWS * shape[0]), np.zeros(shape, np.uint8)
    inside[rows : shape[0] - rows] = 1
    return inside


def places_of(shape: Shape) -> Array:
    """(H, W, 2): each pixel's x and y."""
    return np.stack(np.meshgrid(*(np.arange(side, dtype=np.float32) for side in shape[::-1])), axis=-1)


def grey(image: Image) -> Plane:
    return cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)


def local_mean(plane: Plane, share: float) -> Plane:
    side = 1 + 2 * round(min(shape_of(plane)) * share / 2)
    return cv2.boxFilter(plane, cv2.CV_32F, (side, side))


def is_blank(frame: Image, view: Viewer = np.asarray) -> bool:
    """One flat colour nearly everywhere, such as a black lead-in with a time stamp on it."""
    # Every frame is asked, so 64 pixels turn nearly all away. Noise stays well within this range.
    glance = view(frame[:: -(-frame.shape[0] // 8), :: -(-frame.shape[1] // 8)])[..., 1].flatten()
    glance.sort()
    if glance[-1 - len(glance) // 6] - glance[len(glance) // 6] > 12:
        return False
    colours = shrink(view(frame), MINIATURE_PIXELS).reshape(-1, 3)
    darkest, brightest = np.quantile(colours, [(1 - FLAT_SHARE) / 2, (1 + FLAT_SHARE) / 2], axis=0)
    return bool((brightest - darkest).max() <= 3)


def per_channel(plane: Plane, picture: Array) -> Array:
    """So that it broadcasts against the picture, grey or not."""
    return plane[..., None] if picture.ndim == 3 else plane
