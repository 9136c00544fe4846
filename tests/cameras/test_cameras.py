"""Cameras whose recorders write short files."""

import time
from datetime import UTC, datetime
from functools import partial
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow.parquet as pq
import pytest

from labgen_ray import OnlineBackground, generate_background
from labgen_ray.cameras import sampling
from labgen_ray.cameras.archive import Archive
from labgen_ray.cameras.catalogue import Schedule
from labgen_ray.cameras.naming import USUAL_PATTERNS, Pattern
from labgen_ray.cameras.sampling import Stream, sample_pieces
from labgen_ray.cameras.update import Update
from labgen_ray.cli.main import main
from labgen_ray.datasets.settings import DatasetSettings
from labgen_ray.errors import SettingsError
from labgen_ray.methods.base import Workbench
from labgen_ray.methods.custom import Custom
from labgen_ray.methods.median import Median
from labgen_ray.selection.motion import frame_differences
from labgen_ray.selection.tiles import TilePool
from labgen_ray.semantics.segmenter import Segmenter
from labgen_ray.semantics.settings import DinoSettings
from labgen_ray.storage.output import OutputFolder
from labgen_ray.video.file import VideoFile
from labgen_ray.video.images import read_image
from labgen_ray.video.joined import Joined
from tests.commands import run_here
from tests.files import at, noise, save_video
from tests.scenes import STREET, error, shifted, with_box

NOON = datetime(2026, 7, 1, 12, tzinfo=UTC).timestamp()
HOURLY, LAST_HOUR = Schedule(3600, repeats=True), Schedule(3600, repeats=False)
FRAMES = noise(30)


@pytest.mark.parametrize(
    ("path", "zone"),
    [
        ("2026-07-01/12/gate 2/00.05.mp4", "UTC"),
        ("2026-07-01/12/gate 2/00.05.mp4", "Asia/Tokyo"),
        ("gate 2/2026/07/01/RecM01_20260701_140005_140105_6D28808_1A4.mp4", "Europe/Paris"),
        ("2026/07/01/gate 2_20260701120005.mp4", "UTC"),
        ("gate 2/20260701_120005.mp4", "UTC"),
        ("gate 2/cam2-2026-07-01T14-00-05.MKV", "Europe/Paris"),
        ("gate 2/2026-07-01T07:00:05-05:00.mp4", "Europe/Paris"),
        ("gate 2/20260701T120005Z.mp4", "Europe/Paris"),
        ("gate 2/20260701120005-20260701120015.mp4", "UTC"),
        (f"gate 2/{NOON + 5:.0f}.mp4", "Asia/Tokyo"),
        (f"gate 2/{NOON + 5:.0f}000.mp4", "UTC"),
    ],
)
def test_a_path_gives_its_camera_and_time(path, zone):
    found = next(filter(None, (Pattern(text, ZoneInfo(zone)).read(path) for text in USUAL_PATTERNS)))
    assert (found.camera, found.time) == ("gate 2", NOON + 5)


def test_patterns_of_ones_own():
    pattern = Pattern("site (1)/%d.%m.%Y/{camera}_%H%M%S.mp4", UTC)
    found = pattern.read("site (1)/01.07.2026/a_b_120005.mp4")
    assert (found.camera, found.time) == ("a_b", NOON + 5)
    assert pattern.read("site (1)/41.07.2026/a_b_120005.mp4") is None
    with pytest.raises(SettingsError, match="once each"):
        Pattern("{camera}/%H%M", UTC)


@pytest.fixture
def record(tmp_path):
    def save(second, frames):
        save_video(file := tmp_path / f"in/gate/{NOON + second:.0f}.mkv", frames)
        return file

    return save


def camera_in(root):
    return Archive(at(root / "in"), DatasetSettings(name="cameras"), HOURLY, time.time()).cameras()[0]


def update(root, schedule):
    bench = Workbench(Segmenter(DinoSettings(), []), TilePool())
    output = OutputFolder.create(at(root / "out"))
    return Update(Median().prepared(), schedule, output, time.time())(camera_in(root), bench)


