"""The architectures of the judge and the detector: two small U-Nets."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from labgen_ray.scene.usual import CHANNELS

WIDTHS, DETECTOR_WIDTHS = (16, 32, 48, 64, 80), (16, 16, 32, 48, 64)
"""Channels at a half, a quarter, ... of the pictures' size."""


def _layer(before: int, after: int, size: int = 3, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(before, after, size, stride, (size - stride) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(after), nn.ReLU())


class _UNet(nn.Module):
    def __init__(
        self, stem: nn.Module, widths: Sequence[int], depths: Sequence[int], finest_kernel: int, outputs: int
    ) -> None:
        super().__init__()
        self.stem, steps = stem, list(pairwise(widths))
        self.down = nn.ModuleList(
            nn.Sequential(_layer(a, b, 2, 2), *(_layer(b, b) for _ in range(depth)))
            for (a, b), depth in zip(steps, depths, strict=True)
        )
        self.narrow = nn.ModuleList(_layer(b, a, 1) for a, b in reversed(steps))
        self.up = nn.ModuleList(
            [*(_layer(a, a) for a in widths[-2:0:-1]), _layer(widths[0], widths[0], finest_kernel)]
        )
        self.head = nn.Conv2d(widths[0], outputs, 1)

    def forward(self, planes: Tensor) -> Tensor:
        levels = [self.stem(planes)]
        for down in self.down:
            levels.append(down(levels[-1]))
        features = levels.pop()
        for narrow, up in zip(self.narrow, self.up, strict=True):
            features = up(levels.pop() + nn.functional.interpolate(narrow(features), scale_factor=2.0))
        return self.head(features)


class JudgeNetwork(_UNet):
    """(pairs, 6, H, W) levels from 0 to 255, to (pairs, 2, H / 2, W / 2) logits of an object in either."""

    inputs = 6

    def __init__(self) -> None:
        # Kernels of even size keep the grid centred, so that a mirrored picture is judged alike.
        stem = nn.Sequential(_layer(9, WIDTHS[0], 4, 2), _layer(WIDTHS[0], WIDTHS[0]))
        super().__init__(stem, WIDTHS, (2, 2, 2, 2), 3, 2)

    def forward(self, planes: Tensor) -> Tensor:
        difference = torch.tanh((planes[:, :3] - planes[:, 3:]) / 24)
        return super().forward(torch.cat([planes / 64 - 2, 2 * difference], 1))


class DetectorNetwork(_UNet):
    """Evidence, to (frames, 2 × 4, H / 2, W / 2): logits of an object, and of an object or its shadow.

    Each comes as the four pixels of a 2×2 square.
    """

    inputs = CHANNELS

    def __init__(self) -> None:
        super().__init__(_layer(CHANNELS, DETECTOR_WIDTHS[0], 1), DETECTOR_WIDTHS, (1, 2, 2, 2), 1, 8)
