"""Each step of `auto`, on drawn scenes."""

from itertools import product
from unittest import mock

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from labgen_ray.core.arrays import EIGHT_BITS
from labgen_ray.core.frames import ArrayFrames
from labgen_ray.core.progress import SILENT
from labgen_ray.core.tone import BYTES
from labgen_ray.scene.averaging import STEPS_PER_UNIT, TOLERANCE
from labgen_ray.scene.blend import (
    MAX_SAMPLES,
    as_scores,
    blend_pictures,
    blend_stream,
)
from labgen_ray.scene.judge import judge
from labgen_ray.scene.levelling import Montage
from labgen_ray.scene.lighting import choose_lighting
from labgen_ray.scene.montage import FINENESS, cheapest_labels, unlike_montage
from labgen_ray.scene.pipeline import auto
from labgen_ray.scene.sample import MAX_FRAMES
from labgen_ray.scene.sharpness import motion_blur, undo_resampling
from labgen_ray.scene.standstill import find_standstills
from labgen_ray.scene.steps import Steps
from labgen_ray.scene.survey import survey_video
from labgen_ray.selection.tiles import TilePool
from labgen_ray.video.blanks import WithoutBlanks
from tests.scenes import STREET, dimmed, error, mosaic, shifted, street_frames, with_box


def survey(frames):
    return survey_video(frames if isinstance(frames, WithoutBlanks) else ArrayFrames(frames))


def plain_blend(pictures, costs):
    result = np.empty_like(pictures[0])
    steps = (costs * STEPS_PER_UNIT).astype(int)
    for y, x, channel in np.ndindex(result.shape):
        kept = sorted(range(len(pictures)), key=lambda t: (steps[t, y, x], -t))[:MAX_SAMPLES]
        weights = np.round(4096 * np.exp((steps[kept[0], y, x] - steps[kept, y, x]) / STEPS_PER_UNIT))
        values = pictures[kept, y, x, channel].astype(int)
        median = max(value for value in values if 2 * weights[values < value].sum() <= weights.sum())
        close = abs(values - median) <= TOLERANCE
        result[y, x, channel] = np.floor(np.average(values[close], weights=weights[close]) + 0.5)
    return result


@given(st.integers(0, 999), st.sampled_from([1, 2, 7, 110]), st.sampled_from([0, 2, 30]), st.integers(1, 3))
def test_blend_equals_its_definition_for_any_tiling(seed, count, spread, tiles):
    random = np.random.default_rng(seed)
    pictures = (random.integers(0, 216) + random.integers(0, 41, (count, 3, 4, 3))).astype(np.uint8)
    costs = (spread * random.random((count, 3, 4))).astype(np.float32)
    blended = blend_pictures(list(pictures), as_scores(costs), tiles)
    assert np.array_equal(blended, plain_blend(pictures, costs))
    coarse = as_scores(costs)[:, ::2, ::3].copy()
    streamed = blend_stream(
        lambda: pictures, coarse, pictures.shape[1:3], EIGHT_BITS, BYTES, TilePool(tiles=tiles), SILENT
    )
    with mock.patch("labgen_ray.scene.blend.BAND_BYTES", 1000):
        assert np.array_equal(blend_pictures(list(pictures), coarse, tiles), streamed)


def test_a_steady_video_is_left_untouched():
    frames = street_frames(30)
    assert all(
        np.array_equal(one.correct(f), f) for one, f in zip(survey(frames).frames, frames, strict=True)
    )


def test_blurred_frames_are_found():
    frames = street_frames(10)
    frames[4] = cv2.blur(frames[4], (5, 5))
    blurs = motion_blur(frames)
    assert blurs[4] > 0.2 > 4 * np.delete(blurs, 4).max()


@pytest.mark.parametrize(
    ("bright", "dim", "chosen"), [(70, 30, 0), (30, 70, -0.7), (50, 50, 0), (45, 55, 0), (0, 9, -0.7)]
)
def test_the_longest_lighting_is_chosen_or_the_brighter_of_two_equals(bright, dim, chosen):
    levels = np.array([-0.7] * dim + [0] * bright)
    assert np.array_equal(choose_lighting(levels), levels == chosen)


def test_dim_frames_are_brought_to_the_chosen_lighting():
    frames = street_frames(20)
    seen = frames[:12] + [dimmed(frame) for frame in frames[12:]]
    aligned = survey(seen).frames
    assert all(one.relighting.gain is None for one in aligned[:12])
    assert max(error(aligned[t].picture, frames[t]) for t in range(12, 20)) < 1.5


def test_a_boat_on_water_is_not_taken_for_a_patch_of_light():
    """Ripples never repeat, so no texture tells the scene from the boat."""
    frames = (120 + np.random.default_rng(0).normal(0, 6, (10, 240, 320, 1)).repeat(3, 3)).astype(np.uint8)
    frames[8:] //= 2
    frames[8:, 100:130, 60:260] = 90, 15, 20
    gain = np.exp(survey(frames).frames[9].relighting.gain)
    assert np.abs(gain - 2).max() < 0.1


def test_a_standstill_is_one_moment_despite_noise():
    frames = street_frames(6)
    grain = np.random.default_rng(0).normal(0, 2, (30, *STREET.shape))
    still = list((frames[2] + grain).clip(0, 255).astype(np.uint8))
    assert [len(moment) for moment in find_standstills(frames[:3] + still + frames[3:])] == [
        1,
        1,
        31,
        1,
        1,
        1,
    ]


