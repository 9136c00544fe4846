"""Joined, paused, damaged, mirrored, squeezed and interlaced video."""

import av
import cv2
import numpy as np
import pytest

from labgen_ray import LabgenError, LabgenWarning, generate_background
from labgen_ray.cli.main import main
from labgen_ray.core.frames import Subject
from labgen_ray.datasets.layouts import find_dataset
from labgen_ray.datasets.settings import DatasetSettings
from labgen_ray.methods.custom import Custom
from labgen_ray.video.file import VideoFile
from labgen_ray.video.images import read_image
from tests.files import at, save_frames
from tests.recordings import (
    SCENE,
    crossing,
    drop_packets,
    has_car,
    record,
    set_matrix,
    times_of,
    worst_error,
)
from tests.video.test_readers import frame_numbers, save_counting_video

pytestmark = pytest.mark.filterwarnings("error::labgen_ray.LabgenWarning")
CODED = 25
"""The most that compression changes a pixel of the scene."""


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("suffix", [".ts", ".mpg", ".264"])
def test_recordings_joined_with_cat_are_one_video(tmp_path, suffix):
    options = {"codec": "mpeg2video", "b": "2M"} if suffix == ".mpg" else {}
    parked, clear = (
        record(tmp_path / f"a{suffix}", crossing(200, parked), **options).read_bytes()
        for parked in (True, False)
    )
    (file := tmp_path / f"joined{suffix}").write_bytes(clear + parked + 3 * clear)
    assert list(map(has_car, VideoFile(at(file)))) == [200 <= t < 400 for t in range(1000)]
    for count in (20, 200):
        cars = list(map(has_car, VideoFile(at(file)).sample(count)))
        assert (len(cars), sum(cars)) == pytest.approx((count, count / 5), abs=1)
    excerpt = VideoFile(at(file), start=14, end=20)
    assert list(map(has_car, excerpt)) == [True] * 50 + [False] * 100
    assert sum(map(has_car, excerpt.sample(9))) == 3
    assert worst_error(generate_background(file, "median")) < CODED


def test_joined_matroska_files_are_read_whole_or_refused(tmp_path):
    part = record(tmp_path / "a.mkv", crossing(200)).read_bytes()
    (tmp_path / "a.mkv").write_bytes(2 * part)
    assert VideoFile(at("a.mkv")).duration() == pytest.approx(16)
    (tmp_path / "a.mkv").write_bytes(5 * part)
    with pytest.raises(LabgenError, match="several recordings"):
        generate_background("a.mkv", "median")


@pytest.mark.parametrize("suffix", [".mkv", ".mp4", ".ts"])
def test_a_pause_of_an_hour_gets_no_more_samples(tmp_path, suffix):
    stamps = [*range(800), *range(90_800, 91_000)]
    file = record(tmp_path / f"a{suffix}", [*crossing(800), *crossing(200, parked=True)], stamps)
    cars = list(map(has_car, VideoFile(at(file)).sample(40)))
    assert (len(cars), sum(cars)) == pytest.approx((40, 8), abs=1)
    # Players close the gap in a broadcast stream, and keep it elsewhere.
    start = 36 if suffix == ".ts" else 3636
    assert list(map(has_car, VideoFile(at(file), start=start))) == [True] * 100


def test_auto_removes_a_car_that_is_parked_after_a_pause(tmp_path, dino):
    stamps = [*range(2000), *range(92_000, 92_500)]
    file = record(tmp_path / "a.mkv", [*crossing(2000), *crossing(500, parked=True)], stamps)
    assert worst_error(generate_background(file)) < CODED


@pytest.mark.parametrize("accept", [False, True])
def test_a_lost_packet_costs_the_frames_up_to_the_next_key_frame(tmp_path, accept):
    file = drop_packets(record(tmp_path / "a.ts", crossing(500), sc_threshold="0"), [50])
    numbers = [shot.number for shot in VideoFile(at(file), accept).shots()]
    lost = sorted(set(range(1, 501)) - set(numbers))
    assert (25 <= len(lost) <= 26, lost[0] > 45, lost[-1], numbers[-1]) == (True, True, 75, 500)
    with pytest.warns(LabgenWarning, match=r"a\.ts is damaged: 2\d of 500 frames .* at [12]\.\d s"):
        assert worst_error(generate_background(file, "labgen_p", accept_truncated=accept)) < CODED
    sampled = VideoFile(at(file), accept)
    assert (len(list(sampled.sample(10))), "2" in sampled.notes()[0]) == (10, True)


