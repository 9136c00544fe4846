"""`labgen` as users type it."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

from labgen_ray import generate_background
from labgen_ray.cli.main import main
from labgen_ray.combination.counts_file import count_video
from labgen_ray.datasets.demo import DemoScene
from labgen_ray.datasets.layouts import find_videos
from labgen_ray.datasets.mask_files import list_masks
from labgen_ray.datasets.masks import Masks
from labgen_ray.datasets.settings import DatasetSettings
from labgen_ray.video.file import VideoFile
from labgen_ray.video.images import read_image
from tests.files import at, link, noise, save_frames, save_video
from tests.scenes import STREET, error, street_frames

FRAMES = noise(9, 33, 47)


@pytest.fixture(autouse=True)
def clip(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_video(tmp_path / "clip.mkv", FRAMES)


def labgen(line):
    return main(line.split())


def test_the_default_is_auto_with_progress_on_stderr(tmp_path, dino, capsys):
    save_video(tmp_path / "street.mkv", street_frames(24))
    assert labgen("street.mkv --confidence sure.png") == 0
    out, err = capsys.readouterr()
    assert (out, "time left" in err) == (f"{tmp_path}/background.png\n", True)
    assert error(read_image(at("background.png")), STREET) < 1
    assert read_image(at("sure.png")).mean() > 200


def test_options_reach_the_method(capsys):
    excerpt = "--start 0:00.1 --end 0.8 --step 2 --crop 1,2,30,20"
    assert labgen(f"clip.mkv -q -o new/é.TIF --method labgen_p -n inf -s 2 {excerpt}") == 0
    expected = generate_background(FRAMES[1:8:2, 2:22, 1:31], "labgen_p", n=np.inf, s=2)
    assert np.array_equal(read_image(at("new/é.TIF")), expected)
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize("out", ["Mine", "Mine/results", "Mine/results/cat/street"])
def test_foreground_masks_can_be_read_by_the_sweep(tmp_path, out):
    frames, labels = zip(*(DemoScene()[t] for t in range(0, 160, 4)), strict=True)
    save_frames(tmp_path / "set/cat/street/input", frames, first=470)
    save_frames(tmp_path / "set/cat/street/groundtruth", 255 * np.array(labels), first=470)
    assert labgen(f"set/cat/street/input --method labgen_p -s 5 --foreground {out}") == 0
    (video,) = find_videos(DatasetSettings(name="cdnet", root="set"))
    masks = Masks.find("Mine", video.key, list_masks(at("Mine"), at("zips")))
    assert masks.folder.path == ("results", "cat", "street")
    counts = count_video(video, [masks], at("counts.parquet"))
    fpr, tpr = counts.detected["Mine"] / counts.video.totals
    assert (fpr < 0.02, tpr > 0.8) == (True, True)


@pytest.mark.parametrize("name", ["masks.mkv", "masks.avi", "masks.mp4"])
def test_a_mask_video(tmp_path, name):
    frames = np.zeros((5, 33, 47, 3), np.uint8)
    frames[2, :16] = 255
    save_video(tmp_path / "flash.mkv", frames)
    assert labgen(f"flash.mkv --method median --threshold 30 --foreground {name}") == 0
    assert error(np.array(list(VideoFile(at(name))))[:, :33, :47], frames) <= (name == "masks.mp4")
    assert VideoFile(at(name)).rate() == 10


def test_the_evolving_background_beside_its_working():
    assert labgen("clip.mkv --method labgen_p -s 3 --online views.mkv --panels") == 0
    views = np.array(list(VideoFile(at("views.mkv"))))
    assert views.shape == (8, 66, 94, 3)
    assert np.array_equal(views[:, :33, :47], FRAMES[1:])
    assert np.array_equal(views[3, :33, 47:], generate_background(FRAMES[:5], "labgen_p", s=3))
    assert np.array_equal(read_image(at("background.png")), generate_background(FRAMES, "labgen_p", s=3))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("clip.mkv -o clip.mkv", "is the input"),
        ("clip.mkv -o link.png", "is the input"),
        ("clip.mkv --foreground ./clip.mkv", "is the input"),
        ("clip.mkv --method labgen_p --online a.mp4 --foreground a.mp4", "another output"),
        ("frames -o frames/in000001.png", "among the input's frames"),
        ("frames -o frames/background.png", "among the input's frames"),
        ("frames --foreground frames", "is the input"),
        ("clip.mkv -o out.txt", "must end in"),
        ("clip.mkv -o clip.mkv/out.png", "cannot write to"),
        ("clip.mkv -o folder.png", "it is a folder"),
        ("clip.mkv --foreground text/masks", "cannot write to"),
        ("clip.mkv --online a.mp4", "labgen_p and semantic"),
        ("clip.mkv --panels", "needs --online"),
        ("clip.mkv --method median --confidence a.png", "only the method auto"),
        ("clip.mkv --method labgen_p -s 99999", "65535"),
        ("clip.mkv --method labgen_p --memory-gb 0.01", "too little"),
        ("cut.mkv --method labgen_p --online a.mp4", "cut.mkv is cut short"),
        ("text", "text is not a readable video"),
    ],
)
def test_a_refusal_changes_no_file(tmp_path, capsys, monkeypatch, line, message):
    save_frames(tmp_path / "frames", FRAMES)
    save_video(tmp_path / "cut.mkv", noise(40))
    Path("cut.mkv").write_bytes(Path("cut.mkv").read_bytes()[:100_000])
    if "link" in line:
        link("link.png", "clip.mkv")
    Path("folder.png").mkdir()
    Path("text").write_text("text")
    monkeypatch.setattr(
        "labgen_ray.generation.machine.Segmenter.in_process", lambda *_: pytest.fail("too late")
    )

    def files():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    before = files()
    assert labgen(line) == 2
    assert message in capsys.readouterr().err
    assert files() == before


@pytest.mark.posix
def test_the_wheel_holds_every_source_config_and_prior(tmp_path):
    project = Path(__file__).parents[2]
    litter = shutil.ignore_patterns("__pycache__")
    for name in ("conf", "jobs", "labgen_ray"):
        shutil.copytree(project / name, tmp_path / "copy" / name, ignore=litter)
    needed = {path.relative_to("copy").as_posix() for path in Path("copy").rglob("*") if path.is_file()}
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(project / name, "copy")
    build = "from setuptools.build_meta import build_wheel; build_wheel('..')"
    subprocess.run([sys.executable, "-c", build], cwd="copy", check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert needed <= set(wheel.namelist())
        assert b"labgen = " in wheel.read(next(n for n in wheel.namelist() if n.endswith("entry_points.txt")))
