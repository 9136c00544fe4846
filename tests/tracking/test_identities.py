"""Who is who, and where."""

import warnings
from contextlib import nullcontext

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.tracks import scores
from labgen_ray import LabgenWarning, detect_motion
from labgen_ray.setups.schema import NO_SETUP
from labgen_ray.tracking.animals import Build
from labgen_ray.tracking.blobs import Patch, find_blobs
from labgen_ray.tracking.following import NOBODY, Following
from labgen_ray.tracking.summary import summary_of
from labgen_ray.tracking.tracks import Ledger
from tests.motion.drawing import arena, noisy, with_disc
from tests.tracking.drawing import filmed, miss, read, tracks_in, with_animal

T = np.arange(60)
ACROSS, DOWN = 20 + 2 * T + 60j, 80 + 1j * (15 + 1.5 * T)


@pytest.fixture(autouse=True)
def no_other_warnings():
    warnings.simplefilter("error", LabgenWarning)
    warnings.simplefilter("error", RuntimeWarning)


@pytest.mark.parametrize("count", [2, None])
def test_two_that_cross_at_a_right_angle_go_straight_on(count):
    down, across = tracks_in(filmed(ACROSS, DOWN), count=count).values()
    assert (len(across), len(down)) == (60, 60)
    assert max(miss(across, ACROSS), miss(down, DOWN)) < 3
    assert [across[t]["state"] for t in (0, 30, 59)] == ["seen", "touching", "seen"]
    assert min(row["confidence"] for row in across) > 0.9


def meeting():
    """Two run into one place, lie on each other, and each goes back, which no motion can tell."""
    way = np.r_[np.linspace(60, 0, 50), np.zeros(20), np.linspace(0, 60, 50)]
    return 80 + 60j - way, 80 + 60j + way * np.exp(0.3j)


def test_looks_tell_apart_what_motion_cannot():
    paths = meeting()
    tracks = tracks_in(filmed(*paths, looks=[{}, {"colour": (20, 60, 110)}]), count=2)
    assert all(miss(rows[-30:], path) < 2 for rows, path in zip(tracks.values(), paths, strict=True))


def test_twins_that_lay_on_each_other_are_doubtful():
    with pytest.warns(LabgenWarning, match=r"may have been confused.*track \d before frame (8|9)\d"):
        tracks = tracks_in(filmed(*meeting()), count=2)
    assert (tracks[1][0]["confidence"], tracks[1][-1]["confidence"] < 0.9) == (1, True)


def test_two_that_touch_from_the_first_frame_are_two():
    gaps = 3.5 + (T - 15).clip(0, 25)
    upper, lower = (20 + 2 * T + 1j * (60 + way * gaps) for way in (-1, 1))
    tracks = tracks_in(filmed(upper, lower), count=2)
    assert [len(rows) for rows in tracks.values()] == [60, 60]
    assert max(miss(tracks[1], upper), miss(tracks[2], lower)) < 4


