"""A draft of the background at the working size: it settles which state of each place is the scene."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Box, Image, Plane
from labgen_ray.core.frames import VERY_SHORT
from labgen_ray.scene.blend import as_scores, blend_pictures
from labgen_ray.scene.candidates import Candidate, find_candidates
from labgen_ray.scene.confidence import confidence_of
from labgen_ray.scene.difference import mismatch
from labgen_ray.scene.figures import FIGURE_COST, Crowd, costs_of_figures
from labgen_ray.scene.levelling import Montage
from labgen_ray.scene.montage import unlike_montage
from labgen_ray.scene.steps import Steps
from labgen_ray.scene.survey import UNSEEN_COST, Survey
from labgen_ray.scene.swaying import Unrest
from labgen_ray.scene.verdicts import Verdicts, foreground_among
from labgen_ray.selection.tiles import TilePool
from labgen_ray.semantics.recogniser import Recogniser

ROUNDS, SETTLED = 2, 0.4
"""Of judging and composing. A draft whose mismatch with the one before stays below this is the last."""
FOREGROUND_COST, UNLIKE_COST = 24, 14
"""Per cell: of a sure object, and in the blend, of a picture that is unlike the montage."""
MOTION_COSTS, SEAM_COSTS = (3, 12), (6, 20)
"""Where some candidate is clean, and where all have objects. There it matters more that one is whole."""
SEAM_COST_AMONG_FIGURES = 35
"""Once people are known, a seam need not dodge them, and can go round an edge that parallax has moved."""
SLIVER, SLIVER_IN_VIDEO = 7, 21
"""Pixels across, up to which a thing that only one picture lacks may be a misjudgement."""
LEEWAY, RESTLESS_LEEWAY = 0.16, 1.3
"""The mismatch at which a sample costs 1 in a still place, and what is added per mismatch of clean ones."""


@dataclass(frozen=True)
class Draft:
    picture: Image
    leeway: Plane
    """How far a true sample of the scene strays from the picture: by noise, and in leaves or water."""
    confidence: Plane
    leftovers: list[Box]
    people: list[Box]
    """These three are at the video's size."""
    emptiest: tuple[Image, Plane] | None
    """If people remain: the picture if they need not stay whole, and where no photograph shows the scene."""

    def cost_of(self, picture: Image) -> Plane:
        """Flat within the leeway, so that true samples are averaged alike, and steep beyond it."""
        return np.square(np.square(mismatch(picture, self.picture) / self.leeway))


