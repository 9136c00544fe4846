"""A segmenter: `segmenter=custom segmenter.model=examples.colour_classes.ColourClasses`."""

import numpy as np
from numpy.typing import NDArray

COLOURS = {
    "red": (200, 40, 40),
    "green": (20, 130, 70),
    "dark": (30, 30, 50),
    "grey": (120, 120, 120),
    "pale": (200, 200, 200),
}


class ColourClasses:
    labels = tuple(COLOURS)

    def __call__(self, frame: NDArray[np.uint8]) -> NDArray[np.floating]:
        """(rows, columns, classes) logits, at any resolution."""
        return -np.linalg.norm(frame[::4, ::4, None] - np.array([*COLOURS.values()]), axis=3) / 10
