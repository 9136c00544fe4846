"""Stacks, phones' photographs, lists of pictures, and time-lapses with a bad frame."""

import gc
import tracemalloc

import numpy as np
import PIL.Image
import pillow_heif
import pytest
import tifffile

from labgen_ray import LabgenError, LabgenWarning, generate_background
from labgen_ray.cli.main import main
from labgen_ray.datasets.layouts import find_videos
from labgen_ray.datasets.settings import DatasetSettings
from labgen_ray.datasets.video import Video
from labgen_ray.storage.location import Location
from labgen_ray.video.frame_files import FrameFiles
from labgen_ray.video.images import read_image
from labgen_ray.video.reading import Reading
from tests.files import at, noise, save_frames, save_video
from tests.recordings import SCENE, crossing, worst_error

pytestmark = pytest.mark.filterwarnings("error::labgen_ray.LabgenWarning")
FRAMES = noise(12)
GREY = FRAMES[..., :1].repeat(3, axis=3)


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def pages(name, **options):
    return list(FrameFiles(name, [at(name)], Reading(**options)))


def test_a_time_lapse_with_an_empty_frame(tmp_path, capsys):
    save_frames(tmp_path / "a", crossing(12), "{}.png")
    (tmp_path / "a/5.png").write_bytes(b"")
    with pytest.warns(LabgenWarning, match=r"1 of 12 frames .*5\.png"):
        assert worst_error(generate_background("a", "median")) == 0
    assert main(["a", "-q", "--method", "median", "--foreground", "out"]) == 0
    assert "1 of 12 frames" in capsys.readouterr().err
    assert sorted(int(file.stem[3:]) for file in tmp_path.rglob("bin*")) == [*range(5), *range(6, 12)]

    for number in (1, 2, 3):
        (tmp_path / f"a/{number}.png").write_bytes(b"")
    with pytest.raises(LabgenError, match=r"4 of 12 frames .*1\.png.*--accept-truncated"):
        generate_background("a", "median")
    with pytest.warns(LabgenWarning, match="4 of 12"):
        assert worst_error(generate_background("a", "median", accept_truncated=True)) == 0


def test_files_among_the_frames_that_are_not_read_are_counted(tmp_path):
    save_frames(tmp_path, FRAMES)
    (tmp_path / "in000013.CR2").write_text("")
    with pytest.warns(LabgenWarning, match=r"1 file was passed over: .*CR2"):
        generate_background(tmp_path, "median")


@pytest.mark.parametrize(
    ("stored", "options", "clean"),
    [
        (FRAMES, {}, FRAMES),
        (FRAMES, {"compression": "lzw", "bigtiff": True}, FRAMES),
        (FRAMES, {"compression": "zlib", "tile": (16, 16)}, FRAMES),
        (FRAMES.transpose(0, 3, 1, 2), {"planarconfig": "separate", "photometric": "rgb"}, FRAMES),
        (GREY[..., 0] * np.uint16(16), {"byteorder": ">"}, GREY[..., 0] * np.uint16(16)),
        (GREY[..., 0], {"photometric": "miniswhite"}, GREY),
        (GREY[..., 0], {"imagej": True}, GREY),
        (
            GREY[..., 0] * np.uint16(257),
            {"imagej": True, "truncate": True, "byteorder": ">"},
            GREY[..., 0] * np.uint16(257),
        ),
        (GREY[..., 0], {"ome": True}, GREY),
        (255 - GREY[..., 0], {"colormap": np.tile(257 * np.arange(256, dtype="u2")[::-1], (3, 1))}, GREY),
        (np.rot90(FRAMES, axes=(1, 2)), {"extratags": [(274, "H", 1, 6, False)]}, FRAMES),
    ],
)
def test_every_page_of_a_stack_is_a_frame(stored, options, clean):
    tifffile.imwrite("a.tif", stored, **options)
    assert np.array_equal(pages("a.tif"), clean)
    assert np.array_equal(generate_background("a.tif", "labgen_p"), generate_background(clean, "labgen_p"))


def test_stacks_in_a_folder_in_a_dataset_and_on_a_server(tmp_path):
    (tmp_path / "set/stacks").mkdir(parents=True)
    for name, part in (("stacks/p1", FRAMES[:5]), ("stacks/p2", FRAMES[5:]), ("lone", FRAMES)):
        first, *others = map(PIL.Image.fromarray, part)
        first.save(f"set/{name}.tif", save_all=True, append_images=others)
    videos = find_videos(DatasetSettings(name="folder", root="set"))
    assert [video.name for video in videos] == ["lone", "stacks"]
    for video in videos:
        assert np.array_equal(list(video.frames()), FRAMES)
        assert np.array_equal(list(video.frames().sample(2)), FRAMES[::11])
    (remote := Location.parse("memory://stacks/a.tif")).write((tmp_path / "set/lone.tif").read_bytes())
    assert np.array_equal(list(FrameFiles("a", [remote])), FRAMES)


