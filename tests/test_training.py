"""The made scenes, and the training of the two networks."""

import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from labgen_ray.core.frames import FOREGROUND
from labgen_ray.scene.difference import colour_distance
from tests.scenes import STREET, error, mosaic, with_box
from tests.servers import PROJECT
from training.episodes import episode
from training.figures import sprite_pool
from training.painting import Sun, paste
from training.pairs import lesson
from training.scenes import KINDS, Scene
from training.stock import Footage, Stock

SPRITE = np.full((30, 12, 4), (200, 20, 20, 255), np.uint8)
BOXED = with_box(STREET, 80)
CLIP = [(frame, (frame != STREET).any(axis=2).astype(np.uint8)) for frame in (STREET, BOXED)]
STOCK = Stock([mosaic()], [SPRITE], [CLIP])
FOOTAGE = [Footage(STREET, [frame for frame, _ in CLIP], [np.stack([labels] * 2) for _, labels in CLIP])]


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


def test_the_detectors_lessons_follow_from_their_seed_and_differ_where_they_are_labelled():
    sprites = sprite_pool(STOCK, np.random.default_rng(0), 20)
    episodes = [episode(STOCK, FOOTAGE, sprites, np.random.default_rng(seed)) for seed in (*range(8), 0)]
    assert np.array_equal(episodes[0][0], episodes[-1][0])
    evidence, labels = map(np.concatenate, zip(*episodes, strict=True))
    distances = evidence[..., 12:16]
    assert distances[labels[..., :4] > 0].mean() > 50 + distances[labels[..., 4:] < 0].mean()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["judge", "detector"])
def test_a_trained_network_gives_the_same_in_opencv(tmp_path, name):
    """In a process of its own, since training changes the threads and the arithmetic."""
    script = (
        f"from tests.test_training import train_and_compare; train_and_compare({name!r}, {str(tmp_path)!r})"
    )
    subprocess.run([sys.executable, "-c", script], cwd=PROJECT, check=True)


def train_and_compare(name, folder):
    import torch

    from training import detector, fitting, judge

    judge.BATCH = judge.NEW_LESSONS = judge.REMEMBERED = detector.BATCH = 2
    network = (
        judge.fit_judge(STOCK, 21, 0) if name == "judge" else detector.fit_detector(STOCK, FOOTAGE, 21, 0)
    )
    fitting.export(network, file := Path(folder, "network.onnx"))
    planes = np.random.default_rng(0).uniform(0, 100, (1, network.inputs, 64, 96)).astype(np.float32)
    exported = cv2.dnn.readNetFromONNX(str(file))
    exported.setInput(planes)
    assert np.allclose(exported.forward(), network(torch.from_numpy(planes)).detach(), atol=1e-3)
