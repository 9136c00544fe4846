"""Names, wildcards, drives and open files, as they are on Linux and on Windows."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from labgen_ray import generate_background
from labgen_ray.cli.main import main
from labgen_ray.storage.location import Location
from labgen_ray.storage.output import latest_run
from labgen_ray.video.images import read_image
from tests.commands import run_here
from tests.files import at, save_frames, save_video, snapshot
from tests.recordings import SCENE, crossing
from tests.scenes import checksum, woven

on_windows = pytest.mark.skipif(
    sys.platform != "win32", reason="only Windows has drives and locks open files"
)
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has names that are not Unicode")


@pytest.fixture(autouse=True)
def clip(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_video(tmp_path / "in/clip.mkv", crossing(21))


def test_wildcards_that_no_shell_expanded(tmp_path):
    save_frames(tmp_path / "photos [1]", woven(), "{}.png")
    assert main([os.path.join("photos [1]", "*.png"), "-q", "--method", "labgen_p"]) == 0  # noqa: PTH118
    assert checksum(read_image(at("background.png"))) == checksum(generate_background(woven(), "labgen_p"))
    assert main(["photos [1]/*.jpg"]) == 2


@pytest.mark.parametrize(
    "line",
    ["labgen_ray in/clip.mkv -o Łódź.png", "jobs.generate_all +dataset=folder dataset.root=in output=Łódź"],
)
def test_any_name_reaches_redirected_output(line):
    variables = os.environ | {"PYTHONIOENCODING": "cp1252"}
    run = subprocess.run(
        [sys.executable, "-m", *line.split()], capture_output=True, env=variables, check=False
    )
    assert (run.returncode, "Łódź" in run.stdout.decode()) == (0, True), run.stderr
    (picture,) = [*Path().glob("Łódź.png"), *Path().glob("Łódź/clip/background.png")]
    assert np.array_equal(read_image(at(picture)), SCENE)


def test_a_drive_that_gives_all_files_one_number(tmp_path, monkeypatch):
    save_video(tmp_path / "in/deeper/other.mkv", crossing(3))
    Path("b.png").write_text("earlier")
    stat = os.stat
    monkeypatch.setattr(
        os, "stat", lambda *a, **k: os.stat_result(((found := stat(*a, **k))[0], 0, *found[2:]))
    )
    assert (at("b.png").is_same(at("in/clip.mkv")), at("in/../b.png").is_same(at("b.png"))) == (False, True)
    assert (at("in/deeper").links_back(), at("b.png").is_within(at("in"))) == (False, False)


@on_windows
def test_a_table_that_is_open_is_refused_before_the_work(tmp_path, monkeypatch, capsys):
    job = "detect_motion", "+dataset=folder", "dataset.root=in", "output=out"
    assert main(["in/clip.mkv", "-q", "--objects", "o.csv"]) == run_here(*job) == 0
    monkeypatch.setattr("labgen_ray.detection.detector.Detector.moments", lambda *_: pytest.fail("too late"))
    before = snapshot(tmp_path)
    with Path("o.csv").open(), Path("out/events.csv").open():
        assert main(["in/clip.mkv", "-q", "--objects", "o.csv"]) == run_here(*job, "redo=true") == 2
    assert (capsys.readouterr().err.count("If a program has it open"), snapshot(tmp_path)) == (2, before)


@on_windows
def test_the_root_of_a_drive_stays_one():
    root = Location.parse("E:\\")
    assert (str(root), str(root / "a"), (root / "a").parent, root.parent) == ("E:/", "E:/a", root, root)
    assert str(Location.parse(r"\\server\share\a\..\b")) == "//server/share/b"


def test_run_json_needs_no_particular_opencv_package():
    assert run_here("generate_all", "+dataset=folder", "dataset.root=in", "output=out", "method=median") == 0
    assert latest_run(at("out"))["versions"]["opencv"] == sys.modules["cv2"].__version__


@on_linux
def test_names_that_are_not_utf8(tmp_path, capsys):
    odd = os.fsdecode(b"caf\xe9")
    Path("in/clip.mkv").rename(f"in/{odd}.mkv")
    Path(f"in/{odd}.xyz").write_text("")
    Path("in").rename(odd)
    outputs = [
        "-o",
        f"{odd}/{odd}.tif",
        "--moving-only",
        "--erase",
        f"{odd}.mp4",
        "--objects",
        f"{odd}.parquet",
    ]
    assert main([f"{odd}/{odd}.mkv", "-q", *outputs]) == 0
    assert main([f"{odd}/{odd}.mkv", "-q", "--background", outputs[1], "--events", "e.csv"]) == 0
    assert main([f"{odd}/{odd}.xyz"]) == 2
    for job in ("generate_all", "detect_motion"):
        assert run_here(job, "+dataset=folder", f"dataset.root={odd}", f"output=out{odd}") == 0
        assert "caf%E9" in Path(f"out{odd}/report.html").read_text()
    assert np.array_equal(read_image(at(f"out{odd}/caf%E9/background.png")), SCENE)
    assert "caf%E9" in Path(f"out{odd}/events.csv").read_text()
