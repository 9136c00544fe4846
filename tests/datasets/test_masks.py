"""Masks as people save them, and their stored counts."""

import os
import shutil
import zipfile

import cv2
import numpy as np
import pytest

from labgen_ray.combination.combiner_file import read_combiner
from labgen_ray.combination.counts_file import count_video
from labgen_ray.datasets.layouts import find_videos
from labgen_ray.datasets.mask_files import find_algorithms, list_masks
from labgen_ray.datasets.masks import Masks
from labgen_ray.datasets.settings import DatasetSettings
from labgen_ray.errors import MaskError, VideoError
from tests.files import at, save_frames, save_image

MASKS = np.random.default_rng(0).integers(0, 2, (3, 3, 4), np.uint8).repeat(8, axis=1).repeat(8, axis=2)
WHITE = np.full_like(MASKS, 255)


def save_masks(folder, masks=255 * MASKS, suffix=".png", flags=()):
    folder.mkdir(parents=True, exist_ok=True)
    for number, mask in enumerate(masks, 1):
        (folder / f"bin{number:06d}{suffix}").write_bytes(cv2.imencode(suffix, mask, flags)[1].tobytes())


def masks_in(root):
    sources = find_algorithms(at(root / "masks"))
    return [Masks.find(name, "cat/vid", list_masks(s, at(root / "zips"))) for name, s in sources.items()]


def read(root):
    (masks,) = masks_in(root)
    return list(masks.read([1, 2, 3], MASKS.shape[1:]))


@pytest.mark.parametrize(
    ("masks", "suffix", "flags"),
    [
        (MASKS, ".png", ()),
        (MASKS, ".png", (cv2.IMWRITE_PNG_BILEVEL, 1)),
        (255 * MASKS, ".bmp", ()),
        (255 * MASKS, ".JPG", (cv2.IMWRITE_JPEG_QUALITY, 30)),
        (127 + 128 * MASKS, ".png", ()),
        (np.uint16(65535) * MASKS, ".png", ()),
        (np.uint16(255) * MASKS, ".tif", ()),
        (np.stack([MASKS] * 3, axis=3), ".png", ()),
        (np.stack([0 * MASKS, 0 * MASKS, 255 * MASKS], axis=3), ".png", ()),
        (np.stack([255 * MASKS] * 3 + [WHITE], axis=3), ".png", ()),
        (np.stack([WHITE] * 3 + [255 * MASKS], axis=3), ".png", ()),
    ],
)
def test_every_encoding_gives_the_same_masks(tmp_path, masks, suffix, flags):
    save_masks(tmp_path / "masks/A/cat/vid", masks, suffix, flags)
    assert np.array_equal(read(tmp_path), MASKS)


@pytest.mark.parametrize("inside", ["", "results", "A v2/results"])
@pytest.mark.parametrize("archive", [None, "zip", "tar", "gztar"])
def test_folders_and_archives_with_any_levels_and_litter(tmp_path, inside, archive):
    folder = tmp_path / "masks/A.1 [x]"
    save_masks(folder / inside / "cat/vid")
    save_masks(folder / "__MACOSX" / inside / "cat/vid", WHITE)
    for name in ("._bin000001.png", "Thumbs.db", "stats.txt"):
        (folder / inside / "cat/vid" / name).write_text("litter")
    if archive:
        shutil.make_archive(folder, archive, folder)
        shutil.rmtree(folder)
    assert list(find_algorithms(at(tmp_path / "masks"))) == ["A.1 [x]"]
    assert np.array_equal(read(tmp_path), MASKS)


def test_a_zip_with_backslashes(tmp_path):
    (tmp_path / "masks").mkdir()
    with zipfile.ZipFile(tmp_path / "masks/A.ZIP", "w") as archive:
        for number, mask in enumerate(MASKS, 1):
            archive.writestr(f"results\\cat\\vid\\bin{number}.png", cv2.imencode(".png", mask)[1].tobytes())
    assert np.array_equal(read(tmp_path), MASKS)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda file: file.unlink(), "A, cat/vid, frame 2: its mask is missing"),
        (lambda file: file.write_bytes(file.read_bytes()[:60]), "A, cat/vid, frame 2: .* not a readable"),
        (lambda file: save_image(file, MASKS[0, :8]), "A, cat/vid, frame 2: its mask is 32x8, not 32x24"),
        (lambda file: shutil.copy(file, file.with_suffix(".bmp")), "A, cat/vid, frame 2: .* both"),
        (lambda file: save_masks(file.parent, 100 * MASKS), "A, cat/vid, frame 3: .* level is 100"),
        (lambda file: file.parent.rename(file.parent.with_name("x")), "A has no masks for cat/vid"),
        (lambda file: save_masks(file.parents[2] / "old/cat/vid"), "A has masks for cat/vid twice"),
    ],
)
def test_bad_masks_are_named(tmp_path, spoil, message):
    save_masks(tmp_path / "masks/A/cat/vid")
    spoil(tmp_path / "masks/A/cat/vid/bin000002.png")
    with pytest.raises(MaskError, match=message):
        read(tmp_path)


