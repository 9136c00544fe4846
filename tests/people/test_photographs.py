"""Bursts show people whole or not at all, and fixes take them out."""

from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import pytest
from PIL.ExifTags import IFD

from labgen_ray import LabgenWarning, generate_background, make_plate, read_video
from labgen_ray.cli.main import main
from labgen_ray.core.tone import BYTES
from labgen_ray.scene.fixes.filling import fill
from labgen_ray.scene.fixes.sheet import _in_doubt
from labgen_ray.semantics.recogniser import common_area
from tests.commands import run_here
from tests.files import save_frames, save_video
from tests.motion.drawing import noisy
from tests.people.stand_in import RED, ByColour, ground, shows, with_thing
from tests.scenes import error

pytestmark = pytest.mark.filterwarnings("ignore::labgen_ray.LabgenWarning")
GROUND, SIZE = ground(480, 512), (60, 160)
# One person shifts about a spot, and another lingers through three photographs of five.
BURST = noisy(
    [
        with_thing(with_thing(GROUND, 100 + x, 200 + y, size=SIZE), other, 60, size=SIZE)
        for x, y, other in [(0, 0, 300), (24, 30, 300), (-20, -25, 300), (10, -30, 420), (-12, 28, 200)]
    ]
)


@pytest.fixture(scope="module")
def plate():
    with pytest.MonkeyPatch.context() as monkeypatch:
        ByColour().stand_in(monkeypatch)
        yield make_plate(BURST)


def test_who_is_always_in_the_way_stays_whole_and_the_others_go(plate):
    count, _, boxes, _ = cv2.connectedComponentsWithStats(shows(plate.picture, RED).view(np.uint8))
    assert count == 2 and boxes[1, cv2.CC_STAT_AREA] > 0.97 * 60 * 160
    assert error(plate.picture[:, 200:], GROUND[:, 200:]) < 2


def test_they_are_black_in_the_map_named_and_have_a_row(plate):
    assert plate.confidence[shows(plate.picture, RED)].mean() < 5
    (note,) = plate.notes
    x, y, width, height = map(int, note.split(" at ")[1].split()[0].split(","))
    assert shows(plate.picture, RED)[y : y + height, x : x + width].mean() > 0.95
    rows = [one.box for one in _in_doubt(plate._background) if common_area(one.box, (x, y, width, height))]
    assert rows == [pytest.approx((x, y, width, height), abs=16)]


def test_removing_people_makes_up_only_what_no_photograph_shows(plate):
    empty = plate.remove("people")
    assert not shows(empty.picture, RED).any()
    assert [note.split(" at ")[0] for note in empty.notes] == ["filled in 1 person"]
    is_hidden = shows(np.array(BURST), RED).all(axis=0)
    assert not empty.confidence[is_hidden].any()
    is_far = cv2.dilate(is_hidden.view(np.uint8), np.ones((41, 41))) == 0
    assert error(empty.picture[is_far], GROUND[is_far]) < 2


def test_the_layers_stack_up_to_the_plate_and_keep_what_they_hide(plate):
    plate.save_layers("layers")
    layers = [np.array(PIL.Image.open(file)) for file in sorted(Path("layers").iterdir())]
    stack = np.zeros(GROUND.shape)
    for layer, photograph in zip(layers, BURST, strict=True):
        assert error(layer[..., :3], photograph) < 1
        stack += layer[..., 3:] / 255 * (layer[..., :3] - stack)
    assert np.mean(np.abs(stack - plate.picture).max(axis=2) > 20) < 0.002


def test_without_the_model_it_goes_on_and_says_so(no_model):
    with pytest.warns(LabgenWarning, match="people are not recognised.*no route"):
        picture = generate_background(BURST[2:])
    assert np.array_equal(picture, generate_background(BURST[2:], moving_only=True))


def test_clips_small_frames_and_masks_load_no_model(by_colour):
    save_video(Path("clip.mkv"), BURST[3:])
    save_frames(Path("photos"), BURST[3:])
    assert main(["clip.mkv"]) == main(["photos", "--foreground", "m.mkv"]) == 0
    generate_background([one[:200] for one in BURST])
    assert not by_colour.looks


def test_people_are_removed_from_a_video_too(by_colour, capsys):
    frames = noisy([with_thing(ground(), 150 + t % 3, 40) for t in range(24)])
    assert not shows(make_plate(frames).remove("people").picture, RED).any()
    save_frames(Path("empty"), [ground()] * 3)
    assert main(["empty", "--remove", "people"]) == 0
    assert "nobody is found" in capsys.readouterr().err


def test_the_job_removes_people_writes_layers_and_reports_no_position(by_colour):
    Path("data/sight").mkdir(parents=True)
    (exif := PIL.Image.Exif())[IFD.GPSInfo] = {1: "N", 2: (52.0, 21.0, 30.0)}
    for number, photograph in enumerate(BURST[:2], 1):
        PIL.Image.fromarray(photograph).save(f"data/sight/{number}.jpg", exif=exif, quality=95)
    job = "generate_all", "+dataset=folder", "dataset.root=data", "output=out"
    assert run_here(*job, "remove=people", "layers=true") == 0
    assert not shows(np.array(plate := PIL.Image.open("out/sight/background.png")), RED).any()
    assert plate.getexif().get_ifd(IFD.GPSInfo)
    assert len(np.array(read_video("out/sight/layers"))) == 2
    shown = [
        file for file in Path("out/sight").rglob("*.*g") if file.name in Path("out/report.html").read_text()
    ]
    assert shown and not any(PIL.Image.open(file).getexif() for file in shown)


def test_another_state_of_the_same_thing_is_no_scene():
    frames = []
    for t in range(30):
        body = with_thing(ground(), 90, 70, (10, 10, 30), (40, 50))
        frames.append(cv2.circle(body, (110 + 5 * (t // 6 - 2), 58), 12, RED, cv2.FILLED))
    picture = make_plate(noisy(frames)).remove((84, 42, 52, 82)).picture
    assert not shows(picture, RED).any() and not shows(picture, (10, 10, 30)).any()


@pytest.mark.parametrize("slope", [0, 0.4, -1])
def test_a_fill_carries_an_edge_straight_on(slope):
    rows, columns = np.indices((120, 120))
    truth = np.where((rows - 60 > slope * (columns - 60))[..., None], (40, 50, 60), (230, 225, 220)).astype(
        np.uint8
    )
    hole = np.maximum(abs(rows - 55), abs(columns - 60)) < 24
    filled = fill(noisy([truth * ~hole[..., None]])[0], hole, BYTES)
    assert np.mean(np.abs(filled.astype(int) - truth).max(axis=2)[hole] > 40) < 0.05


def test_a_fill_carries_a_pattern_on_and_copies_nothing_that_it_should_avoid():
    rows, columns = np.indices((120, 120))
    truth = np.dstack([120 + 60 * (columns // 6 % 2)] * 3).astype(np.uint8)
    hole, other = (np.maximum(abs(rows - 60), abs(columns - x)) < 16 for x in (50, 84))
    filled = fill(np.where((hole | other)[..., None], np.uint8(RED), truth), hole, BYTES, other)
    assert error(filled[hole], truth[hole]) < 5
