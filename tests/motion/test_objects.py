"""From masks to objects, tracks and events."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from labgen_ray import MovingObject, detect_motion
from labgen_ray.detection.frame import Patch
from labgen_ray.tracking.blobs import find_blobs, with_fragments_joined
from labgen_ray.tracking.events import EventFinder
from tests.motion.drawing import arena, noisy, with_disc


@given(st.integers(0, 999), st.integers(1, 9))
def test_blobs_are_the_connected_components(seed, least):
    mask = np.uint8(255) * (np.random.default_rng(seed).random((20, 30)) < 0.15)
    plain = sorted(
        (box[4], box[0] + 7, box[1] + 5, *box[2:4]) for box in cv2.connectedComponentsWithStats(mask)[2][1:]
    )
    found = sorted((blob.area, *blob.box) for blob in find_blobs(Patch(mask, 5, 7), least))
    assert found == [one for one in plain if one[0] >= least]


def paths_of(frames, **settings):
    paths = {}
    for one in (one for moment in detect_motion(noisy(frames), **settings) for one in moment.objects):
        paths.setdefault(one.track, []).append(one)
    return list(paths.values())


@pytest.mark.parametrize(
    "reading", [{}, {"scale": 0.5}, {"crop": (9, 15, 150, 90), "step": 2, "start": 0.5, "fps": 10}]
)
def test_places_and_times_are_those_of_the_input(reading):
    def place(t):
        return 25.3 + 3.1 * t, 40.7 + 0.9 * t

    (path,) = paths_of([with_disc(arena(), *place(t)) for t in range(36)], **reading)
    assert len(path) == (16 if "step" in reading else 36)
    for one in path:
        assert one.time == pytest.approx((one.frame - 1) / reading.get("fps", 25))
        assert np.hypot(*np.subtract((one.x, one.y), place(one.frame - 1))) < 1
        assert one.area == pytest.approx(np.pi * 7**2, rel=0.25)
        assert (one.left + one.width / 2, one.top + one.height / 2) == pytest.approx((one.x, one.y), abs=2.5)


def test_a_known_count_keeps_animals_apart_that_touch_and_ignores_a_crumb():
    def frame(t):
        return with_disc(with_disc(with_disc(arena(), 20 + 3 * t, 54), 140 - 3 * t, 66), 10 + 2 * t, 100, 3)

    frames = list(map(frame, range(40)))
    rightwards, leftwards = sorted(paths_of(frames, count=2), key=lambda path: path[0].x)
    assert [one.x for one in rightwards] == pytest.approx(range(20, 140, 3), abs=3)
    assert [one.x for one in leftwards] == pytest.approx(range(140, 20, -3), abs=3)
    assert max(one.y for path in paths_of(frames) for one in path) > 90
    assert max(one.y for path in paths_of(frames, min_area=90) for one in path) < 90


def test_a_hand_does_not_take_an_animals_track():
    frames = [with_disc(arena(), 20 + 2 * t, 100) for t in range(60)]
    for t in (*range(8), *range(30, 36)):
        frames[t] = with_disc(frames[t], 60 + t, 35, 28, (200, 120, 90))
    (path,) = paths_of(frames, count=1)
    assert [one.x for one in path] == pytest.approx(range(20, 140, 2), abs=1)


def events_of(*tracks):
    """Each track is its x by frame, at ten frames a second."""
    finder = EventFinder()
    for t in range(1000):
        seen = [(n, track[t]) for n, track in enumerate(tracks) if t in track]
        finder.add(t / 10, [MovingObject(t, t / 10, n, x, 50, 100, x - 5, 45, 10, 10) for n, x in seen])
    return finder.finish()


def walk(first, last, x=0):
    return {t: x + t - first for t in range(first, last + 1)}


def rest(first, last, x):
    return dict.fromkeys(range(first, last + 1), x)


def test_an_event_runs_from_an_objects_first_frame_to_its_last():
    first, second = events_of(walk(20, 60, 10), walk(50, 80, 200), walk(300, 310))
    assert first[:9] == (2, 8, 20, 80, 200, 5, 45, 230, 10)
    assert second[:5] == (30, 31, 300, 310, 100)


@pytest.mark.parametrize(("pause", "count"), [(100, 1), (500, 2)])
def test_only_a_long_pause_ends_an_event(pause, count):
    assert len(events_of(walk(0, 30) | rest(30, 30 + pause, 30) | walk(30 + pause, 60 + pause, 30))) == count


def test_a_flicker_and_a_parked_car_are_no_events():
    assert events_of(rest(10, 12, 70), rest(0, 999, 300)) == []
    (event,) = events_of(rest(0, 999, 300), walk(500, 520))
    assert (event.peak_area, event.width) == (100, 30)


def test_a_fragment_joins_its_owner_but_an_equal_or_a_stranger_does_not():
    mask = np.zeros((60, 90), np.uint8)
    mask[10:30, 10:20] = mask[32:36, 12:15] = mask[10:30, 22:32] = mask[50:54, 60:63] = 255
    blobs = with_fragments_joined(find_blobs(Patch(mask), 1))
    assert sorted((blob.area, len(blob.values)) for blob in blobs) == [(12, 4), (200, 20), (212, 26)]
