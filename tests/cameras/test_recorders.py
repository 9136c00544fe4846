"""Recorders' layouts and clocks, and a camera's files that nothing could make again."""

import os
import shutil
import sys
import time
from zoneinfo import ZoneInfo

import pyarrow.parquet as pq
import pytest

from labgen_ray.cameras.archive import Archive
from labgen_ray.cameras.catalogue import Schedule
from labgen_ray.cameras.naming import FRIGATE, Pattern
from labgen_ray.datasets.settings import DatasetSettings
from labgen_ray.video.images import read_image
from tests.cameras.site import NOON, SCENE, Site
from tests.files import at, save_video
from tests.scenes import dimmed, error, shifted

NEW_YORK = ZoneInfo("America/New_York")


@pytest.mark.parametrize(
    "form",
    [
        "New/{}.20260701_120005Z.mp4",
        "Stored/{}.20260701_080005_1.mp4",
        "{}.20260701_080005.mp4",
        "{}/2026-07-01/08-00-05.mp4",
        "{}/rec.20260701_080005.mp4",
    ],
)
def test_cameras_are_told_apart(tmp_path, form):
    for name in ("Camera1", "Front.Door"):
        at(tmp_path / form.format(name)).write(b"")
    dataset = DatasetSettings(name="cameras", timezone=NEW_YORK.key)
    cameras = Archive(at(tmp_path), dataset, Schedule(3600, repeats=True), time.time()).cameras()
    assert {one.name: [file.start for file in one.recordings] for one in cameras} == {
        "Camera1": [NOON + 5],
        "Front.Door": [NOON + 5],
    }


@pytest.mark.parametrize(("before", "after", "hours"), [("", ".mp4", 0), ("a/", ".*", 0), ("*", "", 4)])
def test_frigates_paths_are_utc_however_its_pattern_is_typed(before, after, hours):
    path = before.strip("*") + "2026-07-01/12/gate/00.05.mp4"
    assert Pattern(before + FRIGATE + after, NEW_YORK).read(path).time == NOON + 5 + 3600 * hours


@pytest.mark.parametrize(
    ("second", "attention"), [(0, "files overlap in time"), (2, "files overlap in time"), (5, "")]
)
def test_files_that_overlap_in_time_are_reported(tmp_path, second, attention):
    for name in (f"a{NOON:.0f}", f"b{NOON + second:.0f}"):
        save_video(tmp_path / f"in/gate/{name}.mkv", [SCENE[:60, :80].copy()] * 60)
    assert Site(tmp_path).run()["attention"].replace("frozen", "").strip(", ") == attention


def test_a_root_that_is_gone_is_an_error(tmp_path, capsys):
    (site := Site(tmp_path)).record(0)
    site.run()
    shutil.rmtree(tmp_path / "in")
    site.run(status=2)
    assert "does not exist" in capsys.readouterr().err


@pytest.mark.parametrize("schedule", ["every=1h", "last=1h"])
def test_a_clock_that_jumps_back_raises_an_alert_until_it_is_set(tmp_path, schedule):
    site = Site(tmp_path, schedule)
    for hour in (1, 0, -30):  # as a copy might come
        site.record(hour)
    assert site.run()["attention"] == ""
    site.record(-24 * 400)
    assert all("clock went back" in site.run()["attention"] for _ in range(2))
    assert 'alert="clock_went_back"} 1' in (site.out / "cameras.prom").read_text()
    site.record(2)
    assert site.run()["attention"] == ""


def test_so_does_one_that_jumped_before_the_first_run(tmp_path):
    site = Site(tmp_path)
    for hour, written in ((0, 0), (-100, 3)):
        os.utime(site.record(hour), (NOON + 3600 * written,) * 2)
    assert site.run()["attention"] == "clock went back: new footage is dated 100 h before earlier footage"


def test_a_picture_whose_name_goes_to_other_recordings_is_kept(tmp_path, capsys):
    site = Site(tmp_path)
    gone = site.record(0, dimmed(SCENE), name="gate/20260701_100000.mkv")
    site.record(0, name="gate/20260701_140000.mkv")
    site.run("dataset.timezone=America/New_York")
    only = (site.out / "gate/2026-07-01T140000Z.png").read_bytes()
    gone.unlink()
    site.run()
    assert [file.read_bytes() for file in site.out.glob("gate/kept/2026-07-01T140000Z*")] == [only]
    assert "is kept as kept/" in capsys.readouterr().out
    assert error(read_image(at(site.out / "gate/2026-07-01T140000Z.png")), SCENE) < 2
    site.record(0, dimmed(SCENE), name="gate/20260701_143000.mkv")  # the same period, with one more file
    assert (site.run()["computed"], len(list(site.out.glob("gate/kept/*")))) == (1, 1)


@pytest.mark.parametrize("harm", [lambda file: file.write_text('{"version": 2, "hea'), os.remove])
def test_a_state_that_is_damaged_or_deleted_loses_no_alert(tmp_path, harm):
    site = Site(tmp_path)
    site.record(0)
    site.record(1, shifted(SCENE, (6, 0)))
    alert, history = site.run()["attention"], site.history()
    assert "bumped" in alert
    for name in ("camera.json", "periods/2026-07.json"):
        harm(site.out / "gate" / name)
    row = site.run()
    assert (row["attention"], row["computed"], site.history()) == (alert, 0, history)

    for name in ("camera.json", ".spare.camera.json"):
        harm(site.out / "gate" / name)
    assert "accept=[gate]" in site.run(status=1)["attention"]
    assert site.run("accept=[gate]")["latest"] == "2026-07-01T130000Z"


def test_a_newer_releases_state_is_left_alone(tmp_path):
    (site := Site(tmp_path)).record(0)
    site.run()
    (file := site.out / "gate/camera.json").write_text('{"version": 3}')
    assert ("newer release" in site.run(status=1)["attention"], file.read_text()) == (True, '{"version": 3}')


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has names that are not Unicode")
def test_names_that_are_not_utf8(tmp_path):
    site = Site(tmp_path)
    site.record(0).rename(first := tmp_path / "in/first.mkv")
    (folder := tmp_path / os.fsdecode(b"in/caf\xe9")).mkdir()
    shutil.copy(first, folder / os.fsdecode(b"\xe9t\xe9.mkv"))
    (folder / os.fsdecode(b"vid\xe9.mkv")).write_text("bad")
    assert [site.run()["camera"] for _ in range(2)] == ["caf%E9"] * 2
    assert 'camera="caf%E9"' in (site.out / "cameras.prom").read_text()
    assert (site.out / "caf%E9/latest.png").exists()
    assert pq.read_table(site.out / "cameras.parquet").num_rows == 1
