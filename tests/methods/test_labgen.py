"""The checksums are of what the authors' program, GitHub `benlaug/labgen`, makes of the same frames."""

import cv2
import numpy as np
import pytest

from labgen_ray import LabgenError, generate_background
from labgen_ray.cli.main import main
from labgen_ray.core.frames import ArrayFrames, Subject
from labgen_ray.methods.base import Workbench
from labgen_ray.methods.labgen import Labgen
from labgen_ray.selection.tiles import TilePool
from labgen_ray.video.images import read_image
from tests.commands import run_here
from tests.files import at, noise, save_frames, save_video
from tests.scenes import checksum, woven

FRAMES = woven()


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, 3348786533),
        ({"n": 2, "s": 19, "p": 1}, 3433216725),
        ({"n": 5, "s": 6, "p": 3}, 3494623297),
        ({"n": 7, "s": 1, "p": 5}, 2192016793),
    ],
)
def test_it_equals_the_authors_program_with_any_tiling(settings, expected):
    for tiles in (TilePool(), TilePool(tiles=5), TilePool(memory=30_000)):
        assert (
            checksum(Labgen(**settings).run(Subject(ArrayFrames(FRAMES)), Workbench(None, tiles)).picture)
            == expected
        )


class Difference:
    previous = None

    def __call__(self, frame):
        previous, self.previous = self.previous, frame
        return (
            None if previous is None else cv2.cvtColor(cv2.absdiff(frame, previous), cv2.COLOR_RGB2GRAY) > 15
        )


@pytest.mark.parametrize(("frames", "p"), [(FRAMES, 1), (FRAMES, 5), (FRAMES[:2], 3), (noise(600, 2, 3), 3)])
def test_a_detector_sees_every_pass(frames, p):
    found = generate_background(frames, "labgen", s=7, p=p, detector=f"{__name__}.Difference")
    assert np.array_equal(found, generate_background(frames, "labgen", s=7, p=p))


def test_saved_masks_in_the_tool(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_video(tmp_path / "c/v.mkv", FRAMES)
    masks = np.where(list(map(Difference(), FRAMES))[1:], 255, 127).astype(np.uint8)  # 127 is a shadow
    save_frames(tmp_path / "masks/c/v", masks, first=2)
    assert main(["c/v.mkv", "--method=labgen", "-n2", "-s19", "-p1", "--masks=masks"]) == 0
    assert checksum(read_image(at("background.png"))) == 3433216725


def test_the_job_with_tile_actors(ray_cluster, tmp_path):
    save_frames(tmp_path / "in", FRAMES)
    places = f"dataset.root={tmp_path}/in", f"output={tmp_path}/out"
    assert run_here("generate_all", "+dataset=folder", "method=labgen", "tiles=2", *places) == 0
    assert checksum(read_image(at(tmp_path / "out/in/background.png"))) == 3348786533


@pytest.mark.parametrize(("frames", "p", "message"), [(FRAMES, 2, "odd"), (FRAMES[:1], 1, "at least two")])
def test_refusals(frames, p, message):
    with pytest.raises(LabgenError, match=message):
        generate_background(frames, "labgen", p=p)
