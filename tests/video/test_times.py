"""A frame's number and time are the same however it is reached, and are the input's own."""

import csv
import warnings
from fractions import Fraction
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
import tifffile
from PIL.ExifTags import IFD, Base

from labgen_ray import LabgenError, LabgenWarning, detect_motion, read_video, save_motion
from labgen_ray.cli.main import main
from labgen_ray.video.opening import open_video
from labgen_ray.video.reading import Reading
from tests.commands import run_here
from tests.files import save_frames
from tests.recordings import crossing, drop_packets, record, times_of

pytestmark = pytest.mark.filterwarnings("error::labgen_ray.LabgenWarning")
FRAMES = crossing(12)


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def places(video, **reading):
    return [(shot.number, round(shot.played, 4)) for shot in open_video(video, Reading(**reading)).shots()]


def rows(file):
    return list(csv.DictReader(Path(file).read_text().splitlines()))


STAMPS = {
    "even": range(100),
    "paused": [*range(50), *range(1550, 1600)],
    "uneven": [t for t in range(200) if t < 50 or t % 3 == 0],
}


@pytest.mark.parametrize("kind", STAMPS)
@pytest.mark.parametrize("suffix", [".mkv", ".mp4", ".ts"])
def test_a_start_changes_no_frames_number_or_time(tmp_path, suffix, kind):
    file = record(tmp_path / f"a{suffix}", crossing(len(STAMPS[kind])), STAMPS[kind])
    for video in (file, [file] * 3):
        whole = places(video)
        for start in np.array([0.16, 0.333, 0.5, 0.9]) * whole[-1][1]:
            assert places(video, start=start) == [one for one in whole if one[1] >= start]


def test_nor_after_lost_frames(tmp_path):
    file = drop_packets(record(tmp_path / "a.ts", crossing(200), sc_threshold="0"), [50])
    assert places(file, start=5) == [one for one in places(file) if one[1] >= 5]
    last = list(open_video(file).shots())[-1]
    assert np.array_equal(read_video(file).frame(last.number), last.pixels)


def test_the_tables_after_a_pause(tmp_path):
    record(tmp_path / "a.mkv", [crossing(1)[0]] * 5 + [*FRAMES], [*range(5), *range(1550, 1562)])
    assert main(["a.mkv", "-q", "--start", "10", "--objects", "o.csv"]) == 0
    first, *_, last = [(row["frame"], row["time"]) for row in rows("o.csv")]
    assert (first, last) == (("6", "62"), ("17", "62.44"))


@pytest.mark.parametrize(
    ("name", "options"), [("a.avi", {"codec": "mjpeg", "pixels": "yuvj420p"}), ("a.mp4", {}), ("a.264", {})]
)
def test_a_given_rate_overrides_a_files_own(tmp_path, name, options):
    file = record(tmp_path / name, crossing(60), **options)
    assert places(file, fps=5) == [(k + 1, k / 5) for k in range(60)]
    assert places([file, file], fps=5, start=11, end=14) == [(k + 1, k / 5) for k in range(55, 70)]
    assert np.array_equal(read_video(file, fps=5, start=7), np.array(read_video(file))[35:])
    assert len(read_video(file, fps=5).sample(4)) == 4


def test_a_guessed_rate_is_said_where_it_reaches_a_table(tmp_path, capsys):
    record(tmp_path / "in/a.mjpeg", FRAMES, codec="mjpeg", pixels="yuvj420p")
    save_frames(tmp_path / "frames", FRAMES)
    for video in ("in/a.mjpeg", "frames"):
        for line, is_said in (
            ("--events e.csv", True),
            ("--events e.csv --fps 30", False),
            ("--erase e.mp4 --moving-only", False),
        ):
            assert main([video, "-q", *line.split()]) == 0
            assert ("counted at 25 frames a second" in capsys.readouterr().err) == is_said
        with pytest.warns(LabgenWarning, match="has no times"):
            list(detect_motion(video))
    with pytest.warns(LabgenWarning, match="has no times"):
        save_motion(FRAMES, objects="o.csv")
    for more, end in (([], 11 / 25), (["fps=2"], 5.5)):
        assert run_here("detect_motion", "+dataset=folder", "dataset.root=in", "output=out", *more) == 0
        assert ("has no times" in capsys.readouterr().out) == (not more)
        assert float(rows("out/events.csv")[0]["end"]) == end


def test_an_unreadable_picture_shifts_no_time(tmp_path):
    save_frames(tmp_path, FRAMES, "{}.png")
    Path("3.png").write_bytes(b"")
    assert places(tmp_path, fps=2) == [(k, k / 2) for k in range(12) if k != 3]


