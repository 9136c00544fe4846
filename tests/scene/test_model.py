"""One scene serves the picture, the fixes and the masks, and says where it may be wrong."""

import re
from unittest import mock

import cv2
import numpy as np
import pytest

from labgen_ray import LabgenWarning, detect_motion, make_plate, read_video
from labgen_ray.cli.main import main
from labgen_ray.core.frames import ArrayFrames
from labgen_ray.scene import pipeline
from labgen_ray.scene.difference import colour_distance
from labgen_ray.scene.pipeline import auto
from labgen_ray.scene.reference import Reference
from labgen_ray.scene.steps import Steps
from labgen_ray.selection.tiles import TilePool
from labgen_ray.video.file import VideoFile
from labgen_ray.video.images import read_image
from tests.files import at, save_video
from tests.motion.drawing import ROOM, noisy, with_figure
from tests.scenes import STREET, dimmed, street_frames, with_box

WALKING = [with_figure(ROOM, x) for x in range(20, 200, 6)]
SITTING = [with_box(frame, 20 + 3 * (t % 4)) for t, frame in enumerate(street_frames(30))]


def fitted(frames, **steps):
    return auto(ArrayFrames(frames), TilePool(), steps=Steps(**steps))


def spying(owner, name):
    return mock.patch.object(owner, name, autospec=True, side_effect=getattr(owner, name))


@pytest.mark.parametrize(("lightings", "fix"), [(1, []), (2, []), (1, ["--take", "0,0,40,40@2"])])
def test_the_tool_samples_once_fits_once_per_lighting_and_detects_against_what_it_saves(
    tmp_path, monkeypatch, lightings, fix
):
    monkeypatch.chdir(tmp_path)
    save_video(tmp_path / "clip.mkv", noisy(WALKING + list(map(dimmed, WALKING[:20])) * (lightings - 1)))
    with (
        spying(VideoFile, "sample_shots") as sampling,
        spying(VideoFile, "shots") as reading,
        spying(pipeline, "make_draft") as fitting,
        spying(Reference, "__init__") as referring,
    ):
        assert main(["clip.mkv", "-q", "--foreground", "m.mkv", "--objects", "o.csv", *fix]) == 0
    whole = [call for call in reading.call_args_list if not call.kwargs]  # the others want a first frame
    assert (sampling.call_count, len(whole), fitting.call_count) == (1, 1, lightings)
    assert any(
        np.array_equal(call.args[1], read_image(at("background.png"))) for call in referring.mock_calls
    )


def test_a_majority_wins_on_a_scene_that_confuses_the_judge():
    colours = np.random.default_rng(7).integers(40, 216, (12, 16, 3), np.uint8)
    scene = cv2.resize(colours, (320, 240), interpolation=cv2.INTER_CUBIC)
    frames = np.array([scene] * 30)
    frames[:6, 40:90, 60:130] = 20, 20, 250
    for t, frame in enumerate(frames):
        frame[150:180, 9 * t : 9 * t + 30] = 250, 20, 20
    result = fitted(frames)
    assert (colour_distance(result.picture, scene).max() < 20, result.notes) == (True, ())


def with_twig(frame, x):
    return cv2.line(frame.copy(), (x, 5), (x + 12, 45), (40, 30, 20), 6)


def test_a_twig_that_sways_all_the_time_is_scene():
    sways = np.random.default_rng(0).normal(0, 3, 60).round().astype(int).tolist()
    frames = noisy([with_twig(STREET, 90 + sway) for sway in sways])
    usual, result = np.median(frames, axis=0).astype(np.uint8), fitted(frames)
    assert np.mean(colour_distance(result.picture, usual) > 40) < 0.002
    assert np.mean(colour_distance(fitted(frames, swaying=False).picture, usual) > 40) > 0.004


def test_something_as_thin_that_fidgets_and_then_leaves_is_not():
    sways = np.random.default_rng(0).normal(0, 3, 50).round().astype(int).tolist()
    frames = noisy([with_twig(STREET, 90 + sway) for sway in sways] + street_frames(10))
    assert colour_distance(fitted(frames).picture, STREET)[:50].max() < 20


@pytest.mark.filterwarnings("ignore:.*never clearly seen empty")
def test_a_leftover_is_named_with_its_box_until_it_is_fixed():
    plate = make_plate(SITTING)
    (note,) = plate.notes
    left, top, width, height = box = [int(n) for n in re.search(r"(\d+),(\d+),(\d+),(\d+)", note).groups()]
    assert (left + width / 2, top + height / 2) == pytest.approx((39, 75), abs=6)
    assert max(width, height) < 50
    assert plate.take((150, 10, 20, 20), 1).notes == plate.notes
    assert plate.take(box, STREET).notes == ()
    (note,) = plate.remove(box).notes
    assert "filled in" in note


def test_the_detector_warns_of_a_leftover_too():
    with pytest.warns(LabgenWarning, match="never clearly seen empty"):
        assert len(list(detect_motion(SITTING))) == 30


@pytest.mark.parametrize(
    ("video", "step", "is_left"),
    [
        ("still_people/signing.mkv", 1, True),
        ("cdnet_whole/dynamicBackground/fall", 6, False),
        ("photos/tripod_crowd", 1, False),
    ],
    ids=["person", "leaves", "clouds"],
)
def test_only_things_are_warned_of(shared, video, step, is_left):
    frames = np.array(read_video(shared / "data" / video, step=step, scale=0.5 if is_left else 1))
    assert bool(fitted(frames).leftovers) == is_left


def test_frames_that_no_gain_can_relight_stay_out_of_the_picture(shared):
    result = fitted(list(read_video(shared / "data/videos/LightSwitch.mp4").sample(120)))
    assert np.mean(result.picture.min(axis=2) > 250) < 0.005
