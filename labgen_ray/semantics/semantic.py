"""LaBGen-P-Semantic (Laugraud, Piérard and Van Droogenbroeck, 2018)."""

from labgen_ray.core.arrays import Image
from labgen_ray.core.frames import FrameSource, is_very_short
from labgen_ray.core.progress import SILENT, Progress
from labgen_ray.core.spool import Spool
from labgen_ray.selection.labgen_p import select_background
from labgen_ray.selection.motion import Motion
from labgen_ray.selection.tiles import TilePool
from labgen_ray.semantics.grid import MAX_SCORE
from labgen_ray.semantics.priors import Priors
from labgen_ray.semantics.recording import RecordedScores
from labgen_ray.semantics.segmenter import Segmenter
from labgen_ray.semantics.settings import Score

DEFAULT_S, DEFAULT_S_SHORT = 90, 4
"""Equation 27."""
MAX_RECORDED_BYTES = 1e9


def semantic(
    frames: FrameSource,
    segmenter: Segmenter,
    tiles: TilePool,
    *,
    priors: Priors,
    score: Score,
    n: float,
    s: int | None = None,
    s_short: int | None = None,
    progress: Progress = SILENT,
) -> Image:
    """LaBGen-P with, as its motion score, the probability that what a pixel shows is foreground.

    The score comes from one frame alone, so the first frame counts and a person who stands still is seen.
    A very short video takes `s_short`, else `s`, else the paper's default. The network runs on every frame.
    """
    samples = (s_short or s or DEFAULT_S_SHORT) if is_very_short(frames) else (s or DEFAULT_S)
    with Spool() as spool:  # for strips that take turns
        scores = RecordedScores(frames, segmenter, [(priors, score)], spool, MAX_RECORDED_BYTES)
        return select_background(
            frames, Motion(scores.read, MAX_SCORE), tiles, n=n, s=samples, progress=progress
        )
