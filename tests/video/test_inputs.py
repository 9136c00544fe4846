"""The files that people really have, through the API: the clean file's result, or a message."""

import io
import struct
import zlib
from fractions import Fraction

import av
import cv2
import numpy as np
import PIL.Image
import pytest
from av.video.reformatter import ColorRange, Colorspace

from labgen_ray import LabgenError, LabgenWarning, generate_background
from labgen_ray.video.file import VideoFile
from labgen_ray.video.opening import open_video
from tests.files import at, link, noise, save_frames, save_image, save_video
from tests.scenes import STREET, error

FRAMES = noise(12)
GREY = FRAMES[..., :1].repeat(3, axis=3)
BARS = np.array(
    [[200, 30, 30], [30, 180, 60], [40, 60, 210], [0, 0, 0], [255, 255, 255], [128] * 3], np.uint8
)
BARS = np.tile(BARS.repeat(16, axis=0), (64, 1, 1))


def background(video, **options):
    return generate_background(video, "labgen_p", s=3, **options)


def bars_error(picture):
    return np.abs(picture[32, 8::16].astype(int) - BARS[32, 8::16]).max()


def encode(path, frames, codec="ffv1", prepare=lambda container, stream: None):
    """From frames that are already in the file's pixel format."""
    with av.open(str(path), "w") as container:
        options = {"x265-params": "log-level=none"} if codec == "libx265" else {}
        stream = container.add_stream(codec, rate=10, options=options)
        stream.codec_context.pix_fmt = frames[0].format.name
        for tag in ("width", "height", "colorspace", "color_range", "color_trc", "color_primaries"):
            setattr(stream.codec_context, tag, getattr(frames[0], tag))
        prepare(container, stream)
        for frame in frames:
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def lossless(frames):
    return [av.VideoFrame.from_ndarray(frame, format="rgb24").reformat(format="bgr0") for frame in frames]


def test_mixed_extensions_and_unpadded_numbers(tmp_path):
    for t, frame in enumerate(FRAMES):
        save_image(tmp_path / f"m1.10_{t}{['.png', '.PNG', '.Bmp', '.tiff'][t % 4]}", frame)
    assert np.array_equal(background(tmp_path), background(FRAMES))


@pytest.mark.parametrize(
    ("stored", "layout", "pixels"),
    [
        (GREY[..., 0], "gray", "gray"),
        (FRAMES * np.uint16(257), "rgb48le", "gbrp16le"),
        (FRAMES * np.uint16(16) + 7, "rgb48le", "gbrp16le"),
        (GREY[..., 0] * np.uint16(3) + 29300, "gray16le", "gray16le"),
        (GREY[..., 0] * np.uint16(16), "gray12le", "gray12le"),
    ],
    ids=["grey", "16", "12 in 16", "thermal", "12"],
)
def test_depths_as_frames_as_video_and_as_arrays(tmp_path, stored, layout, pixels):
    save_frames(tmp_path / "png", stored)
    save_frames(tmp_path / "tiff", stored, "{}.tif")
    frames = [av.VideoFrame.from_ndarray(f, format=layout).reformat(format=pixels) for f in stored]
    encode(tmp_path / "a.mkv", frames)
    for video in (tmp_path / "png", tmp_path / "tiff", tmp_path / "a.mkv", stored, iter(stored)):
        read = np.array(list(open_video(video)))
        assert read.dtype == stored.dtype
        assert np.array_equal(read, GREY if layout == "gray" else stored)


@pytest.mark.parametrize("mode", ["P", "RGBA", "LA", "1"])
def test_palette_and_alpha_frames(tmp_path, mode):
    pictures = [PIL.Image.fromarray(frame).convert(mode) for frame in FRAMES]
    for t, picture in enumerate(pictures):
        picture.save(tmp_path / f"{t}.png")
    assert np.array_equal(background(tmp_path), background([p.convert("RGB") for p in pictures]))


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
def test_photographs_are_turned_upright(tmp_path, suffix):
    for t, (orientation, turns) in enumerate([(1, 0), (6, 1), (8, -1)]):
        exif = PIL.Image.Exif()
        exif[0x0112] = orientation
        PIL.Image.fromarray(np.rot90(STREET, turns)).save(tmp_path / f"{t}.{suffix}", exif=exif, quality=98)
    assert error(generate_background(tmp_path, "median"), STREET) < (3 if suffix == "jpg" else 1e-9)


@pytest.mark.parametrize("turns", [1, 2, -1])
def test_phone_video_is_turned_upright(tmp_path, turns):
    stored = [av.VideoFrame.from_ndarray(np.rot90(frame, -turns).copy(), format="rgb24") for frame in FRAMES]
    encode(
        tmp_path / "a.mov", stored, "png", prepare=lambda _, stream: stream.set_display_rotation(90 * turns)
    )
    assert np.array_equal(background(tmp_path / "a.mov"), background(FRAMES))


