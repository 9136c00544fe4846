"""The kinds of tracks and events."""

import csv
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from labgen_ray import detect_motion, save_motion
from labgen_ray.cli.main import main
from tests.commands import run_here
from tests.files import save_video
from tests.motion.drawing import noisy
from tests.people.stand_in import BLUE, GREEN, RED, ground, with_thing

GROUND, BROWN = ground(), (20, 10, 0)


def crossing(*colours):
    frames = [GROUND] * 12
    for lane, colour in enumerate(colours):
        frames = [
            with_thing(one, 10 + 16 * t, 20 + 70 * lane, colour, (24, 36)) for t, one in enumerate(frames)
        ]
    return frames + [GROUND] * 14


FRAMES = noisy(crossing(BLUE) + crossing(GREEN, RED) + crossing(BROWN))


def rows_of(file):
    with Path(file).open(newline="") as lines:
        return list(csv.DictReader(lines))


def test_tracks_and_events_get_kinds_from_few_looks(by_colour):
    events = save_motion(FRAMES, fps=10, kinds=True, objects="o.parquet")
    assert [(one.kind, one.score) for one in events] == [("vehicle", 0.99), ("person", 0.99), ("other", 1)]
    rows = pq.read_table("o.parquet").to_pylist()
    assert sorted({one["track"]: one["kind"] for one in rows}.values()) == [
        "animal",
        "other",
        "person",
        "vehicle",
    ]
    assert by_colour.looks <= 6
    streamed = [one for moment in detect_motion(FRAMES, fps=10, kinds=True) for one in moment.objects]
    assert sorted((one.frame, one.area, one.kind, one.score) for one in streamed) == sorted(
        (row["frame"], row["area"], row["kind"], row["score"]) for row in rows
    )


def test_the_best_frames_decide_for_the_whole_track(by_colour):
    far = [with_thing(GROUND, 10 + 8 * t, 60, BROWN, (14, 20)) for t in range(15)]
    near = [with_thing(GROUND, 130 + 8 * t, 55, RED, (22, 32)) for t in range(5)]
    moments = detect_motion(noisy(far + near), fps=10, only="person")
    assert [[one.kind for one in moment.objects] for moment in moments] == [["person"]] * 20


def test_only_keeps_some_kinds_in_the_tool_and_the_job(by_colour):
    Path("videos").mkdir()
    save_video(Path("videos/gate.mkv"), FRAMES)
    assert main(["videos/gate.mkv", "--fps=10", "--only", "animal,vehicle", "--events", "e.csv"]) == 0
    assert [row["kind"] for row in rows_of("e.csv")] == ["vehicle", "animal"]
    job = "+dataset=folder", "dataset.root=videos", "output=out", "fps=10", "foreground=false"
    assert run_here("detect_motion", *job, "only=[animal,vehicle]") == 0
    assert rows_of("out/motion/gate/events.csv") == rows_of("e.csv")
    assert [row["kind"] for row in rows_of("out/events.csv")] == ["vehicle", "animal"]
    assert "vehicle: 1, animal: 1" in Path("out/report.html").read_text()


def test_a_camera_counts_its_events_by_kind(by_colour, monkeypatch):
    monkeypatch.setenv("TZ", "UTC")
    Path("recordings/gate").mkdir(parents=True)
    save_video(
        Path("recordings/gate/2026-07-01_10-00-00.mkv"), noisy(crossing(RED) + [GROUND] * 30 + crossing(BLUE))
    )
    job = (
        "generate_all",
        "+dataset=cameras",
        "dataset.root=recordings",
        "output=out",
        "every=1h",
        "motion=true",
    )
    assert run_here(*job) == 0
    assert "motion_events{" not in Path("out/cameras.prom").read_text()
    assert run_here(*job, "only=[person]") == 0
    assert [row["kind"] for file in Path("out/gate/motion").iterdir() for row in rows_of(file)] == ["person"]
    metrics = Path("out/cameras.prom").read_text()
    assert 'labgen_camera_motion_events{camera="gate",kind="person"} 1' in metrics
    assert 'labgen_camera_motion_events{camera="gate",kind="vehicle"} 0' in metrics
    assert "person: 1" in Path("out/report.html").read_text()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--only people --events e.csv", "'person', 'vehicle', 'animal' or 'other'"),
        ("--kinds --foreground m.mkv", "--kinds needs --objects or --events"),
        ("--kinds --events e.csv", "no route"),
        ("--remove people", "no route"),
        ("--layers layers.tif", "give a folder"),
    ],
)
def test_refusals(no_model, capsys, arguments, cause):
    save_video(Path("clip.mkv"), FRAMES[:3])
    assert main(["clip.mkv", *arguments.split()]) == 2
    assert cause in capsys.readouterr().err
    assert [file.name for file in Path().iterdir()] == ["clip.mkv"]
