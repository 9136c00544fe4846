"""The API's scores, searches and plug-ins, and the example notebook."""

import json
import subprocess
import sys
from dataclasses import asdict

import cv2
import nbclient
import nbformat
import numpy as np
import pytest

import labgen_ray
from examples.colour_classes import COLOURS, ColourClasses
from examples.running_mean import RunningMean
from labgen_ray import (
    LabgenError,
    generate_background,
    read_video,
    score_background,
    score_masks,
    search_combinations,
    sweep_parameters,
)
from labgen_ray.cli.main import main
from labgen_ray.core.frames import ArrayFrames, Subject
from labgen_ray.datasets.layouts import find_videos
from labgen_ray.datasets.mask_files import list_masks
from labgen_ray.datasets.masks import Masks
from labgen_ray.datasets.settings import DatasetSettings
from labgen_ray.methods.base import Workbench
from labgen_ray.methods.custom import Custom
from labgen_ray.selection.tiles import TilePool
from labgen_ray.video.images import read_image
from tests.commands import run_here
from tests.files import at, save_frames, save_video
from tests.scenes import STREET, error, street_frames
from tests.servers import PROJECT

FRAMES = street_frames(25)
PRIORS = {name: float(name in ("red", "dark", "green")) for name in COLOURS}


def redness(frame):
    return frame[..., 0] > 180


class Flat:
    labels = ("a", "b")

    def __call__(self, frame):
        return np.zeros((7, 9))


def test_every_name_is_documented_and_none_imports_ray():
    script = "import sys; from labgen_ray import *; assert not {'ray', 'torch', 'hydra'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)
    manual = (PROJECT / "docs/python.md").read_text(encoding="utf-8")
    assert [name for name in labgen_ray.__all__ if f"`{name}" not in manual] == []
    assert f'version = "{labgen_ray.__version__}"' in (PROJECT / "pyproject.toml").read_text()


def test_frames_are_read_again_and_passed_on(tmp_path):
    save_video(tmp_path / "a.mkv", FRAMES)
    frames = read_video(tmp_path / "a.mkv", step=2)
    assert (frames.shape, frames.fps, len(frames.sample(3))) == ((144, 192, 3), 5, 3)
    assert np.array_equal(list(frames), FRAMES[::2])
    assert np.array_equal(generate_background(frames, "median"), np.median(frames, axis=0))
    with pytest.raises(LabgenError, match="already open"):
        generate_background(frames, scale=0.5)


def test_the_metrics_are_the_kits(shared):
    for case in json.loads((shared / "expected/metrics/values.json").read_text()):
        found = score_background(
            *(shared / "expected/metrics" / case.pop(key) for key in ("estimate", "truth"))
        )
        assert found.cqm == pytest.approx(case["cqm"])


def test_a_function_sees_each_frame_once_even_when_strips_take_turns():
    expected, seen, mean = generate_background(FRAMES, "custom", detector=RunningMean), [], RunningMean()

    def detector(frame):
        seen.append(frame)
        return mean(frame)

    bench = Workbench(None, TilePool(memory=2 * 10**6))
    assert np.array_equal(
        Custom(detector=detector).run(Subject(ArrayFrames(FRAMES)), bench).picture, expected
    )
    assert np.array_equal(seen, FRAMES)
    subtractor = cv2.createBackgroundSubtractorMOG2()
    assert error(generate_background(FRAMES, "labgen", detector=subtractor.apply, s=5, p=3), STREET) < 3


