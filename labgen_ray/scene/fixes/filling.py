"""Making up a place that no frame shows, from its surroundings.

The picture is laid over itself at the offsets by which parts of the hole's rim repeat, which run along its
edges and patterns. A montage of those copies fills the hole (Pritch et al. 2009; He and Sun 2012). It keeps
to the rough colours that chords across the hole give.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Image, Plane, as_type, shape_of
from labgen_ray.core.frames import evenly_spaced
from labgen_ray.core.pictures import per_channel, shrink, stretch
from labgen_ray.core.tone import Tone
from labgen_ray.scene.fixes.chords import along_chords
from labgen_ray.scene.fixes.regions import grown
from labgen_ray.scene.fixes.seams import spread
from labgen_ray.scene.montage import FINENESS, FORBIDDEN, cheapest_labels

RIM = 3
"""Pixels around the hole, at the working size, that a copy must match."""
MATCHED_PIXELS, CELLS = 200 * 200, 5000
"""The working size, and the cells around the hole among which the seams are sought."""
MIRRORS = (), (0,), (1,)
"""The axes along which a copy may be turned over, which completes arches and rings."""
GUESS_WEIGHT = 0.03
"""Of the hole's rough colours against its rim, in the search for a patch's like."""


class _Move(NamedTuple):
    """From each place to its source, in shares of the picture."""

    mirrored: tuple[int, ...]
    down: float
    across: float

    def of(self, picture: Array) -> Array:
        """The sources' values, and 0 beyond the edge."""
        matrix = np.zeros((2, 3))
        for axis, share in enumerate((self.down, self.across)):
            is_mirrored, side = axis in self.mirrored, picture.shape[axis]
            matrix[1 - axis, [1 - axis, 2]] = (
                1 - 2 * is_mirrored,
                round(share * side) + is_mirrored * (side - 1),
            )
        return cv2.warpAffine(
            picture, matrix, picture.shape[1::-1], flags=cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
        )


def fill(picture: Image, hole: Plane, tone: Tone, avoided: Plane | None = None, *, wild: int = 2550) -> Image:
    """Nothing is copied from the hole, or from what is `avoided`.

    wild: levels. Only dead pixels lie ten times as far out as white.
    """
    levels = (picture - np.float64(tone.black)) * tone.gain
    unknown = hole | ~(np.abs(np.atleast_3d(levels)) < wild).all(axis=2) | (avoided is not None and avoided)
    values = np.where(per_channel(unknown, levels), 0, levels).astype(np.float32)
    small = shrink(values, MATCHED_PIXELS)
    gap, missing = (shrink(one.astype(np.float32), MATCHED_PIXELS) > 0 for one in (hole, unknown))
    rim = grown(gap, RIM) & ~missing
    smooth = along_chords(small, missing, spread(small, (~missing).astype(np.float32), 1))
    smooth = np.where(per_channel(missing, small), cv2.medianBlur(smooth, 5), small)

    moves = _moves(small, smooth, gap, missing)
    copies = [move.of(small) for move in moves]
    usable = [move.of((~missing).view(np.uint8)) > 0 for move in moves]
    tints = [_tint(smooth, copy, (rim | gap) & has, 6) for copy, has in zip(copies, usable, strict=True)]
    tinted = [smooth, *map(np.add, copies, tints, strict=True)]
    labels = _montage(small, tinted, [np.ones_like(gap), *usable], gap, rim)

    made, weights = np.zeros_like(values), np.zeros(shape_of(values), np.float32)
    for label in np.unique(labels[gap | rim]):
        weight = stretch(cv2.blur((labels == label).astype(np.float32), (3, 3)), shape_of(values))
        copy = stretch(tints[label - 1] if label else smooth, shape_of(values))
        if label:
            move = moves[label - 1]
            copy, weight = copy + move.of(values), weight * move.of((~unknown).view(np.uint8))
        made += per_channel(weight, values) * copy
        weights += weight
    # The blur stands in wherever enlarging has left a copy short.
    made += 1e-4 * stretch(smooth, shape_of(values))
    made /= per_channel(weights + 1e-4, values)
    made += _tint(values, made, grown(hole, RIM) & ~unknown, 2)
    return np.where(
        per_channel(hole, picture), as_type(made / np.float64(tone.gain) + tone.black, picture.dtype), picture
    )


