"""The tool, the API and the jobs take the same settings, and a type checker knows them."""

import json
import re
import subprocess
import sys
from pathlib import Path
from typing import get_type_hints

import numpy as np
import pyarrow.parquet as pq
import pytest

import labgen_ray
from labgen_ray.api.keywords import DECLARED, BackgroundKeywords, OnlineKeywords, SavingKeywords
from labgen_ray.cli.main import main
from labgen_ray.evaluation.sources import find_sources
from labgen_ray.video.images import read_image
from tests.commands import run_here
from tests.files import at, noise, save_frames, save_image, save_video
from tests.recordings import SCENE, crossing

PART = {"start": "0:00.2", "end": "0:01", "step": 2, "crop": "4,2,40,28", "scale": 0.5}
FOLDER = "+dataset=folder", "dataset.root=in", "output=out"
PROJECT = Path(__file__).resolve().parent.parent
PROGRAM = """\
from pathlib import Path
import labgen_ray
picture = labgen_ray.generate_background(Path("a.mp4"), "labgen_p", n=3, s=9, start="0:01", crop=(0, 0, 8, 8))
labgen_ray.save_motion("a.mp4", background=picture, objects=Path("o.csv"), count=None)
labgen_ray.detect_motion("a.mp4", background=labgen_ray.make_plate("a.mp4"), pick={"channel": 2})
labgen_ray.generate_background("a.mp4", n="three")
labgen_ray.generate_background("a.mp4", sacle=0.5)
labgen_ray.generate_backgruond("a.mp4")
labgen_ray.OnlineBackground(crop=(0, 0, 8, 8))
"""


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def spelled(prefix):
    return [f"{prefix}{key}={value}" for key, value in PART.items()]


def test_every_declared_setting_is_a_typed_keyword():
    typed = [get_type_hints(one) for one in (BackgroundKeywords, OnlineKeywords, SavingKeywords)]
    assert set().union(*typed) == DECLARED.keys()


@pytest.mark.slow
def test_a_type_checker_finds_the_slips_and_nothing_else(tmp_path):
    pytest.importorskip("mypy")
    (tmp_path / "program.py").write_text(PROGRAM)
    command = [sys.executable, "-m", "mypy", str(tmp_path / "program.py")]
    found = subprocess.run(command, cwd=PROJECT, capture_output=True, text=True, check=False).stdout
    assert re.findall(r":(\d+): error", found) == ["6", "7", "8", "9"], found


def test_a_part_of_a_video_is_the_same_in_all_three(tmp_path):
    save_video(tmp_path / "in/clip.mkv", frames := noise(40))
    expected = labgen_ray.generate_background(frames[2:10:2, 2:30, 4:44], "median", scale=0.5)
    assert np.array_equal(labgen_ray.generate_background("in/clip.mkv", "median", **PART), expected)
    assert main(["in/clip.mkv", "-q", "--method=median", *spelled("--")]) == 0
    assert run_here("generate_all", *FOLDER, "method=median", *spelled("")) == 0
    for file in ("background.png", "out/clip/background.png"):
        assert np.array_equal(read_image(at(file)), expected)
    assert next(iter(find_sources([at("out")]))).startswith("median start=0.2 end=1 step=2")
    assert run_here("generate_all", *FOLDER, "method=median") == 0
    assert read_image(at("out/clip/background.png")).shape == frames[0].shape
    json.loads(Path("out/run.json").read_text(), parse_constant=pytest.fail)


def test_so_are_its_objects(tmp_path):
    save_video(tmp_path / "in/clip.mkv", crossing(30))
    assert main(["in/clip.mkv", "-q", "--threshold=30", "--objects=o.csv", *spelled("--")[:3]]) == 0
    assert run_here("detect_motion", *FOLDER, "threshold=30", *spelled("")[:3]) == 0
    assert Path("out/motion/clip/objects.csv").read_text() == (table := Path("o.csv").read_text())
    assert table.splitlines()[1].startswith("3,0.2,")


def test_a_truth_is_cropped_with_its_video(tmp_path):
    save_frames(tmp_path / "in/clip", [SCENE] * 3)
    save_image(tmp_path / "in/clip/GT_clip.png", SCENE)
    assert run_here("generate_all", *FOLDER, "method=median", "crop=[4,2,20,10]") == 0
    assert pq.read_table("out/metrics.parquet")["age"].to_pylist() == [0]


def test_the_demo_takes_them_and_cameras_refuse_them(capsys):
    assert run_here("generate_all", "+dataset=demo", "method=median", "output=out", "scale=0.5") == 0
    assert read_image(at("out/street/background.png")).shape == (72, 96, 3)
    assert run_here("generate_all", "+dataset=cameras", "dataset.root=in", "start=3") == 2
    assert "leave out start" in capsys.readouterr().err


@pytest.mark.parametrize("wrong", [{"start": "soon"}, {"end": "1:2:3:4"}, {"crop": "1,2,3"}])
def test_text_that_is_no_time_or_box_is_refused(wrong):
    with pytest.raises(labgen_ray.LabgenError, match=r"M:SS|X,Y,W,H"):
        labgen_ray.read_video(noise(), **wrong)


def test_a_setting_that_does_nothing_is_said(tmp_path, capsys):
    save_video(tmp_path / "in/clip.mkv", noise())
    with pytest.warns(labgen_ray.LabgenWarning, match="median runs no segmenter"):
        labgen_ray.generate_background(noise(), "median", device="cpu")
    assert main(["in/clip.mkv", "-q", "--method=median", "--float32", "--threshold=9"]) == 0
    assert run_here("generate_all", *FOLDER, "method=median", "segmenter=ade20k") == 0
    said = "".join(capsys.readouterr())
    assert (said.count("runs no segmenter"), said.count("--threshold does nothing")) == (2, 1)


def test_the_release(capsys):
    with pytest.raises(SystemExit):
        main(["--version"])
    assert capsys.readouterr().out == f"labgen {labgen_ray.__version__}\n"
