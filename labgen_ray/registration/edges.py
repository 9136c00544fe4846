"""Whether a camera rests, from a few hundred pixels."""

import numpy as np

from labgen_ray.core.arrays import Image, Plane, shape_of
from labgen_ray.core.pictures import between_captions, grey
from labgen_ray.registration.tracking import STILL_PIXELS

PROBES, LEAST_PROBES, LEAST_STEP = 150, 12, 16
"""Per direction: the most and the fewest, and the levels across an edge that makes one."""
RESTING_SHARE = 0.5
"""Of the probes. The others may be hidden."""


class Edges:
    """The scene's sharpest ones, upright and level."""

    def __init__(self, scene: Image) -> None:
        levels = grey(scene)
        both = (_edges(levels, step) for step in (1, levels.shape[1]))
        self._probes = [
            (probes, _offsets(levels, probes)) for probes in both if probes.shape[1] >= LEAST_PROBES
        ]
        self.are_enough = len(self._probes) == 2

    def are_in_place(self, frame: Image) -> bool:
        """Also if there are too few to tell."""
        levels = grey(frame)
        return all(
            np.count_nonzero(np.abs(_offsets(levels, probes) - before) < STILL_PIXELS / 2)
            >= RESTING_SHARE * len(before)
            for probes, before in self._probes
        )


def _edges(levels: Plane, step: int) -> Plane:
    """(3, probes): the flat indices of pixels on an edge, and of their neighbours `step` before and after."""
    flat, inside = levels.ravel().astype(np.int16), between_captions(shape_of(levels))
    inside[:, [0, -1]] = inside[[0, -1]] = 0
    rises = np.abs(np.roll(flat, step) - np.roll(flat, -step)) * inside.ravel()
    # The sharpest of each tile, so that they are spread over the picture.
    side = max(1, round((flat.size / PROBES) ** 0.5))
    rows, columns = np.indices(shape_of(levels)).reshape(2, -1) // side
    order = np.argsort(-rises, kind="stable")
    best = order[np.unique((rows * (columns.max() + 1) + columns)[order], return_index=True)[1]]
    return best[rises[best] >= LEAST_STEP] + np.array([[-step], [0], [step]])


def _offsets(levels: Plane, probes: Plane) -> Plane:
    """Where each edge lies between the two neighbours, which a change of light leaves alone."""
    before, at, after = levels.ravel()[probes].astype(np.float32)
    return (at - before) / (after - before + 0.01)
