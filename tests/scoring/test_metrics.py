import json
import math
from dataclasses import asdict

import numpy as np
import pytest

from labgen_ray.errors import VideoError
from labgen_ray.scoring.metrics import score_background
from labgen_ray.scoring.rankings import Averages
from labgen_ray.video.images import read_image
from tests.files import at, noise


def test_metrics_equal_sbmnets_kit(shared):
    folder = shared / "expected/metrics"
    cases = json.loads((folder / "values.json").read_text())
    assert len(cases) == 6
    for case in cases:
        estimate, truth = (read_image(at(folder / case.pop(key))) for key in ("estimate", "truth"))
        assert asdict(score_background(estimate, [truth])) == pytest.approx(case, abs=1e-6, rel=0)


def test_a_corner_block_of_errors():
    truth = np.zeros((10, 10, 3), np.uint8)
    estimate = truth.copy()
    estimate[:3, :3] = 100
    metrics = score_background(estimate, [truth])
    assert (metrics.age, metrics.peps, metrics.pceps) == pytest.approx((9, 0.09, 0.04))
    assert metrics.psnr == pytest.approx(10 * math.log10(255**2 / 900))
    assert math.isnan(metrics.msssim)


def test_the_closest_truth_supplies_all_values():
    estimate, other = noise(2, 64, 64)
    assert score_background(estimate, [other, estimate, other]).cqm == pytest.approx(99)


def test_a_truth_of_another_size_is_an_error():
    with pytest.raises(VideoError, match="40x32"):
        score_background(noise()[0], [noise(width=40)[0]])


def test_categories_weigh_the_same():
    assert Averages.of([("a", [1]), ("a", [3]), ("b", [10])]).overall == [6]


@pytest.mark.parametrize(
    ("colour", "grey", "y", "u", "v"),
    [((100, 0, 0), 29.9, 25, 100, 0), ((0, 100, 0), 58.7, 50, 0, 0), ((0, 0, 60), 6.84, 15, 0, 60)],
)
def test_a_worked_example_per_channel(colour, grey, y, u, v):
    def decibels(error):
        return 20 * math.log10(255 / error) if error else 99

    truth = np.zeros((8, 8, 3), np.uint8)
    metrics = score_background(truth + np.uint8(colour), [truth])
    assert (metrics.age, metrics.psnr) == pytest.approx((round(grey), decibels(grey)))
    assert metrics.cqm == pytest.approx(0.9449 * decibels(y) + 0.0551 * (decibels(u) + decibels(v)) / 2)


def test_ms_ssim_of_two_flat_pictures_is_the_last_levels_luminance_term():
    dark, light = np.full((2, 64, 64, 3), [[[[50]]], [[[150]]]], np.uint8)
    steadying = (0.01 * 255) ** 2
    luminance = (2 * 50 * 150 + steadying) / (50**2 + 150**2 + steadying)
    assert score_background(dark, [light]).msssim == pytest.approx(luminance**0.1333)
