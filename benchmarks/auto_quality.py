"""Mean CQM of `auto` by kind of scene, beside the baselines, and how honest its confidence is."""

import argparse
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, fields
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import psutil

from labgen_ray.core.arrays import Image
from labgen_ray.core.frames import ArrayFrames, FrameSource, Subject
from labgen_ray.datasets.layouts import find_videos
from labgen_ray.datasets.settings import DatasetSettings
from labgen_ray.errors import VideoError
from labgen_ray.methods import METHODS
from labgen_ray.methods.base import Workbench
from labgen_ray.scene.difference import colour_distance
from labgen_ray.scene.pipeline import auto
from labgen_ray.scene.steps import Steps
from labgen_ray.scoring.metrics import score_background
from labgen_ray.selection.tiles import TilePool
from labgen_ray.semantics.segmenter import Segmenter
from labgen_ray.semantics.settings import DinoSettings
from training.scenes import KINDS, RARER_KINDS, Scene
from training.sources import unseen_stock

BASELINES = ("median", "labgen_p", "labgen", "labgen_of")
WRONG, MARKED = 20, 128
DROPPED = 3
"""Frames at the start, to see whether luck plays a part."""


@dataclass(frozen=True)
class Case:
    kind: str
    name: str
    frames: FrameSource
    truths_for: Callable[[Image], list[Image]]


def real_cases(data: str, harder: str | None) -> Iterator[Case]:
    videos = find_videos(DatasetSettings(name="sbi"), data)
    for video in videos + (find_videos(DatasetSettings(name="sbmnet", root=harder)) if harder else []):
        if truths := video.truths():
            yield Case(
                video.category or "as they are",
                video.name,
                video.frames(),
                partial(lambda truths, _: truths, truths),
            )


def made_cases(data: str, seeds: range, kind: str | None = None) -> Iterator[Case]:
    stock = unseen_stock(Path(data))
    for seed in seeds:
        scene = Scene(stock, seed, kind)
        yield Case(
            scene.kind,
            f"{seed}, {scene.camera}, {scene.estimate_length()} frames",
            scene,
            partial(lambda scene, picture: [scene.truth_for(picture)], scene),
        )


def measure(case: Case, *, steps: bool, luck: bool) -> dict[str, float]:
    pictures, tiles = list(case.frames), TilePool(cores=1)
    frames, bench = ArrayFrames(pictures), Workbench(Segmenter(DinoSettings(), []), tiles)
    results = {name: METHODS[name](name=name).run(Subject(frames), bench).picture for name in BASELINES}
    try:
        background = auto(frames, tiles)
    except VideoError as error:
        print(f"{case.kind}: {case.name}: refused: {error}", flush=True)
        return {}
    results["auto"] = background.picture
    for step in fields(Steps) if steps else ():
        results[f"without {step.name.replace('_', ' ')}"] = auto(
            frames, tiles, steps=Steps(**{step.name: False})
        ).picture
    if luck:
        results["mirrored"] = cv2.flip(
            auto(ArrayFrames([cv2.flip(one, 1) for one in pictures]), tiles).picture, 1
        )
        results["started later"] = auto(
            ArrayFrames(pictures[DROPPED * (len(pictures) > 10 * DROPPED) :]), tiles
        ).picture
    scores = {
        name: score_background(picture, case.truths_for(picture)).cqm for name, picture in results.items()
    }
    errors = (colour_distance(background.picture, truth) for truth in case.truths_for(background.picture))
    is_wrong = min(errors, key=np.sum) > WRONG
    is_marked = np.asarray(background.confidence) < MARKED
    shares = {
        "wrong": is_wrong,
        "wrong and marked": is_wrong & is_marked,
        "right and marked": ~is_wrong & is_marked,
    }
    print(
        f"{case.kind}: {case.name}:",
        ", ".join(f"{name} {cqm:.1f}" for name, cqm in scores.items()),
        flush=True,
    )
    return scores | {name: float(plane.mean()) for name, plane in shares.items()}


def print_table(by_kind: dict[str, list[dict[str, float]]]) -> None:
    def row(name: str, cell: Callable[[dict[str, np.ndarray]], float], style: str = ".1f") -> None:
        cells = (
            cell({key: np.array([one[key] for one in kind]) for key in kind[0]}) for kind in by_kind.values()
        )
        print(f"| {name} |", " | ".join(format(value, style) for value in cells), "|")

    def leads(scores: dict[str, np.ndarray]) -> np.ndarray:
        return scores["auto"] - np.max([scores[name] for name in BASELINES], axis=0)

    print("\n| |", " | ".join(by_kind), "|\n" + "|---" * (len(by_kind) + 1) + "|")
    names = [name for name in by_kind["all"][0] if "wrong" not in name and "marked" not in name]
    for name in names:
        row(f"`{name}`" if name in METHODS else name, partial(lambda name, scores: scores[name].mean(), name))
    row("mean lead over the best baseline", lambda scores: leads(scores).mean())
    row("videos that trail it by over 0.5 dB", lambda scores: int((leads(scores) < -0.5).sum()), "d")
    row("least lead", lambda scores: leads(scores).min())
    if "mirrored" in names:
        row(
            "most that those two change a video",
            lambda s: max(abs(s[n] - s["auto"]).max() for n in names[-2:]),
        )
    row(
        "wrong pixels that are marked",
        lambda s: s["wrong and marked"].sum() / max(1e-9, s["wrong"].sum()),
        ".0%",
    )
    row("right pixels that are marked", lambda s: s["right and marked"].sum() / (1 - s["wrong"]).sum(), ".1%")


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.auto_quality", description=__doc__)
    parser.add_argument("data", help="a folder that holds sbi/, and for made scenes the other sources")
    parser.add_argument("scenes", nargs="?", help="harder scenes in SBMnet's layout, a category per kind")
    parser.add_argument(
        "--made", nargs=2, type=int, metavar=("SEED", "COUNT"), help="made scenes in their place"
    )
    parser.add_argument("--kind", choices=KINDS + RARER_KINDS, help="of all made scenes")
    parser.add_argument("--steps", action="store_true", help="also with each step switched off")
    parser.add_argument("--luck", action="store_true", help="also mirrored, and without the first frames")
    options = parser.parse_args()
    seeds = options.made and range(options.made[0], sum(options.made))
    cases = list(
        made_cases(options.data, seeds, options.kind) if seeds else real_cases(options.data, options.scenes)
    )
    with ThreadPoolExecutor(psutil.cpu_count()) as threads:
        scores = list(threads.map(partial(measure, steps=options.steps, luck=options.luck), cases))
    kinds = dict.fromkeys(case.kind for case in cases)
    by_kind = {
        kind: [one for case, one in zip(cases, scores, strict=True) if one and case.kind == kind]
        for kind in kinds
    }
    print_table(by_kind | {"all": [one for one in scores if one]})
    print(f"\nRefused, and left out above: {scores.count({})} of {len(scores)}")


if __name__ == "__main__":
    main()
