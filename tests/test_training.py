"""The made scenes, and the training of the judge."""

import cv2
import numpy as np
import pytest

from labgen_ray.core.frames import FOREGROUND
from labgen_ray.core.pictures import colour_distance
from tests.scenes import STREET, error, mosaic, with_box
from training.painting import Sun, paste
from training.pairs import lesson, sprite_pool
from training.scenes import KINDS, Scene
from training.stock import Stock

SPRITE = np.full((30, 12, 4), (200, 20, 20, 255), np.uint8)
BOXED = with_box(STREET, 80)
CLIP = [(frame, (frame != STREET).any(axis=2).astype(np.uint8)) for frame in (STREET, BOXED)]
STOCK = Stock([mosaic()], [SPRITE], [CLIP])


@pytest.mark.parametrize("centre", [(90, 70), (0, 140), (-99, 0)])
def test_what_a_paste_changes_is_what_it_labels(centre):
    picture, covered = np.full_like(STREET, 150), np.zeros(STREET.shape[:2], np.uint8)
    paste(picture, covered, SPRITE, np.array(centre), 0.1, Sun((1, 0.3), 0.5, 3))
    change = colour_distance(picture, np.full_like(STREET, 150))
    assert covered[change > 30].all()
    assert not covered[change == 0].any()
    assert covered.any() == (centre[0] >= 0)


def test_lessons_follow_from_their_seed_and_differ_where_they_are_labelled():
    sprites = sprite_pool(STOCK, np.random.default_rng(0), 20)
    lessons = [lesson(STOCK, sprites, np.random.default_rng(seed)) for seed in (*range(30), 0)]
    assert np.array_equal(lessons[0][0], lessons[-1][0])
    pairs, labels = map(np.stack, zip(*lessons, strict=True))
    distances, objects = np.abs(pairs[:, :3].astype(int) - pairs[:, 3:]).max(axis=1), labels == FOREGROUND
    assert distances[objects.sum(axis=1) == 1].mean() > 3 * distances[~objects.any(axis=1)].mean()


@pytest.mark.parametrize("seed", range(len(KINDS)))
def test_a_scene_is_repeatable_and_mostly_shows_its_truth(seed):
    scene = Scene(STOCK, seed)
    frames = list(scene.sample(3))
    assert np.array_equal(frames, list(Scene(STOCK, seed).sample(3)))
    assert min(np.median(colour_distance(frame, scene.truth_for(frame))) for frame in frames) < 8
    assert error(scene.truth_for(0 * frames[0]), 0) > 80


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_trained_network_gives_the_same_in_opencv(tmp_path, monkeypatch):
    import torch

    from training import fitting

    for name, value in {"BATCH": 2, "NEW_LESSONS": 2, "REMEMBERED": 2}.items():
        monkeypatch.setattr(fitting, name, value)
    threads = cv2.getNumThreads()
    network = fitting.fit(STOCK, 21, seed=0)
    cv2.setNumThreads(threads)
    fitting.export(network, tmp_path / "judge.onnx")
    pair = np.dstack([STREET, BOXED])[:128].transpose(2, 0, 1)[None].astype(np.float32, order="C")
    exported = cv2.dnn.readNetFromONNX(str(tmp_path / "judge.onnx"))
    exported.setInput(pair)
    assert np.allclose(exported.forward(), network(torch.from_numpy(pair)).detach(), atol=1e-3)
