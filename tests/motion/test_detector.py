"""What is an object and what is not, on drawn scenes and real ones."""

import cv2
import numpy as np
import pytest

from benchmarks.motion import PAWCS, score
from labgen_ray import LabgenError, detect_motion
from labgen_ray.scene.difference import colour_distance
from tests.files import noise, save_image
from tests.motion.drawing import ROOM, arena, f1, figure_at, masks_of, noisy, with_disc, with_figure
from tests.scenes import error, mosaic, shifted

pytestmark = pytest.mark.filterwarnings("ignore::labgen_ray.LabgenWarning")
WALK = list(range(20, 200, 5))
WALKING, TRUTHS = [with_figure(ROOM, x) for x in WALK], [figure_at(x) for x in WALK]


def test_someone_who_stands_still_for_most_of_the_video_stays_foreground():
    places = [*WALK[:16], *[WALK[16]] * 120, *WALK[16:]]
    masks = masks_of(noisy([with_figure(ROOM, x) for x in places]))
    assert f1(masks[30:120], [figure_at(WALK[16])] * 90) > 0.9


def test_shake_is_followed():
    shifts = np.random.default_rng(0).integers(-4, 5, (len(WALK), 2))
    frames = noisy(map(shifted, WALKING, shifts, strict=True))
    truths = [np.roll(truth, shift[::-1], (0, 1)) for truth, shift in zip(TRUTHS, shifts, strict=True)]
    assert f1(masks_of(frames), truths) > 0.9
    assert f1(masks_of(frames, threshold=30), truths) < 0.6


def test_a_lamp_that_goes_out_is_no_object_and_the_erased_video_goes_dark_with_it():
    lamp = np.where(np.arange(ROOM.shape[1]) < 110, 0.25, 0.6)[:, None]
    frames = noisy([*WALKING, *((frame * lamp).astype(np.uint8) for frame in WALKING)])
    moments = list(detect_motion(frames))
    assert f1([moment.mask > 0 for moment in moments], TRUTHS * 2) > 0.9
    assert max(error(moment.erased(), ROOM * lamp) for moment in moments[len(WALK) + 1 :]) < 2.5


def test_a_shadow_is_background_but_is_erased():
    def shadow(x):
        corners = np.array([[x - 9, 120], [x + 9, 120], [x + 50, 140], [x + 28, 140]])
        return cv2.fillPoly(np.zeros(ROOM.shape[:2], np.uint8), [corners], 1) > 0

    shaded = [with_figure(np.where(shadow(x)[..., None], ROOM * 0.6, ROOM).astype(np.uint8), x) for x in WALK]
    moments, shadows = list(detect_motion(noisy(shaded))), np.array(list(map(shadow, WALK)))
    assert np.array([moment.mask > 0 for moment in moments])[shadows].mean() < 0.25
    assert max(np.abs(moment.erased().astype(int) - ROOM).max() for moment in moments) < 25


def test_water_is_background():
    random = np.random.default_rng(1)

    def flooded():
        waves = cv2.resize(random.normal(0, 30, (30, 25)), (224, 70), interpolation=cv2.INTER_CUBIC)
        return np.vstack([ROOM[:90], (waves[..., None] + [80, 120, 160]).clip(0, 255).astype(np.uint8)])

    assert f1(masks_of([with_figure(flooded(), x) for x in WALK]), TRUTHS) > 0.88


@pytest.mark.slow
def test_an_animal_of_ten_pixels_in_1080p_is_placed_within_a_pixel():
    floor, places = arena(1080, 1920), [(300.3 + 41.7 * t, 900.6 - 23.3 * t) for t in range(24)]
    grain = np.random.default_rng(0).normal(0, 1.5, floor.shape).round().astype(np.int16)
    frames = [
        cv2.add(with_disc(floor, *place, 1.5), np.roll(grain, 7 * t, 0), dtype=cv2.CV_8U)
        for t, place in enumerate(places)
    ]
    found = [one for moment in detect_motion(frames) for one in moment.objects]
    assert [one.track for one in found] == [1] * len(places)
    assert np.linalg.norm(np.subtract([(one.x, one.y) for one in found], places), axis=1).max() < 1


