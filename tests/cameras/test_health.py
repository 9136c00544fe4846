"""What happens to a camera is found, dated and remembered."""

import csv

import cv2
import numpy as np
import pytest

from labgen_ray.cameras.prometheus import as_metrics
from labgen_ray.video.images import read_image
from tests.cameras.site import NOON, SCENE, Site
from tests.files import at, save_video
from tests.scenes import STREET, dimmed, mosaic, shifted, street_frames


@pytest.fixture(params=["every=1h", "last=1h"])
def site(tmp_path, request):
    return Site(tmp_path, request.param)


@pytest.fixture
def hourly(tmp_path):
    return Site(tmp_path)


def at_night(picture):
    return np.repeat(0.6 * picture[..., :1], 3, axis=2)


def with_bag(picture, colour=(10, 10, 250)):
    picture = picture.copy()
    picture[150:168, 200:217] = colour  # 0.3% of the view
    return picture


def warped(turn=0, zoom=1):
    move = cv2.getRotationMatrix2D((183.5, 135.5), turn, zoom)
    return cv2.warpAffine(SCENE, move, (368, 272), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)


def test_the_same_file_twice_has_not_moved(hourly):
    content = hourly.record(0).read_bytes()
    hourly.record(1).write_bytes(content)
    row = hourly.run()
    assert (row["shift_x"], row["shift_y"], row["changed_area"], row["attention"]) == (0, 0, 0, "")


def test_a_bump_holds_until_the_camera_is_moved_back(site):
    for hour, shift in enumerate([0, -8, -8, -8, 0]):
        site.record(hour, dimmed(shifted(SCENE, (shift, 0))) if hour == 2 else shifted(SCENE, (shift, 0)))
        row = site.run()
        assert row["attention"] == "bumped by 8.0 pixels" * bool(shift)
        assert (row["shift_x"] or 0, row["changed_area"] or 0) == pytest.approx((shift, 0), abs=0.05)
    (event,) = site.history()
    assert (event["began"], event["ended"], event["holds"]) == (
        "2026-07-01T130000Z",
        "2026-07-01T160000Z",
        False,
    )


def test_a_bump_long_before_the_run_is_reported_until_it_is_accepted(hourly):
    for hour in range(6):
        hourly.record(hour, shifted(SCENE, (0, 5 * (hour > 0))))
    assert "bumped" in hourly.run()["attention"]
    assert "bumped" in hourly.run()["attention"]
    assert 'labgen_camera_alert{camera="gate",alert="moved"} 1\n' in (hourly.out / "cameras.prom").read_text()
    assert hourly.run("accept=[gate]")["attention"] == ""
    hourly.record(6, shifted(SCENE, (0, 5)))
    assert hourly.run()["attention"] == ""
    assert [(one["began"], one["outcome"]) for one in hourly.history()] == [
        ("2026-07-01T130000Z", "accepted")
    ]


