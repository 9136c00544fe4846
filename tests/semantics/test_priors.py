from dataclasses import replace
from functools import reduce
from operator import add

import numpy as np
import pyarrow as pa
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from labgen_ray.core.frames import FOREGROUND, IGNORED
from labgen_ray.datasets.labels import read_labels
from labgen_ray.errors import PriorsError
from labgen_ray.semantics.classes import Classes
from labgen_ray.semantics.priors import Priors, estimate_shares
from labgen_ray.semantics.priors_file import read_priors, universal_priors, write_priors
from labgen_ray.semantics.scores import count_classes, motion_scores
from labgen_ray.semantics.table2 import table2_priors
from labgen_ray.semantics.vocabulary import fit_vocabulary
from labgen_ray.storage.tables import write_table
from tests.files import at, save_image

CLASSES = Classes("ade20k", "test", ("road", "car", "ghost"))


def logits(*probabilities):
    return torch.tensor([probabilities]).log()


@pytest.fixture
def first_video(tmp_path):
    """Moving, shadow, static, static, and two pixels that do not count."""
    save_image(tmp_path / "gt.png", np.array([[255, 50, 0, 0, 85, 170]], np.uint8))
    scores = logits([0.2, 0.8, 0], [0.4, 0.6, 0], [0.9, 0.1, 0], [0.7, 0.3, 0], [0, 0, 1], [0, 0, 1])
    return count_classes(scores, read_labels(at(tmp_path / "gt.png")))


def test_scene_estimators_on_worked_values(first_video):
    shares = estimate_shares([first_video])
    assert shares.cv_foreground == pytest.approx([0.2 / 4, 0.8 / 4, 0])  # 14
    assert shares.cv_all == pytest.approx([2.2 / 4, 1.8 / 4, 0])  # 15
    assert shares.mp_foreground == pytest.approx([0, 1 / 4, 0])  # 21
    assert shares.mp_all == pytest.approx([2 / 4, 2 / 4, 0])  # 22
    priors = Priors.from_counts([first_video], CLASSES)
    assert priors.cv == pytest.approx([0.2 / 2.2, 0.8 / 1.8, 1 / 4])
    assert priors.mp == pytest.approx([0, 1 / 2, 1 / 4])


def test_universal_estimators_weigh_videos_not_pixels(first_video):
    one_moving_pixel = count_classes(logits([0.6, 0.4, 0]), np.array([[FOREGROUND]]))
    shares = estimate_shares([first_video, one_moving_pixel])
    assert shares.cv_foreground == pytest.approx([(0.05 + 0.6) / 2, (0.2 + 0.4) / 2, 0])  # 16
    assert shares.cv_all == pytest.approx([(0.55 + 0.6) / 2, (0.45 + 0.4) / 2, 0])  # 17
    assert shares.mp_foreground == pytest.approx([1 / 2, 1 / 8, 0])  # 23
    assert shares.mp_all == pytest.approx([3 / 4, 1 / 4, 0])  # 24
    assert Priors.from_counts([first_video, one_moving_pixel], CLASSES).mp == pytest.approx(
        [2 / 3, 1 / 2, 5 / 8]
    )


@given(
    shape=st.tuples(st.integers(1, 9), st.integers(1, 9)),
    grid=st.tuples(st.integers(1, 6), st.integers(1, 6)),
)
def test_counting_on_the_grid_equals_counting_every_pixel(shape, grid):
    random = np.random.default_rng(sum(shape + grid))
    scores = torch.tensor(random.normal(size=(2, *grid, 4)), dtype=torch.float32)
    labels = random.integers(0, 3, (2, *shape))
    expected = np.zeros((4, 4))
    for t, y, x in np.ndindex(labels.shape):
        if labels[t, y, x] != IGNORED:
            cell = scores[t, int((y + 0.5) * grid[0] / shape[0]), int((x + 0.5) * grid[1] / shape[1])]
            soft, hard = cell.softmax(0).numpy(), np.eye(4)[cell.argmax()]
            moving = labels[t, y, x] == FOREGROUND
            expected += [moving * soft, soft, moving * hard, hard]
    counts = reduce(add, map(count_classes, scores, labels, strict=True))
    actual = [counts.cv_foreground, counts.cv_all, counts.mp_foreground, counts.mp_all]
    np.testing.assert_allclose(actual, expected, atol=1e-4)