@pytest.mark.slow
def test_in_a_long_recording_a_lasting_change_settles_and_a_sleeper_does_not():
    def frame(t):
        scene = ROOM.copy()
        if t >= 200:
            scene[20:50, 150:200] = mosaic(1)[:30, :50]
        return with_figure(scene, 70) if 150 <= t < 750 else scene

    frames = noisy(map(frame, range(900)))
    masks = masks_of(frames, settle=12)
    assert not masks[450:, 20:50, 150:200].any()
    assert min(mask[figure_at(70)].mean() for mask in masks[150:750]) > 0.8
    assert masks_of(frames)[450:, 20:50, 150:200].mean() > 0.5


def test_a_given_background_finds_an_animal_that_never_moves_but_only_in_the_region(tmp_path):
    frames = noisy([with_disc(with_disc(arena(), 40, 60), 120, 60)] * 5)
    save_image(background := tmp_path / "arena.png", arena())
    save_image(region := tmp_path / "left.png", np.uint8(np.mgrid[:120, :160][1] < 80))

    def places(**settings):
        return sorted(round(one.x / 10) for one in next(detect_motion(frames, **settings)).objects)

    assert places() == []
    assert places(background=background) == places(background=background, scale=0.5) == [4, 12]
    assert places(background=background, region=region) == [4]
    assert places(background=background, region=region, threshold=30, crop=(20, 10, 130, 90)) == [4]
    with pytest.raises(LabgenError, match="160x120, but the frames are 224x160"):
        detect_motion(WALKING, background=background)
    save_image(region, np.zeros((120, 160), np.uint8))
    with pytest.raises(LabgenError, match="all black"):
        detect_motion(frames, region=region)


def test_blank_frames_have_no_objects_and_keep_their_place():
    masks = masks_of([0 * ROOM] * 3 + WALKING)
    assert not masks[:3].any()
    assert f1(masks[3:], TRUTHS) > 0.9


@pytest.mark.parametrize("shape", [(1, 1, 1), (2, 1, 70), (3, 33, 2), (5, 65, 67)])
def test_any_size_gives_pictures_of_that_size(shape):
    moments = list(detect_motion(noise(*shape)))
    assert len(moments) == shape[0]
    for moment in moments:
        assert moment.mask.shape == moment.erased().shape[:2] == moment.matte().shape[:2] == shape[1:]


@pytest.mark.parametrize("video", PAWCS)
def test_videos_that_it_was_not_trained_on(shared, video):
    is_slow = "traffic" in video  # so an excerpt stands in
    masks, erased = score(shared / "data" / ("cdnet" if is_slow else "cdnet_whole") / video)
    assert masks > (0.94 if is_slow else PAWCS[video])
    assert erased >= 0.995


def with_verdict(monkeypatch, of_object, of_either):
    """The network gives a small patch these log-odds, of an object and of it or a shadow."""

    def answer(evidence):
        logits = np.full((8, *evidence.shape[1:]), -8, np.float32)
        logits[:4, 14:20, 14:20], logits[4:, 14:20, 14:20] = of_object, of_either
        return logits

    monkeypatch.setattr("labgen_ray.detection.scores._network", answer)


@pytest.mark.parametrize(
    ("noise_level", "verdict", "is_found"),
    [
        (0, (-6, 4), True),
        (12, (-6, 4), False),
        (0, (1.2, 1.2), True),
        (12, (1.2, 1.2), False),
        (12, (4, 4), True),
    ],
    ids=["lone shadow", "shadow in leaves", "unsure", "unsure in leaves", "sure in leaves"],
)
def test_a_still_floor_lowers_the_bar_for_an_object(monkeypatch, noise_level, verdict, is_found):
    with_verdict(monkeypatch, *verdict)
    frames = noisy([with_disc(arena(), 80, 60, 30)] * 6, noise_level)
    assert masks_of(frames, background=arena())[0].any() == is_found


def test_erasing_takes_what_is_only_a_little_likely_too(monkeypatch):
    with_verdict(monkeypatch, -1.5, -1.5)
    moment = next(detect_motion([with_disc(arena(), 80, 60, 30)] * 3, background=arena()))
    assert not moment.mask.any()
    assert np.count_nonzero(colour_distance(moment.erased(), moment.picture) > 10) > 50


def test_erasing_takes_what_only_the_frames_beside_show():
    faint = with_disc(arena(), 60, 60, colour=(178,) * 3)
    frames = [with_disc(arena(), 60, 60), faint, with_disc(arena(), 60, 60), arena(), faint, arena()]
    moments = list(detect_motion(frames, background=arena(), threshold=30))
    assert [colour_distance(moments[t].erased(), arena()).max() > 0 for t in (1, 4)] == [False, True]