def test_a_black_lead_in_with_a_time_stamp_is_dropped():
    black = cv2.putText(np.zeros_like(STREET), "12:00", (4, 12), cv2.FONT_HERSHEY_PLAIN, 0.8, (255,) * 3)
    kept = survey(WithoutBlanks(ArrayFrames([black] * 30 + street_frames(5)))).frames
    assert np.array_equal([one.picture for one in kept], street_frames(5))


def test_a_long_video_is_sampled_to_its_end():
    frames = [STREET[:40, :40]] * 2000 + [STREET[40:80, :40]]
    kept = survey(frames).frames
    assert len(kept) == MAX_FRAMES
    assert error(kept[-1].picture, frames[-1]) < error(kept[-1].picture, frames[0])


@pytest.mark.parametrize("order", [1, -1])
def test_the_judge_flags_the_picture_with_the_object(order):
    with_object, without = judge(*[with_box(STREET, 80)[:139, :171], STREET[:139, :171]][::order])[::order]
    assert with_object.shape == (139, 171)
    assert with_object[64:86, 84:106].min() > 1 > without.max()
    assert with_object[:, :70].max() < 0


@given(st.integers(0, 999), st.sampled_from([(1, 6), (6, 1)]))
def test_on_a_line_the_labels_are_the_cheapest_of_all(seed, shape):
    random = np.random.default_rng(seed)
    costs = random.integers(0, 2**20, (*shape, 3), np.int32) // 256
    seams = random.integers(0, 60, (*shape, 3, 3), np.uint8) * ~np.eye(3, dtype=bool)
    seams += seams.swapaxes(2, 3)

    def energy(labels):
        own, pairs = costs.reshape(6, 3), FINENESS * seams.reshape(6, 3, 3).astype(int)
        between = (pairs[k : k + 2, labels[k], labels[k + 1]].sum() for k in range(5))
        return own[range(6), labels].sum() + sum(between)

    # Halving whole numbers loses a little at each step.
    assert (
        energy(cheapest_labels(costs, seams, 30).ravel())
        <= min(map(energy, product(range(3), repeat=6))) + 12
    )


@pytest.mark.parametrize(("seam_cost", "is_whole"), [(0.01, False), (20, True)])
def test_seams_keep_an_object_whole(seam_cost, is_whole):
    pictures, costs = [with_box(STREET, 80), STREET], np.zeros((2, 144, 192), np.float32)
    costs[0], costs[1, 60:90, 80:92] = 0.5, 9
    unlike = unlike_montage(pictures, costs, np.full((144, 192), seam_cost, np.float32))
    assert unlike[0, 62:88, 82:90].max() < 0.1
    assert (unlike[0, 62:88, 82:108].max() < 0.1) == is_whole


def test_what_resampling_blurs_is_partly_restored():
    sharp = cv2.resize(mosaic(), (200, 166), interpolation=cv2.INTER_AREA)
    shifts = np.random.default_rng(0).uniform(-0.5, 0.5, (16, 2))
    mean = (
        np.mean([shifted(shifted(sharp, shift), -shift) for shift in shifts], axis=0).round().astype(np.uint8)
    )
    assert error(undo_resampling(mean), sharp) < 0.8 * error(mean, sharp)


def test_frames_that_are_nearly_black_and_flicker_are_in_another_lighting():
    night = [np.full_like(STREET, level) for level in (4, 5, 4, 5)]
    found = survey_video(ArrayFrames([STREET] * 6 + night), for_motion=True, steps=Steps(registration=False))
    assert [lighting.own[0] for lighting in found.lightings[:2]] == [0, 6]
    assert found.lightings[0].own == list(range(6))


@pytest.mark.slow
@pytest.mark.parametrize(("is_rarely_free", "readings"), [(False, 1), (True, 2)])
def test_a_large_video_is_read_again_only_for_a_place_that_few_frames_show(
    monkeypatch, is_rarely_free, readings
):
    monkeypatch.setattr("labgen_ray.scene.sample.MOST_USUAL", 24)
    scene = mosaic()[:400]
    free = range(58, 67) if is_rarely_free else range(30, 120)
    frames = [scene.copy() for _ in range(120)]
    for t, frame in enumerate(frames):
        frame[300:340, 4 * t : 4 * t + 40] = 20, 20, 200
        if t not in free:
            frame[100:180, 200:260] = 200, 20, 20
    video = mock.Mock(wraps=ArrayFrames(frames))
    picture = auto(video, TilePool()).picture
    assert video.sample_shots.call_count + video.sample.call_count == readings
    assert np.abs(picture.astype(int) - scene).max() < 20
    assert np.array_equal(auto(ArrayFrames(frames), TilePool(memory=10**8)).picture, picture)


def test_levelling_takes_the_step_out_of_a_seam_and_leaves_edges_alone():
    dim, bright = STREET // 2, STREET // 2 + 30
    is_right = np.indices(STREET.shape[:2])[1] >= 90
    patchwork = np.where(is_right[..., None], bright, dim)
    levelled = Montage(patchwork, [dim, bright], 20 * np.float32([is_right, ~is_right])).levelled()
    assert np.abs(np.diff(levelled.astype(int) - dim, axis=1)).max() <= 2
    assert np.array_equal(levelled[:, [0, -1]], patchwork[:, [0, -1]])
