"""Mean CQM of `auto` by kind of scene, beside the baselines and with each of its steps switched off."""

import argparse
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields

import numpy as np
import psutil

from labgen_ray.core.frames import ArrayFrames, Subject
from labgen_ray.datasets.layouts import find_videos
from labgen_ray.datasets.settings import DatasetSettings
from labgen_ray.datasets.video import Video
from labgen_ray.methods.auto.pipeline import auto
from labgen_ray.methods.auto.steps import Steps
from labgen_ray.methods.base import Workbench
from labgen_ray.methods.labgen import Labgen
from labgen_ray.methods.labgen_of import LabgenOF
from labgen_ray.methods.labgen_p import LabgenP
from labgen_ray.scoring.metrics import score_background
from labgen_ray.selection.labgen_p import labgen_p
from labgen_ray.selection.temporal_median import temporal_median
from labgen_ray.selection.tiles import TilePool
from labgen_ray.semantics.estimation import count_video, universal_sample
from labgen_ray.semantics.priors import Priors
from labgen_ray.semantics.priors_file import universal_priors
from labgen_ray.semantics.segmenter import Segmenter
from labgen_ray.semantics.settings import DinoSettings
from labgen_ray.semantics.vocabulary import UNIVERSAL_SIZE, fit_vocabulary

BASELINES = ("`median`", "`labgen_p`", "`labgen`", "`labgen_of`")
HELD_OUT_FRAMES = 16
"""Per video, for the priors that have seen none of the scored sequences."""


def learn_priors(videos: list[Video], segmenter: Segmenter, max_frames: int | None = None) -> Priors:
    labelled = [video.labelled_frames() for video in videos]
    features = np.concatenate([universal_sample(frames, segmenter, len(videos)) for frames in labelled])
    vocabulary = fit_vocabulary(features, UNIVERSAL_SIZE)
    counts = [count_video(frames, segmenter, vocabulary, max_frames) for frames in labelled]
    return Priors.from_counts(counts, segmenter.classes, vocabulary)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="a folder that holds sbi/ and cdnet/")
    parser.add_argument("scenes", help="harder scenes in SBMnet's layout, a category per kind")
    options = parser.parse_args()
    labelled = find_videos(DatasetSettings(name="sbi"), options.data)
    labelled += find_videos(DatasetSettings(name="cdnet"), options.data)
    videos = [video for video in labelled if video.truths()]
    segmenter = Segmenter.in_process(DinoSettings(cache_gb=2, float32=True))
    shipped, published = universal_priors("dino"), LabgenP()
    held_out = learn_priors([video for video in labelled if video not in videos], segmenter, HELD_OUT_FRAMES)
    videos += find_videos(DatasetSettings(name="sbmnet", root=options.scenes))

    def score(video: Video) -> dict[str, float]:
        frames, tiles = ArrayFrames(list(video.frames())), TilePool()
        results = {
            "`median`": temporal_median(frames, tiles),
            "`labgen_p`": labgen_p(frames, tiles, n=published.n, s=published.s),
            "`labgen`": Labgen().run(Subject(frames), Workbench(segmenter, tiles)).picture,
            "`labgen_of`": LabgenOF().run(Subject(frames), Workbench(segmenter, tiles)).picture,
            "`auto`": auto(frames, segmenter, tiles, universal=shipped)[0],
            "with held-out universal priors": auto(frames, segmenter, tiles, universal=held_out)[0],
        }
        for step in fields(Steps):
            picture, _ = auto(frames, segmenter, tiles, universal=shipped, steps=Steps(**{step.name: False}))
            results[f"without {step.name.replace('_', ' ')}"] = picture
        return {name: score_background(picture, video.truths()).cqm for name, picture in results.items()}

    by_kind: dict[str, list[dict[str, float]]] = {}
    with ThreadPoolExecutor(psutil.cpu_count()) as threads:
        for video, scores in zip(videos, threads.map(score, videos), strict=True):
            by_kind.setdefault(video.category or "as they are", []).append(scores)

    def row(name: str, cells: list[float]) -> None:
        print(f"| {name} |", " | ".join(f"{cell:.1f}" for cell in cells), "|")

    print("| |", " | ".join(by_kind), "|\n" + "|---" * (len(by_kind) + 1) + "|")
    for name in scores:
        row(name, [float(np.mean([video[name] for video in kind])) for kind in by_kind.values()])
    row("`auto`'s worst video", [min(video["`auto`"] for video in kind) for kind in by_kind.values()])
    leads = [[v["`auto`"] - max(v[name] for name in BASELINES) for v in kind] for kind in by_kind.values()]
    row("its least lead over the best baseline", [min(kind) for kind in leads])


if __name__ == "__main__":
    main()
