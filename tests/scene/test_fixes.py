"""Regions that are taken from a frame, or removed."""

import cv2
import numpy as np
import pytest

from labgen_ray import LabgenError, LabgenWarning, make_plate, read_video
from labgen_ray.cli.main import main
from labgen_ray.scene.fixes.regions import Region
from labgen_ray.scene.fixes.requests import place_in
from labgen_ray.scene.fixes.sheet import GAP, TILE, doubtful_regions, place_text
from labgen_ray.video.images import read_image
from labgen_ray.video.opening import open_video
from tests.files import at, save_frames, save_image, save_video
from tests.scenes import STREET, error, mosaic, shifted, with_box

pytestmark = pytest.mark.filterwarnings("ignore:.*never clearly seen empty")
SCENE = mosaic()[:240, :320]
BOX, INSIDE = (74, 54, 42, 42), np.s_[54:96, 74:116]


def noisy(frames, sigma=1.5):
    frames = np.array(frames)
    return (
        (frames + np.random.default_rng(0).normal(0, sigma, frames.shape))
        .round()
        .clip(0, 255)
        .astype(np.uint8)
    )


def worst_patch(a, b):
    return cv2.blur(np.abs(a.astype(np.float32) - b), (5, 5)).max()


def with_ball(frame):
    return cv2.circle(frame.copy(), (95, 75), 14, (250, 10, 250), cv2.FILLED, cv2.LINE_AA)


@pytest.mark.parametrize("kind", [np.uint8, np.uint16, np.float32])
def test_a_friend_is_taken_aligned_and_in_the_plates_exposure(kind):
    frames = [SCENE] * 7
    frames[3] = shifted(with_ball(SCENE), (6.5, -4)) * np.array([0.7, 0.75, 0.8])
    unit = {np.uint8: 1, np.uint16: 257, np.float32: 1 / 255}[kind]
    plate = make_plate((noisy(frames) * np.float64(unit)).astype(kind))
    before, fixed = plate.picture.copy(), plate.take(BOX, 4)
    assert fixed.picture.dtype == kind
    # The ball's sharp outline has been resampled twice.
    assert worst_patch(cv2.blur(fixed.picture / unit, (3, 3)), cv2.blur(with_ball(SCENE), (3, 3))) < 5
    assert np.array_equal(fixed.picture[:, 150:], before[:, 150:])
    assert np.array_equal(plate.picture, before)


def test_the_seam_goes_around_what_the_box_cuts():
    frames = noisy([SCENE] * 4 + [with_ball(SCENE)])
    assert worst_patch(make_plate(frames).take((78, 56, 22, 40), 5).picture, with_ball(SCENE)) < 5


@pytest.mark.parametrize("method", ["median", "labgen_p"])
def test_what_stays_too_long_gives_way_to_the_next_best_state(method):
    plate = make_plate(noisy([SCENE] * 4 + [with_box(SCENE, 80)] * 26), method)
    assert worst_patch(plate.picture, SCENE) > 50
    fixed = plate.remove(BOX)
    assert worst_patch(fixed.picture, SCENE) < 4
    assert fixed.notes == plate.notes


def test_a_passer_by_is_not_the_next_best_state():
    floor = np.linspace(150, 190, 320)[:, None] + np.zeros((240, 1, 3))
    frames = [with_ball(floor.astype(np.uint8)) for _ in range(12)]
    for frame in frames[5:7]:
        frame[20:200, 70:125] = 30, 40, 90
    plate = make_plate(noisy(frames))
    fixed = plate.remove(BOX)
    assert worst_patch(fixed.picture, floor) < 3
    assert fixed.confidence[75, 95] == 0 < plate.confidence[75, 95]
    assert np.array_equal(fixed.confidence[:, 130:], plate.confidence[:, 130:])
    assert "filled in" in fixed.notes[-1]