def test_the_tool_takes_the_same_plug_ins(tmp_path, monkeypatch):
    pytest.importorskip("torch")
    monkeypatch.chdir(tmp_path)
    save_video(tmp_path / "a.mkv", FRAMES)
    own = ColourClasses()
    for flags, keywords in [
        (["custom", "--detector", f"{__name__}.redness"], {"detector": redness}),
        (
            [
                "semantic",
                "--segmenter",
                "custom",
                "--model",
                "examples.colour_classes.ColourClasses",
                "--priors",
                json.dumps(PRIORS),
                "-s",
                "5",
            ],
            {"segmenter": lambda frame: own(frame), "labels": list(COLOURS), "priors": PRIORS, "s": 5},
        ),
    ]:
        assert main(["a.mkv", "-q", "--method", *flags]) == 0
        assert np.array_equal(
            read_image(at("background.png")), generate_background(FRAMES, flags[0], **keywords)
        )
    assert error(read_image(at("background.png")), STREET) < 2


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["method=custom", f"method.detector={__name__}.Flat"], "float64 scores of shape (7, 9)"),
        (
            [
                "method=semantic",
                "segmenter=custom",
                f"segmenter.model={__name__}.Flat",
                'method.priors={"a": 0, "b": 1}',
            ],
            "logits of shape (7, 9)",
        ),
    ],
)
def test_a_wrong_shape_is_reported_once(ray_cluster, tmp_path, capsys, settings, message):
    save_frames(tmp_path / "in", FRAMES[:3])
    folders = f"dataset.root={tmp_path / 'in'}", f"output={tmp_path / 'out'}"
    assert run_here("generate_all", "+dataset=folder", *folders, *settings) == 1
    assert message in " ".join("".join(capsys.readouterr()).split())
    assert "run again" not in (tmp_path / "out/run.log").read_text()


@pytest.mark.parametrize("keywords", [{"method": "labgen_p"}, {"method": "custom", "detector": redness}])
def test_each_cell_of_a_grid_is_a_run(keywords):
    grid = sweep_parameters(iter(FRAMES), STREET, n=[1, np.inf], s=6, **keywords)
    runs = [[generate_background(FRAMES, n=n, s=s, **keywords) for s in grid.s] for n in grid.n]
    assert grid.cqm == pytest.approx(
        np.array([[score_background(one, STREET).cqm for one in row] for row in runs])
    )
    assert score_background(
        generate_background(FRAMES, **keywords, **grid.best), STREET
    ).cqm == pytest.approx(grid.cqm.max())


def test_a_combination_scores_what_it_says():
    random = np.random.default_rng(0)
    labels = random.choice(np.uint8([0, 50, 170, 255]), (5, 30, 40))
    masks = {
        name: (labels == 255) ^ (random.random(labels.shape) < wrong)
        for name, wrong in zip("abcd", (0.1, 0.2, 0.2, 0.4), strict=True)
    }
    found = search_combinations(masks | {"a": masks["a"] * np.uint8(255)}, labels, require="d")
    for one in found:
        assert "d" in one.algorithms
        assert asdict(score_masks(one.combine(masks), labels)) == pytest.approx(asdict(one.indicators))
    assert found[0].indicators.f1 > score_masks(masks["a"], labels).f1
    with pytest.raises(LabgenError, match="only 4 frames of b"):
        search_combinations(masks | {"b": masks["b"][:4]}, labels)
    with pytest.raises(LabgenError, match=r"shape \(30, 9\), but its labels \(30, 40\)"):
        score_masks(masks["a"][..., :9], labels)


def test_several_videos_give_the_expected_scores(shared, tmp_path):
    videos = find_videos(DatasetSettings(name="cdnet", root=str(shared / "data/cdnet")), None)
    labels = {one.key: [read_image(file) for file in one.scored_labels().values()] for one in videos}
    folders = list_masks(at(shared / "data/cdnet_masks/PAWCS.zip"), at(tmp_path))
    masks = {one.key: Masks.find("PAWCS", one.key, folders).read(list(one.scored_labels())) for one in videos}
    expected = json.loads((shared / "expected/combinations.json").read_text())["alone"]["PAWCS"]
    assert search_combinations({"PAWCS": masks}, labels)[0].indicators.f1 == pytest.approx(
        next(iter(expected.values()))
    )


@pytest.mark.slow
def test_the_notebook_runs_and_shows_its_pictures(tmp_path):
    notebook = nbformat.read(PROJECT / "examples/notebook.ipynb", 4)
    nbclient.NotebookClient(notebook, resources={"metadata": {"path": str(tmp_path)}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("image/png" in output.get("data", {}) for output in outputs) >= 5
    assert (tmp_path / "plate.tif").exists()
