"""Making up a place that no frame shows, from its surroundings.

OpenCV inpaints a small copy. That is a blur, so it is then redrawn at ever larger sizes from the patches
around the hole that look most like it (Wexler, Shechtman and Irani 2007).
"""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from labgen_ray.core.arrays import Array, Image, Plane, as_type, shape_of
from labgen_ray.core.pictures import per_channel, shrink, stretch
from labgen_ray.core.tone import Tone
from labgen_ray.scene.fixes.regions import grown
from labgen_ray.scene.fixes.seams import spread

PATCH = 7
"""Pixels across."""
WORKING_GAIN = 64
"""OpenCV's inpainting has constants that are meant for whole numbers."""


def fill(
    picture: Image,
    hole: Plane,
    tone: Tone,
    *,
    inpainted_depth: int = 8,
    growth: float = 1.5,
    matched_pixels: int = 200 * 200,
    rounds: int = 2,
    wild: int = 2550,
) -> Image:
    """
    inpainted_depth: pixels from the hole's edge to its middle, in the smallest copy.
    growth: of the sides, from one copy to the next.
    matched_pixels: of the largest copy.
    rounds: of matching and redrawing, at each size.
    wild: levels. Only dead pixels lie ten times as far out as white.
    """
    levels = (picture - np.float64(tone.black)) * tone.gain
    # Whatever has no usable value is made up too, so that the hole learns nothing from it.
    wanted, hole = hole, hole | ~(np.abs(np.atleast_3d(levels)) < wild).all(axis=2)
    values = np.where(np.abs(levels) < wild, levels, 0).astype(np.float32)
    depth = cv2.distanceTransform(hole.view(np.uint8), cv2.DIST_L2, 3).max()
    sizes = [min(hole.size, matched_pixels)]
    while sizes[0] > hole.size * (inpainted_depth / depth) ** 2:
        sizes.insert(0, int(sizes[0] / growth**2))
    made, matches = None, None
    for pixels in sizes:
        known, gap = shrink(values, pixels), shrink(hole.astype(np.float32), pixels) > 0
        made = _inpainted(known, gap) if made is None else stretch(made, shape_of(known))
        for _ in range(rounds):
            made = np.where(per_channel(gap, known), made, known)
            if matches := _match(made, gap):
                made = _redrawn(made, shape_of(made), *matches)
    assert made is not None
    made = _redrawn(values, shape_of(made), *matches) if matches else stretch(made, shape_of(values))
    made += spread(values - made, (grown(hole, 3) & ~hole).astype(np.float32), 1)
    return np.where(
        per_channel(wanted, picture),
        as_type(made / np.float64(tone.gain) + tone.black, picture.dtype),
        picture,
    )


def _inpainted(values: Image, hole: Plane) -> Image:
    planes = cv2.split(WORKING_GAIN * values)
    return (
        cv2.merge([cv2.inpaint(one, hole.view(np.uint8), 3, cv2.INPAINT_NS) for one in planes]) / WORKING_GAIN
    )


def _match(
    values: Image, hole: Plane, *, most_sources: int = 8000, least_sources: int = 20, max_shift: int = 6
) -> tuple[Array, Array, Array] | None:
    """The corners of patches in the hole and of their likes outside it, and how much brighter they are.

    most_sources: patches that are searched, which bounds the time.
    least_sources: fewer would only repeat themselves.
    max_shift: levels by which a patch may be brightened or darkened, to follow a gradient.
    """
    if min(hole.shape) < PATCH:
        return None
    touches = sliding_window_view(hole, (PATCH, PATCH)).any(axis=(2, 3))
    rows, columns = np.indices(touches.shape)
    on_grid = ((rows % 2 == 0) | (rows == rows.max())) & ((columns % 2 == 0) | (columns == columns.max()))
    targets, sources = np.argwhere(touches & on_grid), np.argwhere(~touches)
    if len(sources) < least_sources:
        return None
    sources = np.random.default_rng(0).permutation(sources)[:most_sources]
    patches = sliding_window_view(np.atleast_3d(values), (PATCH, PATCH), axis=(0, 1))
    wanted, offered = patches[*targets.T], patches[*sources.T]
    # Half of a difference in brightness is forgiven.
    ours, theirs = (
        (one - one.mean(axis=(2, 3), keepdims=True) / 2 - 64).reshape(len(one), -1)
        for one in (wanted, offered)
    )
    lengths = np.square(theirs).sum(axis=1) / 2
    best = np.concatenate(
        [(part @ theirs.T - lengths).argmax(axis=1) for part in np.array_split(ours, 1 + len(ours) // 500)]
    )
    shifts = (wanted - offered[best]).mean(axis=(2, 3)).clip(-max_shift, max_shift)
    return targets, sources[best], shifts


def _redrawn(values: Image, matched: tuple[int, int], targets: Array, sources: Array, shifts: Array) -> Image:
    """From patches that were found at the size `matched`. Where they overlap, their centres count most."""
    scale = np.divide(shape_of(values), matched)
    height, width = size = (PATCH * scale).astype(int)
    weight = np.outer(*(np.hanning(side + 2)[1:-1] for side in size)).astype(np.float32) ** 2
    weight, pixels = weight[..., None], np.atleast_3d(values)
    sums, weights = np.zeros_like(pixels), np.zeros((*shape_of(values), 1), np.float32)
    corners = (
        np.minimum(np.round(one * scale), shape_of(values) - size).astype(int).tolist()
        for one in (targets, sources)
    )
    for (y, x), (v, u), shift in zip(*corners, shifts, strict=True):
        sums[y : y + height, x : x + width] += weight * (pixels[v : v + height, u : u + width] + shift)
        weights[y : y + height, x : x + width] += weight
    return np.divide(sums, weights, out=pixels.copy(), where=weights > 0).reshape(values.shape)
