import numpy as np
import pytest

from labgen_ray.core.frames import BACKGROUND, FOREGROUND
from labgen_ray.datasets.labels import read_labels, read_temporal_roi
from labgen_ray.datasets.video import Video
from labgen_ray.errors import VideoError
from labgen_ray.storage.location import Location
from labgen_ray.video.file import VideoFile
from labgen_ray.video.numbering import by_frame_number
from labgen_ray.video.opening import open_video
from tests.files import at, noise, save_frames, save_image, save_video


@pytest.mark.parametrize("name", ["{}.png", "Candela_m1.10_{:06d}.png", "é 影 [1] {}.PNG"])
def test_frames_come_in_numeric_order_without_litter(tmp_path, name):
    frames = noise(12)
    save_frames(tmp_path, frames, name)
    for litter in ("Thumbs.db", ".DS_Store", "._1.png", "notes.txt"):
        (tmp_path / litter).write_text("litter")
    assert np.array_equal(list(Video.at(at(tmp_path)).frames()), frames)


@pytest.mark.parametrize("suffix", ["png", "jpg"])
@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_cut_frame_is_named(tmp_path, suffix, kept):
    save_frames(tmp_path, noise(), "{}." + suffix)
    file = tmp_path / f"3.{suffix}"
    file.write_bytes(file.read_bytes()[: int(kept * file.stat().st_size)])
    frames = Video.at(at(tmp_path)).frames()
    assert len(list(frames)) == 5
    assert f"3.{suffix} is not a readable image" in frames.notes()[0]


def test_a_frame_of_another_size_or_saved_twice_is_named(tmp_path):
    save_frames(tmp_path, [*noise(2), *noise(1, width=40)])
    with pytest.raises(VideoError, match=r"in000002\.png is 40x32, but earlier frames are 48x32"):
        list(Video.at(at(tmp_path)).frames())
    save_image(tmp_path / "in000001.jpg", noise()[0])
    with pytest.raises(VideoError, match="same frame twice"):
        Video.at(at(tmp_path)).frames()


@pytest.mark.parametrize("name", ["cam:1 [a] %03d é.mkv", "clip.AVI"])
def test_a_lossless_video_can_be_read_twice(tmp_path, name):
    frames = noise(9, 33, 47)
    save_video(tmp_path / f"plain{name[-4:]}", frames)
    video = VideoFile(at((tmp_path / f"plain{name[-4:]}").rename(tmp_path / name)))
    assert video.estimate_length() == 9
    assert np.array_equal(list(video), frames)
    assert np.array_equal(list(video), frames)


@pytest.mark.parametrize("suffix", ["mp4", "avi", "mkv"])
@pytest.mark.parametrize("kept", [0, 0.31, 0.7])
def test_a_cut_video_is_an_error(tmp_path, suffix, kept):
    file = tmp_path / f"clip.{suffix}"
    save_video(file, noise(60), "mpeg4", "yuv420p", {"movflags": "faststart"} if suffix == "mp4" else {})
    assert len(list(VideoFile(at(file)))) == 60
    file.write_bytes(file.read_bytes()[: int(kept * file.stat().st_size)])
    with pytest.raises(VideoError, match=f"clip.{suffix} is (cut short|not a readable video)"):
        list(VideoFile(at(file)))


def test_a_playlist_that_poses_as_a_video_opens_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_video(tmp_path / "private.mkv", noise())
    (tmp_path / "clip.mp4").write_text("ffconcat version 1.0\nfile private.mkv\n")
    with pytest.raises(VideoError):
        list(VideoFile(at(tmp_path / "clip.mp4")))


def test_labels_pair_by_last_number_within_the_temporal_roi(tmp_path):
    frames = noise(5)
    save_frames(tmp_path / "input", frames, "m1.10_{:06d}.png")
    save_frames(tmp_path / "groundtruth", np.full((4, 32, 48), 255, np.uint8), "gt{}.png", first=1)
    (tmp_path / "temporalROI.txt").write_text("2 5")
    labelled = Video.at(at(tmp_path)).labelled_frames()
    assert np.array_equal([frame for frame, _ in labelled], frames[2:])
    save_image(tmp_path / "groundtruth/gt2.png", np.ones((32, 48), np.uint8))
    with pytest.raises(VideoError, match=r"gt2\.png holds the grey level 1"):
        labelled[0]