def latest(root):
    return read_image(at(root / "out/gate/latest.png"))


def test_no_difference_is_taken_across_a_gap_or_a_bad_file(tmp_path, record):
    for second, first in ((0, 0), (1, 5), (60, 10), (61, 15), (62, 20)):
        file = record(second, FRAMES[first : first + 5])
        if second == 61:
            file.write_bytes(file.read_bytes()[:9000])
    sampled = sample_pieces(camera_in(tmp_path).recordings, at(tmp_path))
    scored = [frame for frame, _ in frame_differences(Stream(sampled.pieces))]
    assert sampled.skipped == 1
    assert np.array_equal(scored, FRAMES[[*range(1, 10), *range(11, 15), *range(21, 25)]])


def test_much_footage_is_sampled_in_bursts(tmp_path, record, monkeypatch):
    monkeypatch.setattr(sampling, "MAX_FILES", 4)
    monkeypatch.setattr(sampling, "MAX_FRAMES", 12)
    record(0, FRAMES[:20])
    stream = Stream(sample_pieces(camera_in(tmp_path).recordings, at(tmp_path)).pieces)
    assert np.array_equal([list(run) for run in stream.runs()], [FRAMES[t : t + 3] for t in (0, 5, 10, 15)])
    for second in range(1, 10):
        record(second, FRAMES)
    pieces = sample_pieces(camera_in(tmp_path).recordings, at(tmp_path)).pieces
    assert ([piece.place for piece in pieces], len(list(Stream(pieces)))) == ([0, 3, 6, 9], 12)


