"""The online mode's working, in one picture."""

import cv2
import numpy as np

from labgen_ray.core.arrays import Image, Plane


def four_panels(frame: Image, background: Image, motion: Plane, window_sums: Plane) -> Image:
    """The frame and the background, above the motion from 0 to 1 and its sums, scaled to their highest."""
    shares = np.hstack([motion, window_sums / max(1, window_sums.max())])
    maps = cv2.cvtColor(np.round(255 * shares).astype(np.uint8), cv2.COLOR_GRAY2RGB)
    return np.vstack([np.hstack([frame, background]), maps])