@pytest.mark.parametrize(("hidden", "rows"), [(10, 150), (70, 80)])
def test_a_short_gap_is_bridged_and_a_long_one_is_reported(hidden, rows):
    path = 20 + 0.8 * np.arange(150) + 60j
    seen = np.where((np.arange(150) - 40) // hidden == 0, np.nan, path)
    with (
        pytest.warns(LabgenWarning, match="not met: for 2.80 s, from frame 41 to 110")
        if rows < 150
        else nullcontext()
    ):
        (track,) = tracks_in(filmed(seen), count=1).values()
    assert len(track) == rows and miss(track, path) < 1
    bridged = [row for row in track if row["state"] == "bridged"]
    assert [row["changed"] for row in bridged] == [None] * (rows + hidden - 150)


def test_one_that_is_missed_in_every_third_frame_keeps_its_track():
    (track,) = tracks_in(filmed(np.where(T % 3 == 1, np.nan, ACROSS)), fps=60).values()
    assert len(track) == 60 and miss(track, ACROSS) < 1


@given(st.integers(0, 9999), st.integers(1, 40), st.sampled_from([None, 1, 3]), st.sampled_from([0.04, 5]))
def test_whatever_comes_each_track_has_one_row_to_a_frame(seed, length, count, interval):
    random, picture = np.random.default_rng(seed), np.zeros((60, 80, 3), np.uint8)
    build = Build(1, 8, (5, 900), 70, np.array([6.0, 6.0]), np.zeros(3), True) if count and seed % 2 else None
    following, ledger = Following(NOBODY.framing, (), count, build), Ledger()
    places = random.uniform(0, (80, 60), (5, 2))
    for t in range(length):
        places, mask = (places + random.normal(0, 3, places.shape)) % (80, 60), np.zeros((60, 80), np.uint8)
        for place in places[random.random(5) < seed % 5 / 4].astype(int).tolist():
            cv2.circle(mask, place, int(random.integers(3, 7)), 255, cv2.FILLED)
        followed = following.follow(find_blobs(Patch(mask), 1), picture, t * interval)
        shown = followed.numbers[followed.numbers > 0].tolist()
        assert len({*shown}) == len(shown) == min(count or 99, len(followed.bodies))
        ledger.add(t + 1, t * interval, followed.bodies, followed.blobs)
    tracks = ledger.tracks(following, (60, 80))
    assert all((np.diff(rows["frame"]) > 0).all() for rows in tracks.each())
    assert tracks.rows["track"].max(initial=0) <= (count or np.inf)
    assert np.isfinite(tracks.rows["place"]).all() and (np.abs(tracks.rows["confidence"] - 0.5) <= 0.5).all()
    assert len(summary_of(tracks, NO_SETUP, {})) == (count or len({*tracks.rows["track"]}))


def test_a_count_that_is_too_low_is_reported():
    with pytest.warns(LabgenWarning, match="more moved than the count of 1"):
        assert len(tracks_in(filmed(ACROSS - 30j, ACROSS + 30j), count=1)) == 1


def test_a_count_that_is_too_high_invents_nobody():
    floor = cv2.line(arena().copy(), (5, 20), (150, 20), (40, 40, 40), 2)
    with pytest.warns(LabgenWarning, match="count of 2 is not met: throughout"):
        assert (
            len(tracks_in(filmed(ACROSS, floor=with_disc(floor, 30, 100, 6, (90, 160, 220))), count=2)) == 1
        )


def test_one_that_never_moves_is_found_by_its_likeness():
    still = np.full(60, 120 + 100j)
    with pytest.warns(LabgenWarning, match=r"what rests at 1\d\d,9\d,.* is taken for an animal"):
        _, found = tracks_in(filmed(ACROSS, still), count=2).values()
    assert len(found) == 60 and miss(found, still) < 1
    assert {row["changed"] for row in found} == {0}


def test_in_a_time_lapse_one_animal_is_one_track():
    places = np.random.default_rng(0).uniform((20, 20), (140, 100), (40, 2)) @ [1, 1j]
    (track,) = tracks_in(filmed(places), count=1, fps=0.1).values()
    assert len(track) == 40 and miss(track, places) < 1


@pytest.mark.parametrize("count", [1, None])
@pytest.mark.parametrize("company", ["cable", "reflection"])
def test_the_place_is_on_the_body(company, count):
    def frame(x):
        if company == "cable":
            floor = cv2.line(arena().copy(), (x, 60), (80, 0), (50, 50, 50), 2)
        else:
            floor = cv2.addWeighted(arena(), 0.7, with_animal(arena(), x, 44, length=36, width=18), 0.3, 0)
        return with_animal(floor, x, 60, length=36, width=18)

    tracks = tracks_in(noisy([frame(x) for x in 20 + 2 * T]), count=count)
    assert miss(max(tracks.values(), key=len), ACROSS) < 2


def test_the_heading_is_that_of_the_head_even_at_rest():
    turns = np.r_[np.linspace(0, 4, 70), np.full(30, 4)]
    (track,) = tracks_in(filmed(80 + 60j + 40 * np.exp(-1j * turns)), count=1).values()
    errors = [row["heading"] for row in track] - np.degrees(turns) - 90
    assert np.abs((errors + 180) % 360 - 180).max() < 8


def test_a_swarm_is_found_and_followed():
    homes = (np.arange(20, 460, 26)[:, None] + 1j * np.arange(20, 350, 26)).ravel()
    paths = homes + 7 * np.exp(
        1j * (np.random.default_rng(0).uniform(0, 7, len(homes)) + 0.4 * np.arange(30)[:, None])
    )
    frames = [np.full((360, 470, 3), 190, np.uint8) for _ in paths]
    for frame, places in zip(frames, paths, strict=True):
        for place in places:
            cv2.circle(frame, (round(place.real), round(place.imag)), 3, (50, 50, 50), cv2.FILLED)
    tracks = tracks_in(noisy(frames))
    assert len(tracks) == len(homes) and min(map(len, tracks.values())) >= 29


def test_python_gives_each_arena_its_numbers_as_it_goes():
    arenas = np.zeros((120, 160), np.uint8)
    arenas[5:55], arenas[65:115] = 255, 255
    lower = np.where(T > 20, np.nan, ACROSS + 30j)
    for moment in detect_motion(filmed(np.where(T < 5, np.nan, ACROSS - 30j), lower), count=1, arenas=arenas):
        expected = [(1, 1)] * (moment.frame > 5) + [(2, 2)] * (moment.frame <= 21)
        assert [(one.track, one.arena) for one in moment.objects] == expected


def test_real_fish_keep_their_identities(shared):
    warnings.simplefilter("ignore", LabgenWarning)
    tracks_in(shared / "data/tracks/zebrafish.mp4", count=14)
    assert len(read("tracks.csv")) == 14 * 200
    assert scores(shared / "data/tracks/zebrafish.csv", "tracks.csv")[0] >= 0.85
