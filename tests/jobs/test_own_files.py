"""A job replaces only its own files, and makes again those that are gone or out of date."""

import shutil
from pathlib import Path

import pytest

from tests.commands import run_here
from tests.files import save_video, snapshot
from tests.recordings import crossing

OWN = Path("out/motion/clip")


@pytest.fixture(autouse=True)
def clip(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_video(tmp_path / "in/clip.mkv", crossing(9))


def run(line):
    job, *settings = line.split()
    return run_here(job, "+dataset=folder", "dataset.root=in", "output=out", *settings)


def put(name):
    (file := Path("out", name)).parent.mkdir(parents=True, exist_ok=True)
    file.write_text("my own work")
    return file


@pytest.mark.parametrize(
    ("line", "name", "status"),
    [
        ("detect_motion", "events.csv", 2),
        ("detect_motion", "Report.HTML", 2),
        ("detect_motion", "motion/clip/objects.csv", 2),
        ("generate_all", "report.html", 2),
        ("generate_all", "run.json", 2),
        ("generate_all", "submission.zip", 2),
        ("generate_all", "clip/background.png", 1),
        ("generate_all", "clip/views/frame.jpg", 1),
    ],
)
def test_a_file_of_the_users_stops_the_work_that_would_replace_it(capsys, line, name, status):
    file = put(name)
    for _ in range(2):
        assert (run(line), file.read_text()) == (status, "my own work")
        assert "a job did not write it" in capsys.readouterr().err
    shutil.rmtree(Path("out/motion")) if "motion/" in name else file.unlink()
    assert run(line) == 0


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("evaluate +dataset=demo results=in", "overall.csv"),
        ("estimate_priors +dataset=demo", "priors.png"),
        ("sweep_parameters +dataset=demo", "best.tex"),
        ("sweep_combinations +dataset=demo", "winners/mine.json"),
    ],
)
def test_so_it_does_in_the_other_jobs(tmp_path, line, name):
    put(name)
    before = snapshot(tmp_path)
    assert (run_here(*line.split(), "output=out"), snapshot(tmp_path)) == (2, before)


def test_files_that_came_later_or_were_edited_are_safe_too(capsys):
    others = [put(name) for name in ("notes.txt", "clip/notes.txt", "clip/views/mine.jpg")]
    assert run("generate_all") == 0
    events, plate = put("events.csv"), put("clip/background.png")
    assert [run(line) for line in ("detect_motion", "generate_all", "generate_all redo=true")] == [2, 0, 1]
    assert "background.png was changed since" in capsys.readouterr().err
    assert {file.read_text() for file in (*others, events, plate)} == {"my own work"}


def test_a_copy_of_an_output_is_as_much_ours(capsys):
    assert run("detect_motion output=first") == 0
    shutil.copytree("first", "out", copy_function=shutil.copyfile)
    assert run("detect_motion") == run("detect_motion redo=true") == 0
    assert "1 of them earlier" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("line", "names"),
    [
        (
            "detect_motion erase=true moving_only=true matte=true",
            "objects.csv events.csv erased.mp4 matte/matte000004.png done.json",
        ),
        ("generate_all", "background.png confidence.png views/frame.jpg done.json"),
    ],
)
def test_what_was_deleted_is_made_again(capsys, line, names):
    assert run(line) == 0
    for file in ((OWN if "motion" in line else Path("out/clip")) / name for name in names.split()):
        file.unlink()
        capsys.readouterr()
        assert (run(line), file.exists(), "0 of them earlier" in capsys.readouterr().out) == (0, True, True)
    assert (run(line), "1 of them earlier" in capsys.readouterr().out) == (0, True)


def test_outputs_that_are_not_asked_for_again_stay_only_while_they_are_true(tmp_path):
    def there():
        return {
            path.name
            for path in Path("out").glob("*/**/clip/**/*")
            if path.suffix in (".mp4", ".csv", ".png")
        }

    assert run("detect_motion erase=true moving_only=true matte=true") == 0
    everything = there()
    assert {"erased.mp4", "objects.csv", "matte000009.png", "bin000009.png"} <= everything
    assert (run("detect_motion foreground=false tables=parquet"), there()) == (0, everything)
    save_video(tmp_path / "in/clip.mkv", [crossing(1)[0]] * 5)
    assert (run("detect_motion foreground=false tables=parquet"), there()) == (0, {"timeline.png"})
    assert not [*Path("out").glob("events.*"), *OWN.glob("views/event*")]