def test_other_tracks_and_a_variable_rate(tmp_path):
    with av.open(str(tmp_path / "a.mov"), "w") as container:
        audio = container.add_stream("aac", rate=8000, layout="mono")
        video = container.add_stream("png", rate=10)
        encoder = video.codec_context
        encoder.height, encoder.width, encoder.pix_fmt = 32, 48, "rgb24"
        video.metadata["timecode"] = "01:00:00:00"  # makes a data track
        for t, pixels in enumerate(FRAMES):
            frame = av.VideoFrame.from_ndarray(pixels, format="rgb24")
            frame.pts, frame.time_base = t * t + t, Fraction(1, 10)
            container.mux(video.encode(frame))
        sound = av.AudioFrame.from_ndarray(np.zeros((1, 8000 * 20), np.float32), "fltp", "mono")
        sound.sample_rate, sound.pts = 8000, 0
        container.mux([*video.encode(), *audio.encode(sound), *audio.encode()])
    with av.open(str(tmp_path / "a.mov")) as container:
        assert [stream.type for stream in container.streams] == ["audio", "video", "data"]
    assert np.array_equal(background(tmp_path / "a.mov"), background(FRAMES))
    assert np.array_equal(background(tmp_path / "a.mov", start=2, end=9), background(FRAMES[4:9]))


@pytest.mark.parametrize("claimed", [0, 5, 100_000])
def test_a_wrong_frame_count_in_the_header(tmp_path, claimed):
    content = bytearray(encode(tmp_path / "a.avi", lossless(FRAMES)).read_bytes())
    for chunk, offset in ((b"avih", 24), (b"strh", 40)):
        struct.pack_into("<I", content, content.index(chunk) + offset, claimed)
    (tmp_path / "a.avi").write_bytes(content)
    assert np.array_equal(background(tmp_path / "a.avi"), background(FRAMES))
    assert np.array_equal(list(VideoFile(at(tmp_path / "a.avi")).sample(240)), FRAMES)


@pytest.mark.parametrize(
    ("name", "codec", "pixels"),
    [
        ("a.mp4", "libx264", "yuv420p"),
        ("a.mov", "libx265", "yuv420p10le"),
        ("a.mkv", "libsvtav1", "yuv420p"),
        ("a.webm", "libvpx-vp9", "yuv420p"),
    ],
)
@pytest.mark.parametrize("matrix", [Colorspace.ITU601, Colorspace.ITU709])
@pytest.mark.parametrize("levels", [ColorRange.MPEG, ColorRange.JPEG])
def test_codecs_matrices_and_ranges_give_true_colours(tmp_path, name, codec, pixels, matrix, levels):
    red, blue = (0.299, 0.114) if matrix == Colorspace.ITU601 else (0.2126, 0.0722)
    luma = BARS @ [red, 1 - red - blue, blue]
    chroma = [(BARS[::2, ::2, c] - luma[::2, ::2]) / (2 - 2 * weight) for c, weight in ((2, blue), (0, red))]
    if levels == ColorRange.MPEG:
        luma, chroma = 16 + luma * 219 / 255, [plane * 224 / 255 for plane in chroma]
    planes = np.concatenate([luma.ravel(), *(128 + plane.ravel() for plane in chroma)]).reshape(-1, 96)
    frames = []
    for _ in range(3):
        frame = av.VideoFrame.from_ndarray(planes.round().astype(np.uint8), format="yuv420p")
        frame.colorspace, frame.color_range = (6 if matrix == Colorspace.ITU601 else 1), levels
        frames.append(frame.reformat(format=pixels, dst_color_range=levels))
    picture = background(encode(tmp_path / name, frames, codec))
    assert picture.dtype == (np.uint16 if "10" in pixels else np.uint8)
    assert bars_error(np.round(picture / np.iinfo(picture.dtype).max * 255)) <= 5


@pytest.mark.parametrize(
    ("name", "codec", "pixels"), [("a.avi", "mjpeg", "yuvj420p"), ("a.webm", "libvpx-vp9", "yuv420p")]
)
def test_odd_sizes(tmp_path, name, codec, pixels):
    save_video(tmp_path / name, [np.ascontiguousarray(BARS[:63, :95])] * 3, codec, pixels)
    picture = background(tmp_path / name)
    assert picture.shape == (63, 95, 3)
    assert bars_error(picture) <= 5


