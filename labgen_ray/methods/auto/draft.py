"""A draft of the background at the working size: it settles which state of each place is the scene."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from labgen_ray.core.arrays import Array, Image, Plane
from labgen_ray.core.frames import VERY_SHORT
from labgen_ray.core.pictures import mismatch
from labgen_ray.methods.auto.blame import blame_against, blame_among
from labgen_ray.methods.auto.blend import blend_pictures
from labgen_ray.methods.auto.candidates import Candidate
from labgen_ray.methods.auto.montage import unlike_montage
from labgen_ray.methods.auto.steps import Steps
from labgen_ray.selection.tiles import TilePool

BLAME_COST = 16
MOTION_COST, MOTION_COST_IN_DOUBT = 3, 12
DOUBT = 0.4
"""The blame on the cleanest candidate, from which motion counts in full."""
SEAM_COST, SEAM_COST_IN_DOUBT = 6, 20
SWEEPS, SWEEPS_FOR_FEW = 5, 40
UNLIKE_COST, OWN_SHARE = 10, 0.3
LEEWAY = 0.16
"""The mismatch at which a sample costs 1 in a noiseless, still place."""
NOISE_LEEWAY, RESTLESS_LEEWAY = 1.3, 1.3


@dataclass(frozen=True)
class Draft:
    picture: Image
    leeway: Plane
    """How far a true sample of the scene strays from the picture: by noise, and in leaves or water."""
    foreground: Plane
    """From 0 to 1, how surely the picture itself still shows an object."""

    def cost_of(self, picture: Image) -> Plane:
        """Flat within the leeway, so that true samples are averaged alike, and steep beyond it."""
        return np.square(np.square(mismatch(picture, self.picture) / self.leeway))


def make_draft(candidates: Sequence[Candidate], guess: Image | None, tiles: TilePool, steps: Steps) -> Draft:
    """Without a `guess` to judge them against, the candidates are first judged against each other."""
    pictures = [one.picture for one in candidates]
    handicaps = np.stack([one.handicap for one in candidates])

    def compose(blame: Array) -> tuple[Image, Array]:
        least = (blame + handicaps / 50).min(axis=0).clip(max=1)
        doubt = (least / DOUBT).clip(max=1)
        # Where every candidate has an object, it matters more that one is whole than which.
        costs = handicaps + BLAME_COST * (blame - least).clip(0) * (1 - least) ** 2
        costs += np.stack([one.motion for one in candidates]) * (MOTION_COST + (MOTION_COST_IN_DOUBT - MOTION_COST) * doubt)
        if steps.seams:
            seam_cost = SEAM_COST + (SEAM_COST_IN_DOUBT - SEAM_COST) * doubt
            sweeps = SWEEPS_FOR_FEW if len(pictures) <= VERY_SHORT else SWEEPS
            costs = handicaps + OWN_SHARE * costs + UNLIKE_COST * unlike_montage(pictures, costs, seam_cost, sweeps)
        return blend_pictures(pictures, list(costs), tiles), np.exp(costs.min(axis=0) - costs)

    blame = np.zeros_like(handicaps)
    if steps.judge:
        with ThreadPoolExecutor(tiles.cores) as threads:
            first = blame_among(candidates, threads.map) if guess is None else blame_against(guess, candidates, threads.map)
            # The cleaner the other picture, the surer the verdict.
            blame = blame_against(compose(first)[0], candidates, threads.map)
        blame = (first + blame) / 2 if guess is None else blame
    picture, weights = compose(blame)
    return Draft(picture, _leeway(picture, pictures, np.exp(-8 * blame - handicaps)), np.average(blame, axis=0, weights=weights))


def _leeway(draft: Image, pictures: Sequence[Image], is_clean: Array) -> Plane:
    mismatches = np.stack([mismatch(picture, draft) for picture in pictures])
    noise = np.median(np.sort(mismatches[:, ::4, ::4], axis=0)[len(pictures) // 4])
    restless = (is_clean * mismatches).sum(axis=0) / (is_clean.sum(axis=0) + 1)
    return (LEEWAY + np.maximum(NOISE_LEEWAY * noise, RESTLESS_LEEWAY * restless)).astype(np.float32)
