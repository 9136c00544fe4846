"""Against plain definitions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from labgen_ray.tracking.blobs import Patch, find_blobs
from labgen_ray.tracking.bodies import measured
from labgen_ray.tracking.pairing import cheapest_pairs, near_pairs


@given(st.integers(0, 999), st.integers(0, 90), st.integers(0, 90))
def test_near_pairs_are_all_that_are_within_reach(seed, some, others):
    random = np.random.default_rng(seed)
    places, targets = random.uniform(-20, 120, (some, 2)), random.uniform(0, 100, (others, 2)).round()
    reaches = random.exponential(10, some)
    plain = {
        (i, j) for i in range(some) for j in range(others) if max(abs(places[i] - targets[j])) <= reaches[i]
    }
    assert sorted(zip(*near_pairs(places, reaches, targets), strict=True)) == sorted(plain)


@given(st.integers(0, 999), st.integers(1, 30), st.integers(1, 30), st.sampled_from([1, 6]))
def test_the_cheapest_pairs_gain_as_much_as_a_dense_solver(seed, height, width, digits):
    random = np.random.default_rng(seed)
    costs = random.uniform(0, 1.5, (height, width)).round(digits)
    rows, columns = np.nonzero(is_given := random.random(costs.shape) < 0.3)
    taken = cheapest_pairs(rows, columns, costs[rows, columns])
    assert len({*rows[taken]}) == len({*columns[taken]}) == len(taken)
    gains = (1 - costs).clip(min=0) * is_given
    assert gains[rows[taken], columns[taken]].sum() == pytest.approx(
        gains[linear_sum_assignment(-gains)].sum(), abs=0.01
    )


@given(st.integers(0, 999))
def test_a_body_has_the_moments_of_its_pixels(seed):
    random = np.random.default_rng(seed)
    now, before = random.integers(90, 120, (2, 30, 40, 3), np.uint8)
    blobs = find_blobs(Patch(np.uint8(255) * (random.random((20, 30)) < 0.4), 5, 7), 2)
    for blob, body in zip(blobs, measured(blobs, now, before), strict=True):
        y, x = np.nonzero(blob.whole((30, 40)))
        assert body["place"] == pytest.approx([x.mean(), y.mean()], abs=1e-4)
        assert body["spread"] == pytest.approx(
            [x.var() + 1 / 12, y.var() + 1 / 12, np.cov(x, y, bias=True)[0, 1]], abs=1e-4
        )
        assert body["changed"] == (np.abs(now[y, x].astype(int) - before[y, x]).max(axis=1) > 16).sum()
