"""The paper's Table 3 for the `dino` segmenter, on the SBI sequences that have a true background.

The universal vocabulary and priors for each sequence are learnt from all the other labelled videos.
"""

import argparse
import math
from itertools import product

import numpy as np

from labgen_ray.arrays import Array
from labgen_ray.background.selection import SelectionRecipe
from labgen_ray.background.tiles import cut_strips
from labgen_ray.background.window import window_radius
from labgen_ray.data.datasets import find_videos
from labgen_ray.data.footage import Video
from labgen_ray.evaluation.metrics import cqm
from labgen_ray.semantics.estimation import count_video, scene_priors, universal_sample
from labgen_ray.semantics.grid import MAX_SCORE
from labgen_ray.semantics.priors import Priors
from labgen_ray.semantics.segmenter import Segmenter
from labgen_ray.semantics.vocabulary import UNIVERSAL_SIZE, fit_vocabulary
from labgen_ray.settings import DatasetSettings, DinoSettings, Score

N_GRID = (1, 2, 3, 4, 5, 6, 8, 10, 15, 20, 30, 43, math.inf)
S_GRID = (1, 2, 3, 5, 7, 9, 13, 19, 25, 33, 42, 54, 70, 90, 120, 160, 201)
SCORES: tuple[Score, ...] = ("cv", "mp")


def learn_priors(videos: list[Video], segmenter: Segmenter, max_frames: int | None = None) -> Priors:
    labelled = [video.footage.labelled_frames() for video in videos]
    features = np.concatenate([universal_sample(frames, segmenter, len(videos)) for frames in labelled])
    vocabulary = fit_vocabulary(features, UNIVERSAL_SIZE)
    counts = [count_video(frames, segmenter, vocabulary, max_frames) for frames in labelled]
    return Priors.from_counts(counts, segmenter.classes, vocabulary)


def cqm_grid(video: Video, segmenter: Segmenter, priors: Priors, score: Score) -> Array:
    """[N][S]."""
    scored = segmenter.motion_scores(video.footage.frames(), priors, score)
    frames, scores = map(np.stack, zip(*scored, strict=True))
    shape, truth = frames.shape[1:3], video.footage.truths()[0]
    rows = []
    for n in N_GRID:
        recipe = SelectionRecipe(max(S_GRID), window_radius(shape, n), MAX_SCORE)
        selection = recipe.build(cut_strips(shape, 1, recipe.halo)[0])
        selection.add(frames, scores)
        rows.append([cqm(selection.median(s), truth) for s in S_GRID])
    return np.array(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="a folder that holds sbi/ and cdnet/")
    data = parser.parse_args().data
    videos = find_videos(DatasetSettings(name="sbi"), data) + find_videos(DatasetSettings(name="cdnet"), data)
    segmenter = Segmenter.in_process(DinoSettings(cache_gb=4))

    grids: dict[str, list[Array]] = {}
    for video in (video for video in videos if video.footage.truths()):
        priors = {
            "U": learn_priors([other for other in videos if other is not video], segmenter),
            "S": scene_priors(video.footage.labelled_frames(), segmenter),
        }
        for score, kind in product(SCORES, priors):
            grid = cqm_grid(video, segmenter, priors[kind], score)
            grids.setdefault(f"{score.upper()}+{kind}", []).append(grid)

    means = {variant: np.mean(per_video, axis=0) for variant, per_video in grids.items()}
    columns = [(f"best for {name}", divmod(int(mean.argmax()), len(S_GRID))) for name, mean in means.items()]
    columns.append(("default", (N_GRID.index(3), S_GRID.index(90))))
    print("| |", " | ".join(f"{name}: N={N_GRID[n]}, S={S_GRID[s]}" for name, (n, s) in columns), "|")
    print("|---" * (len(columns) + 1) + "|")
    for variant, mean in means.items():
        print(f"| {variant} |", " | ".join(f"{mean[cell]:.2f}" for _, cell in columns), "|")


if __name__ == "__main__":
    main()
