"""The tool and the main job on real recordings, as a user runs them."""

import subprocess
import sys
from itertools import islice

import numpy as np
import pytest

from labgen_ray import read_video
from labgen_ray.video.file import VideoFile
from labgen_ray.video.images import read_image
from tests.files import at

VIDEO = "MorganBridgeFeed"


def run(folder, module, *arguments):
    command = [sys.executable, "-m", module, *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert (done.returncode, "warning" in done.stdout.lower() + done.stderr.lower()) == (0, False), (
        done.stderr
    )
    return done.stderr


@pytest.mark.parametrize("method", ["labgen_p", "auto"])
def test_the_tool_and_the_job_agree_on_a_real_recording(request, shared, tmp_path, method):
    if method == "auto":
        request.getfixturevalue("dino")
    videos = shared / "data/videos"
    assert run(tmp_path, "labgen_ray", videos / f"{VIDEO}.mp4", "--method", method, "-q") == ""
    dataset = "+dataset=folder", f"dataset.root={videos}", f"dataset.include=[{VIDEO}]"
    run(tmp_path, "jobs.generate_all", *dataset, f"method={method}", "output=out")
    picture = read_image(at(tmp_path / "background.png"))
    assert np.array_equal(picture, read_image(at(tmp_path / f"out/{VIDEO}/background.png")))
    usual = np.median(list(VideoFile(at(videos / f"{VIDEO}.mp4")).sample(15)), axis=0)
    assert np.median(np.abs(picture - usual)) < 6


def test_labgen_p_equals_the_authors_library(shared, tmp_path):
    run(tmp_path, "labgen_ray", shared / "data/sbi/CaVignal", "--method", "labgen_p")
    expected = read_image(at(shared / "expected/labgen_p/CaVignal_n3_s19.png"))
    assert np.array_equal(read_image(at(tmp_path / "background.png")), expected)


def test_a_seek_in_444_from_an_old_x264_gives_the_same_frame(shared):
    frames = read_video(shared / "data/tracks/open_field.mp4")
    assert np.array_equal(frames.frame(400), next(islice(frames, 399, None)))
