import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from labgen_ray.core.frames import ArrayFrames
from labgen_ray.core.hosts import ThreadHost
from labgen_ray.datasets.video import Video
from labgen_ray.errors import VideoError
from labgen_ray.selection.labgen_p import labgen_p
from labgen_ray.selection.median import median_of_pictures
from labgen_ray.selection.samples import SelectionRecipe
from labgen_ray.selection.strips import TileKeeper, cut_strips
from labgen_ray.selection.temporal_median import temporal_median
from labgen_ray.selection.tiles import TilePool
from labgen_ray.selection.window import sum_type, window_radius
from labgen_ray.video.images import read_image
from tests import plain
from tests.files import at, noise
from tests.scenes import checksum, woven

EXPECTED = [
    ("CaVignal", 1, 90),
    ("CaVignal", 3, 19),
    ("CaVignal", 43, 4),
    ("IBMtest2", 3, 19),
    ("IBMtest2", 8, 201),
]


def select(frames, scores, n, s, max_score=4095, **pool):
    shape = frames.shape[1:3]
    recipe = SelectionRecipe(s, window_radius(shape, n), max_score)
    return TilePool(**pool).run(recipe, lambda: zip(frames, scores, strict=True), shape, len(frames))


@given(
    count=st.integers(1, 14),
    height=st.integers(1, 11),
    width=st.sampled_from([1, 2, 7, 31, 32, 33, 64, 77]),
    n=st.sampled_from([1, 2, 3, 50, math.inf]),
    s=st.integers(1, 16),
    levels=st.sampled_from([(0, 0), (0, 1), (0, 4095), (4094, 4095), (4095, 4095)]),
    # The larger declared maximum asks for 64-bit sums.
    max_score=st.sampled_from([4095, 2**32]),
    tiles=st.integers(1, 16),
    memory=st.sampled_from([30_000, 10**9]),
    seed=st.integers(0, 99),
)
def test_selection_is_the_papers(count, height, width, n, s, levels, max_score, tiles, memory, seed):
    frames = noise(count, height, width, seed)
    scores = np.random.default_rng(seed).integers(*levels, frames.shape[:3], np.uint16, endpoint=True)
    result = select(frames, scores, n, s, max_score, tiles=tiles, memory=memory)
    assert np.array_equal(result, plain.background(frames, scores, n, s))


@pytest.mark.parametrize("s", [1, 70, 150, 300])
def test_selection_over_several_batches(s):
    frames = noise(280, 3, 35)
    scores = np.random.default_rng(0).integers(0, 3, frames.shape[:3], np.uint16)
    assert np.array_equal(select(frames, scores, 1, s), plain.background(frames, scores, 1, s))


@pytest.mark.parametrize(("side", "bits"), [(1023, np.uint32), (1025, np.uint64)])
def test_scores_at_the_maximum_do_not_wrap(side, bits):
    assert sum_type(window_radius((side, side), 1), 4095) is bits
    frames = np.zeros((2, side, side + 200, 3), np.uint8)
    frames[1] = 255
    scores = np.full(frames.shape[:3], 4095, np.uint16)
    scores[0] = 2000
    assert not select(frames, scores, 1, 1, tiles=2).any()


def test_a_smaller_s_is_a_prefix():
    frames = noise(12, 5, 40)
    scores = np.random.default_rng(0).integers(0, 2, frames.shape[:3], np.uint16)
    selection = SelectionRecipe(20, 2, 4095).build(cut_strips((5, 40), 1, 2)[0])
    selection.add(frames, scores)
    for s in (1, 4, 11, 20):
        assert np.array_equal(selection.median(s), plain.background(frames, scores, 1, s))


def test_scores_above_the_declared_maximum_are_refused():
    with pytest.raises(ValueError, match="above 4095"):
        select(noise(2), np.full((2, 32, 48), 4096, np.uint16), 3, 1)


@pytest.mark.parametrize("tiles", [1, 2, 5, 16])
@pytest.mark.parametrize(("sequence", "n", "s"), EXPECTED)
def test_labgen_p_equals_the_authors_library(shared, sequence, n, s, tiles):
    frames = Video.at(at(shared / "data/sbi" / sequence)).frames()
    expected = read_image(at(shared / f"expected/labgen_p/{sequence}_n{n}_s{s}.png"))
    assert np.array_equal(labgen_p(frames, TilePool(tiles=tiles), n=n, s=s), expected)


def test_labgen_p_needs_two_frames():
    with pytest.raises(VideoError, match="at least two"):
        labgen_p(ArrayFrames(noise(1)), TilePool(), n=3, s=19)


@given(
    count=st.sampled_from([1, 2, 3, 4, 10, 65, 300]),
    width=st.sampled_from([1, 9, 400]),
    values=st.sampled_from([range(256), [0, 255], [15, 16], [239, 240, 255], [255]]),
    tiles=st.integers(1, 4),
    memory=st.sampled_from([200_000, 10**9]),
)
def test_temporal_median_is_exact(count, width, values, tiles, memory):
    frames = np.random.default_rng(count).choice(values, (count, 3, width, 3)).astype(np.uint8)
    result = temporal_median(ArrayFrames(frames), TilePool(tiles=tiles, memory=memory))
    assert np.array_equal(result, np.floor(np.median(frames, axis=0)))