@pytest.mark.parametrize(
    ("options", "interval"),
    [
        ({"imagej": True, "metadata": {"axes": "TYX", "finterval": 2.0}}, 2),
        ({"imagej": True, "metadata": {"axes": "ZYX", "finterval": 5, "tunit": "min"}}, 300),
        ({"ome": True, "metadata": {"axes": "TYX", "TimeIncrement": 2.0}}, 2),
        ({"ome": True, "metadata": {"axes": "TYX", "TimeIncrement": 50, "TimeIncrementUnit": "ms"}}, 0.05),
        (
            {"ome": True, "metadata": {"axes": "TYX", "Plane": {"DeltaT": [7.0 + 3 * t for t in range(12)]}}},
            3,
        ),
    ],
)
def test_a_stacks_interval(options, interval):
    tifffile.imwrite("a.tif", FRAMES[..., 0], **options)
    assert places(["a.tif"] * 2, pick="z=all" if interval == 300 else None) == [
        (k + 1, round(k * interval, 4)) for k in range(24)
    ]
    assert read_video("a.tif").fps == pytest.approx(1 / interval)
    assert places("a.tif", start=9.5 * interval) == places("a.tif")[10:]
    (event,) = save_motion("a.tif", events="e.csv", erase="e.mp4", moving_only=True)
    assert (event.start, event.end) == pytest.approx((0, 11 * interval))
    assert times_of("e.mp4")[1] == pytest.approx(12 / 25)


def photograph(number, frame, time, **more):
    exif = PIL.Image.Exif()
    exif[IFD.Exif] = {Base.DateTimeOriginal: f"2026:07:01 {time}"} | {
        Base[key]: one for key, one in more.items()
    }
    PIL.Image.fromarray(frame).save(f"DSC_{number:04}.JPG", quality=95, exif=exif)


def test_photographs_follow_their_exif_past_the_counters_end(tmp_path):
    numbers = [(9992 + t) % 9999 + 1 for t in range(12)]
    for t, number in enumerate(numbers):
        photograph(number, FRAMES[t], f"10:00:0{t // 2}")  # 9999 and 1 share a second
    expected = [(number, t / 2) for t, number in enumerate(numbers)]
    assert places(tmp_path) == places(sorted(tmp_path.iterdir())) == places("DSC_*.JPG") == expected
    chosen = [f"DSC_{number:04}.JPG" for number in (2, 9995, 1)]
    assert [number for number, _ in places(chosen)] == [2, 9995, 1]
    assert np.array_equal(read_video(tmp_path).frame(3.5), read_video(tmp_path).frame(1))


def test_fractions_offsets_and_a_photograph_without_a_time(tmp_path):
    photograph(1, FRAMES[0], "02:59:59", SubsecTimeOriginal="25", OffsetTimeOriginal="+02:00")
    photograph(2, FRAMES[1], "02:00:01", SubsecTimeOriginal="5", OffsetTimeOriginal="+01:00")
    photograph(3, FRAMES[2], "  :  :  ")
    assert places(tmp_path) == [(1, 0), (2, 2.25), (3, 2.75)]
    assert "DSC_0003.JPG, have no time" in open_video(tmp_path).notes()[0]


@pytest.mark.parametrize("suffix", [".mp4", ".mov", ".flv", ".wmv"])
def test_files_joined_with_cat_are_not_read_in_part(tmp_path, suffix):
    options = {"codec": "wmv2"} if suffix == ".wmv" else {}
    long, short = (record(tmp_path / f"a{suffix}", crossing(n), **options).read_bytes() for n in (300, 5))
    (file := tmp_path / f"joined{suffix}").write_bytes(long + short)
    for reading in (np.array, lambda frames: frames.sample(3)):
        with pytest.raises(LabgenError, match="several recordings"):
            reading(read_video(file))
    assert len(list(read_video(file, accept_truncated=True))) == 300


@pytest.mark.parametrize("flag", ["start", "end", "fps", "memory-gb", "step", "scale", "settle", "min-area"])
def test_huge_and_tiny_values_work_or_are_refused(tmp_path, flag):
    record(tmp_path / "a.mp4", FRAMES)
    save_frames(tmp_path / "frames", FRAMES[:4])
    for value in ("1e308", "9" * 400, "1000000000", "0.000001", "1e-320", "nan"):
        for video in ("a.mp4", "frames --fps 9"):
            with warnings.catch_warnings(action="ignore"):
                status = main(
                    f"{video} -q --erase e.mp4 --moving-only --foreground m.avi --{flag} {value}".split()
                )
            assert status in (0, 2)
            assert status or open_video("e.mp4").rate() > Fraction(1, 2000)