@pytest.mark.parametrize("schedule", [HOURLY, LAST_HOUR])
def test_a_bad_picture_never_replaces_a_good_one(tmp_path, record, schedule):
    record(0, [STREET] * 3)
    assert [update(tmp_path, schedule).computed for _ in range(2)] == [1, 0]
    record(10, [STREET // 12] * 9)
    assert "dark" in update(tmp_path, schedule).newest.flaw
    record(7200, [STREET]).write_bytes(b"half a header")
    status = update(tmp_path, schedule)
    assert (status.newest.flaw, status.newest.skipped) == ("no readable footage", 1)
    assert np.array_equal(latest(tmp_path), STREET)
    record(7200, [with_box(STREET, 9)])
    assert not update(tmp_path, schedule).newest.flaw
    assert np.array_equal(latest(tmp_path), with_box(STREET, 9))


@pytest.mark.parametrize("schedule", [HOURLY, LAST_HOUR])
def test_a_change_of_resolution_starts_afresh(tmp_path, record, schedule):
    record(0, [STREET] * 3)
    update(tmp_path, schedule)
    record(3600, [STREET] * 9)
    record(3610, [STREET[:100].copy()])
    status = update(tmp_path, schedule)
    assert (status.change.shift_x, latest(tmp_path).shape) == (None, (100, 192, 3))
    assert [(event.detail, event.ended) for event in status.events] == [("from 192x144 to 192x100", "")]


def test_expiring_footage_leaves_its_picture_alone(tmp_path, record):
    oldest = record(0, [STREET] * 5)
    record(10, [with_box(STREET, 9)])
    update(tmp_path, HOURLY)
    oldest.unlink()
    assert update(tmp_path, HOURLY).computed == 0
    assert np.array_equal(read_image(at(tmp_path / "out/gate/2026-07-01T120000Z.png")), STREET)


def test_real_recordings_in_a_bucket(s3, shared, ray_cluster, tmp_path):
    video = VideoFile(at(shared / "data/videos/MorganBridgeFeed.mp4"), end=6)
    frames = [np.ascontiguousarray(frame[::4, ::4]) for frame in video][:100]
    assert len(frames) == 100

    def upload(camera, hour, second, part):
        save_video(tmp_path / "part.mkv", part)
        at(f"s3://videos/frigate/2026-07-01/{hour}/{camera}/00.{second:02d}.mkv").write(
            (tmp_path / "part.mkv").read_bytes()
        )

    for index in range(20):
        upload("whole", 12, index, frames[5 * index : 5 * index + 5])
    later = {
        "untouched": np.copy,
        "bumped": partial(shifted, shift=(6, -3)),
        "added": partial(with_box, x=20),
    }
    for camera, change in later.items():
        upload(camera, 12, 0, frames[:50])
        upload(camera, 13, 0, [change(frame) for frame in frames[50:]])

    def run():
        arguments = "+dataset=cameras", "dataset.root=s3://videos/frigate", "method=labgen_p", "every=1h"
        assert run_here("generate_all", *arguments, f"output={tmp_path}/out") == 0
        return {row["camera"]: row for row in pq.read_table(tmp_path / "out/cameras.parquet").to_pylist()}

    rows = run()
    assert np.array_equal(
        read_image(at(tmp_path / "out/whole/latest.png")), generate_background(frames, "labgen_p")
    )
    assert (
        [camera for camera, row in rows.items() if "bumped" in row["attention"]]
        == ["bumped"]
        == list(rows)[:1]
    )
    assert (rows["bumped"]["shift_x"], rows["bumped"]["shift_y"]) == pytest.approx((6, -3), abs=1)
    before, after = (read_image(at(tmp_path / f"out/added/2026-07-01T{hour}0000Z.png")) for hour in (12, 13))
    assert error(after, with_box(after, 20)) == 0 < error(before, with_box(before, 20))
    upload("untouched", 13, 30, frames[:9])
    assert {camera: row["computed"] for camera, row in run().items() if row["computed"]} == {"untouched": 1}


def test_several_files_are_one_video(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = ["b.mkv", "a.mkv", "c.mkv"]
    for name, part in zip(names, np.split(FRAMES, [7, 19]), strict=True):
        save_video(tmp_path / name, part)
    assert main([*names, "--method=labgen_p", "-s3"]) == 0
    assert np.array_equal(read_image(at("background.png")), generate_background(FRAMES, "labgen_p", s=3))
    assert main([*names, "--foreground=c.mkv"]) == 2
    excerpt = generate_background(names, "median", start=0.9, end=2.5, step=4)
    assert np.array_equal(excerpt, generate_background(FRAMES[9:25:4], "median"))
    joined = Joined([VideoFile(at(name)) for name in names])
    assert np.array_equal(list(joined.sample(4)), FRAMES[[0, 10, 19, 29]])
    assert np.array_equal(list(joined.sample(2)), FRAMES[[0, 19]])


def test_the_online_mode_forgets_frames_past_their_age():
    online = OnlineBackground(s=3, max_age=8)
    for t, frame in enumerate(FRAMES):
        online.add(frame)
        if t >= 8:
            recent = (generate_background(FRAMES[t - age : t + 1], "labgen_p", s=3) for age in range(4, 9))
            assert any(np.array_equal(online.background(), picture) for picture in recent)


def test_an_edited_detector_redoes_the_periods_and_loses_no_picture(tmp_path, record, monkeypatch):
    def computed():
        bench, output = Workbench(None, TilePool()), OutputFolder.create(at(tmp_path / "out"))
        method = Custom(detector="edited.Detector").prepared()
        return Update(method, HOURLY, output, time.time())(camera_in(tmp_path), bench).computed

    source = "class Detector:\n    def __call__(self, frame):\n        return frame[..., 0]\n"
    (tmp_path / "edited.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    expiring = record(0, [STREET] * 5)
    for second in (10, 3600):
        record(second, [with_box(STREET, 9)])
    assert (computed(), computed()) == (2, 0)
    before = (tmp_path / "out/gate/2026-07-01T120000Z.png").read_bytes()
    expiring.unlink()
    (tmp_path / "edited.py").write_text(source + "# edited\n")
    assert computed() == 1
    assert (tmp_path / "out/gate/2026-07-01T120000Z.png").read_bytes() == before