def test_temporal_median_counts_past_a_byte():
    frames = np.repeat(np.array([7, 200, 90], np.uint8), [530, 520, 30])[:, None, None, None]
    frames = np.broadcast_to(frames, (1080, 2, 100, 3))
    assert (temporal_median(ArrayFrames(frames), TilePool()) == 90).all()


def test_frames_are_read_right_in_any_memory_layout():
    frames = noise(9, 12, 80)[:, ::2, ::-2, ::-1]
    scores = np.asfortranarray(np.random.default_rng(0).integers(0, 4096, frames.shape[:3], np.uint16))
    assert np.array_equal(select(frames, scores, 2, 4, tiles=2), plain.background(frames, scores, 2, 4))


@pytest.mark.parametrize("odd", [np.zeros((31, 48), np.uint16), np.zeros((32, 48), np.uint8)])
def test_a_plane_unlike_the_rest_of_its_batch_is_refused(odd):
    selection = SelectionRecipe(3, 0, 4095).build(cut_strips((32, 48), 1, 0)[0])
    with pytest.raises(ValueError, match="was expected"):
        selection.add(noise(2), [np.zeros((32, 48), np.uint16), odd])


@given(st.integers(1, 9), st.integers(1, 70), st.integers(1, 70))
def test_the_median_of_pictures_is_numpys(count, height, width):
    pictures = noise(count, height, width)
    assert np.array_equal(median_of_pictures(list(pictures)), np.floor(np.median(pictures, axis=0)))


@pytest.mark.parametrize("width", [32, 45])
def test_slots_that_change_places_give_every_smaller_selection(width):
    """Scores that are alike across the picture make whole slots pass each other, also as more are added."""
    random, frames = np.random.default_rng(0), noise(150, 3, width)
    scores = (random.integers(0, 60, (150, 1, 1)) + random.integers(0, 2, (150, 3, width))).astype(np.uint8)
    selection = SelectionRecipe(140, 1, 255, expected_frames=0).build(cut_strips((3, width), 1, 1)[0])
    for end in range(25, 151, 25):
        selection.add(frames[end - 25 : end], scores[end - 25 : end])
    for s in (140, 40, 1):
        assert np.array_equal(selection.median(s), plain.background(frames, scores, 1, s))


@pytest.mark.parametrize(("own_bytes", "started"), [(32 * 48 * 8 * 20, 0), (32 * 48 * 8 * 20 - 1, 2)])
def test_other_hosts_are_started_only_for_a_large_state(own_bytes, started):
    hosts = [ThreadHost(TileKeeper()) for _ in range(2)]
    pool = TilePool(tiles=2, own_bytes=own_bytes, new_host=hosts.pop)
    result = labgen_p(ArrayFrames(noise()), pool, n=3, s=19)
    assert 2 - len(hosts) == started
    assert np.array_equal(result, labgen_p(ArrayFrames(noise()), TilePool(), n=3, s=19))


def test_a_tile_refuses_a_gap_and_lost_state():
    frames, scores = noise(2), np.zeros((2, 32, 48), np.uint8)
    keeper = TileKeeper()
    with pytest.raises(RuntimeError, match="lost its state"):
        keeper.add(0, frames, scores)
    keeper.start(SelectionRecipe(3, 0, 255), cut_strips((32, 48), 1, 0)[0])
    keeper.add(0, frames, scores)
    with pytest.raises(RuntimeError, match="expected frame 2, not 4"):
        keeper.add(4, frames, scores)


def test_reading_waits_for_the_tiles():
    read, lead = [], []

    class Watcher(TileKeeper):
        def add(self, first_frame, frames, scores):
            super().add(first_frame, frames, scores)
            lead.append(len(read) - first_frame)

    def samples():
        for t in range(2000):
            read.append(t)
            yield np.zeros((8, 32, 3), np.uint8), np.zeros((8, 32), np.uint8)

    TilePool(new_host=lambda: ThreadHost(Watcher())).run(SelectionRecipe(999, 0, 255), samples, (8, 32), 2000)
    assert len(read) == 2000
    assert max(lead) <= 128


def test_a_budget_too_small_for_one_row_is_refused():
    with pytest.raises(VideoError, match="cannot hold one row"):
        labgen_p(ArrayFrames(noise()), TilePool(memory=1000), n=3, s=19)


@pytest.mark.parametrize(("n", "s", "expected"), [(3, 5, 3220811022), (9, 4, 4221170697)])
def test_a_drawn_scene_equals_the_authors_library(n, s, expected):
    """The checksums are of what GitHub `benlaug/labgen-p` makes of it."""
    assert checksum(labgen_p(ArrayFrames(woven()), TilePool(), n=n, s=s)) == expected
