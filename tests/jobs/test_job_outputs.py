"""Where jobs write, and what a rerun or a second job does to an output folder."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

from labgen_ray.combination.combiner_file import write_combiner
from labgen_ray.combination.demo import write_demo
from labgen_ray.combination.strategies import Combiner
from labgen_ray.errors import SettingsError
from labgen_ray.storage import lock
from labgen_ray.storage.location import Location
from tests.commands import run_here
from tests.files import at, link, noise, save_frames, save_image, save_video, snapshot
from tests.scenes import STREET, street_frames


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def generate(line):
    return run_here("generate_all", "+dataset=folder", "method=median", *line.split())


def rows(path):
    return pq.read_table(path).to_pylist()


@pytest.mark.parametrize(
    "line",
    [
        "dataset.root=photos output=.",
        "dataset.root=photos output=here",
        "dataset.root=link output=link/../photos",
        "dataset.root=set output=set/a",
        "dataset.root=set output=set/a/v",
        "dataset.root=set output=set/a/v/groundtruth/out",
        "dataset.root=set output=set/a/v/input",
        "dataset.root=linked output=.",
    ],
)
def test_no_job_writes_among_its_input(tmp_path, capsys, line):
    save_frames(tmp_path / "photos", noise())
    save_image(tmp_path / "photos/background.png", noise()[0])
    save_frames(tmp_path / "set/a/v/input", noise())
    link("here", ".")
    Path("link").symlink_to("photos")
    Path("linked").mkdir()
    Path("linked/photos").symlink_to("../photos")
    before = snapshot(tmp_path)
    assert generate(line) == 2
    assert "choose another" in capsys.readouterr().err
    assert snapshot(tmp_path) == before


def test_an_output_below_the_input_awkward_names_and_the_summary(ray_cluster, tmp_path, capsys):
    for name in ("report.html", "Run.json", "metrics.parquet"):
        save_video(tmp_path / f"{name}.mkv", noise())
    save_frames(tmp_path / "lapse", noise(8), "{}.png")
    Path("lapse/3.png").write_bytes(b"")
    Path("recording.xyz").write_text("")
    for _ in range(2):
        assert generate("dataset.root=.") == 0
        shown = capsys.readouterr().out + "|" + Path("outputs/generate_all/folder/report.html").read_text()
        assert (shown.count("1 of 8 frames"), shown.count("1 file was passed over")) == (2, 2)
    found = {path.parent.name for path in tmp_path.glob("outputs/*/*/*/background.png")}
    assert found == {"report.html_", "Run.json_", "metrics.parquet_", "lapse"}


@pytest.fixture
def scored(ray_cluster, tmp_path):
    """A median of three videos, one of which is too short for any other method."""
    for name, length in (("a", 5), ("b", 6), ("short", 1)):
        save_frames(tmp_path / "set" / name / "input", street_frames(length))
        save_image(tmp_path / "set" / name / "GT_1.png", STREET)
    assert generate("dataset.root=set output=out") == 0


def evaluated():
    status = run_here("evaluate", "+dataset=folder", "dataset.root=set", "results=out", "output=scores")
    return status, [row["video"] for row in rows("scores/videos.parquet") if row["cqm"] is not None]


def test_an_earlier_methods_picture_is_not_scored_as_the_new_ones(scored):
    earlier = Path("out/short/background.png").read_bytes()
    assert generate("dataset.root=set output=out method=labgen_p") == 1
    assert evaluated() == (1, ["a", "b"])
    assert [row["video"] for row in rows("out/metrics.parquet")] == ["a", "b"]
    assert [path.read_bytes() for path in Path("out/short").glob("*.png")] == [earlier]
    assert generate("dataset.root=set output=out") == 0
    assert evaluated() == (0, ["a", "b", "short"])
    assert not Path("out/short/background.previous.png").exists()


def test_a_rerun_of_some_videos_keeps_the_others(scored, capsys):
    before = rows("out/metrics.parquet")
    assert generate("dataset.root=set output=out dataset.include=[b] redo=true") == 0
    assert (rows("out/metrics.parquet"), evaluated()) == (before, (0, ["a", "b", "short"]))
    assert generate("dataset.root=set output=out dataset.include=[b] method=labgen_p") == 0
    assert [row["method"] for row in rows("out/metrics.parquet")] == ["median", "labgen_p", "median"]
    assert evaluated() == (1, ["b"])
    assert "an earlier run of median" in capsys.readouterr().err


def test_a_folder_from_before_recipes_were_stored(scored):
    for file in (Path("out/run.json"), *Path("out").glob("*/done.json")):
        stored = json.loads(file.read_text()) | {"labgen-ray": "0.2.0", "stamp": "earlier"}
        for key in ("recipe", "method", "notes"):
            stored.get("result", stored).pop(key, None)
        file.write_text(json.dumps(stored))
    Path("out/.labgen-output.json").write_text('{"version": 1, "id": "0"}')
    for file in Path("out").rglob(".labgen-files.json"):
        file.unlink()
    pq.write_table(pq.read_table("out/metrics.parquet").drop_columns("method"), "out/metrics.parquet")
    assert evaluated() == (0, ["a", "b", "short"])
    assert generate("dataset.root=set output=out dataset.include=[b]") == 0
    assert [row["method"] for row in rows("out/metrics.parquet")] == [None, "median", None]
    assert evaluated() == (0, ["a", "b", "short"])


@pytest.fixture(scope="module")
def detections(tmp_path_factory):
    folder = tmp_path_factory.mktemp("detections")
    write_demo(at(folder))
    save_frames(folder / "dataset/clear/unlabelled/input", noise())
    for name in ("Colour", "Edges"):
        write_combiner(at(folder / f"{name}.json"), Combiner("bks", (name,), 0.5, np.array([False, True])))
    return folder


@pytest.mark.parametrize(
    "job", ["evaluate", "sweep_combinations max_size=1", "apply_combination combiner={}/Edges.json"]
)
def test_a_video_without_labels_is_left_out_and_named(ray_cluster, detections, capsys, job):
    line = f"{job} +dataset=cdnet dataset.root={{}}/dataset masks={{}}/masks".replace("{}", str(detections))
    assert run_here(*line.split()) == 0
    assert "clear/unlabelled" in capsys.readouterr().out


def test_combined_masks_never_mix_with_an_earlier_runs(ray_cluster, detections, capsys):
    def apply(combiner, *more):
        return run_here(
            "apply_combination", f"combiner={detections}/{combiner}.json", "masks=masks", "output=out", *more
        )

    shutil.copytree(detections / "masks", "masks")
    assert apply("Colour") == 0
    Path("masks/Edges/results/clear/arrival/bin000010.png").unlink()
    assert apply("Edges") == 0
    assert min(Path("out/results/clear/arrival").glob("*.png")).name == "bin000011.png"
    one_category = "+dataset=cdnet", f"dataset.root={detections}/dataset", "dataset.include=[noisy]"
    assert apply("Edges", *one_category) == 0
    before = snapshot(Path("out/results"))
    assert apply("Colour", *one_category) == 2
    assert "earlier run's masks of clear/" in capsys.readouterr().err
    assert snapshot(Path("out/results")) == before


@pytest.mark.parametrize("threshold", ["NaN", "Infinity", '"nan"'])
@pytest.mark.slow
def test_a_combiner_needs_a_finite_threshold(detections, capsys, threshold):
    Path("a.json").write_text((detections / "Edges.json").read_text().replace("0.5", threshold))
    assert run_here("apply_combination", "combiner=a.json", f"masks={detections}/masks") == 2
    assert "threshold: Input should be a finite number" in capsys.readouterr().err


HOLD = """
import sys
from labgen_ray.storage import lock
from labgen_ray.storage.location import Location
lock.BEAT_SECONDS = 0.2
with lock.locked(Location.parse(sys.argv[1])):
    print(flush=True)
    sys.stdin.read()
"""


@pytest.mark.parametrize("output", ["out", "s3://videos/locked"])
@pytest.mark.slow
def test_a_second_job_is_refused_and_a_killed_one_does_not_block(request, monkeypatch, capsys, output):
    if output != "out":
        request.getfixturevalue("s3")
    monkeypatch.setattr(lock, "BEAT_SECONDS", 0.2)
    monkeypatch.setattr(lock, "SILENT_BEATS", 300)  # a server that has just started can stall
    folder = Location.parse(output)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOLD, output], **pipes) as first:
        assert first.stdout.readline()
        assert run_here("generate_all", "+dataset=demo", "method=median", f"output={output}") == 2
        assert "another job is writing" in capsys.readouterr().err
        assert not (folder / "run.json").exists()
        first.kill()
    monkeypatch.setattr(lock, "SILENT_BEATS", 5)
    with lock.locked(folder):
        monkeypatch.setattr(lock, "SILENT_BEATS", 300)
        with pytest.raises(SettingsError, match="another job"), lock.locked(folder):
            pass
