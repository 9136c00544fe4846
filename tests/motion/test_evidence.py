"""The detector's parts, against their plain definitions."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from labgen_ray.core.pictures import halved
from labgen_ray.detection.windows import plan_windows
from labgen_ray.scene.reference import pyramid
from labgen_ray.scene.usual import SAME, SIMILAR, Usual, flicker_of
from tests.files import noise


@given(st.integers(2, 12), st.integers(1, 9), st.integers(1, 70), st.integers(0, 99))
def test_flicker_is_the_lower_median_of_the_steps(count, height, width, seed):
    samples = noise(count, height, width, seed)
    steps = np.sort(np.abs(np.diff(samples.astype(int), axis=0)).max(axis=3), axis=0)
    assert np.array_equal(flicker_of(list(samples)), steps[(len(steps) - 1) // 2])


@given(st.integers(1, 9), st.integers(3, 11), st.integers(3, 90), st.integers(0, 99))
def test_familiarity_counts_samples_and_a_part_is_a_part_of_the_whole(count, height, width, seed):
    scene, frame, *samples = 100 + noise(count + 2, height, width, seed) // 4
    halves = np.array(list(map(halved, samples)))
    usual = Usual.of(scene, list(halves))
    whole, distances = usual.evidence(frame), np.abs(halves.astype(int) - halved(frame)).max(axis=3)
    for channel, tolerance in ((7, SAME), (8, SIMILAR)):
        shares = (distances <= tolerance).mean(axis=0)
        assert np.array_equal(whole[channel], (160 * np.sqrt(shares) - 100).astype(np.int8))
    padded = usual.evidence(frame[2:, 2:], 2, 2, (whole.shape[1], whole.shape[2] + 1))
    assert np.array_equal(padded, np.pad(whole[:, 1:, 1:], [(0, 0), (0, 1), (0, 2)], "edge"))


@given(
    st.sampled_from([(1, 1), (37, 53), (240, 320), (577, 769), (1080, 1920)]),
    st.integers(0, 999),
    st.integers(0, 40),
)
def test_every_change_is_in_a_window(shape, seed, changes):
    shapes = [level.shape for level in pyramid(np.zeros(shape, np.uint8))]
    random, excess = np.random.default_rng(seed), np.zeros(shapes[-1], np.uint8)
    for _ in range(changes):
        (y, x), side = random.integers(excess.shape), int(random.exponential(8)) + 1
        excess[y : y + side, x : x + side] = 16
    windows = plan_windows(excess, shapes)
    assert bool(windows) == bool(changes)
    for one in windows:
        zoom, (height, width) = 1 << (len(shapes) - 1 - one.level), one.shape
        assert not any(number % 2 for number in (one.top, one.left, height, width))
        assert one.top + height <= shapes[one.level][0] + 1 and one.left + width <= shapes[one.level][1] + 1
        excess[
            one.top // zoom : -(-(one.top + height) // zoom),
            one.left // zoom : -(-(one.left + width) // zoom),
        ] = 0
    assert not excess.any()


def test_faint_specks_get_a_look_unless_there_are_many():
    shapes = [(540, 960), (270, 480)]
    excess = np.zeros(shapes[-1], np.uint8)

    def looked_at():
        seen = np.zeros(shapes[0], bool)
        for one in plan_windows(excess, shapes):
            assert one.level == 0
            seen[one.top :, one.left :][: one.shape[0], : one.shape[1]] = True
        return seen[::2, ::2][excess > 0]

    excess[20, 20:200:40] = 3
    assert looked_at().tolist() == [True] * 5
    excess[60:200:40, 20:400:40], excess[250, 450] = 5, 40
    assert (looked_at().sum(), looked_at()[-1]) == (6, True)
    excess[5:265:9, 5:475:9] = 40
    assert looked_at().all()
