import http.server
import socket
import subprocess
import sys
import threading
from functools import partial

import numpy as np
import pytest

from labgen_ray import LabgenError, OnlineBackground, generate_background
from labgen_ray.generation import machine
from labgen_ray.generation.online import OnlineSelection
from labgen_ray.generation.options import Options
from labgen_ray.semantics import segmenter
from labgen_ray.semantics.grid import to_network_input
from labgen_ray.storage.location import Location
from labgen_ray.video import given_frames
from labgen_ray.video.file import VideoFile
from labgen_ray.video.images import read_image
from tests import plain
from tests.files import at, noise, save_frames, save_video
from tests.scenes import street_frames
from tests.video.test_readers import frame_numbers, save_counting_video

FRAMES = noise(30)


def reusing_one_buffer(frames):
    buffer = np.empty_like(frames[0])
    for frame in frames:
        buffer[:] = frame
        yield buffer


@pytest.mark.parametrize("method", ["labgen_p", "median"])
def test_every_kind_of_input_gives_the_same_bits(tmp_path, method):
    save_video(tmp_path / "a b.mkv", FRAMES)
    save_frames(tmp_path / "frames", FRAMES)
    Location.parse("memory://api/a.mkv").write((tmp_path / "a b.mkv").read_bytes())
    expected = generate_background(FRAMES, method)
    assert (expected.shape, expected.dtype, expected.flags.c_contiguous) == ((32, 48, 3), np.uint8, True)
    opaque = np.pad(FRAMES, [(0, 0)] * 3 + [(0, 1)], constant_values=255)
    stored = [
        tmp_path / "a b.mkv",
        str(tmp_path / "frames"),
        "memory://api/a.mkv",
        f"file://{tmp_path}/frames",
    ]
    for video in (*stored, list(FRAMES), np.asfortranarray(FRAMES), opaque, reusing_one_buffer(FRAMES)):
        assert np.array_equal(generate_background(video, method), expected)


def test_a_web_server_that_cannot_seek(tmp_path):
    save_video(tmp_path / "a b.mkv", FRAMES)
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        try:
            found = generate_background(f"{url}/a%20b.mkv?token=1", "median")
            with pytest.raises(LabgenError, match=r"cannot open .*gone\.mp4"):
                generate_background(f"{url}/gone.mp4", "median")
        finally:
            server.shutdown()
    assert np.array_equal(found, generate_background(FRAMES, "median"))


def test_the_api_equals_the_authors_library(shared):
    found = generate_background(
        shared / "data/sbi/CaVignal", method="labgen_p", n=np.int64(3), s=np.int64(19)
    )
    assert np.array_equal(found, read_image(at(shared / "expected/labgen_p/CaVignal_n3_s19.png")))


def test_a_method_that_reads_once_spools_nothing(monkeypatch):
    monkeypatch.setattr(given_frames, "Spool", lambda: pytest.fail("the frames were spooled"))
    shares = []
    found = generate_background(iter(FRAMES), "labgen_p", memory_gb=4, progress=shares.append)
    assert np.array_equal(found, generate_background(FRAMES, "labgen_p"))
    assert (shares == sorted(shares), shares[-1]) == (True, 1)


def test_a_small_budget_takes_turns_for_the_same_bits(monkeypatch):
    expected = generate_background(FRAMES, "labgen_p")
    monkeypatch.setattr(machine.Budget, "for_tiles", lambda *_: 50_000)
    assert np.array_equal(generate_background(iter(FRAMES), "labgen_p", memory_gb=1), expected)


def test_range_step_crop_and_scale(tmp_path):
    save_video(tmp_path / "a.mkv", FRAMES)
    save_frames(tmp_path / "frames", FRAMES)
    excerpt = FRAMES[7:21:3, 4:24, 6:46].reshape(-1, 10, 2, 20, 2, 3).mean(axis=(2, 4))
    expected = generate_background(np.floor(excerpt + 0.5).astype(np.uint8), "median")
    options = {"start": 0.7, "end": 2.1, "step": 3, "crop": (6, 4, 40, 20), "scale": 0.5}
    for video, fps in (
        (tmp_path / "a.mkv", None),
        (tmp_path / "frames", 10),
        (FRAMES, 10),
        (iter(FRAMES), 10),
    ):
        assert np.array_equal(generate_background(video, "median", fps=fps, **options), expected)


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".ts", ".flv", ".h264"])
def test_a_range_late_in_a_video_with_few_key_frames(tmp_path, suffix):
    save_counting_video(tmp_path / f"a{suffix}", 900, 100)
    video = VideoFile(at(tmp_path / f"a{suffix}"), start=43.5, end=80, step=2)
    assert frame_numbers(video) == list(range(435, 800, 2))
    for count in (10, 100):
        numbers = frame_numbers(video.sample(count))
        assert len(numbers) >= 0.8 * count
        assert 435 <= numbers[0] <= 500 < 700 <= numbers[-1] < 800


