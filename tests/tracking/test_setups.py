"""The setup file."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.path import Path as Polygon

from labgen_ray import generate_background, read_video
from labgen_ray.cli.main import main
from labgen_ray.datasets.ground import covers
from labgen_ray.setups.schema import Figure
from labgen_ray.video.images import read_image
from tests.commands import run_here
from tests.files import at, save_frames, save_image, save_video, snapshot
from tests.motion.drawing import ROOM, arena, with_disc
from tests.tracking.drawing import filmed, read

PATH = 20 + 4 * np.arange(30) + 60j


@pytest.fixture
def clip():
    save_video(Path("lab/day/clip.mkv"), filmed(PATH, floor=with_disc(arena(), 80, 20, 6, (220, 60, 0))))
    return "lab/day/clip.mkv"


def test_the_nearer_file_wins_key_by_key_and_a_flag_over_both(clip, capsys):
    def frames(*flags):
        assert main([clip, "--objects=o.csv", *flags]) == 0
        return read("o.csv")[0]["frame"], read("o.csv")[-1]["frame"]

    Path("lab/labgen.yaml").write_text("version: 1\nstart: 0.5\nend: '0:02'")
    Path("lab/day/clip.labgen.yaml").write_bytes("start: 1  # é\r\n".encode("utf-16"))
    assert frames() == (11, 20)
    assert [Path(line).name for line in capsys.readouterr().err.splitlines()[:2]] == [
        "labgen.yaml",
        "clip.labgen.yaml",
    ]
    assert frames("--start=0") == (1, 20)
    assert len(list(read_video(clip))) == 10
    Path("other.yaml").write_text("end: null")
    assert frames("--setup=other.yaml") == (6, 30)


def test_a_folder_of_frames_has_its_file_beside_it():
    save_frames(Path("run.2"), filmed(PATH))
    Path("run.2.labgen.yaml").write_text("fps: 2\nend: 4")
    assert len(list(read_video("run.2"))) == len(list(read_video(sorted(Path("run.2").iterdir())))) == 8


def test_in_a_bucket_too(s3):
    save_video(Path("clip.mkv"), filmed(PATH))
    save_image(Path("left.png"), np.uint8(255) * (arena()[..., 0] < 190))
    at("s3://videos/setups/day/clip.mkv").write(Path("clip.mkv").read_bytes())
    at("s3://videos/setups/left.png").write(Path("left.png").read_bytes())
    at("s3://videos/setups/labgen.yaml").write(b"end: 2")
    at("s3://videos/setups/day/clip.labgen.yaml").write(b"zones: {left: {picture: ../left.png}}")
    assert main(["s3://videos/setups/day/clip.mkv", "--count=1", "--summary=s.csv"]) == 0
    assert (read("s.csv")[0]["tracked_s"], read("s.csv")[0]["zone_left_s"]) == (
        2,
        pytest.approx(1.55, abs=0.06),
    )


def test_a_fix_is_in_the_inputs_pixels_and_the_same_everywhere(clip):
    Path("lab/day/clip.labgen.yaml").write_text("fixes:\n- remove: {box: [70, 10, 20, 20]}")
    assert main([clip, "-o", "scene.png", "--crop=40,0,120,120"]) == 0
    assert np.abs((scene := read_image(at("scene.png"))) - arena()[:, 40:].astype(int)).max() < 12
    assert (
        run_here("generate_all", "+dataset=folder", "dataset.root=lab", "output=out", "crop=[40,0,120,120]")
        == 0
    )
    assert np.array_equal(read_image(at("out/day/clip/background.png")), scene)
    with pytest.warns(UserWarning, match="filled in"):
        assert np.array_equal(generate_background(clip, crop=(40, 0, 120, 120)), scene)
    assert main([clip, "--objects=o.csv"]) == 0
    assert len(read("o.csv")) == 2 * 30


def test_a_camera_has_its_region_and_its_zones(capsys):
    def events(setup):
        Path("in/gate.labgen.yaml").write_text(setup)
        status = run_here(
            "generate_all", "+dataset=cameras", "dataset.root=in", "output=out", "every=1h", "motion=true"
        )
        return status, [row["zones"] for file in Path("out/gate/motion").iterdir() for row in read(file)]

    save_video(
        Path("in/gate/2026-07-01_10-00-00.mkv"), filmed(PATH, floor=ROOM, looks=[{"colour": (255, 0, 0)}])
    )
    zones = (
        "zones: {door: {box: [30, 40, 20, 40]}, shed: {box: [0, 0, 20, 20]}, lawn: {circle: [120, 60, 9]}}"
    )
    assert events(zones) == (0, ["door, lawn"])
    assert events(f"{zones}\nregion: {{box: [0, 0, 90, 160]}}") == (0, ["door"])
    assert events("start: 5") == (2, ["door"])
    assert "cannot have start" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("count: 1\ncuont: 2", "line 2: cuont: there is no such key"),
        ("count: 1\ncount: 2", "line 2: count is given twice"),
        ("count: two", "line 1: count: Input should be a valid integer"),
        ("version: 2", "line 1: version: this release of labgen-ray reads version 1"),
        ("zones:\n  a: {box: [1, 2, 3, 4]}\n  b:\n    circle: [1, 2]", "line 4: zones.b.circle"),
        ("zones:\n  a: {box: [1, 2, 3, 4], circle: [1, 2, 3]}", "line 2: zones.a: give one of box"),
        ("zones:\n  =A1: {box: [1, 2, 3, 4]}", "line 2: zones.=A1: a name"),
        ("zones:\n\ta: 1", "line 2: found character"),
        ("zones: {a: {circle: [900, 900, 5]}}", "the zone a holds no pixel"),
        ("arenas: {a: {box: [0, 0, 90, 90]}, b: {box: [60, 0, 90, 90]}}", "a and b overlap"),
        ("region: {picture: absent.png}", "absent.png does not exist"),
        ("region: {picture: 's3://bucket/a.png'}", "not a URL"),
        ("region: {circle: [nan, 1, 1]}", "line 1: region.circle"),
        ("ruler: {from: [1, 1], to: [1, 1], cm: 5}", "its two ends must differ"),
        ("fixes:\n- take: {box: [1, 2, 3, 4]}", "line 2: fixes: take needs a frame"),
        ("start: 2\nend: 1", "end does not come after start"),
        ("count: !!python/object/apply:os.mkdir [made]", "line 1: it can hold no tags or code"),
        ("detector: os.system", "there is no such key"),
        ("files: [a]", "there is no such key"),
        (
            "a: &a [1, 1, 1, 1]"
            + "".join(f"\n{b}: &{b} [{f'*{a}, ' * 9}]" for a, b in zip("abcdefg", "bcdefgh", strict=True)),
            "too many",
        ),
        ("- count", "keys and values"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_file_gets_its_line_and_cause(tmp_path, clip, capsys, text, message):
    Path("lab/labgen.yaml").write_text(text)
    before = snapshot(tmp_path)
    assert main([clip, "--summary=s.csv"]) == 2
    assert message in capsys.readouterr().err
    assert snapshot(tmp_path) == before


@given(st.integers(0, 999), st.integers(3, 9))
def test_a_polygon_holds_what_matplotlib_says(seed, corners):
    random = np.random.default_rng(seed)
    turns = np.sort(random.uniform(0, 2 * np.pi, corners))
    polygon = random.uniform(1, 9, (corners, 1)) * np.column_stack([np.cos(turns), np.sin(turns)])
    places = random.uniform(-9, 9, (200, 2))
    assert np.array_equal(
        covers(Figure(polygon=polygon.tolist()), *places.T), Polygon(polygon).contains_points(places)
    )
