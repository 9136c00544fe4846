"""Deep frames come back in their own type and units."""

import numpy as np
import pyarrow.parquet as pq
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st

from labgen_ray import LabgenError, OnlineBackground, detect_motion, generate_background
from labgen_ray.cli.main import main
from labgen_ray.core.frames import ArrayFrames
from labgen_ray.core.tone import FULL_RANGE, fit_tone
from labgen_ray.selection.labgen_p import select_background
from labgen_ray.selection.motion import Motion
from labgen_ray.selection.temporal_median import MOST_HELD, temporal_median
from labgen_ray.selection.tiles import TilePool
from labgen_ray.video.images import read_image
from tests.commands import run_here
from tests.files import at, save_frames
from tests.scenes import STREET, dimmed, shifted

NOISE = 1.5
UNITS = {
    "thermal": (np.uint16, 29300, 3, False),
    "dark": (np.uint16, 0, 60, False),
    "colour": (np.uint16, 0, 257, True),
    "12 bits": (np.uint16, 64, 15, True),
    "signed": (np.int16, -1000, 9, False),
    "celsius": (np.float32, -3, 0.04, False),
    "radiance": (np.float32, 0, 1e-7, True),
}
KINDS = [np.uint16, np.int16, np.float32, np.float64]


def measured(picture, units, random=None):
    kind, zero, step, has_colour = UNITS[units]
    values = (picture if has_colour else picture[..., 1]).astype(float)
    values = zero + step * (values + random.normal(0, NOISE, values.shape) if random else values).clip(0, 255)
    return (values if kind is np.float32 else values.round()).astype(kind)


def crossed(count=30):
    frames = np.array([STREET] * count)
    for t, frame in enumerate(frames):
        frame[60:84, 6 * t : 6 * t + 20] = 250, 245, 240
    return frames


def stack(units, frames=None):
    random = np.random.default_rng(0)
    return [measured(frame, units, random) for frame in (crossed() if frames is None else frames)]


def levels_off(picture, units):
    truth = measured(STREET, units)
    assert (picture.dtype, picture.shape) == (truth.dtype, truth.shape)
    return np.abs(picture.astype(float) - truth) / UNITS[units][2]


def any_values(random, kind, shape):
    if np.dtype(kind).kind == "f":
        return random.normal(0, 1e3, shape).astype(kind)
    # Narrow ranges have ties, and middles on either side of a multiple of 256.
    limits, span = np.iinfo(kind), random.choice([3, 600, 65535])
    low = random.choice([limits.min, limits.max - span, min(511, limits.max - span)])
    return random.integers(low, low + span, shape, kind, endpoint=True)


@given(
    st.integers(0, 999),
    st.sampled_from(KINDS),
    st.sampled_from([(), (3,)]),
    st.sampled_from([1, 2, 9, MOST_HELD + 1, MOST_HELD + 60]),
    st.integers(1, 3),
)
def test_the_median_is_numpys(seed, kind, channels, count, tiles):
    frames = any_values(np.random.default_rng(seed), kind, (count, 5, 41, *channels))
    median = temporal_median(ArrayFrames(frames), TilePool(tiles=tiles))
    expected = np.median(frames, axis=0)
    assert median.dtype == kind
    assert np.array_equal(median, expected if median.dtype.kind == "f" else np.floor(expected))


@pytest.mark.parametrize(("kind", "channels"), [(np.uint16, ()), (np.uint16, (3,)), (np.float32, (3,))])
@given(st.integers(0, 999), st.sampled_from([1, 4, 9]), st.sampled_from([7, 45]))
def test_the_selection_keeps_whole_values(kind, channels, seed, s, width):
    random = np.random.default_rng(seed)
    frames = any_values(random, kind, (14, 4, width, *channels))
    scores = random.integers(0, 4, frames.shape[:3], np.uint8)
    motion = Motion(lambda: zip(frames, scores, strict=True), 255)
    found = select_background(ArrayFrames(frames), motion, TilePool(tiles=2), n=np.inf, s=s)
    best = np.argsort(scores[::-1], axis=0, kind="stable")[:s]
    kept = np.take_along_axis(frames[::-1], best[..., None] if channels else best, axis=0)
    assert np.array_equal(found, np.median(kept, axis=0).astype(kind))


@pytest.mark.parametrize("units", UNITS)
@pytest.mark.parametrize("method", ["auto", "labgen_p", "median", "labgen", "labgen_of"])
def test_every_method_comes_within_the_noise(method, units):
    off = levels_off(generate_background(stack(units), method), units)
    assert off.mean() < NOISE / 2
    assert off.max() < 5 * NOISE


