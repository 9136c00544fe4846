"""Where the result may not be the scene."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Image, Plane, Shape
from labgen_ray.core.pictures import between_captions, colour_distance, local_mean, stretch
from labgen_ray.scene.candidates import Candidate
from labgen_ray.scene.verdicts import Verdicts

FLAGGED = (0.1, 0.35)
"""As the candidates' mean verdict on the draft crosses this range, its confidence goes to 0."""
CONFIRMATIONS = (0.05, 0.8)
SPREADS, SPREAD_CONFIDENCES = (8, 14, 20), (1, 0.5, 0.3)
"""The root mean square of the clean samples' distance from the result, in grey levels."""
MAX_DISTANCE = 40
LEFTOVER, SCRAP = 0.25, 1 / 30
DIFFERENT, NEAR, CONFUSED = 12, 1 / 8, 0.04
"""Levels, a share of the short side, and the mean verdict on places far from any difference."""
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
    def of(cls, draft: Image, candidates: Sequence[Candidate], verdicts: Verdicts) -> Confidence:
        distances = np.stack([colour_distance(one.picture, draft) for one in candidates]).clip(
            max=MAX_DISTANCE
        )
        verdicts = _without_confusion(verdicts, distances)
        agreement = verdicts.agreement() + np.float32(1e-9)
        foreground = np.average(verdicts.drafts, axis=0, weights=verdicts.weight + np.float32(1e-9))
        emptiness = np.interp(foreground, FLAGGED, (1, 0)) * np.interp(
            agreement.sum(axis=0), CONFIRMATIONS, (0, 1)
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


def _without_confusion(verdicts: Verdicts, distances: Array) -> Verdicts:
    """A scene of garish blobs can make the judge see objects where two pictures are the same."""
    kept = np.ones_like(verdicts.own)
    for plane, distance, verdict in zip(kept, distances, verdicts.drafts, strict=True):
        differs = (cv2.blur(distance, (3, 3)) > DIFFERENT).view(np.uint8)
        if (verdict * (local_mean(differs, NEAR) == 0)).mean() > CONFUSED:
            plane[:] = differs
    return Verdicts(verdicts.own * kept, verdicts.drafts * kept, verdicts.weight)
