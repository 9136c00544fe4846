"""`auto` as a whole."""

import subprocess
import sys
from itertools import product

import cv2
import numpy as np
import pytest

from labgen_ray import LabgenWarning, generate_background
from labgen_ray.core.frames import ArrayFrames
from labgen_ray.datasets.video import Video
from labgen_ray.scene.difference import colour_distance
from labgen_ray.scene.pipeline import auto
from labgen_ray.scene.steps import Steps
from labgen_ray.scoring.metrics import score_background
from labgen_ray.selection.tiles import TilePool
from tests.files import at, noise
from tests.scenes import STREET, dimmed, error, mosaic, seen_from, shifted, street_frames, with_box


def run(frames, tiles=None, **steps):
    return auto(ArrayFrames(frames), tiles or TilePool(), steps=Steps(**steps))


def worst_patch(picture, truth):
    return np.abs(picture.astype(int) - truth).reshape(18, 8, 24, 8, 3).mean(axis=(1, 3, 4)).max()


def test_a_lead_in_a_standstill_and_a_waiting_walker_leave_no_trace():
    frames = street_frames(24)
    assert worst_patch(generate_background([STREET, *[frames[11]] * 100, *frames]), STREET) < 3
    with pytest.warns(LabgenWarning, match="blank"):
        assert worst_patch(generate_background([0 * STREET] * 40 + frames), STREET) < 3


@pytest.mark.parametrize("count", [6, 60])
def test_a_parked_thing_is_removed_though_it_stays_for_five_sixths(count):
    frames = [
        with_box(frame, 20) if t >= count / 6 else frame for t, frame in enumerate(street_frames(count))
    ]
    background = run(frames)
    assert (worst_patch(background.picture, STREET) < 3, background.notes) == (True, ())
    assert worst_patch(run(frames, judge=False).picture, STREET) > 50


def test_a_place_that_is_free_for_a_twentieth_of_the_video_comes_out_right():
    frames, random = [frame.copy() for frame in street_frames(160)], np.random.default_rng(0)
    for frame in frames[:70] + frames[78:]:
        y, x = random.integers(0, 400, 2)
        frame[20:60, 20:60] = mosaic()[y : y + 40, x : x + 40]
    assert error(run(frames).picture[20:60, 20:60], STREET[20:60, 20:60]) < 8  # a patch gives 50


def test_a_place_seen_only_under_the_other_lighting_comes_out_right():
    bright = [with_box(frame, 126 + 4 * (t % 3)) for t, frame in enumerate(street_frames(16))]
    picture = run(bright + [dimmed(frame) for frame in street_frames(8)]).picture
    assert error(picture[60:90, 134:156], STREET[60:90, 134:156]) < 3


def test_a_shaken_video_gives_a_sharp_picture_and_the_same_bits_for_any_tiling():
    shifts = np.random.default_rng(0).normal(0, 2, (24, 2))
    frames = list(map(shifted, street_frames(24), shifts - shifts.mean(axis=0), strict=True))
    background = run(frames, TilePool(tiles=1, cores=1))
    assert error(background.picture, STREET) < error(np.median(frames, axis=0), STREET) / 2
    again = run(frames, TilePool(tiles=5, memory=2_000_000, cores=3))
    assert np.array_equal(again.picture, background.picture)
    assert np.array_equal(again.confidence, background.confidence)


def test_a_camera_that_moves_gives_its_held_view_and_says_so():
    frames = [seen_from(np.interp(t, [0, 10, 29, 39], [100, 300, 300, 500])) for t in range(40)]
    with pytest.warns(LabgenWarning, match="holds longest, for 50% of the frames"):
        assert np.array_equal(generate_background(frames), seen_from(300))


@pytest.mark.parametrize(("width", "needs_full_size"), [(5, True), (16, False)])
def test_a_tiny_animal_that_freezes_for_nine_tenths_is_removed_at_both_its_resting_places(
    width, needs_full_size
):
    arena = cv2.resize(mosaic()[:108, :192] // 8 + 130, (1920, 1080), interpolation=cv2.INTER_CUBIC)
    places = [(700, 400)] * 2 + [(1200, 600)] * 27 + [(300, 800)]
    frames = [cv2.ellipse(arena.copy(), (place, (width, 0.6 * width), 30), (70,) * 3, -1) for place in places]
    assert colour_distance(run(frames).picture, arena).max() < 10
    if needs_full_size:
        assert colour_distance(run(frames, small_things=False).picture, arena).max() > 50


def test_what_never_uncovers_its_place_is_black_in_the_confidence_map_and_is_reported():
    background = run([with_box(frame, 20 + 3 * (t % 4)) for t, frame in enumerate(street_frames(30))])
    is_wrong = colour_distance(background.picture, STREET) > 20
    assert is_wrong.sum() > 500
    assert (background.confidence[is_wrong] < 64).mean() > 0.8
    assert (background.confidence[~is_wrong] < 128).mean() < 0.05
    assert "never clearly seen empty" in background.notes[0]


@pytest.mark.parametrize("frame", [noise(1, 1, 1)[0], noise(1, 5, 9)[0], np.zeros((30, 30, 3), np.uint8)])
@pytest.mark.parametrize("count", [1, 30])
def test_a_still_picture_of_any_size_is_its_own_background(frame, count):
    background = run([frame] * count)
    assert np.array_equal(background.picture, frame)
    assert (background.confidence.shape, background.notes) == (frame.shape[:2], ())


@pytest.mark.parametrize(
    ("shape", "count"), [*product([(1, 1), (1, 300), (300, 2), (13, 17)], [2, 25]), ((2, 33_000), 2)]
)
def test_noise_of_any_shape_gives_a_picture(shape, count):
    assert run(noise(count, *shape)).picture.shape == (*shape, 3)


@pytest.mark.slow
def test_it_needs_neither_torch_nor_a_download():
    program = (
        "import sys, labgen_ray; from tests.scenes import street_frames\n"
        "labgen_ray.generate_background(street_frames(8))\n"
        "sys.exit(bool({'torch', 'transformers', 'huggingface_hub'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


@pytest.mark.slow
@pytest.mark.parametrize(("name", "least"), [("CaVignal", 44), ("Candela_m1.10", 40.3)])
def test_someone_who_stays_is_removed_also_mirrored_and_with_a_later_start(shared, name, least):
    video = Video.at(at(shared / "data/sbi" / name))
    frames = list(video.frames())
    mirrored = cv2.flip(run([cv2.flip(frame, 1) for frame in frames]).picture, 1)
    pictures = run(frames).picture, mirrored, run(frames[5:]).picture
    scores = [score_background(picture, video.truths()).cqm for picture in pictures]
    assert (min(scores) > least, np.ptp(scores) < 0.5) == (True, True), scores


@pytest.mark.filterwarnings("ignore::labgen_ray.LabgenWarning")
def test_a_suitcase_goes_though_the_floor_was_only_seen_by_the_light_of_a_train(shared):
    assert generate_background(shared / "data/cctv/platform.mov")[290:370, 80:130].min() > 100
