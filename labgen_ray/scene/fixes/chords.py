"""A hole's rough colours, along the chords whose two ends agree. So an edge that it cuts goes straight on."""

import numpy as np

from labgen_ray.core.arrays import Array, Image, Plane
from labgen_ray.core.pictures import per_channel
from labgen_ray.simd.compiling import kernel

DIRECTIONS = 24
"""Of chords through each place."""
UPRIGHT_BONUS = 4
"""In the weight of level and upright chords, as most edges are."""
PROBES = np.array([0, 3, 6])
"""Pixels beyond each end, at which colours are compared."""
AGREEMENT, OPEN_END, DISAGREEMENT = 10, 25, 32
"""Levels between two ends: that are nothing, that an open end counts as, and the most that count."""


def along_chords(values: Image, missing: Plane, rough: Image) -> Image:
    """`rough` stays where no chord has an end."""
    known, places = np.atleast_3d(np.where(per_channel(missing, values), rough, values)), np.argwhere(missing)
    sums, total = 1e-20 * known[missing].astype(float), np.full(len(places), 1e-20)
    for angle in np.linspace(0, np.pi, DIRECTIONS, endpoint=False):
        ways = np.outer([1, -1], [np.sin(angle), np.cos(angle)])
        steps = np.zeros((2, len(places)), np.intp)
        _count_steps(missing, places, ways, steps)
        # An open end counts as far away, and takes the other's colours.
        probes = places + ways[:, None] * (steps + PROBES[:, None, None])[..., None]
        rows, columns = np.moveaxis(
            probes.round().astype(np.intp).clip(0, np.subtract(missing.shape, 1)), -1, 0
        )
        is_open, ends = steps == 0, known[rows, columns]
        ends = np.where(is_open[..., None], ends[:, ::-1], ends)
        lengths = np.where(is_open, 2 * steps[::-1] + 1, steps)
        error = np.square(ends - ends[0, ::-1]).mean(axis=(0, 1, 3)) + OPEN_END**2 * is_open.any(axis=0)
        # Of two chords whose ends disagree, the shorter counts more, unless it runs from black to white.
        error = error.clip(max=DISAGREEMENT**2) * (1 + error / (2 * DISAGREEMENT) ** 2)
        weight = ~is_open.all(axis=0) / ((error + AGREEMENT**2) ** 2 * lengths.sum(axis=0) ** 2)
        weight *= 1 + UPRIGHT_BONUS * np.cos(2 * angle) ** 16
        sums += (ends[0] * (weight * lengths[::-1] / lengths.sum(axis=0))[..., None]).sum(axis=0)
        total += weight
    known[missing] = sums / total[:, None]
    return known.reshape(values.shape)


@kernel()
def _count_steps(missing: Array, places: Array, ways: Array, steps: Array) -> None:
    """To the first known place, if the picture has one that way."""
    for side in range(2):
        for k in range(len(places)):
            for step in range(1, 2 * max(missing.shape)):
                y = int(np.floor(places[k, 0] + step * ways[side, 0] + 0.5))
                x = int(np.floor(places[k, 1] + step * ways[side, 1] + 0.5))
                if not (0 <= y < missing.shape[0] and 0 <= x < missing.shape[1]):
                    break
                if not missing[y, x]:
                    steps[side, k] = step
                    break
