"""Microscopes' files: several axes, and tables in which low values are white."""

from pathlib import Path

import numpy as np
import pytest
import tifffile

from labgen_ray import LabgenError, LabgenWarning, detect_motion, generate_background, make_plate, read_video
from labgen_ray.cli.main import main
from labgen_ray.video.images import read_image
from tests.commands import run_here
from tests.files import at, noise, save_video
from tests.recordings import SCENE, crossing
from tests.scenes import error

pytestmark = pytest.mark.filterwarnings("error::labgen_ray.LabgenWarning")
BOTH = noise(20)[..., 0].reshape(10, 2, 32, 48) * np.uint16(9)
"""Time, and then the other axis."""


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()


def one_file(axes, **options):
    stored = BOTH.transpose([("T" + axes.strip("TYX")[0] + "YX").index(axis) for axis in axes])
    tifffile.imwrite("in/a.tif", stored, photometric="minisblack", metadata={"axes": axes}, **options)


def positions():
    with tifffile.TiffWriter("in/a.ome.tif") as tiff:
        for k in range(2):
            tiff.write(BOTH[:, k], metadata={"axes": "TYX"})


def a_file_per_time(axes):
    for t, pair in enumerate(BOTH):
        tifffile.imwrite(f"in/{t}.tif", pair, imagej=True, metadata={"axes": axes})


def by_name():
    for t, k in np.ndindex(10, 2):
        tifffile.imwrite(f"in/img_channel00{k}_time00{t}.tif", BOTH[t, k])


def ome_set(*, per_plane, companion=False):
    """Its files were renamed, and in the order of their names, time runs backwards."""
    files = (
        {(t, k): BOTH[t, k] for t, k in np.ndindex(10, 2)}
        if per_plane
        else {(0, k): BOTH[:, k] for k in (0, 1)}
    )
    blocks = "".join(
        f'<TiffData FirstC="{k}" FirstT="{t}" IFD="0" PlaneCount="{1 if per_plane else 10}">'
        f'<UUID FileName="was{t}{k}.tif">urn:uuid:{t}{k}</UUID></TiffData>'
        for t, k in files
    )
    sizes = 'DimensionOrder="XYZTC" SizeX="48" SizeY="32" SizeZ="1" SizeT="10" SizeC="2" Type="uint16"'
    image = f'<Image ID="Image:0"><Pixels ID="Pixels:0" {sizes}>{blocks}</Pixels></Image>'
    schema = "http://www.openmicroscopy.org/Schemas/OME/2016-06"
    xml = f'<?xml version="1.0"?><OME xmlns="{schema}" ' + 'UUID="urn:uuid:{}">{}</OME>'
    if companion:
        Path("in/set.companion.ome").write_text(xml.format("set", image))
        image = '<BinaryOnly MetadataFile="set.companion.ome" UUID="urn:uuid:set"/>'
    for (t, k), pixels in files.items():
        tifffile.imwrite(
            f"in/{9 - t}{k}.ome.tif", pixels, description=xml.format(f"{t}{k}", image), metadata=None
        )


@pytest.mark.parametrize(
    ("write", "axis"),
    [
        (lambda: one_file("TCYX"), "channel"),
        (lambda: one_file("CTYX"), "channel"),
        (lambda: one_file("TYXC", planarconfig="contig"), "channel"),
        (lambda: one_file("TZYX", imagej=True), "z"),
        (lambda: one_file("CTYX", ome=True), "channel"),
        (lambda: tifffile.imwrite("in/a.tif", BOTH, photometric="minisblack"), "axis2"),
        (positions, "position"),
        (lambda: a_file_per_time("CYX"), "channel"),
        (lambda: a_file_per_time("ZYX"), "z"),
        (by_name, "channel"),
        (lambda: ome_set(per_plane=False), "channel"),
        (lambda: ome_set(per_plane=True), "channel"),
        (lambda: ome_set(per_plane=False, companion=True), "channel"),
    ],
)
def test_a_second_axis_is_named_and_can_be_picked(write, axis):
    write()
    with pytest.raises(LabgenError, match=f"more than one video .*2 .*--pick {axis}=1"):
        generate_background("in", "median")
    for k in range(2):
        assert np.array_equal(read_video("in", pick={axis: k + 1}), BOTH[:, k])
    assert len(list(read_video("in", pick=f"{axis}=all"))) == 20
    with pytest.raises(LabgenError, match=f"has no {axis} 3"):
        read_video("in", pick=f"{axis}=3")


def test_the_tool_and_the_job_pick_too(tmp_path):
    positions()
    assert main(["in/a.ome.tif", "-q", "--method", "median", "--pick", "position=2"]) == 0
    job = "generate_all", "+dataset=folder", "dataset.root=in", "method=median", "output=out"
    assert (run_here(*job), run_here(*job, "pick=position=2")) == (1, 0)
    for file in ("background.png", "out/in/background.png"):
        assert np.array_equal(read_image(at(file)), np.median(BOTH[:, 1], axis=0).astype(np.uint16))
    save_video(tmp_path / "a.mkv", noise())
    assert main(["a.mkv", "--pick", "channel=2"]) == main(["in", "--pick", "2"]) == 2


def test_pages_that_were_written_one_by_one_are_frames():
    with tifffile.TiffWriter("a.tif") as tiff:
        for frame in BOTH[:, 0]:
            tiff.write(frame)
    assert np.array_equal(read_video("a.tif"), BOTH[:, 0])


@pytest.mark.parametrize("as_files", [False, True])
@pytest.mark.parametrize("gain", [np.uint8(1), np.uint16(257)])
def test_where_low_values_are_white_both_values_and_look_survive(capsys, gain, as_files):
    stored, scene, look = crossing(21)[..., 0] * gain, SCENE[..., 0] * gain, 255 - SCENE[..., :1]
    for k, part in enumerate(stored if as_files else [stored]):
        tifffile.imwrite(f"in/{k}.tif", part, photometric="miniswhite")
    plate = make_plate("in", "median")
    assert np.array_equal(np.atleast_3d(plate.picture)[..., 0], scene)
    assert error(plate.rendering(), look) == 0
    assert main(["in", "-q", "--method", "median", "--erase", "e.mkv", "--moving-only"]) == 0
    assert run_here("generate_all", "+dataset=folder", "dataset.root=in", "method=median", "output=out") == 0
    for file in ("background.tif", "out/in/background.tif"):
        with tifffile.TiffFile(file) as tiff:
            assert (tiff.pages.first.photometric.name, error(tiff.asarray(), scene)) == ("MINISWHITE", 0)
    assert error(read_video("e.mkv").frame(5), look) < 1
    assert error(read_image(at("out/in/views/rendering.jpg")), look) < 2
    with pytest.warns(LabgenWarning, match="inverted"):
        plate.save("a.png")
    assert error(np.atleast_3d(read_image(at("a.png"))) // gain, look) == 0
    for background in ("a.png", "background.tif", plate):
        moments = detect_motion("in", background=background, threshold=30, fps=1)
        assert 0 < max(moment.mask.mean() for moment in moments) < 4
