"""The checksums are from the authors' program, GitHub `benlaug/labgen-of`, with Farnebäck's flow."""

import numpy as np
import pytest

from labgen_ray import generate_background
from labgen_ray.cli.main import main
from labgen_ray.core.frames import ArrayFrames, Subject
from labgen_ray.methods.base import Workbench
from labgen_ray.methods.labgen_of import LabgenOF
from labgen_ray.selection.tiles import TilePool
from labgen_ray.video.images import read_image
from tests.commands import run_here
from tests.files import at, noise, save_frames
from tests.scenes import STREET, checksum, error, street_frames, woven


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, 2042046544),
        ({"n": 3, "s": 5, "p": 1, "flow_threshold": 0.2}, 2639233760),
        ({"n": 4, "s": 8, "p": 5, "flow_threshold": 0.4}, 212597670),
    ],
)
def test_it_equals_the_authors_program_with_any_tiling(settings, expected):
    method = LabgenOF(flow="farneback", **settings)
    for tiles in (TilePool(cores=1), TilePool(tiles=5), TilePool(memory=60_000)):
        assert checksum(method.run(Subject(ArrayFrames(woven())), Workbench(None, tiles)).picture) == expected


def test_the_default_flow_clears_the_street_in_the_tool_and_the_job(ray_cluster, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frames = street_frames(80)
    save_frames(tmp_path / "in", frames)
    assert main(["in", "--method=labgen_of", "-s15"]) == 0
    assert (
        run_here(
            "generate_all",
            "+dataset=folder",
            "dataset.root=in",
            "method=labgen_of",
            "method.s=15",
            "tiles=2",
            "output=out",
        )
        == 0
    )
    picture = read_image(at("background.png"))
    assert np.array_equal(picture, read_image(at("out/in/background.png")))
    assert error(picture[112:], STREET[112:]) < 1 < error(frames[9][112:], STREET[112:])


@pytest.mark.parametrize("shape", [(1, 1), (5, 300), (300, 5), (33, 47)])
def test_a_still_picture_of_any_size_is_its_own_background(shape):
    (frame,) = noise(1, *shape)
    assert np.array_equal(generate_background([frame] * 3, "labgen_of"), frame)