def test_a_stack_is_read_a_page_at_a_time():
    tifffile.imwrite("a.tif", np.zeros((200, 300, 400), np.uint8))
    tracemalloc.start()
    count = sum(1 for _ in FrameFiles("a", [at("a.tif")]))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (count, peak < 6e6) == (200, True)


def test_a_photographs_thumbnail_is_no_frame(tmp_path):
    for t, frame in enumerate(FRAMES):
        with tifffile.TiffWriter(f"{t}.tif") as tiff:
            tiff.write(frame)
            tiff.write(frame[::4, ::4], subfiletype=1)
    assert np.array_equal(list(Video.at(at(tmp_path)).frames()), FRAMES)


@pytest.mark.parametrize("writer", ["pillow", "tifffile", "imagej"])
def test_a_cut_stack_is_refused(tmp_path, writer):
    if writer == "pillow":
        first, *others = map(PIL.Image.fromarray, FRAMES)
        first.save("a.tif", save_all=True, append_images=others)
    else:
        tifffile.imwrite("a.tif", FRAMES, imagej=writer == "imagej")
    (tmp_path / "a.tif").write_bytes((tmp_path / "a.tif").read_bytes()[:30_000])
    with pytest.raises(LabgenError, match=r"a\.tif is cut short"):
        pages("a.tif")
    assert np.array_equal(pages("a.tif", accept_truncated=True)[0], FRAMES[0])


def test_a_stack_of_several_channels_is_refused():
    tifffile.imwrite("a.tif", FRAMES[..., 0].reshape(6, 2, 32, 48), imagej=True, metadata={"axes": "TCYX"})
    with pytest.raises(LabgenError, match="6 T × 2 C"):
        generate_background("a.tif", "median")


def save_heic(name, frame, **options):
    pillow_heif.register_heif_opener()
    PIL.Image.fromarray(frame).save(name, "HEIF", quality=90, tile_size=64, **options)


def test_a_tiled_heic_is_the_whole_picture(tmp_path):
    for t, frame in enumerate(crossing(21)[::5]):
        save_heic(f"{t}.HEIC", frame)
    assert b"grid" in (tmp_path / "0.HEIC").read_bytes()
    assert worst_error(generate_background(tmp_path, "median")) < 20
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    save_heic("turned.heic", np.rot90(SCENE), exif=exif.tobytes())
    with pytest.warns(LabgenWarning, match="single picture"):
        assert worst_error(generate_background("turned.heic", "median")) < 20


def test_avif_and_a_heic_beside_its_converted_copy(tmp_path):
    save_heic("0.heic", SCENE // 2)
    save_frames(tmp_path, [SCENE], "{}.png")
    PIL.Image.fromarray(SCENE).save("1.avif", quality=95)
    assert [worst_error(frame) < 20 for frame in Video.at(at(tmp_path)).frames()] == [True, True]


def test_several_pictures_are_frames(tmp_path):
    save_frames(tmp_path, FRAMES, "{}.png")
    save_video(tmp_path / "other.mkv", FRAMES)
    names, expected = ["9.png", "1.png", "5.png"], generate_background(FRAMES[[9, 1, 5]], "labgen_p")
    assert np.array_equal(generate_background(names, "labgen_p"), expected)
    for _ in range(2):
        assert main([*names, "--method", "labgen_p"]) == 0
    assert np.array_equal(read_image(at("background.png")), expected)
    assert len(Video.at(at(tmp_path)).frames().files) == 12
    assert main([*names, "--method", "labgen_p", "-o", "2.png"]) == 2


@pytest.mark.parametrize(
    ("picture", "clip", "length", "found"),
    [
        ("IMG_{}.HEIC", "IMG_{}.MOV", 5, 1),
        ("IMG_{}.JPG", "IMG_{}.MOV", 5, 1),
        ("IMG_{}.JPG", "IMG_{}.MOV", 60, 3),
        ("{}.jpg", "{}.mp4", 5, 3),
    ],
)
def test_live_photos_are_one_shoot_and_thumbnails_are_none(tmp_path, picture, clip, length, found):
    pillow_heif.register_heif_opener()
    for t, frame in enumerate(crossing(15)[::5]):
        save_video(tmp_path / clip.format(t), [frame] * length, "mpeg4", "yuv420p")
        PIL.Image.fromarray(frame).save(picture.format(t))
    videos = find_videos(DatasetSettings(name="folder", root="."))
    assert [video.is_folder for video in videos] == [found == 1] * found


def test_deep_tiffs_are_let_go_of_without_the_garbage_collector(tmp_path):
    save_frames(tmp_path, np.ones((30, 500, 500), np.uint16), "{}.tif")
    for file in tmp_path.iterdir():
        tifffile.imwrite(file, tifffile.imread(file))  # uncompressed
    gc.disable()
    tracemalloc.start()
    try:
        assert sum(1 for _ in Video.at(at(tmp_path)).frames()) == 30
        assert tracemalloc.get_traced_memory()[1] < 8 * 500_000
    finally:
        tracemalloc.stop()
        gc.enable()