def make_draft(survey: Survey, tiles: TilePool, steps: Steps, recogniser: Recogniser | None = None) -> Draft:
    """A video's candidates are first judged against its median, and a few against each other.

    With a `recogniser`, those few show people whole, or not at all.
    """
    frames = [survey.frames[run[len(run) // 2]] for run in survey.standstills]
    unrest = Unrest.of([frame.picture for frame in frames])
    candidates, few = find_candidates(frames), len(frames) <= VERY_SHORT
    with ThreadPoolExecutor(tiles.cores) as threads:
        foregrounds = [foreground_among(candidates, threads.map)] if few else []
        crowd = None
        if few and recogniser:
            candidates, crowd = _among_figures(candidates, foregrounds[0], recogniser)
        picture = _compose(candidates, foregrounds[0], tiles, steps).picture if few else unrest.usual
        verdicts = Verdicts.of(judged := picture, candidates, threads.map)
        # The cleaner the draft, the surer the verdicts against it.
        for rounds_left in reversed(range(ROUNDS - len(foregrounds))):
            foreground = np.mean([*foregrounds, verdicts.foreground()], axis=0)
            montage = _compose(candidates, foreground, tiles, steps)
            if mismatch(picture := montage.picture, judged).max() < SETTLED:
                break
            # The judge goes by outlines, so it would take a patch in other light for an object, and bring
            # a real one back.
            judged = montage.levelled() if rounds_left else picture
            verdicts = Verdicts.of(judged, candidates, threads.map)
    sways, pictures = unrest.swaying(picture) & steps.swaying, [one.picture for one in candidates]
    people = crowd.people_in(picture) if crowd else []
    confidence = confidence_of(picture, pictures, verdicts, unrest.changes, people, survey.shape)
    emptiest = None
    if crowd and people:
        emptiest = _emptiest(
            candidates, np.mean([*foregrounds, verdicts.foreground()], axis=0), crowd, tiles, steps
        )
    picture = np.where(sways[..., None], unrest.usual, picture)
    clean = np.maximum(verdicts.agreement() ** 2, sways)
    strays = (clean * [mismatch(one, picture) for one in pictures]).sum(axis=0) / (clean.sum(axis=0) + 1)
    return Draft(picture, (LEEWAY + RESTLESS_LEEWAY * strays).astype(np.float32), *confidence, emptiest)


def _among_figures(
    candidates: Sequence[Candidate], foreground: Array, recogniser: Recogniser
) -> tuple[list[Candidate], Crowd]:
    pictures, penalties = [one.picture for one in candidates], np.stack([one.penalty for one in candidates])
    crowd = Crowd.of(pictures, penalties < UNSEEN_COST / 2, foreground, recogniser)
    if not any(crowd.sightings):
        return list(candidates), crowd
    crowding = costs_of_figures(crowd.shares, penalties + FOREGROUND_COST / 2 * foreground)
    return [replace(one, crowding=cost) for one, cost in zip(candidates, crowding, strict=True)], crowd


def _emptiest(
    candidates: Sequence[Candidate], foreground: Array, crowd: Crowd, tiles: TilePool, steps: Steps
) -> tuple[Image, Plane]:
    seen = np.stack([one.penalty < UNSEEN_COST / 2 for one in candidates])
    shares = crowd.people_alone(seen)
    apart = [
        replace(one, crowding=2 * FIGURE_COST * share) for one, share in zip(candidates, shares, strict=True)
    ]
    return _compose(apart, foreground, tiles, steps, is_whole=False).picture, ((shares == 1) | ~seen).all(
        axis=0
    )


def _compose(
    candidates: Sequence[Candidate],
    foreground: Array,
    tiles: TilePool,
    steps: Steps,
    *,
    is_whole: bool = True,
) -> Montage:
    pictures, penalties = [one.picture for one in candidates], np.stack([one.penalty for one in candidates])
    foreground = _without_slivers(foreground, candidates) * steps.judge
    least = (foreground + penalties / (2 * FOREGROUND_COST)).min(axis=0).clip(max=1)
    costs = penalties + (foreground - least).clip(0) * (FOREGROUND_COST * np.square(1 - least))
    # Between these verdicts on the cleanest candidate, a place comes to have none that is clean.
    motion_cost, seam_cost = (
        np.interp(least, (0.15, 0.45), one).astype(np.float32) for one in (MOTION_COSTS, SEAM_COSTS)
    )
    costs += np.stack([one.motion for one in candidates]) * motion_cost
    for cost, one in zip(costs, candidates, strict=True):
        cost += one.crowding
    if is_whole and np.ndim(candidates[0].crowding):
        seam_cost = np.full_like(seam_cost, SEAM_COST_AMONG_FIGURES)
    if steps.seams:
        costs = penalties + costs / 2 + UNLIKE_COST * np.square(unlike_montage(pictures, costs, seam_cost))
    return Montage(blend_pictures(pictures, as_scores(costs), tiles.cores), pictures, costs)


def _without_slivers(foreground: Array, candidates: Sequence[Candidate]) -> Array:
    """The judge can take the first sliver of someone who enters for the scene. So that takes two pictures."""
    side = SLIVER if len(candidates) <= VERY_SHORT else SLIVER_IN_VIDEO
    usual = np.sort(foreground, axis=0)[len(foreground) // 2]
    slivers = cv2.morphologyEx(usual, cv2.MORPH_TOPHAT, np.ones((side, side), np.uint8), borderValue=0)
    return foreground + np.stack([one.alone for one in candidates]) * slivers