@pytest.mark.parametrize(
    ("name", "message"), [("A.zip", "cannot be read"), ("A.tgz", "cannot be read"), ("A.rar", "unpack")]
)
def test_unreadable_archives_are_named(tmp_path, name, message):
    (tmp_path / "masks").mkdir()
    (tmp_path / "masks" / name).write_text("not an archive")
    with pytest.raises(MaskError, match=f"{name}.*{message}"):
        read(tmp_path)


def test_a_damaged_zip_entry_is_named(tmp_path):
    save_masks(tmp_path / "A/cat/vid")
    shutil.make_archive(tmp_path / "masks/A", "zip", tmp_path / "A")
    content = bytearray((tmp_path / "masks/A.zip").read_bytes())
    content[content.index(b"bin000002.png") + 40] ^= 255
    (tmp_path / "masks/A.zip").write_bytes(content)
    with pytest.raises(MaskError, match=r"frame 2: .* damaged"):
        read(tmp_path)


@pytest.fixture
def count(tmp_path):
    save_frames(tmp_path / "set/cat/vid/groundtruth", 255 * MASKS, "gt{:06d}.png", first=1)
    for name in "AB":
        save_masks(tmp_path / "masks" / name / "cat/vid")
    (video,) = find_videos(DatasetSettings(name="cdnet", root=str(tmp_path / "set")))
    return lambda: count_video(video, masks_in(tmp_path), at(tmp_path / "counts.parquet"))


def test_counts_are_rebuilt_only_when_they_no_longer_match(tmp_path, count):
    assert [count().rebuilt, count().rebuilt] == [True, False]
    shutil.rmtree(tmp_path / "masks/A")
    assert not count().rebuilt
    assert count().load(["B"]).dense(1).tolist() == [[(MASKS == 0).sum(), 0], [0, MASKS.sum()]]
    changes = [
        lambda: save_masks(tmp_path / "masks/C/cat/vid"),
        lambda: save_image(tmp_path / "set/cat/vid/groundtruth/gt000001.png", WHITE[0]),
        lambda: (tmp_path / "set/cat/vid/temporalROI.txt").write_text("2 3"),
        lambda: (tmp_path / "counts.parquet").write_text("cut"),
    ]
    for change in changes:
        change()
        assert [count().rebuilt, count().rebuilt] == [True, False]


@pytest.mark.posix
def test_a_mask_replaced_with_the_same_size_and_date_is_noticed(tmp_path, count):
    shutil.rmtree(tmp_path / "masks/B")
    for masks, detected in ((MASKS, [0, MASKS.sum()]), (1 - MASKS, [(MASKS == 0).sum(), 0])):
        save_masks(tmp_path / "masks/B/cat/vid", masks, ".bmp")
        for file in tmp_path.glob("masks/B/cat/vid/*"):
            os.utime(file, (0, 0))
        assert count().detected["B"].tolist() == detected


def test_a_missing_label_is_an_error(tmp_path, count):
    (tmp_path / "set/cat/vid/temporalROI.txt").write_text("1 3")
    (tmp_path / "set/cat/vid/groundtruth/gt000002.png").unlink()
    with pytest.raises(VideoError, match="no label for frame 2"):
        count()


def test_the_totals_of_pedestrians_are_the_servers(shared, tmp_path):
    (video,) = find_videos(DatasetSettings(name="cdnet", root=str(shared / "data/cdnet_labels")))
    assert count_video(video, [], at(tmp_path / "counts.parquet")).video.totals == (67_569_107, 670_862)


def test_a_version_1_combiner_opens_and_a_wrong_one_does_not(tmp_path):
    text = '{"format":"combiner","version":1,"strategy":"bks","algorithms":["A","B"],"threshold":0.4,'
    (tmp_path / "a.json").write_text(text + '"decisions":"0100"}')
    only_a = read_combiner(at(tmp_path / "a.json")).combine([MASKS[0], MASKS[1]])
    assert np.array_equal(only_a, MASKS[0] > MASKS[1])
    (tmp_path / "a.json").write_text(text + '"decisions":"01"}')
    with pytest.raises(MaskError, match="need 4 decisions"):
        read_combiner(at(tmp_path / "a.json"))
