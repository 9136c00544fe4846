"""Only what is new is listed, and nothing that may pass is remembered as bad."""

import errno
import os
import time
from datetime import datetime
from zoneinfo import ZoneInfo

import av
import numpy as np
import pytest
import s3fs
from botocore.exceptions import ClientError
from hypothesis import given
from hypothesis import strategies as st

from labgen_ray.cameras import archive
from labgen_ray.cameras.archive import Archive
from labgen_ray.cameras.catalogue import Schedule
from labgen_ray.cameras.naming import Pattern
from labgen_ray.cameras.state import CameraState
from labgen_ray.datasets.settings import DatasetSettings
from labgen_ray.storage.location import Location
from labgen_ray.storage.scanning import Scanner
from labgen_ray.video.images import read_image
from tests.cameras.site import NOON, SCENE, Site
from tests.files import at
from tests.scenes import dimmed, error

HOURLY, PARIS = Schedule(3600, repeats=True), ZoneInfo("Europe/Paris")
CLOCKS_GO_BACK = 1792890000
FORMS = {
    "%Y-%m-%d/%H/{camera}/%M.%S.mp4": "%Y-%m-%d/%H/gate/%M.%S.mp4",
    "{camera}/%Y/%m/%d/*{timestamp}*": "gate/%Y/%m/%d/Rec_%Y%m%d_%H%M%S.mp4",
    "%d.%m.%Y/{camera}_%H%M%S.mp4": "%d.%m.%Y/gate_%H%M%S.mp4",
    "{camera}/*{timestamp}*": "a/%Y-%m-%dT%H-%M-%S.ts a/%Y%m%d%H%M%S.ts a/%s.ts b/%Y%m%dT%H%M%S%z.ts",
}


@given(st.sampled_from(list(FORMS)), st.integers(0, 9999), st.sampled_from([4e3, 1e5, 1e7, 1e8]))
@pytest.mark.posix
def test_a_leap_passes_over_nothing_that_is_wanted(text, seed, spread):
    random, pattern = np.random.default_rng(seed), Pattern(text, PARIS)
    times = (CLOCKS_GO_BACK + random.uniform(-spread, spread, 60)).astype(int).tolist()
    paths = [datetime.fromtimestamp(one, PARIS).strftime(random.choice(FORMS[text].split())) for one in times]
    named, (since, until) = {path: pattern.read(path) for path in paths}, sorted(times[:2])
    wanted = [path for path, one in named.items() if since <= one.time < until]
    for path, one in named.items():
        if target := one.leap(since, until):
            assert not [other for other in wanted if path < other <= target]


def test_a_folder_is_scanned_in_a_buckets_order(tmp_path):
    paths = ["a-b/1", "a.x", "a/b/1", "a/b0", "a0", *(f"b/{n}/c" for n in range(300))]
    for path in [*paths, "a/.hidden", "@eaDir/1"]:
        at(tmp_path / path).write(b"")
    assert [one.path for one in Scanner(at(tmp_path)).scan()] == sorted(paths)
    assert [one.path for one in Scanner(at(tmp_path)).scan(after="a/b/1")][:2] == ["a/b0", "a0"]


