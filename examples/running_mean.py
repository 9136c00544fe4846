"""A detector: `method=custom method.detector=examples.running_mean.RunningMean +method.options.rate=0.1`."""

import numpy as np
from numpy.typing import NDArray


class RunningMean:
    def __init__(self, rate: float = 0.2) -> None:
        self.rate = rate
        self.mean: NDArray[np.floating] | None = None

    def __call__(self, frame: NDArray[np.uint8]) -> NDArray[np.floating] | None:
        """The frame's motion from 0 to 1, or None to leave the frame out."""
        grey = frame.mean(axis=2) / 255
        if self.mean is None:
            self.mean = grey
            return None
        change = grey - self.mean
        self.mean = self.mean + self.rate * change
        return np.abs(change).clip(0, 1)
