"""The network's frames per second on this machine's best device, without Ray or Hydra.

On a GPU, it also compares the demo's CQM with the one from float32 on the CPU.
"""

import time
from unittest.mock import patch

import torch

from labgen_ray.background.semantic import semantic
from labgen_ray.background.tiles import TilePool
from labgen_ray.data.demo import DemoScene
from labgen_ray.data.priors_file import universal_priors
from labgen_ray.evaluation.metrics import cqm
from labgen_ray.frames import ArrayFrames
from labgen_ray.semantics.keeper import best_device
from labgen_ray.semantics.segmenter import Segmenter
from labgen_ray.settings import DinoSettings


def main() -> None:
    frames, priors = ArrayFrames(list(DemoScene())), universal_priors("dino")
    print("| Device | Frames per second | CQM |\n|---|---|---|")
    for device in dict.fromkeys([best_device(), torch.device("cpu")]):
        with patch("labgen_ray.semantics.keeper.best_device", return_value=device):
            segmenter = Segmenter.in_process(DinoSettings(cache_gb=0))
        semantic(ArrayFrames(frames.frames[:8]), segmenter, TilePool(), priors=priors, score="cv", n=3)
        start = time.perf_counter()
        picture = semantic(frames, segmenter, TilePool(), priors=priors, score="cv", n=3, s=19)
        rate = len(frames.frames) / (time.perf_counter() - start)
        print(f"| {device} | {rate:.1f} | {cqm(picture, DemoScene().truths()[0]):.2f} |")


if __name__ == "__main__":
    main()