@pytest.mark.parametrize("form", ["%Y-%m-%d/%H/{}/%M.%S.mp4", "{}/%Y%m%d_%H%M%S.mp4"])
def test_a_rerun_lists_what_is_new_and_a_step_of_the_rest(s3, tmp_path, monkeypatch, form):
    monkeypatch.setattr(archive, "LEAST_STEP", 100)
    root, listed = at(f"s3://videos/{tmp_path.name}"), []
    names = [
        time.strftime(form.format(camera), time.gmtime(NOON - 1800 * k))
        for camera in "ab"
        for k in range(500)
    ]
    s3fs.S3FileSystem().pipe({f"{root.path}/{name}": b"x" for name in names if name != names[400]})
    page = Scanner._page
    monkeypatch.setattr(Scanner, "_page", lambda *given: listed.extend((found := page(*given))[0]) or found)

    def run():
        listed.clear()
        one = Archive(root, DatasetSettings(name="cameras"), HOURLY, time.time() + 5)
        one.resume(at(tmp_path), "")
        cameras = one.cameras()
        one.save(at(tmp_path), {camera.name: NOON for camera in cameras}, [], [])
        return {recording.file.path for camera in cameras for recording in camera.recordings}

    assert len(run()) == 999
    assert (len(run()), len(listed) < 450) == (10, True)
    time.sleep(1.1)
    (late := root / names[400]).write(b"x")
    assert any(late.path in run() for _ in range(2 * 1000 // 100))


def test_a_late_upload_redoes_its_period_alone(tmp_path):
    site = Site(tmp_path)
    for hour in (0, 1, 30):
        site.record(hour)
    assert [site.run()["computed"] for _ in range(2)] == [3, 0]
    site.record(1.5)
    assert [site.run()["computed"] for _ in range(2)] == [1, 0]


def refusal(code):
    error = PermissionError("refused")
    error.__cause__ = ClientError({"Error": {"Code": code}}, "GetObject")
    return error


class Failing:
    def __init__(self, file, error):
        self.seek, self.tell, self._file, self._error = file.seek, file.tell, file, error

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._file.close()

    def read(self, size):
        raise self._error


@pytest.mark.parametrize(
    ("failure", "status"),
    [(refusal("ExpiredToken"), 1), (OSError(errno.EIO, "I/O"), 1), (refusal("InvalidObjectState"), 0)],
)
def test_a_file_that_could_not_be_had_blocks_nothing_and_is_asked_for_again(
    tmp_path, monkeypatch, failure, status
):
    site, opening = Site(tmp_path), Location.open
    held = site.record(0, dimmed(SCENE))
    site.record(9)
    with monkeypatch.context() as patch:
        patch.setattr(
            Location,
            "open",
            lambda file: Failing(opening(file), failure) if file.name == held.name else opening(file),
        )
        row = site.run(status=status)
    assert (row["latest"], "storage failed" in row["attention"]) == ("2026-07-01T210000Z", bool(status))
    assert [site.run()["computed"] for _ in range(2)] == [1, 0]
    assert error(read_image(at(site.out / "gate/2026-07-01T120000Z.png")), dimmed(SCENE)) < 2
    assert site.history() == []


def test_a_picture_is_not_made_again_from_fewer_files(tmp_path, monkeypatch):
    site, opening = Site(tmp_path), Location.open
    held = [site.record(hour) for hour in (0, 0.2)]
    site.record(0.4, dimmed(SCENE))
    site.run()
    before, names = (site.out / "gate/latest.png").read_bytes(), [file.name for file in held]
    failure = refusal("InvalidObjectState")
    monkeypatch.setattr(
        Location,
        "open",
        lambda file: Failing(opening(file), failure) if file.name in names else opening(file),
    )
    site.run("redo=true")
    assert (site.out / "gate/latest.png").read_bytes() == before


@pytest.mark.parametrize("schedule", ["every=1h", "last=1h"])
def test_a_recording_from_the_future_freezes_nothing(tmp_path, schedule):
    site = Site(tmp_path, schedule)
    site.record(0)
    future = site.record(24 * 365 * 40, 255 - SCENE)
    assert site.run()["attention"] == "footage dated in the future"
    state = CameraState.load(at(site.out / "gate"))
    state.latest = "2066-01-01T000000Z"  # as release 0.2.0 left it
    state.save(at(site.out / "gate"))
    future.unlink()
    site.record(1, dimmed(SCENE))
    assert site.run()["attention"] == ""
    assert error(read_image(at(site.out / "gate/latest.png")), dimmed(SCENE)) < 2


def test_a_file_without_a_time_in_its_path(tmp_path):
    site = Site(tmp_path)
    plain = site.record(0, name="gate/clip.mkv")
    with av.open(plain.with_name("dated.mkv"), "w") as dated:
        dated.metadata["creation_time"] = "2026-07-01T15:10:00Z"
        stream = dated.add_stream("ffv1", 10, width=368, height=272)
        for frame in (*[av.VideoFrame.from_ndarray(SCENE.copy()) for _ in range(3)], None):
            dated.mux(stream.encode(frame))
    os.utime(plain, (NOON + 60, NOON + 60))
    assert [site.run()["computed"] for _ in range(2)] == [2, 0]
    assert sorted(file.stem for file in site.out.glob("gate/2*.png")) == [
        "2026-07-01T120000Z",
        "2026-07-01T150000Z",
    ]


def test_a_camera_whose_files_are_gone_is_still_reported(tmp_path):
    site = Site(tmp_path)
    file = site.record(0)
    site.run()
    file.unlink()
    assert site.run()["latest"] == "2026-07-01T120000Z"


def test_a_retired_camera_stays_excluded(tmp_path):
    site = Site(tmp_path)
    site.record(0)
    retired = site.record(0, name="old/20200101_120000.mkv")
    site.run("dataset.exclude=[old]")
    retired.unlink()
    assert [site.run("dataset.exclude=[old]")["camera"] for _ in range(2)] == ["gate"] * 2
