"""Other light is no object, whoever made the scene's picture, and another view has none."""

import numpy as np
import pytest

from labgen_ray import LabgenError, LabgenWarning, detect_motion, generate_background, make_plate
from labgen_ray.core.pictures import grey
from tests.motion.drawing import ROOM, arena, f1, figure_at, masks_of, noisy, with_disc, with_figure
from tests.scenes import error, mosaic

WALK = list(range(20, 200, 5))
WALKING, TRUTHS = [with_figure(ROOM, x) for x in WALK], [figure_at(x) for x in WALK]
LAMP = np.where(np.arange(ROOM.shape[1]) < 110, 0.25, 0.6)[:, None]
ELSEWHERE = mosaic(5)[::-1, ::-1][:160, :224].copy()
quietly = pytest.mark.filterwarnings("ignore::labgen_ray.LabgenWarning")


def lit_then_dim(frames):
    return noisy([*frames, *((frame * LAMP).astype(np.uint8) for frame in frames)])


@quietly
@pytest.mark.parametrize(
    "picture",
    [
        lambda frames: ROOM,
        lambda frames: (ROOM * LAMP).astype(np.uint8),
        lambda frames: generate_background(frames, "median"),
        lambda frames: make_plate(frames).remove((200, 4, 16, 16)),
    ],
    ids=["true", "dim", "median", "fixed"],
)
def test_a_given_picture_is_brought_to_each_lighting(picture):
    frames = lit_then_dim(WALKING)
    masks = masks_of(frames, background=picture(frames))
    masks[:, :30, 190:] = False  # a fill is made up, so the frames differ from it
    assert f1(masks, TRUTHS * 2) > 0.95


@quietly
@pytest.mark.parametrize("given", [ROOM, grey(ROOM)], ids=["colour", "grey"])
def test_whoever_it_lacks_is_found_in_all_of_them(given):
    frames = lit_then_dim([with_figure(ROOM, 160)] * 12)
    masks = masks_of(frames, background=given)
    assert min(f1(part, [figure_at(160)] * 12) for part in (masks[:12], masks[12:])) > 0.85


def test_a_grey_picture_serves_a_video_in_colour():
    moments = list(detect_motion(noisy(WALKING), background=grey(ROOM)))
    assert {one.track for moment in moments for one in moment.objects} == {1}
    assert max(error(moment.erased(), ROOM) for moment in moments) < 2.5


@pytest.mark.parametrize("given", [0 * ROOM, 0 * ROOM + 128, ELSEWHERE], ids=["black", "flat", "other"])
def test_a_picture_of_something_else_is_refused(given):
    with pytest.raises(LabgenError, match="does not show this video's view"):
        masks_of(WALKING, background=given)


@quietly
def test_a_switch_to_infrared_is_no_object():
    rows, columns = np.indices(ROOM.shape[:2])
    night = (ROOM @ [0.7, 0.2, 0.1]) * (1.2 - ((columns - 112) ** 2 + (rows - 80) ** 2) / 30000)
    settling = [(night * (1 + 1.2 * np.exp(-t / 4))).clip(0, 255).astype(np.uint8) for t in range(30)]
    assert not masks_of(noisy([ROOM] * 30 + [np.dstack([one] * 3) for one in settling])).any()


@quietly
def test_a_plain_floor_is_the_scene_of_a_swarm_that_never_leaves_it():
    frame = arena()
    for x, y in np.ndindex(7, 5):
        frame = with_disc(frame, 14 + 22 * x, 14 + 22 * y)
    assert len(next(detect_motion(noisy([frame] * 3), background=arena())).objects) > 30


def test_another_view_has_no_objects_and_is_said_and_erased():
    frames = noisy([*WALKING[:20], *[with_figure(ELSEWHERE, 50)] * 5, *WALKING[20:]])
    with pytest.warns(LabgenWarning) as said:
        moments = list(detect_motion(frames, fps=10))
    assert "in 5 frames from 2.0 s to 2.4 s" in str(said[-1].message)
    assert [bool(moment.objects) for moment in moments] == [True] * 20 + [False] * 5 + [True] * 16
    assert error(moments[21].erased(), ROOM) < 2.5


@quietly
def test_what_blots_the_scene_out_for_a_moment_is_an_object():
    assert masks_of(noisy([*WALKING[:20], ELSEWHERE, ELSEWHERE, *WALKING[20:]]))[20:22].mean() > 0.3


@quietly
@pytest.mark.parametrize("scene", [ROOM, arena(160, 224)], ids=["room", "floor"])
def test_something_close_that_hides_half_of_the_view_is_an_object(scene):
    close = np.hstack([ELSEWHERE[:, :130], scene[:, 130:]])
    frames = noisy([with_disc(scene, 150 + t, 60) for t in range(30)] + [close] * 2)
    assert masks_of(frames)[-1, :, :130].mean() > 0.5
