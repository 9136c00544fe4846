"""Erased videos leave nobody, or are not written."""

from pathlib import Path

import cv2
import numpy as np
import pytest

from labgen_ray import LabgenError, LabgenWarning, detect_motion, read_video, save_motion
from labgen_ray.cli.main import main
from labgen_ray.detection.clocks import find_clocks
from tests.commands import run_here
from tests.files import at, save_frames, save_video
from tests.motion.drawing import noisy
from tests.people.stand_in import BLUE, LABELS, RED, ground, shows, with_thing
from tests.scenes import error, mosaic, shifted

pytestmark = pytest.mark.filterwarnings("ignore::labgen_ray.LabgenWarning")
GROUND = ground()
SITTING = noisy(
    [with_thing(with_thing(GROUND, 150 + t % 3, 40), 8 * t, 110, BLUE, (30, 20)) for t in range(24)]
)


def erased(frames, **settings):
    save_motion(frames, erase="e.mkv", fps=10, **settings)
    return np.array(read_video("e.mkv"))


def test_someone_who_never_leaves_is_filled_in_and_named(by_colour):
    with pytest.warns(LabgenWarning, match=r"filled in 1 person at 15\d,40,\d\d,50 "):
        frames = erased(SITTING)
    assert not shows(frames, RED).any() and not shows(frames, BLUE).any()
    assert error(frames[:, :100, :120], GROUND[:100, :120]) < 2


def test_the_masks_are_the_same_with_and_without_erasing(by_colour):
    save_motion(SITTING, foreground="alone.mkv")
    assert not by_colour.looks
    save_motion(SITTING, foreground="both.mkv", erase="e.mkv")
    assert np.array_equal(read_video("alone.mkv"), read_video("both.mkv"))


def test_a_frame_that_shows_their_place_is_used_before_a_fill(by_colour):
    occupied = with_thing(GROUND, 150, 40)
    frames = erased(noisy([occupied] * 20 + [GROUND] * 4), background=occupied)
    assert error(frames[0, 40:90, 150:168], GROUND[40:90, 150:168]) < 3


def test_each_lighting_is_searched(by_colour):
    dark = [with_thing(GROUND // 3, 150, 40)] * 12
    assert not shows(erased(noisy([GROUND] * 20 + dark)), RED).any()


def test_blank_frames_are_not_searched_and_someone_may_fill_the_picture(by_colour):
    erased([np.zeros_like(GROUND)] * 10 + SITTING)
    assert by_colour.looks < 10
    assert not shows(erased(noisy([with_thing(GROUND, 2, 2, size=(220, 156))] * 5)), RED).any()


def test_a_model_that_knows_no_people_is_refused(by_colour, monkeypatch):
    monkeypatch.delitem(LABELS, "person")
    with pytest.raises(LabgenError, match=r"no class of the model .* is a person"):
        erased(SITTING)


def test_moving_only_loads_no_model(no_model):
    assert shows(erased(SITTING, moving_only=True), RED)[:, 60, 160].all()


def test_without_the_model_it_refuses_with_the_cause(no_model, capsys):
    save_frames(Path("in"), SITTING)
    assert main(["in", "--erase", "e.mp4", "--objects", "o.csv"]) == 2
    assert "no route" in (message := capsys.readouterr().err) and "--moving-only" in message
    assert [file.name for file in Path().iterdir()] == ["in"]


@pytest.mark.parametrize("seen", [5, 31, 47])
def test_someone_in_a_single_finished_frame_ends_the_run_with_time_and_place(by_colour, monkeypatch, seen):
    monkeypatch.setattr("labgen_ray.detection.erasing.footprint", lambda _: np.zeros((160, 224), np.uint8))
    frames = noisy([with_thing(GROUND, 100, 60) if t == seen else GROUND for t in range(48)])
    Path("e.mkv").write_text("earlier")
    with pytest.raises(LabgenError, match=rf"left in the erased video at {seen / 10} s, at 100,60,18,50"):
        erased(frames, objects="o.csv")
    assert [file.name for file in Path().iterdir()] == ["e.mkv"] and Path("e.mkv").read_text() == "earlier"


def test_people_outside_the_region_are_left_by_choice(by_colour):
    region = np.zeros((160, 224), np.uint8)
    region[:, :120] = 255
    assert shows(erased(SITTING, region=region), RED)[:, 60, 160].all()


def test_the_job_erases_again_once_people_are_asked_for(by_colour):
    Path("videos").mkdir()
    save_video(Path("videos/room.mkv"), SITTING)
    job, file = (
        ("detect_motion", "+dataset=folder", "dataset.root=videos", "output=out", "erase=true"),
        "out/motion/room/erased.mp4",
    )
    assert run_here(*job, "moving_only=true") == 0
    assert shows(np.array(read_video(file)), RED).any()
    assert run_here(*job) == 0
    assert not shows(np.array(read_video(file)), RED).any()
    assert "filled in 1 person" in at("out/report.html").read().decode()


def with_clock(frame, second, ink=(255, 255, 255)):
    return cv2.putText(
        frame.copy(), f"2026-07-01 10:{second // 60:02}:{second % 60:02}", (8, 22), 0, 0.6, ink, 2
    )


@pytest.mark.parametrize("ink", [(255, 255, 255), (0, 0, 0)])
def test_a_clock_keeps_running_and_shows_nobody_who_passes_behind_it(ink):
    scene = ground(200, 320)
    frames = [with_thing(scene, 6 * t, 0, size=(24, 90)) if t >= 20 else scene for t in range(40)]
    moments = detect_motion(noisy([with_clock(frame, 40 + t, ink) for t, frame in enumerate(frames)]))
    for t, moment in enumerate(moments):
        strokes = (with_clock(scene, 40 + t, ink) == ink).all(axis=2)
        assert shows(picture := moment.erased(), ink)[strokes].mean() > 0.97
        assert (
            shows(picture, ink)[cv2.dilate(strokes.view(np.uint8), np.ones((3, 3))) == 0].sum()
            < 0.05 * strokes.sum()
        )
        assert not cv2.erode(shows(picture, RED).view(np.uint8), np.ones((4, 4))).any()


def test_a_caption_that_stands_and_a_view_that_shakes_are_no_clock():
    scene = mosaic()[:200, :320]
    assert not find_clocks(noisy([with_clock(scene, 7)] * 12), (200, 320))
    assert not find_clocks([shifted(scene, (t % 3, t % 2)) for t in range(12)], (200, 320))
    (clock,) = find_clocks([with_clock(GROUND, t) for t in range(12)], (320, 448))
    assert clock.box[1] < 2 * 10 and 2 * 22 < clock.box[1] + clock.box[3] < 2 * 32
