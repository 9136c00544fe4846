"""Where the result may not be the scene."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from labgen_ray.core.arrays import Image, Plane, Shape
from labgen_ray.core.pictures import between_captions, colour_distance, stretch
from labgen_ray.methods.auto.blame import Hearing
from labgen_ray.methods.auto.candidates import Candidate

BLAMED = (0.1, 0.35)
"""As the candidates' mean verdict on the draft crosses this range, its confidence goes to 0."""
WITNESSES = (0.05, 0.8)
SPREADS, SPREAD_CONFIDENCES = (8, 14, 20), (1, 0.5, 0.3)
"""The root mean square of the clean samples' distance from the result, in grey levels."""
MAX_DISTANCE = 40
LEFTOVER, SCRAP = 0.25, 1 / 30
NOTABLE_SHARE = 0.002
IN_THE_MAP = "it is black in the confidence map"


@dataclass(frozen=True)
class Confidence:
    """Both are from 0 to 1, at the working size."""

    emptiness: Plane
    """That the place was seen empty."""
    steadiness: Plane
    """That the pixel has one colour when it is. Leaves and water have not, but never go below a quarter."""

    @classmethod
    def of(cls, draft: Image, candidates: Sequence[Candidate], hearing: Hearing) -> "Confidence":
        agreement = hearing.agreement() + np.float32(1e-9)
        blame = np.average(hearing.drafts, axis=0, weights=hearing.say + np.float32(1e-9))
        emptiness = np.interp(blame, BLAMED, (1, 0)) * np.interp(agreement.sum(axis=0), WITNESSES, (0, 1))
        distances = np.stack([colour_distance(one.picture, draft) for one in candidates]).clip(
            max=MAX_DISTANCE
        )
        spread = np.sqrt(np.average(np.square(distances, dtype=np.float32), axis=0, weights=agreement))
        return cls(emptiness, np.interp(spread, SPREADS, SPREAD_CONFIDENCES))

    def picture(self, shape: Shape) -> Plane:
        return stretch(np.round(255 * np.minimum(self.emptiness, self.steadiness)).astype(np.uint8), shape)

    def notes(self) -> list[str]:
        """Thin things, such as a tape that flutters, and a camera's clock are not worth a warning."""
        side = max(1, round(SCRAP * min(self.emptiness.shape)))
        doubtful = (self.emptiness < LEFTOVER).view(np.uint8)
        patches = cv2.morphologyEx(doubtful, cv2.MORPH_OPEN, np.ones((side, side), np.uint8))
        if (patches * between_captions(patches.shape)).mean() < NOTABLE_SHARE:
            return []
        share = f"{doubtful.mean():.1%} of the picture"
        return [f"{share} was never clearly seen empty: {IN_THE_MAP}"]
