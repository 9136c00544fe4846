"""Summaries, corrections, the overlay, and the tables for other tools."""

from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

from labgen_ray import LabgenError, LabgenWarning, read_video, save_motion
from labgen_ray.cli.main import main
from tests.commands import run_here
from tests.files import save_image, save_video
from tests.motion.drawing import arena
from tests.tracking.drawing import filmed, miss, read, tracks_in

ZONES = """
zones:
  left: {box: [0, 0, 80, 120]}
  far: {circle: [150, 10, 8]}
  top: {polygon: [[0, 0], [160, 0], [160, 40], [0, 40]]}
lines:
  spoke: [[80, 60], [80, 0]]
ruler: {from: [0, 0], to: [160, 0], cm: 40}
"""
T = np.arange(50)
UPPER, LOWER = 20 + 2.4 * T + 30j, 140 - 2.4 * T + 90j


def summary_of(frames, setup, **settings):
    Path("setup.yaml").write_text(setup)
    save_motion(frames, summary="summary.csv", setup="setup.yaml", fps=25, **settings)
    return read("summary.csv")


@pytest.mark.parametrize("reading", [{}, {"crop": (20, 0, 140, 120), "scale": 0.8}])
def test_distances_and_times_are_within_a_percent(reading):
    """Three laps against the clock, and a rest of two seconds."""
    turns = np.r_[np.linspace(0.2, 0.2 + 6 * np.pi, 400), np.full(50, 0.2)]
    path = 80 + 60j + 42 * np.exp(-1j * turns)
    (row,) = summary_of(filmed(path), ZONES, count=1, **reading)
    assert row["distance_cm"] == pytest.approx(6 * np.pi * 42 / 4, rel=0.01)
    assert row["mean_speed_cm_s"] == pytest.approx(row["distance_cm"] / 18, abs=0.001)
    assert row["top_speed_cm_s"] == pytest.approx(6 * np.pi * 42 / 4 / 16, rel=0.08)
    assert row["zone_left_s"] == pytest.approx((path.real < 79.5).sum() / 25, rel=0.01)
    assert row["zone_top_s"] == pytest.approx((path.imag < 40).sum() / 25, rel=0.01)
    assert (row["immobile_s"], row["frozen_s"]) == pytest.approx((2, 2), abs=0.15)
    counts = "zone_left_entries zone_far_entries zone_far_s line_spoke_to_left line_spoke_to_right seen_share"
    assert [row[name] for name in counts.split()] == [3, 0, 0, 3, 0, 1]


def test_bins_add_up_and_jitter_is_no_distance():
    path = 20 + 60j + 2 * np.r_[np.arange(50), np.full(50, 50)]
    (whole,), bins = (summary_of(filmed(path), text, count=1) for text in ("", "bin: 1"))
    assert [row["bin_start"] for row in bins] == [0, 1, 2, 3]
    assert sum(row["distance_px"] for row in bins) == pytest.approx(whole["distance_px"], abs=0.01)
    assert (whole["distance_px"], bins[-1]["distance_px"]) == (pytest.approx(100, rel=0.01), 0)


def test_arenas_are_numbered_in_reading_order_and_an_empty_one_has_its_row():
    arenas = "low: {box: [0, 60, 160, 60]}, b: {box: [80, 0, 80, 60]}, no: {box: [0, 0, 80, 60]}"
    setup = f"count: 1\narenas: {{{arenas}}}"
    with pytest.warns(LabgenWarning, match="not met: in arena no, throughout"):
        rows = summary_of(filmed(95 + T + 30j, LOWER), setup)
    assert [(row["arena"], row["track"], row["seen_share"]) for row in rows] == [
        ("no", 1, 0),
        ("b", 2, 1),
        ("low", 3, 1),
    ]
    assert rows[0]["distance_px"] is None


def test_a_correction_swaps_from_its_frame_and_is_refused_once_it_does_not_fit():
    def corrected(correction):
        Path("setup.yaml").write_text(f"count: 2\ncorrections:\n- {correction}")
        return tracks_in(filmed(UPPER, LOWER), setup="setup.yaml")

    with pytest.warns(LabgenWarning, match=r"add at: \[\[44, 30\], \[116, 90\]\]"):
        tracks = corrected("{swap: [1, 2], frame: 11}")
    assert max(miss(tracks[1][:10], UPPER), miss(tracks[1][10:], LOWER), miss(tracks[2][10:], UPPER)) < 1
    assert corrected("{swap: [1, 2], frame: 11, at: [[44, 30], [116, 90]]}") == tracks
    assert list(corrected("{drop: 1, frame: 11, at: [[44, 30]]}")) == [2]
    for wrong in ("[1, 2], frame: 11, at: [[116, 90], [44, 30]]", "[1, 3], frame: 11", "[1, 2], frame: 51"):
        with pytest.raises(LabgenError, match="no longer fits"):
            corrected(f"{{swap: {wrong}}}")


