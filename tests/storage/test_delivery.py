"""Outputs appear together, and an interruption loses neither the old ones nor the new."""

import errno
import os
import signal
from itertools import count
from pathlib import Path

import av
import pytest

from labgen_ray import LabgenError, save_motion
from labgen_ray.cli.main import main
from labgen_ray.storage.delivery import delivering
from labgen_ray.video import writer
from tests.files import at, save_image, save_video, snapshot
from tests.recordings import SCENE, crossing

OLD, NEW = {"a": b"old", "b": b"old"}, {"b": b"new", "c": b"new"}


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def swap():
    with delivering() as delivery:
        delivery.remove(at(name) for name in OLD)
        for name, content in NEW.items():
            delivery.write(at(name), content)


def held():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


def at_the_nth_move(monkeypatch, step, happen):
    for name, content in OLD.items():
        Path(name).write_bytes(content)
    moves = count()
    for method, original in (("rename", Path.rename), ("replace", Path.replace)):

        def move(*paths, real=original):
            if next(moves) == step:
                happen()
            return real(*paths)

        monkeypatch.setattr(Path, method, move)


@pytest.mark.parametrize("step", range(4))
def test_a_failure_at_any_step_leaves_the_old_files(monkeypatch, step):
    def refuse():
        raise OSError(errno.EACCES, "In use")

    at_the_nth_move(monkeypatch, step, refuse)
    with pytest.raises(LabgenError, match="In use"):
        swap()
    assert held() == OLD


@pytest.mark.parametrize("step", range(4))
def test_ctrl_c_at_any_step_leaves_the_new_files(monkeypatch, request, step):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    at_the_nth_move(monkeypatch, step, lambda: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        swap()
    assert held() == NEW


@pytest.mark.parametrize("at_the_end", [False, True])
def test_a_disk_that_fills_changes_nothing_and_the_right_file_is_named(
    tmp_path, monkeypatch, capsys, at_the_end
):
    save_video(tmp_path / "clip.mkv", crossing(9))
    Path("o.csv").write_text("earlier")
    before, store = snapshot(tmp_path), writer._Encoder.store

    def fill(encoder, frame):
        if encoder._suffix == ".mp4" and (frame is None) == at_the_end:
            raise av.error.OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        store(encoder, frame)

    monkeypatch.setattr(writer._Encoder, "store", fill)
    files = {
        "foreground": "m.mkv",
        "erase": "e.mp4",
        "matte": "cut.mkv",
        "objects": "o.csv",
        "events": "v.csv",
    }
    assert (
        main(
            [
                "clip.mkv",
                "-q",
                "-o",
                "b.png",
                "--moving-only",
                *(f"--{key}={name}" for key, name in files.items()),
            ]
        )
        == 2
    )
    assert "e.mp4: No space left" in capsys.readouterr().err
    with pytest.raises(LabgenError, match=r"e\.mp4: No space left"):
        save_motion("clip.mkv", moving_only=True, **files)
    assert snapshot(tmp_path) == before


def test_a_picture_that_nobody_named_is_replaced_only_if_it_is_ours(tmp_path, capsys):
    save_video(tmp_path / "clip.mkv", crossing(9))
    save_image(mine := tmp_path / "background.png", 255 - SCENE)
    before = mine.read_bytes()
    for line, status in (("", 2), ("--foreground m.mkv", 0), ("--method median --objects o.csv", 0)):
        assert main(["clip.mkv", "-q", *line.split()]) == status
        assert ("background.png is not from labgen" in capsys.readouterr().err, mine.read_bytes()) == (
            True,
            before,
        )
    assert (Path("m.mkv").exists(), len(Path("o.csv").read_text().splitlines())) == (True, 10)
    assert main(["clip.mkv", "-q", "-o", "background.png"]) == main(["clip.mkv", "-q"]) == 0
    assert mine.read_bytes() != before
