"""HDR video as an ordinary picture. FFmpeg's own conversion would clip everything above diffuse white."""

from functools import cache

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Image
from labgen_ray.video.primaries import BT709, to_xyz

PQ, HLG = 16, 18
"""As ITU-T H.273 numbers the transfer functions."""
PEAK_NITS, WHITE_NITS = 1000, 203
KNEE = 0.6
"""Light up to this share of diffuse white is kept as it is, and the rest rolls off."""
_FULL = 65535
_LEVELS = np.linspace(0, 1, _FULL + 1)


def tone_map(signal: Array, transfer: int, primaries: int) -> Image:
    """From 16-bit BT.2100 RGB to 16-bit BT.709."""
    light, xyz = cv2.LUT(signal, _to_light(transfer)), to_xyz(primaries)
    if transfer == HLG:
        gain = cv2.LUT(cv2.transform(light, xyz[[1, 1, 1]]), _hlg_display_gain())
        light = cv2.multiply(light, gain, scale=1 / _FULL)
    return cv2.LUT(cv2.transform(light, np.linalg.solve(to_xyz(BT709), xyz)), _to_screen())


def _table(shares: Array) -> Array:
    return np.round(_FULL * shares.clip(0, 1)).astype(np.uint16)


@cache
def _to_light(transfer: int) -> Array:
    if transfer == HLG:
        bright = (np.exp((_LEVELS - 0.55991073) / 0.17883277) + 0.28466892) / 12
        return _table(np.where(_LEVELS <= 0.5, _LEVELS**2 / 3, bright))
    power = _LEVELS ** (1 / 78.84375)
    nits = 10_000 * ((power - 0.8359375).clip(0) / (18.8515625 - 18.6875 * power)) ** (1 / 0.1593017578125)
    return _table(nits / PEAK_NITS)


@cache
def _hlg_display_gain() -> Array:
    return _table(_LEVELS**0.2)


@cache
def _to_screen() -> Array:
    light = _LEVELS * PEAK_NITS / WHITE_NITS
    excess = (light - KNEE).clip(0) / (1 - KNEE)
    shown = np.minimum(light, KNEE) + (1 - KNEE) * excess / (1 + excess)
    return _table(shown ** (1 / 2.4))
