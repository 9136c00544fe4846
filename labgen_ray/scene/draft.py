"""A draft of the background at the working size: it settles which state of each place is the scene."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Image, Plane
from labgen_ray.core.frames import VERY_SHORT
from labgen_ray.core.pictures import mismatch
from labgen_ray.scene.blend import as_scores, blend_pictures
from labgen_ray.scene.candidates import Candidate
from labgen_ray.scene.confidence import Confidence
from labgen_ray.scene.levelling import Montage
from labgen_ray.scene.montage import unlike_montage
from labgen_ray.scene.steps import Steps
from labgen_ray.scene.verdicts import Verdicts, foreground_among
from labgen_ray.selection.tiles import TilePool

ROUNDS, SETTLED = 2, 0.4
FOREGROUND_COST, PENALTY_PER_FOREGROUND = 24, 50
DOUBT = (0.15, 0.45)
"""As the foreground of the cleanest candidate crosses this range, the next two costs rise as given."""
MOTION_COSTS, SEAM_COSTS = (3, 12), (6, 20)
SWEEPS, SWEEPS_FOR_FEW = 5, 40
UNLIKE_COST, OWN_SHARE = 14, 0.6
SLIVER, SLIVER_IN_VIDEO = 7, 21
"""Pixels across."""
LEEWAY = 0.16
"""The mismatch at which a sample costs 1 in a noiseless, still place."""
NOISE_LEEWAY, RESTLESS_LEEWAY = 1.3, 1.3


@dataclass(frozen=True)
class Draft:
    picture: Image
    leeway: Plane
    """How far a true sample of the scene strays from the picture: by noise, and in leaves or water."""
    confidence: Confidence

    def cost_of(self, picture: Image) -> Plane:
        """Flat within the leeway, so that true samples are averaged alike, and steep beyond it."""
        return np.square(np.square(mismatch(picture, self.picture) / self.leeway))


def make_draft(candidates: Sequence[Candidate], guess: Image | None, tiles: TilePool, steps: Steps) -> Draft:
    """Without a `guess` to judge them against, the candidates are first judged against each other."""
    with ThreadPoolExecutor(tiles.cores) as threads:
        foregrounds = [foreground_among(candidates, threads.map)] if guess is None else []
        picture = _compose(candidates, foregrounds[0], tiles, steps).picture if guess is None else guess
        verdicts = Verdicts.of(judged := picture, candidates, threads.map)
        # The cleaner the draft, the surer the verdicts against it.
        for rounds_left in reversed(range(ROUNDS - len(foregrounds))):
            montage = _compose(
                candidates, np.mean([*foregrounds, verdicts.foreground()], axis=0), tiles, steps
            )
            if mismatch(picture := montage.picture, judged).max() < SETTLED:
                break
            # The judge goes by outlines, so it would take a patch in other light for an object, and bring
            # a real one back.
            judged = montage.levelled() if rounds_left else picture
            verdicts = Verdicts.of(judged, candidates, threads.map)
    leeway = _leeway(picture, [one.picture for one in candidates], verdicts.agreement() ** 2)
    return Draft(picture, leeway, Confidence.of(picture, candidates, verdicts))


def _compose(candidates: Sequence[Candidate], foreground: Array, tiles: TilePool, steps: Steps) -> Montage:
    pictures, penalties = [one.picture for one in candidates], np.stack([one.penalty for one in candidates])
    foreground = _without_slivers(foreground, candidates) * steps.judge
    least = (foreground + penalties / PENALTY_PER_FOREGROUND).min(axis=0).clip(max=1)

    def by_doubt(costs: tuple[float, float]) -> Plane:
        return np.interp(least, DOUBT, costs).astype(np.float32)

    # Where every candidate has an object, it matters more that one is whole than which.
    costs = penalties + (foreground - least).clip(0) * (FOREGROUND_COST * np.square(1 - least))
    costs += np.stack([one.motion for one in candidates]) * by_doubt(MOTION_COSTS)
    if steps.seams:
        sweeps = SWEEPS_FOR_FEW if len(pictures) <= VERY_SHORT else SWEEPS
        unlike = unlike_montage(pictures, costs, by_doubt(SEAM_COSTS), sweeps)
        costs = penalties + OWN_SHARE * costs + UNLIKE_COST * np.square(unlike)
    return Montage(blend_pictures(pictures, as_scores(costs), tiles.cores), pictures, costs)


def _without_slivers(foreground: Array, candidates: Sequence[Candidate]) -> Array:
    """The judge can take the first sliver of someone who enters for the scene. So that takes two pictures."""
    side = SLIVER if len(candidates) <= VERY_SHORT else SLIVER_IN_VIDEO
    usual = np.sort(foreground, axis=0)[len(foreground) // 2]
    slivers = cv2.morphologyEx(usual, cv2.MORPH_TOPHAT, np.ones((side, side), np.uint8), borderValue=0)
    return foreground + np.stack([one.alone for one in candidates]) * slivers


def _leeway(draft: Image, pictures: Sequence[Image], is_clean: Array) -> Plane:
    mismatches = np.stack([mismatch(picture, draft) for picture in pictures])
    noise = np.median(np.sort(mismatches[:, ::4, ::4], axis=0)[len(pictures) // 4])
    restless = (is_clean * mismatches).sum(axis=0) / (is_clean.sum(axis=0) + 1)
    return (LEEWAY + np.maximum(NOISE_LEEWAY * noise, RESTLESS_LEEWAY * restless)).astype(np.float32)
