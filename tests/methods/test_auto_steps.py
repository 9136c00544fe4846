"""Each step of `auto` that needs no network, on drawn scenes."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from labgen_ray.core.frames import ArrayFrames
from labgen_ray.methods.auto.blend import MAX_SAMPLES, STEPS_PER_UNIT, TOLERANCE, blend_pictures
from labgen_ray.methods.auto.candidates import SMEAR_COST, find_candidates, least_motion, pick_key_moments
from labgen_ray.methods.auto.confidence import confidence_map
from labgen_ray.methods.auto.draft import Draft
from labgen_ray.methods.auto.left_objects import Sighting, remove_left_objects
from labgen_ray.methods.auto.lighting import choose_lighting, find_lighting
from labgen_ray.methods.auto.self_taught import guess_labels
from labgen_ray.methods.auto.standstill import find_moments
from labgen_ray.methods.auto.survey import MAX_FRAMES, survey_video
from labgen_ray.registration.shake import find_poses, motion_blur
from labgen_ray.selection.tiles import TilePool
from labgen_ray.video.blanks import WithoutBlanks
from tests.files import noise
from tests.scenes import STREET, dimmed, error, shifted, street_frames, with_box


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
    blended = blend_pictures(list(pictures), list(costs), TilePool(tiles=tiles))
    assert np.array_equal(blended, plain_blend(pictures, costs))


def test_shaken_frames_are_brought_to_the_mean_pose():
    shifts = np.random.default_rng(0).normal(0, 2.5, (20, 2))
    shifts -= shifts.mean(axis=0)
    poses = find_poses(list(map(shifted, street_frames(20), shifts)))
    centre = (96, 72, 1)
    assert np.abs([(pose.matrix @ centre - centre)[:2] for pose in poses] - shifts).max() < 0.3
    furthest_right = poses[shifts[:, 0].argmax()].unseen()
    assert (furthest_right[72, -1], furthest_right[72, 0]) == (1, 0)


def test_a_steady_video_is_left_untouched():
    frames = street_frames(30)
    views = survey_video(ArrayFrames(frames)).views
    assert all(np.array_equal(view.correct(f), f) for view, f in zip(views, frames, strict=True))


def test_a_large_moving_thing_is_not_taken_for_the_camera():
    frames = [STREET.copy() for _ in range(20)]
    for t, frame in enumerate(frames):
        frame[70:, 3 * t : 3 * t + 110] = STREET[10:84, 40:150]
    assert find_poses(frames) == [None] * 20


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
    relightings = find_lighting(seen)
    assert relightings[:12] == [None] * 12
    assert max(error(relightings[t].apply(seen[t]), frames[t]) for t in range(12, 20)) < 1.5


def test_a_standstill_is_one_moment_despite_noise():
    frames = street_frames(6)
    grain = np.random.default_rng(0).normal(0, 2, (30, *STREET.shape))
    still = list((frames[2] + grain).clip(0, 255).astype(np.uint8))
    assert [len(moment) for moment in find_moments(frames[:3] + still + frames[3:])] == [1, 1, 31, 1, 1, 1]


def test_a_long_standstill_gets_one_key_frame():
    moments = [range(t, t + 1) for t in range(60)] + [range(60, 240)]
    keys = pick_key_moments(moments)
    assert (keys.count(60), len(keys) > 18) == (1, True)


def test_a_black_lead_in_with_a_time_stamp_is_dropped():
    black = cv2.putText(np.zeros_like(STREET), "12:00", (4, 12), cv2.FONT_HERSHEY_PLAIN, 0.8, (255,) * 3)
    survey = survey_video(WithoutBlanks(ArrayFrames([black] * 30 + street_frames(5))))
    assert np.array_equal([frame for _, frame in survey.full_size()], street_frames(5))


def test_a_long_video_is_sampled_to_its_end():
    frames = [STREET[:40, :40]] * 2000 + [STREET[40:80, :40]]
    views = survey_video(ArrayFrames(frames)).views
    assert len(views) == MAX_FRAMES
    assert error(views[-1].picture, frames[-1]) < error(views[-1].picture, frames[0])


def test_motion_is_high_only_where_every_neighbour_differs():
    moving = [with_box(STREET, x) for x in (20, 32, 44)]
    motion = least_motion(moving[1], [moving[0], moving[2]])
    assert motion[75, 45] > 0.2 > 0.05 > motion[75, 170]
    assert least_motion(moving[1], moving).max() < 0.01


def test_a_first_guess_that_no_frame_shows_is_handicapped():
    frames = [STREET.copy() for _ in range(30)]
    for frame, patch in zip(frames, noise(30, 30, 30), strict=True):
        frame[60:90, 80:110] = patch
    candidates, _ = find_candidates(survey_video(ArrayFrames(frames)), TilePool())
    assert candidates[-1].handicap[75, 95] > SMEAR_COST / 2
    assert candidates[-1].handicap[20, 20] < 0.1


def test_what_differs_from_the_guess_is_labelled_foreground():
    labels = guess_labels(with_box(STREET, 40), STREET)
    assert labels[62:88, 42:68].all()
    assert labels.sum() < 34 * 34


@pytest.mark.parametrize("held_has_the_box", [True, False])
def test_of_two_stable_states_the_one_without_an_object_wins(held_has_the_box):
    floor = np.random.default_rng(0).integers(120, 128, STREET.shape, np.uint8)
    states = [with_box(floor, 80), floor]
    nothing = np.zeros(floor.shape[:2], np.float32)
    sightings = [Sighting(picture, nothing, nothing == 0) for picture in states * 4]
    cleared, replaced = remove_left_objects(
        states[not held_has_the_box], nothing, sightings, trust_one_sighting=False
    )
    assert np.array_equal(cleared, floor)
    assert replaced.any() == held_has_the_box


def test_confidence_is_low_where_rarely_uncovered_or_where_it_looks_like_foreground():
    frames = [STREET] + [with_box(STREET, 20 + t % 2) for t in range(39)]
    foreground = np.zeros(STREET.shape[:2], np.float32)
    foreground[:, 150:] = 0.8
    draft = Draft(STREET, np.full_like(foreground, 0.2), foreground)
    rare, clear, suspect = confidence_map(survey_video(ArrayFrames(frames)).views, draft)[75, [35, 100, 170]]
    assert (rare < 0.2, clear, suspect) == (True, 1, 0)
