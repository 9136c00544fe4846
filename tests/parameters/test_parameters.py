"""The sweep over N and S, and users' own detectors and segmenters."""

import math
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from labgen_ray import generate_background
from labgen_ray.core.frames import ArrayFrames, Subject
from labgen_ray.datasets.video import Video
from labgen_ray.errors import LabgenError
from labgen_ray.methods.base import Workbench
from labgen_ray.methods.custom import Custom
from labgen_ray.methods.semantic import Semantic
from labgen_ray.parameters.cells import GridFolder
from labgen_ray.parameters.driver import sweep_video
from labgen_ray.parameters.grid import Grid, cqm_grid
from labgen_ray.parameters.summary import VideoGrid, find_optima
from labgen_ray.scoring.metrics import cqm
from labgen_ray.selection.labgen_p import labgen_p
from labgen_ray.selection.motion import difference_motion, frame_differences
from labgen_ray.selection.tiles import TilePool
from labgen_ray.semantics import segmenter
from labgen_ray.semantics.grid import to_network_input
from labgen_ray.storage.output import OutputFolder
from labgen_ray.video.images import read_image
from tests.commands import run_here
from tests.files import at, noise, save_frames, save_image, save_video
from tests.scenes import STREET, error, save_demo

FRAMES = noise(9)


@given(
    st.integers(0, 999),
    st.sampled_from([1, 20, 32, 33, 70]),
    st.integers(2, 12),
    st.integers(1, 3),
    st.sampled_from([40_000, None]),
)
def test_every_cell_equals_a_separate_run(seed, width, length, tiles, memory):
    frames, truths = ArrayFrames(noise(length, 9, width, seed)), noise(2, 9, width, seed + 1)
    grid, motion = Grid((1, 2, 3, math.inf), 8), difference_motion(frames)
    cells = cqm_grid(frames, motion, truths, grid, TilePool(tiles=tiles, memory=memory))
    for (row, column), value in np.ndenumerate(cells):
        picture = labgen_p(frames, TilePool(), n=grid.ns[row], s=column + 1)
        assert value == max(cqm(picture, truth) for truth in truths)


def test_very_short_videos_get_their_own_s_at_the_others_n():
    def video(short, cqm):
        return VideoGrid("sbi", "", "a", "labgen_p", short, False, np.array(cqm, float))

    (optimum,) = find_optima(
        [video(False, [[1, 2], [3, 9]]), video(False, [[7, 2], [3, 1]]), video(True, [[0, 99], [5, 4]])]
    )
    assert (optimum.cell, optimum.mean[1, 1], optimum.short_cqm.tolist()) == ((1, 1), 5, [5, 4])