def test_a_stream_that_lost_much_is_refused_unless_accepted(tmp_path, capsys):
    drop_packets(record(tmp_path / "a.ts", crossing(200), sc_threshold="0"), [25, 75, 125])
    assert main(["a.ts", "-q", "--method", "median"]) == 2
    assert "--accept-truncated" in capsys.readouterr().err
    assert main(["a.ts", "-q", "--method", "median", "--accept-truncated", "--foreground", "m.mkv"]) == 0
    assert capsys.readouterr().err.count("warning: ") == 1
    assert worst_error(read_image(at("background.png"))) < CODED
    assert times_of(tmp_path / "m.mkv")[1] == pytest.approx(8)


def test_damage_inside_an_mp4_is_skipped(tmp_path):
    file = record(tmp_path / "a.mp4", crossing(300), sc_threshold="0")
    with av.open(str(file)) as container:
        place, size = [(packet.pos, packet.size) for packet in container.demux()][100]
    content = bytearray(file.read_bytes())
    content[place : place + size] = bytes(size)
    file.write_bytes(content)
    with pytest.warns(LabgenWarning, match="of 300 frames"):
        assert worst_error(generate_background(file, "labgen_p")) < CODED


@pytest.mark.parametrize("suffix", [".ts", ".mp4", ".mkv", ".264"])
@pytest.mark.parametrize("codec", ["libx264", "libx265"])
def test_open_groups_of_pictures_are_no_damage(tmp_path, suffix, codec):
    options = {"x264-params": "open-gop=1"} if codec == "libx264" else {}
    form = "hevc" if (suffix, codec) == (".264", "libx265") else None
    file = record(tmp_path / f"a{suffix}", crossing(300), codec=codec, form=form, **options)
    whole, late = VideoFile(at(file)), VideoFile(at(file), start=5.2)
    assert np.array_equal(list(late), list(whole)[130:])
    assert len(list(whole.sample(10))) >= 9
    assert whole.notes() + late.notes() == []


def test_a_start_in_a_stream_that_is_refreshed_in_stripes(tmp_path):
    file = record(tmp_path / "a.ts", crossing(100), **{"x264-params": "intra-refresh=1"})
    assert np.array_equal(list(VideoFile(at(file), start=2.2)), list(VideoFile(at(file)))[55:])


@pytest.mark.parametrize(
    ("matrix", "stored"),
    [
        ((-1, 0, 0, 1), SCENE[:, ::-1]),
        ((1, 0, 0, -1), SCENE[::-1]),
        ((-1, 0, 0, -1), SCENE[::-1, ::-1]),
        ((0, 1, -1, 0), np.rot90(SCENE)),
        ((0, -1, 1, 0), np.rot90(SCENE, -1)),
        ((0, 1, 1, 0), SCENE.swapaxes(0, 1)),
        ((0, -1, -1, 0), SCENE[::-1, ::-1].swapaxes(0, 1)),
    ],
)
def test_mirrored_and_turned_video_is_shown_as_by_a_player(tmp_path, matrix, stored):
    file = set_matrix(record(tmp_path / "a.mov", [stored] * 3, codec="png", pixels="rgb24"), *matrix)
    assert worst_error(generate_background(file, "labgen_p")) == 0


@pytest.fixture
def squeezed(tmp_path):
    frames = [cv2.resize(frame, (80, 120), interpolation=cv2.INTER_AREA) for frame in crossing(30)]
    return record(tmp_path / "set/a.mp4", frames, **{"x264-params": "sar=2/1"})


def test_wide_pixels_are_made_square(squeezed):
    assert worst_error(generate_background(squeezed, "median")) < CODED


