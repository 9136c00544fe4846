"""The six background metrics, as SBMnet's MATLAB kit computes them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Image, Plane, is_deep
from labgen_ray.core.frames import size_text
from labgen_ray.core.tone import BYTES, FULL_RANGE, Tone, rendering_tone
from labgen_ray.errors import VideoError

ERROR_LEVEL = 20
PSNR_OF_IDENTICAL = 99.0
LEVEL_WEIGHTS = (0.0448, 0.2856, 0.3001, 0.2363, 0.1333)
C1, C2 = 2.55**2, 7.65**2


@dataclass(frozen=True)
class Metrics:
    age: float
    peps: float
    pceps: float
    msssim: float
    psnr: float
    cqm: float


def score_background(estimate: Image, truths: Sequence[Image]) -> Metrics:
    estimate, truths = on_one_scale(estimate, truths)
    return _score(estimate, best_truth(estimate, truths))


def on_one_scale(estimate: Image, truths: Sequence[Image]) -> tuple[Image, list[Image]]:
    """As 8-bit RGB, which the metrics are defined on. Deep pictures are shown over their truths' range."""
    tone = truths_tone(estimate, truths)
    return tone.view(estimate), list(map(tone.view, truths))


def truths_tone(estimate: Image, truths: Sequence[Image]) -> Tone:
    deep = [picture for picture in (*truths, estimate) if is_deep(picture)]
    tone = rendering_tone(list(filter(is_deep, truths)) or deep) if deep else BYTES
    if 0 < len(deep) <= len(truths) and tone != FULL_RANGE:
        raise VideoError(
            f"the true background holds {truths[0].dtype} and the result {estimate.dtype}, in units that "
            "cannot be compared: save both alike"
        )
    return tone


def best_truth(estimate: Image, truths: Sequence[Image]) -> Image:
    """The one with the best MS-SSIM, or, where that is undefined, PSNR."""

    def likeness(truth: Image) -> float:
        metrics = _score(estimate, truth)
        return metrics.psnr if math.isnan(metrics.msssim) else metrics.msssim

    return max(truths, key=likeness) if len(truths) > 1 else truths[0]


def _score(estimate: Image, truth: Image) -> Metrics:
    if estimate.shape != truth.shape:
        raise VideoError(
            f"the true background is {size_text(truth.shape)}, but the result is {size_text(estimate.shape)}"
        )
    estimate_y, truth_y = luminance(estimate), luminance(truth)
    difference = np.floor(np.abs(truth_y - estimate_y) + 0.5)
    errors = difference > ERROR_LEVEL
    around = np.pad(errors, 1, constant_values=True)
    clustered = errors & around[:-2, 1:-1] & around[2:, 1:-1] & around[1:-1, :-2] & around[1:-1, 2:]
    return Metrics(
        age=float(difference.mean()),
        peps=float(errors.mean()),
        pceps=float(clustered.mean()),
        msssim=msssim(estimate_y, truth_y),
        psnr=psnr(estimate_y, truth_y),
        cqm=cqm(estimate, truth),
    )


def error_map(estimate: Image, truth: Image) -> Image:
    """Black where they agree, and brightest from twice the level of an error."""
    shares = np.abs(luminance(truth) - luminance(estimate)) / (2 * ERROR_LEVEL)
    levels = np.round(255 * shares.clip(0, 1)).astype(np.uint8)
    return cv2.cvtColor(cv2.applyColorMap(levels, cv2.COLORMAP_INFERNO), cv2.COLOR_BGR2RGB)


def luminance(image: Image) -> Plane:
    return 0.299 * image[..., 0] + 0.587 * image[..., 1] + 0.114 * image[..., 2]


def psnr(estimate: Plane, truth: Plane) -> float:
    return _decibels(_squared_error(estimate, truth))


def _squared_error(estimate: Plane, truth: Plane) -> float:
    return float(np.mean(np.square(estimate - truth, dtype=np.float64)))


def _decibels(error: float) -> float:
    return 10 * math.log10(255**2 / error) if error else PSNR_OF_IDENTICAL


def cqm(estimate: Image, truth: Image) -> float:
    return cqm_from_errors(*map(_squared_error, reversible_yuv(estimate), reversible_yuv(truth), strict=True))


def cqm_from_errors(y: float, u: float, v: float) -> float:
    """From the mean squared errors."""
    return 0.9449 * _decibels(y) + 0.0551 * (_decibels(u) + _decibels(v)) / 2


def reversible_yuv(image: Image) -> tuple[Plane, Plane, Plane]:
    red, green, blue = np.moveaxis(image.astype(np.int16), -1, 0)
    # The kit clamps U and V at 0.
    return (red + 2 * green + blue) >> 2, np.maximum(red - green, 0), np.maximum(blue - green, 0)


def msssim(estimate: Plane, truth: Plane) -> float:
    """Five-level structural similarity of two luminance planes; NaN below a short side of 32."""
    side = min(11, min(truth.shape) // 16)
    if side < 2:
        return math.nan
    window = np.exp(-((np.arange(side) - (side - 1) / 2) ** 2) / (2 * 1.5**2))
    window /= window.sum()
    terms = []
    for _ in LEVEL_WEIGHTS:
        brightness, structure = _ssim_terms(estimate, truth, window)
        terms.append(structure.mean())
        estimate, truth = _halve(estimate), _halve(truth)
    terms[-1] = (brightness * structure).mean()
    # A negative term has a complex power, as in MATLAB; the real part is kept.
    return float(np.prod(np.power(np.array(terms, complex), LEVEL_WEIGHTS)).real)


def _ssim_terms(a: Plane, b: Plane, window: Array) -> tuple[Plane, Plane]:
    def local_mean(plane: Plane) -> Plane:
        height, width = (side - len(window) + 1 for side in plane.shape)
        return cv2.sepFilter2D(plane, -1, window, window, anchor=(0, 0))[:height, :width]

    mean_a, mean_b = local_mean(a), local_mean(b)
    product, squares = mean_a * mean_b, mean_a**2 + mean_b**2
    covariance, variances = local_mean(a * b) - product, local_mean(a * a + b * b) - squares
    return (2 * product + C1) / (squares + C1), (2 * covariance + C2) / (variances + C2)


def _halve(plane: Plane) -> Plane:
    even = np.pad(plane, [(0, side % 2) for side in plane.shape], mode="edge")
    return (even[::2, ::2] + even[1::2, ::2] + even[::2, 1::2] + even[1::2, 1::2]) / 4
