"""The judge's architecture: a small U-Net that sees two pictures of one scene at once."""

from itertools import pairwise

import torch
from torch import Tensor, nn

WIDTHS = (16, 32, 48, 64, 80)
"""Channels at a half, a quarter, ... of the pictures' size."""


def _layer(before: int, after: int, size: int = 3, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(before, after, size, stride, (size - stride) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(after), nn.ReLU())


class JudgeNetwork(nn.Module):
    """(pairs, 6, H, W) levels from 0 to 255, to (pairs, 2, H / 2, W / 2) logits of an object in either."""

    def __init__(self) -> None:
        super().__init__()
        # Kernels of even size keep the grid centred, so that a mirrored picture is judged alike.
        self.stem = nn.Sequential(_layer(9, WIDTHS[0], 4, 2), _layer(WIDTHS[0], WIDTHS[0]))
        steps = list(pairwise(WIDTHS))
        self.down = nn.ModuleList(
            nn.Sequential(_layer(a, b, 2, 2), _layer(b, b), _layer(b, b)) for a, b in steps
        )
        self.narrow = nn.ModuleList(_layer(b, a, 1) for a, b in reversed(steps))
        self.up = nn.ModuleList(_layer(a, a) for a, _ in reversed(steps))
        self.head = nn.Conv2d(WIDTHS[0], 2, 1)

    def forward(self, pairs: Tensor) -> Tensor:
        difference = torch.tanh((pairs[:, :3] - pairs[:, 3:]) / 24)
        levels = [self.stem(torch.cat([pairs / 64 - 2, 2 * difference], 1))]
        for down in self.down:
            levels.append(down(levels[-1]))
        features = levels.pop()
        for narrow, up in zip(self.narrow, self.up, strict=True):
            features = up(levels.pop() + nn.functional.interpolate(narrow(features), scale_factor=2.0))
        return self.head(features)