@pytest.mark.parametrize(
    ("picture", "words"),
    [
        (warped(turn=-3), "turned by +3.0°"),
        (warped(zoom=1.05), "zoomed by +5.0%"),
        (cv2.GaussianBlur(SCENE, (0, 0), 2.5), "out of focus"),
        (cv2.GaussianBlur(SCENE, (0, 0), 60) // 2, "blank or dark picture"),
        (mosaic(1)[:272, :368], "it shows another view"),
        (dimmed(SCENE), ""),
        (at_night(SCENE), ""),
    ],
    ids=["turned", "zoomed", "blurred", "covered", "elsewhere", "dusk", "night"],
)
def test_each_fault_has_its_own_name(hourly, picture, words):
    for hour, one in enumerate([SCENE, picture, picture]):
        hourly.record(hour, one)
    assert hourly.run()["attention"] == words
    hourly.record(3)
    assert hourly.run()["attention"] == ""
    assert [(one["began"], one["holds"]) for one in hourly.history()] == [
        ("2026-07-01T130000Z", False)
    ] * bool(words)


def test_a_frozen_camera_and_whoever_is_in_its_last_frame(hourly):
    for hour in (0, 0.5, 1, 1.5):
        hourly.record(hour, *[with_bag(SCENE)] * (hour >= 1), noise=2 * (hour < 1))
    assert hourly.run()["attention"] == "frozen"


def test_a_bag_is_followed_through_the_night(site):
    bag = with_bag(SCENE)
    for hour, one in enumerate([at_night(SCENE), SCENE, bag, at_night(bag), dimmed(bag), SCENE]):
        site.record(hour, one)
        assert ("of the view" in site.run()["attention"]) == (2 <= hour < 5)
    (event,) = site.history()
    assert (event["began"], event["ended"]) == ("2026-07-01T140000Z", "2026-07-01T170000Z")
    assert [event[key] for key in ("left", "top", "width", "height")] == pytest.approx(
        [200, 150, 17, 18], abs=3
    )
    before, after = (
        read_image(at(site.out / event["pictures"] / f"{name}.jpg")) for name in ("before", "after")
    )
    assert after[159, 208, 0] < 40 < before[159, 208, 0]


def test_a_shadow_moves_on_and_a_grey_box_does_not(hourly):
    floor = cv2.rectangle(SCENE.copy(), (60, 90, 250, 120), (170, 170, 170), cv2.FILLED)
    hourly.record(0, floor)
    for hour in range(1, 7):
        picture = floor.copy()
        picture[100:140, 60 + 25 * hour : 100 + 25 * hour] = 100
        picture[170:200, 100:130] = 100
        hourly.record(hour, picture)
    hourly.run()
    (event,) = hourly.history()
    assert (event["began"], event["holds"], event["top"] > 160) == ("2026-07-01T130000Z", True, True)


def test_a_branch_in_the_wind_is_no_change_and_a_bag_beside_it_is(hourly):
    chance = np.random.default_rng(0)
    for hour in range(3):
        frames = np.array([with_bag(SCENE) if hour else SCENE] * 12)
        for frame in frames if hour else ():
            left = 60 + chance.integers(20)
            frame[60:100, left : left + 26] = 0, 250, 0
        save_video(hourly.folder / f"in/gate/{NOON + 3600 * hour:.0f}.mkv", frames)
    hourly.run()
    assert [event["left"] for event in hourly.history()] == pytest.approx([200], abs=3)


def test_a_bag_in_a_moving_shadow_is_found(hourly):
    hourly.record(0)
    for hour in (1, 2):
        picture = with_bag(SCENE)
        picture[120:200, 150 + 20 * hour : 220 + 20 * hour] //= 2
        hourly.record(hour, picture)
    hourly.run()
    (event,) = hourly.history()
    assert (event["began"], event["left"]) == ("2026-07-01T130000Z", pytest.approx(200, abs=3))


def test_motion_events_have_the_time_of_day(hourly):
    frames = [STREET] * 30 + street_frames(160)[20:60] + [STREET] * 30
    for second in (0, 5):
        save_video(hourly.folder / f"in/gate/{NOON + second:.0f}.mkv", frames[10 * second :][:50])
    assert hourly.run("motion=true")["motion_events"] == 1
    with (hourly.out / "gate/motion/2026-07-01T120000Z.csv").open() as file:
        (event,) = csv.DictReader(file)
    assert (event["start"], event["end"]) == (
        "2026-07-01T12:00:03.000+00:00",
        "2026-07-01T12:00:06.900+00:00",
    )


def test_a_cameras_name_stays_text_for_prometheus():
    lines = as_metrics({'a"} 9\nb\\': ["frozen"]}, {}, {}, 5).splitlines()
    assert 'labgen_camera_alert{camera="a\\"} 9\\nb\\\\",alert="frozen"} 1' in lines
    assert all(line.startswith(("# ", "labgen_")) for line in lines)