def _moves(values: Image, guess: Image, hole: Plane, missing: Plane, *, places: int = 8) -> list[_Move]:
    """From the whole hole, and from patches on its rim, to their best likes.

    places: on the rim, for each of three sizes of patch.
    """
    depth = cv2.distanceTransform(hole.view(np.uint8), cv2.DIST_L2, 3).max().clip(max=max(hole.shape))
    outlines = cv2.findContours(hole.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    points, shape = np.concatenate(outlines)[:, 0, ::-1], np.array(hole.shape)
    near = cv2.distanceTransform((~hole).view(np.uint8), cv2.DIST_L2, 3)
    squares, known = np.square(np.atleast_3d(values)).sum(axis=2), (~missing).astype(np.float32)

    def best(first: Array, last: Array, reach: int, mirrored: tuple[int, ...], shown: float) -> list[_Move]:
        """None if no like shows this share of the patch's hole."""
        corner, end = (first - reach).clip(0), np.minimum(last + reach + 1, shape)
        weights = np.where(missing, GUESS_WEIGHT * hole, np.exp(-near / (RIM + reach / 4)))
        needed, weight, wanted = (
            np.flip(one[corner[0] : end[0], corner[1] : end[1]], mirrored).astype(np.float32)
            for one in (near <= RIM, weights, guess)
        )
        errors = _correlated(squares, weight) - 2 * _correlated(values, per_channel(weight, wanted) * wanted)
        if shown < 1:
            errors += _correlated(known, weight * np.square(np.atleast_3d(wanted)).sum(axis=2))
            errors /= _correlated(known, weight).clip(1e-3)
        errors[_correlated(known, needed) < shown * needed.sum() - 0.5] = np.inf
        like = np.array(np.unravel_index(errors.argmin(), errors.shape))
        offset = np.where(np.isin([0, 1], mirrored), like + end - shape, like - corner)
        return [_Move(mirrored, *(offset / shape))] * bool(errors.min() < np.inf)

    moves = [
        one for way in MIRRORS for one in best(points.min(axis=0), points.max(axis=0), 3 * RIM, way, 0.5)
    ]
    for turn, reach in enumerate(RIM + np.round(depth * np.array([1.5, 1, 0.5])).astype(int)):
        around = np.roll(points, turn * len(points) // (3 * places), axis=0)
        for point in around[evenly_spaced(len(points), places + 1)[1:]]:
            moves += best(point, point, reach, (), 1)
    return list(dict.fromkeys(moves))


def _correlated(picture: Array, patch: Array) -> Plane:
    return cv2.matchTemplate(picture, patch, cv2.TM_CCORR)


def _tint(own: Image, copy: Image, rim: Plane, reach: float, *, light: int = 30) -> Image:
    """What brings a copy to the rim's colours. A gap of more than `light` levels is another thing."""
    is_alike = np.abs(np.atleast_3d(own - copy)).max(axis=2) < light
    return spread(own - copy, (rim & is_alike).astype(np.float32), reach)


def _montage(
    own: Image,
    copies: Sequence[Image],
    usable: Sequence[Plane],
    hole: Plane,
    rim: Plane,
    *,
    blur_cost: int = 20,
    detail: int = 14,
) -> Plane:
    """Which copy each place takes. The first is a blur.

    blur_cost: per cell that takes it, in levels across a seam.
    detail: levels by which a copy differs from the blur at a cost of 1. It is to bring in no new thing.
    """
    x, y, width, height = cv2.boundingRect(grown(hole, RIM + 1).view(np.uint8))
    box = np.s_[y : y + height, x : x + width]

    def cells(plane: Array) -> Array:
        return shrink(plane[box].astype(np.float32), CELLS)

    pictures = np.stack([np.atleast_3d(cells(one)) for one in copies], axis=-1)
    is_spoilt, inside = np.stack([cells(~one) > 0 for one in usable], axis=-1), cells(hole)[..., None] > 0
    off = np.stack([cells(np.abs(np.atleast_3d(one - own)).max(axis=2) * rim) for one in copies], axis=-1)
    costs = 2 * off + inside * np.square(np.abs(pictures - pictures[..., :1]).max(axis=2) / detail).clip(
        max=2 * blur_cost
    )
    costs[..., 0] += blur_cost
    seams = np.stack(
        [np.abs(pictures - one[..., None]).max(axis=2) for one in np.moveaxis(pictures, 3, 0)], -1
    )
    costs = np.where(is_spoilt, np.where(inside, FORBIDDEN, FINENESS * blur_cost), FINENESS * costs)
    chosen = cheapest_labels(
        costs.astype(np.int32), (seams + 2 - 2 * np.eye(len(copies))).clip(max=255).astype(np.uint8)
    )
    labels = np.full(hole.shape, -1, np.int16)
    labels[box] = cv2.resize(chosen.astype(np.int16), (width, height), interpolation=cv2.INTER_NEAREST_EXACT)
    return labels