@pytest.mark.parametrize(("labels", "masks"), [(None, 160), (160, 160), (80, 80)])
def test_masks_have_the_stored_size_where_the_labels_do(tmp_path, squeezed, labels, masks):
    if labels:
        save_frames(tmp_path / "set/a/groundtruth", np.zeros((1, 120, labels), np.uint8))
    assert main(["set/a.mp4", "--method", "median", "--foreground", "out"]) == 0
    mask = read_image(at("out/results/set/a/bin000011.png"))
    assert (mask.shape[1], mask[92, 77 * masks // 160, 0]) == (masks, 255)
    with Custom(masks="out").motion(Subject(VideoFile(at(squeezed)), "set/a"), None) as motion:
        assert list(motion.read())[10][1][92, 77] == 255


def test_interlaced_video_is_not_combed(tmp_path):
    fields = crossing(40)
    woven = fields[::2].copy()
    woven[:, 1::2] = fields[1::2, 1::2]

    def combing(file):
        rows = np.array(list(VideoFile(at(file))), int)[:, 87:98, :, 0]
        return len(rows), np.abs(np.diff(rows, 2, axis=1)).mean()

    _, combed = combing(record(tmp_path / "unmarked.mp4", woven, pixels="yuv422p"))
    file = record(tmp_path / "a.mp4", woven, pixels="yuv422p", **{"x264-params": "tff=1"})
    count, smooth = combing(file)
    assert (count, smooth < combed / 4) == (20, True)
    assert worst_error(generate_background(file, "median")) < CODED


@pytest.mark.parametrize("suffix", [".mkv", ".avi", ".mp4", ".mov"])
def test_output_videos_keep_the_inputs_times(tmp_path, suffix):
    stamps = [t for t in range(100) if t < 50 or t % 3 == 0]
    file = record(tmp_path / "a.avi", crossing(len(stamps)), stamps, "mjpeg", "yuvj420p")
    assert main(f"a.avi --method labgen_p --foreground masks{suffix} --online views{suffix}".split()) == 0
    times, end = times_of(file)
    assert times_of(tmp_path / f"masks{suffix}") == (times, pytest.approx(end, abs=0.03))
    assert times_of(tmp_path / f"views{suffix}")[0][1:] == times[2:]


def test_times_and_numbers_run_on_through_several_files(tmp_path):
    save_counting_video(tmp_path / "a.mp4", 20, 5)
    line = "a.mp4 a.mp4 --method median --start 1.5 --end 3 --step 2 --foreground"
    assert (main([*line.split(), "m.mkv"]), main([*line.split(), "m"])) == (0, 0)
    assert times_of(tmp_path / "m.mkv")[0] == pytest.approx(np.arange(0, 1.5, 0.2))
    assert sorted(int(file.stem[3:]) for file in tmp_path.rglob("bin*")) == list(range(16, 31, 2))


def test_a_raw_stream_is_sampled_without_decoding_it_all(tmp_path, monkeypatch):
    save_counting_video(tmp_path / "a.h264", 900, 10)
    monkeypatch.setattr(VideoFile, "_frames", lambda _: pytest.fail("it was decoded from its start"))
    assert np.diff(frame_numbers(VideoFile(at("a.h264")).sample(10))) == pytest.approx(100, abs=10)


def test_recorders_files_are_in_a_dataset_and_the_rest_is_counted(tmp_path):
    record(tmp_path / "b.264", crossing(30))
    record(tmp_path / "c.265", crossing(30), codec="libx265", form="hevc")
    record(tmp_path / "d.DAV", crossing(30), form="h264")
    for name in ("e.xyz", "notes.txt", ".hidden"):
        (tmp_path / name).write_text("")
    found = find_dataset(DatasetSettings(name="folder", root="."))
    assert [video.name for video in found.videos] == ["b", "c", "d"]
    assert [file.name for file in found.passed_over] == ["e.xyz", "notes.txt"]
    assert [len(list(video.frames())) for video in found.videos] == [30] * 3


def test_a_title_that_is_not_utf8(tmp_path):
    file = record(tmp_path / "a.mkv", crossing(9))
    content = file.read_bytes()
    assert b"Lavf" in content
    file.write_bytes(content.replace(b"Lavf", b"\xe9t\xe9 "))
    assert worst_error(generate_background(file, "median")) < CODED


def test_pictures_and_videos_cannot_be_mixed(tmp_path):
    save_frames(tmp_path, crossing(1), "{}.png")
    with pytest.raises(LabgenError, match="a picture among videos"):
        generate_background([record(tmp_path / "a.mp4", crossing(3)), "0.png"], "median")