@pytest.mark.parametrize("transfer", [16, 18], ids=["PQ", "HLG"])
def test_hdr_looks_natural_and_keeps_its_highlights(tmp_path, transfer):
    to_bt2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])
    nits = 203 * (BARS / 255) ** 2.4 @ to_bt2020.T + 1e-6
    nits[48:, :48], nits[48:, 48:] = 400, 800
    if transfer == 16:
        power = (nits / 10_000) ** 0.1593017578125
        signal = ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375
    else:
        light = nits / 1000 * (nits @ [0.2627, 0.678, 0.0593] / 1000)[..., None] ** (-1 / 6)
        bright = 0.17883277 * np.log(np.maximum(12 * light - 0.28466892, 1e-9)) + 0.55991073
        signal = np.where(light <= 1 / 12, np.sqrt(3 * light), bright)
    frames = []
    for _ in range(3):
        frame = av.VideoFrame.from_ndarray((65535 * signal).astype(np.uint16), format="rgb48le")
        frames.append(frame.reformat(format="yuv420p10le", dst_colorspace=9, dst_color_range=ColorRange.MPEG))
        frames[-1].color_trc, frames[-1].color_primaries = transfer, 9
    picture = background(encode(tmp_path / "a.mkv", frames)) / 257
    assert np.abs(np.delete(picture[24, 8::16] - BARS[24, 8::16], 4, axis=0)).max() <= 12
    assert 225 < picture[24, 72, 1] < picture[56, 24, 1] < picture[56, 72, 1] < 255


@pytest.mark.parametrize(
    "name",
    [
        "a b, é & 影 [1].mkv",
        "%03d.mkv",
        "2024_01/a.mkv",
        *(pytest.param(name, marks=pytest.mark.posix) for name in ("cam:1.mkv", "a::b*.mkv")),
    ],
)
def test_awkward_names_and_links(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).parent.mkdir(exist_ok=True)
    encode(tmp_path / "plain.mkv", lossless(FRAMES)).rename(tmp_path / name)
    assert np.array_equal(background(name), background(FRAMES))
    link("link", tmp_path / name)
    save_frames(tmp_path / "real", FRAMES)
    (tmp_path / f"{name} frames").mkdir()
    for file in (tmp_path / "real").iterdir():
        (tmp_path / f"{name} frames" / file.name).symlink_to(file)
    (tmp_path / "folder link").symlink_to(tmp_path / "real")
    for video in ("link", f"{name} frames", "folder link"):
        assert np.array_equal(background(video), background(FRAMES))


@pytest.mark.parametrize("suffix", ["mp4", "avi", "mkv"])
def test_the_readable_part_of_a_cut_file_on_request(tmp_path, suffix):
    file = tmp_path / f"clip.{suffix}"
    save_video(file, noise(200), "mpeg4", "yuv420p", {"movflags": "faststart"} if suffix == "mp4" else {})
    whole = list(VideoFile(at(file)))
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    with pytest.raises(LabgenError, match=r"cut short.*--accept-truncated"):
        background(file)
    part = VideoFile(at(file), accept_truncated=True)
    kept = len(list(part))
    assert 85 < kept < 105
    with pytest.warns(LabgenWarning, match="cut short|damaged"):
        assert np.array_equal(background(file, accept_truncated=True), background(whole[:kept]))
    assert len(list(part.sample(5))) == 5


def huge_png():
    """Only the header says 9000x9000."""
    content = bytearray(cv2.imencode(".png", FRAMES[0])[1])
    struct.pack_into(">II", content, 16, 9000, 9000)
    struct.pack_into(">I", content, 29, zlib.crc32(content[12:29]))
    return bytes(content)


def sound():
    content = io.BytesIO()
    with av.open(content, "w", "wav") as container:
        container.add_stream("pcm_s16le", rate=8000)
        container.start_encoding()
    return content.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.mp4", b"", "it is empty"),
        ("a.mp4", b"<html>Sign in</html>" * 50, "not a readable video"),
        ("a.txt", b"Some notes about the video.\n" * 200, "video"),
        ("a.wav", sound(), "no video track"),
        ("a.jpg", b"", "single picture"),
        ("a.y4m", b"YUV4MPEG2 W9000 H9000 F25:1\nFRAME\n", "9000x9000, past the limit"),
        ("frames/1.png", huge_png(), "9000x9000, past the limit"),
        ("frames/1.tif", cv2.imencode(".tif", np.zeros((4, 4), np.int32))[1].tobytes(), "int32"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unusable_files_are_named_with_their_cause(tmp_path, name, content, cause):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_bytes(content)
    with pytest.raises(LabgenError, match=f"{name} .*{cause}"):
        generate_background(tmp_path / name.split("/")[0])


def test_too_little_to_work_on_is_named(tmp_path):
    with pytest.raises(LabgenError, match=r"nowhere\.mp4 does not exist"):
        background(tmp_path / "nowhere.mp4")
    with pytest.raises(LabgenError, match=f"{tmp_path.name} has no frames"):
        background(tmp_path)
    encode(tmp_path / "one.mkv", lossless(FRAMES[:1]))
    with pytest.raises(LabgenError, match=r"one\.mkv: .*at least two"):
        background(tmp_path / "one.mkv")
    with pytest.raises(LabgenError, match=r"one\.mkv, from 5 s .* holds no frames"):
        background(tmp_path / "one.mkv", start=5)
    assert np.array_equal(generate_background(tmp_path / "one.mkv", "median"), FRAMES[0])
