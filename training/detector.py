"""Training the detector, for which two cores are enough."""

from collections.abc import Iterator

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from labgen_ray.core.arrays import Array
from labgen_ray.scene.usual import CHANNELS, PER_SQUARE
from training.episodes import LESSONS, SIDE, episode
from training.figures import sprite_pool
from training.fitting import DEVICE, fit
from training.network import DetectorNetwork
from training.stock import Footage, Stock

STEPS, BATCH = 60_000, 16
STEPS_PER_EPISODE, REMEMBERED = 4, 1500
SPRITES = 10_000


class Episodes(Dataset[tuple[Array, Array]]):
    def __init__(self, stock: Stock, footage: list[Footage], count: int, seed: int) -> None:
        self._stock, self._footage, self._count, self._seed = stock, footage, count, seed
        self._sprites = sprite_pool(stock, np.random.default_rng(seed), min(SPRITES, LESSONS * count))

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: int) -> tuple[Array, Array]:
        random = np.random.default_rng([self._seed, index])
        return episode(self._stock, self._footage, self._sprites, random)


def loss_of(logits: Tensor, labels: Tensor) -> Tensor:
    """The mean error, with the gradient of cross-entropy, whose logarithms would slow each step.

    A label's sign is the truth, and its size the weight.
    """
    answers, weights = logits.permute(0, 2, 3, 1).float(), labels.float()
    errors = answers.detach().sigmoid().mul_(weights.abs()).sub_(weights.relu_())
    pull = torch.dot(answers.flatten(), errors.flatten())
    return (errors.abs().sum() + pull - pull.detach()) / errors.numel()


def _replayed(episodes: DataLoader[tuple[Array, Array]], count: int) -> Iterator[tuple[Tensor, Tensor]]:
    """The lessons of a batch come from many scenes, and each is met a few times, mirrored in turn."""
    room = min(count, REMEMBERED) * LESSONS
    evidence, labels = (np.empty((room, SIDE // 2, SIDE // 2, depth), np.int8) for depth in (CHANNELS, 8))
    for number, lessons in enumerate(episodes):
        start = number * LESSONS % room
        evidence[start : start + LESSONS], labels[start : start + LESSONS] = (
            part.numpy() for part in lessons
        )
        for _ in range(STEPS_PER_EPISODE):
            places = torch.randint(min(room, (number + 1) * LESSONS), (BATCH,)).numpy()
            yield (
                torch.from_numpy(evidence[places]).to(DEVICE).permute(0, 3, 1, 2),
                torch.from_numpy(labels[places]).to(DEVICE),
            )
            for place in places:
                _mirror(evidence[place], PER_SQUARE)
                _mirror(labels[place], 0)


def _mirror(squares: Array, first_pixel_channel: int) -> None:
    squares[:] = cv2.flip(squares, 1)
    squares[..., first_pixel_channel:].view(np.uint16).byteswap(inplace=True)  # left and right in each square


def fit_detector(stock: Stock, footage: list[Footage], steps: int, seed: int) -> DetectorNetwork:
    torch.manual_seed(seed)
    torch.set_num_threads(1)  # the other core draws lessons
    torch.set_flush_denormal(True)
    network, count = DetectorNetwork(), -(-steps // STEPS_PER_EPISODE)
    episodes = DataLoader(Episodes(stock, footage, count, seed), None, num_workers=1, prefetch_factor=8)
    fit(network, _replayed(episodes, count), loss_of, steps, halved=True, by_muon=True)
    return network