@pytest.mark.parametrize(
    ("video", "options", "message"),
    [
        (FRAMES, {"method": "mean"}, "no method 'mean'"),
        (FRAMES, {"method": "auto", "s": 5}, "belongs to labgen_p or semantic"),
        (FRAMES, {"s": 70_000}, "65535"),
        (FRAMES, {"n": 0}, "N must be"),
        (FRAMES, {"scale": 2}, "scale=2"),
        (FRAMES, {"start": 3, "end": 2}, "end must come after start"),
        (FRAMES, {"start": 1}, "fps"),
        (FRAMES, {"crop": (40, 0, 10, 10)}, "outside the 48x32"),
        (FRAMES, {"memory_gb": 0.01}, "too little"),
        (FRAMES.astype(np.int64), {}, "holds int64 values"),
        (FRAMES[0], {}, "not a video"),
        (FRAMES.transpose(0, 3, 1, 2), {}, r"shape \(3, 32, 48\)"),
        ([FRAMES[0], FRAMES[1, :8]], {}, "frame 1 is 48x8"),
        (iter([]), {}, "no frames"),
        (np.broadcast_to(np.uint8(0), (2, 9000, 9000, 3)), {}, "past the limit"),
        (None, {}, "not NoneType"),
        ("nonsense://a.mp4", {}, "cannot open"),
    ],
)
def test_bad_calls_say_why(video, options, message):
    with pytest.raises(LabgenError, match=message):
        generate_background(video, **{"method": "labgen_p"} | options)


def test_online_labgen_p_equals_offline_after_every_frame():
    online = OnlineBackground(n=2, s=4)
    for t, frame in enumerate(reusing_one_buffer(FRAMES[:12])):
        online.add(frame)
        with pytest.raises(LabgenError, match="earlier frames are 48x32"):
            online.add(frame[:5])
        if t:
            assert np.array_equal(
                online.background(), generate_background(FRAMES[: t + 1], "labgen_p", n=2, s=4)
            )
        else:
            with pytest.raises(LabgenError, match="no background yet"):
                online.background()


def test_online_semantic_equals_offline(dino):
    frames, online = street_frames(6), OnlineBackground("semantic", score="mp")
    for frame in frames:
        online.add(frame)
    assert np.array_equal(online.background(), generate_background(iter(frames), "semantic", score="mp"))


def test_the_online_window_sums_are_the_papers():
    selection = OnlineSelection(Options.of("labgen_p"), machine.Budget.of(None, 0))
    assert len(list(selection.follow(FRAMES[:2]))) == 1
    scores, sums = selection.motion()
    assert 255 * sums == pytest.approx(np.array(plain.window_sums(np.round(255 * scores).astype(int), 3)))


@pytest.mark.parametrize("options", [{"method": "auto"}, {"method": "semantic", "priors": "scene"}])
def test_what_cannot_run_online_is_refused(options):
    with pytest.raises(LabgenError, match="online mode"):
        OnlineBackground(**options)


def test_no_ray_hydra_or_torch_without_a_network(tmp_path):
    save_video(tmp_path / "a.mkv", FRAMES)
    program = """
import sys
from labgen_ray.cli.main import main, make_parser
make_parser().format_help()
assert not {"numpy", "cv2", "av"} & set(sys.modules)
assert main(["a.mkv", "--method", "labgen_p", "--foreground", "masks"]) == 0
assert not {"ray", "hydra", "omegaconf", "torch"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)


@pytest.mark.slow
def test_a_model_that_cannot_be_downloaded(tmp_path, monkeypatch):
    save_video(tmp_path / "a.mkv", FRAMES)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{closed.getsockname()[1]}")
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "empty"))
        monkeypatch.setenv("HF_HUB_OFFLINE", "1")
        tool = subprocess.run(
            [sys.executable, "-m", "labgen_ray", "a.mkv", "--method", "semantic"],
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
    assert tool.returncode == 2
    assert all(words in tool.stderr for words in ("cannot download", "labgen_p", "--model"))
    assert "Traceback" not in tool.stderr
    assert not (tmp_path / "background.png").exists()


@pytest.mark.parametrize(
    ("cuda", "mps", "device"), [(True, False, "cuda"), (False, True, "mps"), (False, False, "cpu")]
)
def test_the_network_takes_the_gpu_that_there_is(monkeypatch, cuda, mps, device):
    pytest.importorskip("torch")
    from labgen_ray.semantics.keeper import best_device

    monkeypatch.setattr("torch.cuda.is_available", lambda: cuda)
    monkeypatch.setattr("torch.backends.mps.is_available", lambda: mps)
    assert best_device().type == device


def test_strips_that_take_turns_run_the_network_once(dino, monkeypatch):
    frames = street_frames(4)
    expected, seen = generate_background(frames, "semantic"), []
    monkeypatch.setattr(machine.Budget, "for_tiles", lambda *_: 300_000)
    monkeypatch.setattr(
        segmenter, "to_network_input", lambda *given: seen.append(1) or to_network_input(*given)
    )
    assert np.array_equal(generate_background(frames, "semantic"), expected)
    assert len(seen) == 4
