"""A draft of the background at the working size: it settles which state of each place is the scene."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Image, Plane
from labgen_ray.core.frames import VERY_SHORT
from labgen_ray.core.pictures import mismatch
from labgen_ray.methods.auto.blame import Hearing, blame_among
from labgen_ray.methods.auto.blend import as_scores, blend_pictures
from labgen_ray.methods.auto.candidates import Candidate
from labgen_ray.methods.auto.confidence import Confidence
from labgen_ray.methods.auto.montage import unlike_montage
from labgen_ray.methods.auto.steps import Steps
from labgen_ray.selection.tiles import TilePool

ROUNDS, SETTLED = 2, 0.4
BLAME_COST, HANDICAP_PER_BLAME = 24, 50
DOUBT = (0.15, 0.45)
"""As the blame on the cleanest candidate crosses this range, the next two costs rise as given."""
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
        blames = [blame_among(candidates, threads.map)] if guess is None else []
        picture = _compose(candidates, blames[0], tiles, steps) if guess is None else guess
        hearing = Hearing.of(picture, candidates, threads.map)
        # The cleaner the draft, the surer the verdicts against it.
        for _ in range(ROUNDS - len(blames)):
            judged, picture = (
                picture,
                _compose(candidates, np.mean([*blames, hearing.blame()], axis=0), tiles, steps),
            )
            if mismatch(picture, judged).max() < SETTLED:
                break
            hearing = Hearing.of(picture, candidates, threads.map)
    leeway = _leeway(picture, [one.picture for one in candidates], hearing.agreement() ** 2)
    return Draft(picture, leeway, Confidence.of(picture, candidates, hearing))


def _compose(candidates: Sequence[Candidate], blame: Array, tiles: TilePool, steps: Steps) -> Image:
    pictures, handicaps = [one.picture for one in candidates], np.stack([one.handicap for one in candidates])
    blame = _without_slivers(blame, candidates) * steps.judge
    least = (blame + handicaps / HANDICAP_PER_BLAME).min(axis=0).clip(max=1)

    def by_doubt(costs: tuple[float, float]) -> Plane:
        return np.interp(least, DOUBT, costs).astype(np.float32)

    # Where every candidate has an object, it matters more that one is whole than which.
    costs = handicaps + (blame - least).clip(0) * (BLAME_COST * np.square(1 - least))
    costs += np.stack([one.motion for one in candidates]) * by_doubt(MOTION_COSTS)
    if steps.seams:
        sweeps = SWEEPS_FOR_FEW if len(pictures) <= VERY_SHORT else SWEEPS
        unlike = unlike_montage(pictures, costs, by_doubt(SEAM_COSTS), sweeps)
        costs = handicaps + OWN_SHARE * costs + UNLIKE_COST * np.square(unlike)
    return blend_pictures(pictures, as_scores(costs), tiles.cores)


def _without_slivers(blame: Array, candidates: Sequence[Candidate]) -> Array:
    """The judge can take the first sliver of someone who enters for the scene. So that takes two pictures."""
    side = SLIVER if len(candidates) <= VERY_SHORT else SLIVER_IN_VIDEO
    usual = np.sort(blame, axis=0)[len(blame) // 2]
    slivers = cv2.morphologyEx(usual, cv2.MORPH_TOPHAT, np.ones((side, side), np.uint8), borderValue=0)
    return blame + np.stack([one.alone for one in candidates]) * slivers


def _leeway(draft: Image, pictures: Sequence[Image], is_clean: Array) -> Plane:
    mismatches = np.stack([mismatch(picture, draft) for picture in pictures])
    noise = np.median(np.sort(mismatches[:, ::4, ::4], axis=0)[len(pictures) // 4])
    restless = (is_clean * mismatches).sum(axis=0) / (is_clean.sum(axis=0) + 1)
    return (LEEWAY + np.maximum(NOISE_LEEWAY * noise, RESTLESS_LEEWAY * restless)).astype(np.float32)