def test_cv_and_mp_scores():
    scores, priors = logits([0.25, 0.75], [0.9, 0.1]), np.array([0.2, 1.0])
    assert motion_scores(scores, priors, "cv").tolist() == [[round(0.8 * 4095), round(0.28 * 4095)]]
    assert motion_scores(scores, priors, "mp").tolist() == [[4095, 819]]


def test_table2_is_the_papers(shared):
    lines = (shared / "papers/labgen-p-semantic.txt").read_text(encoding="utf-8").splitlines()
    start = next(index for index, line in enumerate(lines) if line.startswith("barrel\t"))
    cells = [cell for line in lines[start : start + 50] for cell in line.split("\t")]
    published = {name.lower(): value for name, value in zip(cells[::3], cells[1::3], strict=True)}
    priors = table2_priors()
    assert set(priors.classes.labels) - set(published) == {"fireplace"}
    for label, prior in zip(priors.classes.labels, priors.mp, strict=True):
        value = published.get(label, "-")
        assert prior == pytest.approx(priors.mp @ priors.mp_share if value == "-" else float(value))


def test_priors_follow_labels_by_name():
    table = table2_priors()
    spelt = {"bed": "bed ", "television": "television receiver", "person": "Person, individual"}
    labels = tuple(spelt.get(label, label) for label in reversed(table.classes.labels))
    matched = table.matched_to(Classes("ade20k", "other", labels))
    assert matched.mp[labels.index("Person, individual")] == pytest.approx(0.8257)
    assert np.array_equal(matched.cv, table.cv[::-1])


@pytest.mark.parametrize("classes", [CLASSES, Classes("dino", "other", fingerprint="0")])
@pytest.mark.parametrize("segmenter", ["dino", "ade20k"])
def test_priors_refuse_other_classes(segmenter, classes):
    with pytest.raises(PriorsError, match="do not fit"):
        universal_priors(segmenter).matched_to(classes)


@pytest.mark.parametrize("segmenter", ["dino", "ade20k"])
def test_priors_survive_a_file(tmp_path, segmenter):
    priors = universal_priors(segmenter)
    write_priors(at(tmp_path / "p[1].parquet"), priors)
    again = read_priors(at(tmp_path / "p[1].parquet"))
    for name, value in vars(priors).items():
        assert np.array_equal(getattr(again, name), value), name


def test_bad_priors_files_name_the_cause(tmp_path):
    file = at(tmp_path / "priors.parquet")
    with pytest.raises(PriorsError, match="no priors file"):
        read_priors(file)
    file.write(b"text")
    with pytest.raises(PriorsError, match="cannot read"):
        read_priors(file)
    write_table(file, pa.table({"a": [1]}), "priors", 2)
    with pytest.raises(PriorsError, match="newer labgen-ray"):
        read_priors(file)
    write_priors(file, replace(table2_priors(), cv=np.full(150, 50.0)))
    with pytest.raises(PriorsError, match="from 0 to 1"):
        read_priors(file)


def test_vocabulary_finds_a_rare_cluster_and_repeats():
    features = np.eye(8, dtype=np.float32)[[0] * 500 + [1] * 300 + [2] * 5]
    centres = fit_vocabulary(features, 64)
    assert sorted(centres.argmax(axis=1)) == [0, 1, 2]
    assert np.array_equal(centres, fit_vocabulary(features, 64))


def test_a_file_of_another_kind_is_said_to_be_no_priors(tmp_path):
    (tmp_path / "x.csv").write_text("label,cv\ncar,0.9\n")
    with pytest.raises(PriorsError, match=r"x\.csv: it is not a labgen-ray priors file"):
        read_priors(at(tmp_path / "x.csv"))