def test_a_fill_continues_a_pattern():
    stripes = (
        np.zeros((120, 160, 3), np.uint8)
        + (60 + 120 * (np.arange(120) // 8 % 2)).astype(np.uint8)[:, None, None]
    )
    painted = (with_ball(stripes) != stripes).any(axis=2)
    fixed = make_plate([with_ball(stripes)] * 3).remove(painted)
    assert error(fixed.picture[painted], stripes[painted]) < 15
    assert np.array_equal(fixed.picture[~painted], stripes[~painted])


def test_fixes_do_not_repeat_the_analysis(monkeypatch):
    plate = make_plate(iter(noisy([with_box(SCENE, 40 * t) for t in range(7)])))
    monkeypatch.setattr("labgen_ray.scene.fixes.retoucher.survey_video", None)
    fixed = plate.take(BOX, 3).take((0, 50, 40, 50), 1)
    assert worst_patch(fixed.picture, with_box(with_box(SCENE, 80), 0)) < 5
    assert worst_patch(fixed.remove(BOX).picture, with_box(SCENE, 0)) < 5
    assert plate.candidates(BOX).width == 3 * (TILE[1] + GAP)  # as it is, empty, and with the box


@pytest.mark.parametrize("joined", [False, True])
def test_every_label_leads_back_to_its_frame(tmp_path, joined):
    frames = [np.full((16, 16, 3), (t % 256, t // 256, 0), np.uint8) for t in range(400)]
    files = [tmp_path / "a.mkv", tmp_path / "b.mkv"][: 1 + joined]
    for file, part in zip(files, np.array_split(frames, len(files)), strict=True):
        save_video(file, part)
    video = open_video(files)
    for count in (7, 100):
        for shot in list(video.sample_shots(count))[::3]:
            assert np.array_equal(video.frame(place_in(place_text(shot.place))), shot.pixels)
    assert np.array_equal(read_video(files).frame(301), frames[300])
    assert np.array_equal(read_video(files, start=1).frame(25.0), frames[250])


def test_the_tool_takes_and_removes_in_order(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_frames(tmp_path / "photos", noisy([with_box(SCENE, 40 * t) for t in range(6)]), "IMG_04{:02d}.png")
    save_image(tmp_path / "later.png", with_ball(SCENE))
    save_image(tmp_path / "mask.png", cv2.rectangle(np.zeros((240, 320), np.uint8), BOX, 255, cv2.FILLED))
    for fixes, expected in {
        "--take 74,54,42,42@402": with_box(SCENE, 80),
        "--take 74,54,42,42@IMG_0402.png --remove mask.png": SCENE,
        "--remove 74,54,42,42 --take 74,54,42,42@later.png --candidates sheet.jpg": with_ball(SCENE),
    }.items():
        assert main(["photos", "-q", *fixes.split()]) == 0
        assert worst_patch(read_image(at("background.png")), expected) < 5
    assert read_image(at("sheet.jpg")).min() < 100
    assert main(["photos", "-q", "--remove", "mask.png", "-o", "mask.png"]) == 2


def test_a_removed_animal_is_then_found(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_video(tmp_path / "a.mkv", noisy([with_ball(np.full_like(STREET, 170))] * 12))
    assert main(["a.mkv", "-q", "--remove", "74,54,42,42", "--objects", "a.csv"]) == 0
    assert len((tmp_path / "a.csv").read_text().splitlines()) == 1 + 12


@pytest.mark.parametrize(
    ("fix", "message"),
    [
        (lambda plate: plate.take(BOX, 4), "no frame 4"),
        (lambda plate: plate.take(BOX, "1:30"), "have no times"),
        (lambda plate: plate.take(BOX, "nothing.jpg"), "and no file"),
        (lambda plate: plate.take(BOX, STREET), "192x144, but the frames are 320x240"),
        (lambda plate: plate.take(BOX, SCENE * np.uint16(257)), "holds uint16 colour"),
        (lambda plate: plate.remove((400, 0, 9, 9)), "holds no pixel of the 320x240"),
        (lambda plate: plate.remove((1, 2, 3)), "four whole numbers"),
        (lambda plate: plate.remove((0, 0, 999, 999)), "needs surroundings"),
        (lambda plate: plate.remove(np.zeros((240, 320))), "all black"),
        (lambda plate: plate.candidates(), "name a box"),
    ],
)
def test_a_bad_fix_says_why(fix, message):
    with pytest.raises(LabgenError, match=message):
        fix(make_plate([SCENE] * 3, "median"))


@pytest.mark.parametrize(
    "box", [(0, 0, 1, 1), (-9, -9, 30, 30), (310, 0, 99, 999), (0, 100, 320, 3), (2, 2, 316, 236)]
)
def test_boxes_at_the_edge(box):
    plate = make_plate([SCENE] * 3)
    assert np.array_equal(plate.take(box, 2).picture, SCENE)
    left, top, width, height = Region.boxed(box, SCENE.shape[:2]).box
    assert plate.remove(box).confidence[top + height // 2, left + width // 2] == 0


def test_a_photograph_of_something_else_is_warned_of():
    with pytest.warns(LabgenWarning, match="edge may show"):
        make_plate([SCENE] * 3).take(BOX, mosaic(1)[:240, :320])


def test_the_people_on_the_letters_and_the_big_spider(shared):
    plate = make_plate(shared / "data/photos/tripod_crowd")
    boxes = [region.box for region in doubtful_regions(plate.confidence)]
    assert any(x < 435 < 460 < x + w and y < 390 < 410 < y + h for x, y, w, h in boxes)
    jacket, legs = np.s_[392:399, 409:421], np.s_[394:399, 447:459]
    fixed = plate.remove((405, 372, 69, 51)).picture
    assert plate.picture[jacket].min() < 45 < fixed[jacket].min()
    assert plate.picture[legs].min() < 70 < fixed[legs].min()

    plate, around = (
        make_plate(shared / "data/videos/spiders.mp4", end=1),
        np.s_[50:300, 1050:1220, 1],
    )
    assert plate.picture[around].min() < 40 < 115 < plate.remove((1070, 65, 130, 220)).picture[around].min()


@pytest.mark.parametrize("dead", [np.inf, -np.inf, np.nan, 1e30])
@pytest.mark.parametrize(
    "place", [(45, 65), (36, 56), (33, 60)], ids=["on the thing", "in the box", "beside"]
)
def test_a_dead_pixel_spoils_no_other(dead, place):
    frames = np.random.default_rng(0).normal(20, 0.05, (9, 96, 128)).astype(np.float32)
    frames[:, 40:50, 60:70] = 35
    frames[:, *place] = dead
    fixed = make_plate(frames, "median").remove((55, 35, 20, 20)).picture
    fixed[place] = 20
    assert np.abs(fixed - 20).max() < 1


def test_a_thing_that_is_gone_already_is_not_put_back():
    random = np.random.default_rng(0)
    colours, grain = (
        random.integers(60, 200, (12, 16, 3), np.uint8),
        random.integers(0, 40, (60, 80), np.uint8),
    )
    scene = cv2.resize(colours, (320, 240)) + np.kron(grain, np.ones((4, 4), np.uint8))[..., None]
    frames = noisy([scene] * 12)
    frames[:11, 57:93, 77:113] = 20, 20, 250
    for t, frame in enumerate(frames):
        frame[150:180, 20 * t : 20 * t + 30] = 250, 20, 20
    plate = make_plate(frames)
    assert worst_patch(plate.picture[INSIDE], scene[INSIDE]) < 5
    fixed = plate.remove(BOX)
    assert (np.array_equal(fixed.picture, plate.picture), "gone already" in fixed.notes[-1]) == (True, True)
