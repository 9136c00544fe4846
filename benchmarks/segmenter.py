"""`dino` on all cores, and on a GPU if there is one, beside the plain model. It needs neither Ray nor Hydra.

Its quality is measured on the sequences in --data that have a truth, or else on the demo.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from itertools import batched, islice
from unittest.mock import patch

import numpy as np
import psutil
import torch
import transformers

from benchmarks.clips import given_video
from benchmarks.measuring import Inputs, Row, amount, side_by_side, speed_up, verdict
from labgen_ray.core.arrays import Image
from labgen_ray.datasets.demo import DemoScene
from labgen_ray.datasets.layouts import find_videos
from labgen_ray.datasets.settings import DatasetSettings
from labgen_ray.datasets.video import Video
from labgen_ray.methods.base import Workbench
from labgen_ray.methods.semantic import Semantic
from labgen_ray.scoring.metrics import score_background
from labgen_ray.selection.tiles import TilePool
from labgen_ray.semantics.grid import to_network_input
from labgen_ray.semantics.keeper import best_device
from labgen_ray.semantics.networks import Network
from labgen_ray.semantics.segmenter import Segmenter
from labgen_ray.semantics.settings import DinoSettings

FRAMES, PLAIN_BATCH = 64, 8
CPU, SETTINGS = torch.device("cpu"), DinoSettings(cache_gb=0)


def measure(inputs: Inputs) -> Iterator[Row]:
    frames = list(islice(given_video(inputs) if inputs.video else DemoScene(), FRAMES))
    videos = find_videos(DatasetSettings(name="sbi" if inputs.data else "demo"), inputs.data)
    scored = [video for video in videos if video.truths()]
    exact = _on(CPU, DinoSettings(float32=True, cache_gb=0))
    exact_cqm = _mean_cqm(scored, exact)
    for device in dict.fromkeys([CPU, best_device()]):
        segmenter = _on(device, SETTINGS)
        name = f"`dino` on {FRAMES} frames ({device}), against plain eager float32 (cpu)"
        yield speed_up(name, *_time_beside_plain(frames, segmenter), at_least=2)
        cqm = _mean_cqm(scored, segmenter)
        target = verdict("within 0.1 dB", abs(cqm - exact_cqm) <= 0.1)
        cells = f"{cqm:.2f} dB", f"{exact_cqm:.2f} dB", f"{cqm - exact_cqm:+.3f} dB", target
        yield Row("The same: mean CQM of `semantic`", *cells)
        if device != CPU:
            (seconds,) = side_by_side(lambda fast=segmenter: deque(fast.features(frames * 16), 0), runs=3)  # type: ignore[misc]
            yield Row("The same: throughput", amount(16 * FRAMES / seconds, "frames/s"))
    yield speed_up(
        "`dino` with `float32=true`, against plain eager float32", *_time_beside_plain(frames, exact)
    )


def _on(device: torch.device, settings: DinoSettings) -> Segmenter:
    with patch("labgen_ray.semantics.keeper.best_device", return_value=device):
        return Segmenter.in_process(settings)


def _time_beside_plain(frames: Sequence[Image], segmenter: Segmenter) -> list[float]:
    model = transformers.AutoModel.from_pretrained(SETTINGS.model, local_files_only=True).eval()
    network = Network(segmenter.classes, lambda pixels: model(pixels).last_hidden_state)

    def plain() -> None:
        torch.set_num_threads(psutil.cpu_count())
        for batch in batched(frames, PLAIN_BATCH):
            network(torch.from_numpy(np.stack([to_network_input(frame, SETTINGS) for frame in batch])))

    return side_by_side(lambda: deque(segmenter.features(frames), 0), plain, runs=5)


def _mean_cqm(videos: Sequence[Video], segmenter: Segmenter) -> float:
    method, bench = Semantic().prepared(SETTINGS), Workbench(segmenter, TilePool())
    return float(
        np.mean([score_background(method.run(v.subject(), bench).picture, v.truths()).cqm for v in videos])
    )