@pytest.mark.parametrize("content", [b"3 7", b"\xef\xbb\xbf3\t7\r\n\r\n", b"3\n7\n"])
def test_temporal_roi_as_people_save_it(tmp_path, content):
    (tmp_path / "roi.txt").write_bytes(content)
    assert read_temporal_roi(at(tmp_path / "roi.txt")) == range(3, 8)


def test_label_rule_gives_cdnets_totals(shared):
    video = at(shared / "data/cdnet_labels/baseline/pedestrians")
    files = by_frame_number((video / "groundtruth").contents()[0])
    numbers = read_temporal_roi(video / "temporalROI.txt")
    totals = sum(np.bincount(read_labels(files[number]).ravel(), minlength=3) for number in numbers)
    assert (totals[FOREGROUND], totals[BACKGROUND]) == (670_862, 67_569_107)


def test_a_failed_write_keeps_the_old_file(tmp_path):
    file = at(tmp_path / "new folder/result")
    file.write(b"old")
    with pytest.raises(TypeError):
        file.write("not bytes")
    assert [path.read_bytes() for path in (tmp_path / "new folder").iterdir()] == [b"old"]


def test_a_video_on_another_filesystem(tmp_path):
    save_video(tmp_path / "clip.mkv", noise())
    remote = Location.parse("memory://readers/clip.mkv")
    remote.write((tmp_path / "clip.mkv").read_bytes())
    assert np.array_equal(list(VideoFile(remote)), noise())


def save_counting_video(path, length, key_interval, **options):
    """Frame t holds t in two grey patches."""
    frames = np.zeros((length, 16, 32, 3), np.uint8)
    frames[:, :, :16], frames[:, :, 16:] = (8 * d.reshape(-1, 1, 1, 1) for d in divmod(np.arange(length), 30))
    save_video(path, frames, "libx264", "yuv420p", options, {"g": str(key_interval), "sc_threshold": "0"})


def frame_numbers(frames):
    return [30 * round(frame[8, 4, 1] / 8) + round(frame[8, 28, 1] / 8) for frame in frames]


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".avi", ".ts", ".flv", ".h264"])
@pytest.mark.parametrize("key_interval", [5, 100, 1000])
def test_a_sample_of_a_long_video_is_spread_over_all_of_it(tmp_path, suffix, key_interval):
    save_counting_video(tmp_path / f"a{suffix}", 900, key_interval)
    video = VideoFile(at(tmp_path / f"a{suffix}"))
    numbers = frame_numbers(video.sample(20))
    assert numbers == sorted(set(numbers)) == frame_numbers(video.sample(20))
    assert 18 <= len(numbers) <= 20
    assert np.diff([0, *numbers, 900]).max() <= 150


def test_a_sample_of_a_short_video_is_evenly_spaced(tmp_path):
    save_counting_video(tmp_path / "a.mp4", 61, 10)
    assert frame_numbers(VideoFile(at(tmp_path / "a.mp4")).sample(11)) == list(range(0, 61, 6))


@pytest.mark.parametrize(("suffix", "options"), [(".mp4", {"movflags": "faststart"}), (".mkv", {})])
def test_a_long_video_that_is_cut_short_cannot_be_sampled(tmp_path, suffix, options):
    path = tmp_path / f"a{suffix}"
    save_counting_video(path, 900, 10, **options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    with pytest.raises(VideoError, match=path.name):
        list(VideoFile(at(path)).sample(20))


@pytest.mark.parametrize("given", [np.asarray, list, iter])
def test_drawing_on_a_shot_leaves_the_callers_frames_alone(given):
    frames = np.full((3, 8, 8, 3), 9, np.uint8)
    for shot in open_video(given(frames)).shots():
        shot.pixels[:] = 0
    assert (frames == 9).all()
