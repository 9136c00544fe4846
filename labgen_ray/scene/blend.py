"""Pictures of any size, blended by costs that were found at the working size."""

import math
from collections.abc import Callable, Iterable, Sequence

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Image, Pixel, Plane, Shape, shape_of
from labgen_ray.core.hosts import in_parallel
from labgen_ray.core.progress import Progress
from labgen_ray.core.tone import BYTES, Tone
from labgen_ray.scene.averaging import STEPS_PER_UNIT, BlendRecipe
from labgen_ray.selection.strips import Strip, cut_strips
from labgen_ray.selection.tiles import TilePool
from labgen_ray.simd.compiling import kernel

MAX_SAMPLES, MIN_SAMPLES, MAX_SLOTS = 96, 24, 256_000_000
"""Pictures larger than full HD keep fewer samples, to need fewer turns. More samples gain nothing."""
BAND_BYTES = 6e6
"""Of the state that stays in the processor's cache."""
MAX_COST = 65535
"""The largest of 16 bits."""


def as_scores(cost: Plane) -> Plane:
    return (cost * STEPS_PER_UNIT).clip(0, MAX_COST).astype(np.uint16)


def blend_pictures(pictures: Sequence[Image], scores: Array, threads: int, tone: Tone = BYTES) -> Image:
    """Each picture has a plane of scores, of any size. A band at a time stays in the processor's cache."""
    shape = shape_of(pictures[0])
    recipe = _recipe(shape, len(pictures), Pixel.of(pictures[0]), tone)

    def band(strip: Strip) -> Image:
        state = recipe.build(strip)
        state.add([one[strip.top : strip.bottom] for one in pictures], list(_enlarged(scores, shape, strip)))
        return state.finish_pass()

    bands = min(shape[0], math.ceil(shape[0] * shape[1] * recipe.bytes_per_pixel / BAND_BYTES))
    return np.concatenate(list(in_parallel(band, cut_strips(shape, bands, 0), threads)))


def blend_stream(
    read: Callable[[], Iterable[Image]],
    scores: Array,
    shape: Shape,
    pixel: Pixel,
    tone: Tone,
    tiles: TilePool,
    progress: Progress,
) -> Image:
    """The same bits, for pictures that do not fit in memory together."""
    (whole,) = cut_strips(shape, 1, 0)

    def samples() -> Iterable[tuple[Image, Plane]]:
        return ((frame, _enlarged(scores[k : k + 1], shape, whole)[0]) for k, frame in enumerate(read()))

    return tiles.run(_recipe(shape, len(scores), pixel, tone), samples, shape, len(scores), progress)


def _recipe(shape: Shape, count: int, pixel: Pixel, tone: Tone) -> BlendRecipe:
    kept = min(count, MAX_SAMPLES, max(MIN_SAMPLES, MAX_SLOTS // (shape[0] * shape[1])))
    return BlendRecipe(kept, 0, MAX_COST, tone, pixel=pixel)


def _enlarged(scores: Array, shape: Shape, strip: Strip) -> Array:
    """A strip of each plane, at the size `shape`. Rows first and then columns, so any strips fit together."""
    count, height, width = scores.shape
    if (height, width) == shape:
        return scores[:, strip.top : strip.bottom]
    places = ((np.arange(strip.top, strip.bottom) + 0.5) * height / shape[0] - 0.5).clip(0, height - 1)
    above, shares = places.astype(np.intp), (256 * (places % 1)).astype(np.uint32)
    rows = np.empty((count * strip.height, width), np.uint16)
    _between_rows(scores, above, (above + 1).clip(max=height - 1), shares, rows)
    return cv2.resize(rows, (shape[1], len(rows))).reshape(count, strip.height, shape[1])


@kernel()
def _between_rows(planes: Array, above: Array, below: Array, shares: Array, rows: Array) -> None:
    for k in range(len(planes)):
        for y in range(len(shares)):
            upper, lower, share = np.uintp(above[y]), np.uintp(below[y]), shares[y]
            for x in range(rows.shape[1]):
                mixed = planes[k, upper, x] * np.uint32(256 - share) + planes[k, lower, x] * share
                rows[np.uintp(k * len(shares) + y), x] = np.uint32(mixed) >> 8
