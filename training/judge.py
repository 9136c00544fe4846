"""Training `auto`'s judge, which takes a GPU."""

import os
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset

from labgen_ray.core.arrays import Array
from labgen_ray.core.frames import FOREGROUND, IGNORED
from training.figures import sprite_pool
from training.fitting import DEVICE, fit
from training.network import JudgeNetwork
from training.pairs import SIDE, lesson
from training.stock import Stock

STEPS, BATCH = 33_000, 128
NEW_LESSONS, STEPS_PER_BATCH, REMEMBERED = 64, 3, 256
SPRITES = 10_000
SMALL_OBJECT_WEIGHT = 4


class Lessons(Dataset[tuple[Array, Array]]):
    def __init__(self, stock: Stock, count: int, seed: int) -> None:
        self._stock, self._count, self._seed = stock, count, seed
        self._sprites = sprite_pool(stock, np.random.default_rng(seed), min(SPRITES, count))

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: int) -> tuple[Array, Array]:
        return lesson(self._stock, self._sprites, np.random.default_rng([self._seed, index]))


def loss_of(logits: Tensor, labels: Tensor) -> Tensor:
    """Cross-entropy, in which the few pixels of a small object, and those around it, count more."""
    objects = nn.functional.max_pool2d((labels == FOREGROUND).float(), 2)
    known = torch.maximum(objects, 1 - nn.functional.max_pool2d((labels == IGNORED).float(), 2))
    nearby = nn.functional.avg_pool2d(objects, 9, 1, 4)
    weights = 1 + SMALL_OBJECT_WEIGHT * (nearby > 0) * (1 - nearby) ** 4
    weights = known * (weights + weights.flip(1)) / 2
    return nn.functional.binary_cross_entropy_with_logits(logits.float(), objects, weights)


def _replayed(
    batches: DataLoader[tuple[Array, Array]], device: torch.device
) -> Iterator[tuple[Tensor, Tensor]]:
    """A GPU learns faster than lessons are drawn, so each is met several times, mirrored and swapped."""
    kept = torch.empty((REMEMBERED, NEW_LESSONS, 8, SIDE, SIDE), dtype=torch.uint8, device=device)
    for count, batch in enumerate(batches):
        kept[count % REMEMBERED] = torch.cat([part.to(device, non_blocking=True) for part in batch], 1)
        for turn in range(STEPS_PER_BATCH):
            among = kept[: count + 1].flatten(0, 1)
            drawn = among[torch.randint(len(among), (BATCH,), device=device)]
            pairs, labels = (drawn.flip(3) if (count + turn) % 2 else drawn).split([6, 2], 1)
            yield (pairs.roll(3, 1), labels.flip(1)) if (count + turn) % 4 < 2 else (pairs, labels)


def fit_judge(stock: Stock, steps: int, seed: int) -> JudgeNetwork:
    torch.manual_seed(seed)
    network, on_gpu = JudgeNetwork(), DEVICE.type == "cuda"
    workers = len(os.sched_getaffinity(0)) - 1 if on_gpu else 0
    lessons = Lessons(stock, steps // STEPS_PER_BATCH * NEW_LESSONS, seed)
    batches = DataLoader(lessons, NEW_LESSONS, num_workers=workers, pin_memory=on_gpu)
    fit(network, _replayed(batches, DEVICE), loss_of, steps, halved=on_gpu)
    return network