def test_a_network_and_a_detector_see_eight_bits(dino):
    own = generate_background(stack("thermal"), "custom", detector="examples.running_mean.RunningMean")
    for picture in (own, generate_background(stack("thermal"), "semantic", s=19)):
        assert levels_off(picture, "thermal").mean() < NOISE / 2


@pytest.mark.parametrize("units", ["colour", "dark", "radiance"])
def test_auto_undoes_shake_and_lighting_in_the_originals(units):
    moves = np.random.default_rng(0).uniform(-2, 2, (15, 2))
    frames = [shifted(frame, move) for frame, move in zip(crossed(), [*moves, *-moves], strict=True)]
    frames[:8] = map(dimmed, frames[:8])
    assert levels_off(generate_background(stack(units, frames)), units)[4:-4, 4:-4].mean() < NOISE


def test_the_memory_has_no_say():
    frames = ArrayFrames(stack("colour"))
    assert np.array_equal(*(temporal_median(frames, TilePool(memory=size)) for size in (10**9, 2 * 10**6)))


@pytest.mark.parametrize("method", ["auto", "labgen_p", "median"])
def test_hot_pixels_a_dead_border_and_a_black_lead_in_keep_their_values(method):
    frames = np.array(stack("thermal"))
    frames[:, 5, 5], frames[:, :, -6:], frames[:3] = 65535, 0, 0
    with pytest.warns(UserWarning, match="blank frames"):
        picture = generate_background(frames, method)
    assert picture[5, 5] == 65535
    assert not picture[:, -6:].any()
    assert levels_off(picture, "thermal")[10:, :-6].max() < 5 * NOISE


def test_nan_stays_where_it_is():
    frames = np.array(stack("celsius"))
    frames[:, :3], frames[4, 100, 100] = np.nan, np.nan
    assert np.array_equal(generate_background(frames, "median"), np.median(frames, axis=0), equal_nan=True)
    picture = generate_background(frames)
    assert np.isnan(picture[:3]).all()
    assert levels_off(picture, "celsius")[3:].max() < 5 * NOISE


def test_noise_on_a_plain_floor_is_not_stretched_into_motion():
    frames = np.random.default_rng(0).normal(30000, 8, (30, 96, 128)).astype(np.uint16)
    for t, frame in enumerate(frames):
        frame[40:47, 3 * t : 3 * t + 7] += 400
    assert fit_tone(frames).view(frames[0])[:30].std() < 3.5
    moments = list(detect_motion(frames))
    assert {len(moment.objects) for moment in moments} == {1}
    assert round(moments[10].objects[0].x) == 33


def test_a_picture_that_fills_its_range_is_not_stretched():
    assert fit_tone([measured(STREET, "colour")]) == FULL_RANGE


def test_online_after_a_black_lead_in():
    online, frames = OnlineBackground(s=9), stack("thermal")
    for frame in [0 * frames[0], 0 * frames[0], *frames]:
        online.add(frame)
    assert levels_off(online.background(), "thermal").max() < 5 * NOISE
    with pytest.raises(LabgenError, match="holds uint8 colour, but earlier frames hold uint16 grey"):
        online.add(STREET)


def test_the_tool_keeps_the_values_or_says_that_it_renders_them(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    tifffile.imwrite("heat.tif", np.array(stack("celsius")))
    assert main(["heat.tif", "-q"]) == 0
    assert levels_off(tifffile.imread("background.tif"), "celsius").mean() < NOISE / 2
    assert "rendering" not in capsys.readouterr().err
    assert main(["heat.tif", "-o", "a.jpg", "-q"]) == 0
    assert "a.jpg is an 8-bit rendering" in capsys.readouterr().err
    shown = read_image(at("a.jpg"))[..., 1]
    assert np.ptp(shown) > 180
    assert np.corrcoef(shown.ravel(), STREET[..., 1].ravel())[0, 1] > 0.99


@pytest.mark.parametrize(("units", "name"), [("thermal", "background.png"), ("celsius", "background.tif")])
def test_a_job_keeps_the_values_and_scores_them(tmp_path, units, name, capsys):
    save_frames(tmp_path / "in", stack(units), "{}.tif")
    tifffile.imwrite(tmp_path / "in/GT_in.tif", measured(STREET, units))
    arguments = "+dataset=folder", f"dataset.root={tmp_path / 'in'}", f"output={tmp_path / 'out'}"
    for _ in range(2):
        assert run_here("generate_all", *arguments) == 0
    assert "1 of them earlier" in capsys.readouterr().out
    assert levels_off(read_image(at(tmp_path / "out/in" / name)), units).mean() < NOISE / 2
    assert np.ptp(read_image(at(tmp_path / "out/in/views/rendering.jpg"))) > 180
    (row,) = pq.read_table(tmp_path / "out/metrics.parquet").to_pylist()
    assert 0 < row["age"] < 1
