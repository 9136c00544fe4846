"""`auto` as a whole, with the real network."""

import numpy as np
import pytest

from labgen_ray.core.frames import ArrayFrames
from labgen_ray.datasets.video import Video
from labgen_ray.methods.auto.pipeline import auto
from labgen_ray.scoring.metrics import score_background
from labgen_ray.selection.tiles import TilePool
from labgen_ray.semantics.priors_file import universal_priors
from tests.files import at, noise
from tests.scenes import STREET, dimmed, error, shifted, street_frames, with_box


def run(frames, exact_dino, tiles=None):
    return auto(ArrayFrames(frames), exact_dino, tiles or TilePool(), universal=universal_priors("dino"))


def worst_patch(picture, truth):
    return np.abs(picture.astype(int) - truth).reshape(18, 8, 24, 8, 3).mean(axis=(1, 3, 4)).max()


def test_a_lead_in_a_standstill_and_a_waiting_walker_leave_no_trace(exact_dino):
    frames = street_frames(24)
    picture, confidence = run([0 * STREET] * 40 + [frames[11]] * 100 + frames, exact_dino)
    assert worst_patch(picture, STREET) < 3
    assert np.median(confidence) == 255


def test_a_place_seen_only_under_the_other_lighting_comes_out_right(exact_dino):
    bright = [with_box(frame, 126 + 4 * (t % 3)) for t, frame in enumerate(street_frames(16))]
    picture, _ = run(bright + [dimmed(frame) for frame in street_frames(8)], exact_dino)
    assert error(picture[60:90, 134:156], STREET[60:90, 134:156]) < 3


def test_a_shaken_video_gives_a_sharp_picture_and_the_same_bits_for_any_tiling(exact_dino):
    shifts = np.random.default_rng(0).normal(0, 2, (24, 2))
    frames = list(map(shifted, street_frames(24), shifts - shifts.mean(axis=0)))
    picture, confidence = run(frames, exact_dino, TilePool(tiles=1))
    assert error(picture, STREET) < error(np.median(frames, axis=0), STREET) / 2
    again = run(frames, exact_dino, TilePool(tiles=5, memory=2_000_000))
    assert np.array_equal(again[0], picture)
    assert np.array_equal(again[1], confidence)


@pytest.mark.parametrize("frame", [noise(1, 1, 1)[0], noise(1, 5, 9)[0], np.zeros((30, 30, 3), np.uint8)])
@pytest.mark.parametrize("count", [1, 30])
def test_a_still_picture_of_any_size_is_its_own_background(exact_dino, frame, count):
    picture, confidence = run([frame] * count, exact_dino)
    assert np.array_equal(picture, frame)
    assert confidence.shape == frame.shape[:2]


def test_the_standing_man_of_cavignal_is_removed(exact_dino, shared):
    footage = Video.at(at(shared / "data/sbi/CaVignal"))
    picture, _ = run(list(footage.frames()), exact_dino)
    assert score_background(picture, footage.truths()).cqm > 42