def test_masks_alone_need_no_tracks(capsys):
    save_video(Path("clip.mkv"), filmed(UPPER))
    Path("clip.labgen.yaml").write_text("count: 2\ncorrections: [{swap: [1, 2], frame: 5}]")
    assert main(["clip.mkv", "--foreground=masks.mkv", "-q"]) == 0
    assert not capsys.readouterr().err


def test_the_overlay_has_every_frame_with_its_outlines_and_trails():
    frames = filmed(UPPER, LOWER)
    save_motion(frames, overlay="check.mkv", count=2, fps=25)
    drawn = list(read_video("check.mkv"))
    assert len(drawn) == 50
    is_drawn = (drawn[30] != frames[30]).any(axis=2)
    assert (
        is_drawn[29:32, 25:75].any(axis=0).all() and is_drawn[22:28, 90].any() and not is_drawn[50:70].any()
    )


def test_other_tools_get_the_same_places():
    frames = filmed(UPPER, np.where(T < 40, LOWER, np.nan))
    rows = sorted((row for one in tracks_in(frames).values() for row in one), key=lambda row: row["frame"])
    for name in ("mot.txt", "o.dlc.csv"):
        save_motion(frames, objects=name, fps=25)
    assert np.loadtxt("mot.txt", delimiter=",").tolist() == [
        [
            row["frame"],
            row["track"],
            row["left"] + 1,
            row["top"] + 1,
            row["width"],
            row["height"],
            1,
            -1,
            -1,
            -1,
        ]
        for row in rows
    ]
    assert Path("o.dlc.csv").read_text().splitlines()[1] == "individuals" + ",track_1" * 3 + ",track_2" * 3
    wide = np.genfromtxt("o.dlc.csv", delimiter=",", skip_header=4)
    assert wide[7].tolist() == [7, *(value for row in rows[14:16] for value in (row["x"], row["y"], 1))]
    assert np.isnan(wide[40:, 4:]).all() and len(wide) == 50


def test_the_job_joins_the_summaries_and_redoes_only_the_video_whose_setup_changed(capsys):
    save_video(Path("videos/a.mkv"), filmed(UPPER, LOWER))
    save_video(Path("videos/=b.mkv"), filmed(UPPER))
    for name in ("left", "other", "third"):  # more pictures than videos
        save_image(Path(f"videos/{name}.png"), np.uint8(255) * (arena()[..., 0] < 190))
    Path("videos/labgen.yaml").write_text(
        "count: 1\nzones: {left: {picture: left.png}, o: {picture: other.png}}"
    )
    Path("videos/a.labgen.yaml").write_text("count: 2\nzones: {left: {picture: third.png}}")
    job = (
        "detect_motion",
        "+dataset=folder",
        "dataset.root=videos",
        "output=out",
        "foreground=false",
        "exports=[txt]",
    )
    assert run_here(*job) == 0
    rows = pq.read_table("out/summary.parquet").to_pylist()
    assert sorted((row["video"], row["track"]) for row in rows) == [("=b", 1), ("a", 1), ("a", 2)]
    assert [row["zone_left_s"] for row in rows] == pytest.approx([2.5] * 3, abs=0.11)
    assert "'=b" in Path("out/summary.csv").read_text() and Path("out/motion/a/objects.txt").exists()
    assert (
        "a.labgen.yaml" in Path("out/report.html").read_text()
        and "passed over" not in capsys.readouterr().out
    )
    assert main(["videos/a.mkv", "--summary", "s.csv"]) == 0
    assert read("s.csv") == read("out/motion/a/summary.csv")
    Path("videos/a.labgen.yaml").write_text("count: 2\nzones: {left: {picture: third.png}}\nend: 3")
    assert run_here(*job) == 0
    assert "2 of 2 videos done, 1 of them earlier" in capsys.readouterr().out
    assert read("out/motion/a/summary.csv")[0]["tracked_s"] == 3
