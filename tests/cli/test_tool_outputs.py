"""What `labgen` writes never replaces an input, passes for one, or mixes with an earlier run's."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from labgen_ray.cli.main import main
from labgen_ray.datasets.layouts import find_videos
from labgen_ray.datasets.settings import DatasetSettings
from labgen_ray.video.images import read_image
from tests.files import at, link, noise, save_frames, save_image, save_video, snapshot
from tests.servers import wait_for

FRAMES = noise(9)


@pytest.fixture(autouse=True)
def videos(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_frames(tmp_path / "set/c/v/input", FRAMES)
    save_frames(tmp_path / "set/c/v/groundtruth", 0 * FRAMES, "gt{:06d}.png")
    save_image(tmp_path / "set/c/v/truth.png", FRAMES[0])
    save_video(tmp_path / "clip.mkv", FRAMES)


def labgen(line):
    return main([*line.split(), "--method", "median"])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("set/c/v -o set/c/v/groundtruth/gt000004.png", "labels"),
        ("set/c/v/input -o set/c/v/groundtruth/new.png", "labels"),
        ("set/c/v -o labels/gt000004.png", "labels"),
        ("set/c/v -o set/c/v/GT/a.png", "labels"),
        ("set/c/v -o set/c/v/GT_a.png", "truth"),
        ("set/c/v -o set/c/v/ROI.png", "region"),
        ("set/c/v -o set/c/v/a.bmp", "truth"),
        ("set/c/v -o set/c/v/truth.png", "true background"),
        ("clip.mkv -o set/c/v/groundtruth/gt000004.png", "a label"),
        ("links -o set/c/v/input/in000001.png", "a frame"),
        ("set/c/v --foreground set/c/v/groundtruth/deeper", "is the input"),
        ("set/c/v --foreground labels", "is the input"),
        ("set/c/v --foreground theirs", "other pictures"),
        ("clip.mkv --foreground x.csv", "must end in"),
        ("clip.mkv --foreground x.parquet", "must end in"),
        ("clip.mkv -o new/a.png --foreground x.json", "must end in"),
    ],
)
def test_a_refusal_changes_nothing(tmp_path, capsys, line, message):
    if "labels" in line:
        link("labels", "set/c/v/groundtruth")
    if "links" in line:
        Path("links").mkdir()
        for file in Path("set/c/v/input").iterdir():
            link(Path("links", file.name), file.resolve())
    save_frames(tmp_path / "theirs/results/c/v", FRAMES, "mask{}.png")
    before = snapshot(tmp_path)
    assert labgen(line) == 2
    assert message in capsys.readouterr().err
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("name", ["background.png", "mine.png", "a.jpg", "a.tif", "a.webp", "background.bmp"])
def test_our_own_picture_is_no_truth(tmp_path, monkeypatch, name):
    monkeypatch.chdir("set/c/v")
    assert (labgen(f". -o {name}"), labgen(f". -o {name}")) == (0, 0)
    (video,) = find_videos(DatasetSettings(name="sbmnet", root=str(tmp_path / "set")))
    assert np.array_equal(video.truths(), FRAMES[:1])
    assert name == "a.jpg" or np.array_equal(read_image(at(name)), np.median(FRAMES, axis=0))


def test_masks_replace_an_earlier_runs_or_leave_them_whole(tmp_path):
    assert labgen("set/c/v --foreground run_0.5") == 0
    Path("run_0.5/results/c/v/notes.txt").write_text("mine")
    assert labgen("set/c/v --foreground run_0.5 --step 4") == 0
    names = ["bin000000.png", "bin000004.png", "bin000008.png", "notes.txt"]
    assert sorted(os.listdir("run_0.5/results/c/v")) == names  # noqa: PTH208


def test_a_failure_among_the_masks_keeps_the_earlier_ones(tmp_path, monkeypatch):
    assert labgen("set/c/v --foreground out") == 0
    before, masks = snapshot(tmp_path), iter(FRAMES[:4, ..., 0])

    def interrupted(*_):
        if (mask := next(masks, None)) is None:
            raise KeyboardInterrupt
        return mask

    monkeypatch.setattr("labgen_ray.motion.saving.resized_plane", interrupted)
    assert labgen("set/c/v --foreground out") == 130
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("how", ["SIGTERM", "SIGKILL"])
@pytest.mark.posix
@pytest.mark.slow
def test_a_stopped_run_leaves_no_partial_file_for_long(tmp_path, how):
    def start(*arguments):
        return subprocess.Popen(
            [sys.executable, "-m", "labgen_ray", "--method", "labgen_p", "-q", *arguments]
        )

    def partials():
        return list(tmp_path.glob(".*.partial"))

    save_video(tmp_path / "long.mkv", noise(100, 120, 160))
    with start(*["long.mkv"] * 100, "--online", "a.mkv") as tool:
        wait_for(lambda: any(path.exists() and path.stat().st_size for path in partials()))
        tool.send_signal(getattr(signal, how))
    assert len(partials()) == (how == "SIGKILL")
    assert (start("clip.mkv").wait(), partials(), Path("a.mkv").exists()) == (0, [], False)


def test_a_picture_beside_a_folder_of_clips_named_input_can_be_replaced(tmp_path):
    save_video(tmp_path / "input/a.mkv", FRAMES)
    save_image(tmp_path / "out.png", FRAMES[0])
    assert labgen("input/a.mkv -o out.png") == 0
    assert np.array_equal(read_image(at("out.png")), np.median(FRAMES, axis=0))
