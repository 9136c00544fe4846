"""A recorder's grey lead-in is no sample; a plain backdrop is the scene."""

import cv2
import numpy as np
import pytest

from labgen_ray import LabgenWarning, OnlineBackground, detect_motion, generate_background, make_plate
from labgen_ray.cli.main import main
from labgen_ray.core.pictures import is_blank
from labgen_ray.video.images import read_image
from tests.files import at, save_video
from tests.recordings import crossing, record, times_of, worst_error
from tests.scenes import street_frames

FRAMES = np.array(street_frames(24))


def flat(count, level=128):
    return np.full((count, *FRAMES.shape[1:]), level, np.uint8)


def online(frames):
    selection = OnlineBackground()
    for frame in frames:
        selection.add(frame)
    return selection.background()


@pytest.mark.parametrize("method", ["labgen_p", "median", "semantic", "auto"])
@pytest.mark.slow
def test_blank_frames_change_no_methods_result(request, method):
    if method in ("semantic", "auto"):
        request.getfixturevalue("dino")
    frames = FRAMES[::4]
    with pytest.warns(LabgenWarning, match="blank frames were left out: 28 of"):
        found = generate_background([*flat(25), *frames[:3], *flat(3, 0), *frames[3:]], method)
    assert np.array_equal(found, generate_background(frames, method))


@pytest.mark.filterwarnings("ignore::labgen_ray.LabgenWarning")
@pytest.mark.parametrize("place", [0, 12, 24])
def test_frames_that_come_once_and_the_online_mode(tmp_path, monkeypatch, place):
    monkeypatch.chdir(tmp_path)
    frames = [*FRAMES[:place], *flat(25), *FRAMES[place:]]
    expected = generate_background(FRAMES, "labgen_p")
    assert np.array_equal(generate_background(iter(frames), "labgen_p"), expected)
    assert np.array_equal(online(frames), expected)
    save_video(tmp_path / "a.mkv", frames)
    assert main(["a.mkv", "--method", "labgen_p", "--online", "b.mkv", "--foreground", "c.mkv"]) == 0
    assert np.array_equal(read_image(at("background.png")), expected)
    assert len(times_of(tmp_path / "c.mkv")[0]) == len(frames)


def test_a_compressed_lead_in_with_a_time_stamp(tmp_path):
    lead_in = np.full_like(crossing(25), 128)
    lead_in[:, :6, :40:2] = 255
    with pytest.warns(LabgenWarning, match="25 of"):
        picture = generate_background(record(tmp_path / "a.mp4", [*lead_in, *crossing(60)]), "labgen_p")
    assert worst_error(picture) < 25


@pytest.mark.filterwarnings("ignore::labgen_ray.LabgenWarning")
@pytest.mark.parametrize("method", ["labgen_p", "median"])
@pytest.mark.parametrize("size", [4, 60], ids=["ant", "mouse"])
def test_a_plain_arena_is_the_scene_even_after_a_lead_in(method, size):
    arena = flat(90, 240)
    arena[20:45, 10 : 10 + size, 10 : 10 + size] = 0
    assert (generate_background([*flat(25), *arena], method) == 240).all()
    assert (online(arena) == 240).all()


def test_a_video_that_is_all_blank_gives_its_colour():
    assert (generate_background(flat(5, 7), "labgen_p") == 7).all()
    assert (
        generate_background([flat(1, level)[0] for level in (0, 50, 100, 150, 200)], "median") == 100
    ).all()


@pytest.mark.parametrize("shape", [(1, 1), (2, 50), (9, 7), (1080, 1920)])
def test_blankness_at_any_size(shape):
    frame = np.full((*shape, 3), 255, np.uint8)
    assert is_blank(frame)
    frame[:, shape[1] // 2 :] = 0
    assert is_blank(frame) == (shape == (1, 1))


def plain_floor(t, *, hand=False, cable=False):
    frame, place = (
        np.full((240, 320, 3), 200, np.uint8),
        (int(160 + 100 * np.cos(t / 20)), int(130 + 70 * np.sin(t / 12.5))),
    )
    cv2.ellipse(frame, place, (14, 8), 3 * t, 0, 360, (40, 40, 40), -1)
    if hand:
        cv2.rectangle(frame, (0, 0), (170 - t, 50), (60, 90, 170), -1)
    if cable:
        cv2.line(frame, place, (160 + int(30 * np.sin(t * 0.4)), 0), (50, 50, 50), 3)
    noise = np.random.default_rng(t).normal(0, 2 + cable, (240, 320, 1))
    return (cv2.GaussianBlur(frame, (0, 0), 0.8) + noise).astype(np.uint8)


@pytest.mark.filterwarnings("ignore::labgen_ray.LabgenWarning")
@pytest.mark.parametrize("kind", ["hand", "cable"])
def test_an_animal_on_a_plain_floor_is_in_every_frame_after_a_grey_start(kind):
    frames = [plain_floor(t, **{kind: t < 75}) for t in range(125)]
    assert 0 < sum(map(is_blank, frames)) < len(frames)
    frames[:0] = [np.full_like(frames[0], 128)] * 10
    plate = make_plate(frames)
    assert (np.abs(plate.picture - 200.0).max() < 8, plate.notes[0][:35]) == (
        True,
        "blank frames were left out: 10 of t",
    )
    assert [len(moment.objects) for moment in detect_motion(frames, count=1)] == [0] * 10 + [1] * 125
    expected = generate_background(frames[10:], "labgen_p")
    assert np.array_equal(generate_background(iter(frames[10:]), "labgen_p"), expected)
    assert np.mean(np.abs(online(frames) - expected.astype(int)) > 8) < 0.01


def test_a_black_start_with_a_clock_is_blank_before_a_dark_night():
    night = np.zeros((40, 240, 320, 3), np.uint8)
    night[:, 100:180, 40:200] = cv2.resize(FRAMES[0], (160, 80))
    frames = np.concatenate([0 * night[:15], night])
    for t, frame in enumerate(frames):
        cv2.putText(frame, f"10:00:{t:02}", (4, 14), 0, 0.4, (255, 255, 255))
    with pytest.warns(LabgenWarning, match="15 of"):
        assert np.array_equal(generate_background(frames, "labgen_p")[30:], night[0, 30:])
