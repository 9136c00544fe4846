"""A recorder's grey lead-in is no sample; a plain backdrop is the scene."""

import numpy as np
import pytest

from labgen_ray import LabgenWarning, OnlineBackground, generate_background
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