def test_the_four_variants_share_one_run_of_the_network_and_resume(dino, tmp_path, monkeypatch):
    save_demo(tmp_path / "street", range(0, 160, 40))
    save_image(tmp_path / "street/GT_street.png", STREET)
    video, seen = Video("sbi", "", "street", at(tmp_path / "street")), []
    methods = [
        Semantic(score=score, priors=priors) for score in ("cv", "mp") for priors in ("universal", "scene")
    ]
    variants = [method.prepared(dino.settings) for method in methods]
    monkeypatch.setattr(
        segmenter, "to_network_input", lambda *given: seen.append(1) or to_network_input(*given)
    )

    def sweep():
        seen.clear()
        store = GridFolder(OutputFolder.create(at(tmp_path / "out")))
        return sweep_video(variants, Grid((2, 9), 3), store, video, Workbench(dino, TilePool()))

    grids = sweep()
    assert len(seen) == 3 * 4  # the vocabulary, the counts, and all the scores
    assert [(one.variant, one.trained_priors) for one in grids] == [
        ("CV+U", False),
        ("CV+S", True),
        ("MP+U", False),
        ("MP+S", True),
    ]
    assert (np.array_equal(sweep()[3].cqm, grids[3].cqm), len(seen)) == (True, 0)
    for method, one in zip(methods, grids, strict=True):
        alone = method.model_copy(update={"n": 9, "s": 2}).prepared(dino.settings)
        assert one.cqm[1, 1] == cqm(alone.run(video.subject(), Workbench(dino, TilePool())).picture, STREET)
    save_image(tmp_path / "street/GT_street.png", STREET // 2)
    assert sweep()[0].cqm.max() < 20


def test_the_job_on_real_video(ray_cluster, shared, tmp_path, capsys):
    arguments = [
        "+dataset=sbi",
        f"data={shared}/data",
        "dataset.include=[IBMtest2,Foliage]",
        "method=labgen_p",
    ]
    assert run_here("sweep_parameters", *arguments, f"output={tmp_path}") == 0
    assert "left out sbi/Foliage" in capsys.readouterr().out
    cells = pq.read_table(tmp_path / "cells.parquet").to_pylist()
    assert len({(cell["n"], cell["s"]) for cell in cells}) == len(cells) == 10_251
    footage = Video.at(at(shared / "data/sbi/IBMtest2"))
    frames = list(footage.frames())
    for cell in [*np.random.default_rng(0).choice(cells, 8), cells[-1]]:
        picture = generate_background(frames, "labgen_p", n=cell["n"], s=cell["s"])
        assert cell["cqm"] == cqm(picture, footage.truths()[0])
    assert pq.read_table(tmp_path / "best.parquet")["cqm"].to_pylist() == [max(cell["cqm"] for cell in cells)]


class Differences:
    def __init__(self, convert=lambda scores: scores):
        self.convert, self.frames = convert, []

    def __call__(self, frame):
        self.frames = [*self.frames[-1:], frame]
        return next((self.convert(scores) for _, scores in frame_differences(self.frames)), None)


def run_custom(footage, **settings):
    bench = Workbench(None, TilePool(memory=30_000))
    return Custom(s=3, **settings).prepared().run(Subject(footage.frames(), "cat/vid"), bench).picture


@pytest.fixture
def footage(tmp_path):
    save_frames(tmp_path / "vid", FRAMES, first=1)
    return Video.at(at(tmp_path / "vid"))


@pytest.mark.parametrize(
    "convert", [np.copy, lambda scores: scores / 255, lambda scores: scores * np.uint16(200)]
)
def test_a_class_that_takes_differences_is_labgen_p(footage, convert):
    picture = run_custom(footage, detector=f"{__name__}.Differences", options={"convert": convert})
    assert np.array_equal(picture, generate_background(FRAMES, "labgen_p", s=3))


@pytest.mark.parametrize(
    "convert", [lambda scores: scores * 1.0, lambda scores: scores[1:], lambda scores: scores * np.nan]
)
def test_scores_of_an_unknown_range_or_shape_are_refused(footage, convert):
    with pytest.raises(LabgenError, match="Differences gave"):
        run_custom(footage, detector=f"{__name__}.Differences", options={"convert": convert})


def test_saved_differences_are_labgen_p(footage, tmp_path):
    maps = tmp_path / "maps/results/cat/vid"
    save_frames(maps, [scores for _, scores in frame_differences(FRAMES)], "bin{:06d}.png", first=2)
    save_video(tmp_path / "vid.mkv", FRAMES)
    for source in (footage, Video.at(at(tmp_path / "vid.mkv"))):
        picture = run_custom(source, masks=str(tmp_path / "maps"))
        assert np.array_equal(picture, generate_background(FRAMES, "labgen_p", s=3))
    (maps / "bin000005.png").unlink()
    with pytest.raises(LabgenError, match="frame 5: its mask is missing"):
        run_custom(footage, masks=str(tmp_path / "maps"))


def test_the_examples_and_a_multirun(ray_cluster, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2])
    monkeypatch.chdir(tmp_path)
    detector = "+dataset=demo", "method=custom", "method.detector=examples.running_mean.RunningMean"
    assert run_here("generate_all", "-m", *detector, "+method.options.rate=0.1,0.5", "diagnostics=true") == 0
    assert [path.name for path in tmp_path.iterdir()] == ["outputs"]
    pictures = sorted(tmp_path.glob("outputs/generate_all/demo/*/street/background.png"))
    assert [path.parts[-3] for path in pictures] == [
        "0_+method.options.rate=0.1",
        "1_+method.options.rate=0.5",
    ]
    assert not np.array_equal(*(read_image(at(path)) for path in pictures))

    assert run_here("sweep_parameters", *detector, "method.n=[3,inf]", "method.s=20", "output=sweep") == 0
    assert pq.read_table("sweep/cells.parquet")["variant"].to_pylist() == ["custom"] * 40

    classes = (
        "segmenter=custom",
        "segmenter.model=examples.colour_classes.ColourClasses",
        "segmenter.size=192",
    )
    semantic = "method=semantic", "method.priors=scene", "method.s=9", "diagnostics=true"
    assert run_here("generate_all", "+dataset=demo", *classes, *semantic, "output=own") == 0
    assert error(read_image(at("own/street/background.png")), STREET) < 1
    assert pq.read_table("own/metrics.parquet")["trained_priors"].to_pylist() == [True]
    assert {path.stem for path in Path("own/street/views").iterdir()} >= {"motion", "sums", "classes"}
