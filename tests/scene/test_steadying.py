"""Bringing frames to one view, on drawn scenes whose poses are known."""

import cv2
import numpy as np
import pytest

from labgen_ray.core.pictures import places_of
from labgen_ray.errors import VideoError
from labgen_ray.registration import pose as poses
from labgen_ray.registration.pose import Pose
from labgen_ray.scene.steadying import steady
from tests.scenes import STREET, error, mosaic, seen_from, shifted, street_frames

CENTRE = np.array([96, 72, 1])


def steadied(frames, weights=None, **more):
    weights = np.ones(len(frames)) if weights is None else weights
    return steady(frames, weights, **{"photographs": False} | more)


def shifts_of(found):
    return np.array([(pose.matrix @ CENTRE - CENTRE)[:2] for pose in found.poses.values()])


def test_shaken_frames_are_brought_to_the_mean_pose():
    shifts = np.random.default_rng(0).normal(0, 2.5, (20, 2))
    shifts -= shifts.mean(axis=0)
    found = steadied(list(map(shifted, street_frames(20), shifts, strict=True)))
    assert np.abs(shifts_of(found) - shifts).max() < 0.3
    furthest_right = found.poses[shifts[:, 0].argmax()].unseen()
    assert (furthest_right[72, -1], furthest_right[72, 0], found.has_other_views) == (1, 0, False)


def test_the_mean_pose_is_that_of_the_whole_video_and_not_of_its_sample():
    shifts = np.random.default_rng(0).normal(0, 2, (40, 2)) + np.tile([[1.5, 0], [-1.5, 0]], (20, 1))
    frames = [shifted(STREET, shift) for shift in shifts]
    found = steadied(frames[::2], whole_video=frames)
    assert np.abs(shifts_of(found) - (shifts - shifts.mean(axis=0))[::2]).max() < 0.2


def test_a_standstill_does_not_set_the_pose_of_a_trembling_camera():
    shifts = np.vstack([np.random.default_rng(0).normal(0, 0.3, (20, 2)), [[0.8, 0]] * 40])
    found = steadied([shifted(STREET, shift) for shift in shifts], np.repeat([1, 1 / 40], [20, 40]))
    assert abs(shifts_of(found)[-1, 0] - 0.8) < 0.25


def test_a_large_moving_thing_is_not_taken_for_the_camera():
    frames = [STREET.copy() for _ in range(20)]
    for t, frame in enumerate(frames):
        frame[70:, 3 * t : 3 * t + 110] = STREET[10:84, 40:150]
    assert steadied(frames).poses == dict.fromkeys(range(20))


def test_photographs_with_perspective_and_parallax_get_the_framing_of_one():
    random, corners = np.random.default_rng(0), np.float32([[0, 0], [400, 0], [400, 300], [0, 300]])
    places, photographs = places_of((300, 400)), []
    for _ in range(5):
        moves = 100 + random.normal(0, 10, 2) + random.normal(0, 3, (4, 2))
        matrix = cv2.getPerspectiveTransform(corners, corners + np.float32(moves))
        nearer = np.exp(-np.square((places[..., 1:] - 220) / 90)) * random.normal(0, 3, 2)
        where = cv2.perspectiveTransform(np.float32(places + nearer), matrix)
        photographs.append(cv2.remap(mosaic(), where, None, cv2.INTER_CUBIC))
    found = steadied(photographs, photographs=True).poses
    (framing,) = (photographs[k] for k, pose in found.items() if pose is None)
    inner = np.s_[45:-45, 45:-45]
    errors = [error(pose.align(photographs[k])[inner], framing[inner]) for k, pose in found.items() if pose]
    assert len(errors) == 4
    assert max(errors) < 2.5


def test_a_pose_means_the_same_at_any_size_and_in_any_bands(monkeypatch):
    bend = np.random.default_rng(0).normal(0, 1, (3, 4, 2)).astype(np.float32)
    pose = Pose(np.array([[1.02, 0.01, 3], [0, 0.99, -2], [1e-4, 0, 1]]), (72, 96), bend)
    smooth = cv2.GaussianBlur(STREET, (0, 0), 2)
    large, small = pose.align(smooth), pose.align(cv2.resize(smooth, (96, 72), interpolation=cv2.INTER_AREA))
    assert (
        error(cv2.resize(large, (96, 72), interpolation=cv2.INTER_AREA), small)
        < 0.5
        < error(large, smooth) / 8
    )
    monkeypatch.setattr(poses, "BAND_PIXELS", 1000)
    assert np.abs(pose.align(smooth).astype(int) - large).max() <= 1


def along(times, xs, zooms=(1, 1)):
    return [seen_from(np.interp(t, times, xs), np.interp(t, [0, 20], zooms)) for t in range(40)]


@pytest.mark.parametrize(
    ("frames", "held"),
    [
        (lambda: along([0, 12, 28, 39], [100, 300, 300, 500]), range(12, 29)),
        (lambda: along([0], [300], (2.2, 1)), range(20, 40)),
        (
            lambda: [seen_from((100, 300, 300, 500)[t // 5 % 4]) for t in range(40)],
            [*range(5, 15), *range(25, 35)],
        ),
        (lambda: along([0], [300])[:16] + street_frames(24), range(16, 40)),
    ],
    ids=["pan", "zoom", "patrol", "cut"],
)
def test_of_a_moving_camera_the_view_that_is_held_longest_is_kept(frames, held):
    found = steadied(frames())
    assert found.has_other_views
    assert [t for t, pose in found.poses.items() if pose is None] == list(held)
    assert len(found.poses) <= len(held) + 2


def test_a_pan_that_never_rests_is_refused_though_its_caption_does():
    with pytest.raises(VideoError, match="holds no view"):
        steadied(along([0, 39], [100, 500]))


def test_unrelated_pictures_are_refused():
    pictures = [cv2.resize(mosaic(seed)[:120, :160], (192, 144)) for seed in range(6)]
    with pytest.raises(VideoError, match="different scenes"):
        steadied(pictures, photographs=True)


def test_a_short_title_is_left_out():
    title = cv2.putText(np.full_like(STREET, 40), "Day 7", (20, 80), cv2.FONT_HERSHEY_PLAIN, 3, (255,) * 3, 3)
    assert list(steadied([title] * 2 + street_frames(38)).poses) == list(range(2, 40))


def test_something_large_that_crosses_a_plain_wall_is_no_pan():
    frames = [np.full_like(STREET, 150) for _ in range(30)]
    for t, frame in enumerate(frames):
        frame[22:122, 4 * t : 4 * t + 70] = mosaic()[:200:2, :140:2]
    found = steadied(frames)
    assert (len(found.poses), found.has_other_views) == (30, False)


def test_a_plain_arena_keeps_the_frames_from_which_its_only_detail_has_gone():
    empty = np.full_like(STREET, 150)
    occupied = empty.copy()
    for x, y in ((20, 20), (130, 30), (70, 90)):
        occupied[y : y + 35, x : x + 45] = mosaic()[y : y + 140 : 4, x : x + 180 : 4]
    assert len(steadied([empty] * 3 + [occupied] * 37).poses) == 40
