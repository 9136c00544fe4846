import numpy as np
import pytest

from labgen_ray.datasets.layouts import find_videos
from labgen_ray.datasets.placement import check_placement
from labgen_ray.datasets.settings import DatasetSettings
from labgen_ray.errors import DatasetError, SettingsError, StorageError
from labgen_ray.storage.output import OutputFolder
from tests.files import at, link, noise, save_frames, save_image, save_video


def find(layout, root, **filters):
    return {
        video.key: video for video in find_videos(DatasetSettings(name=layout, root=str(root), **filters))
    }


def test_sbmnet(tmp_path):
    for key in ("basic/511", "clutter/People&Foliage"):
        save_frames(tmp_path / key / "input", noise())
    for name in ("GT_background1.jpg", "second.jpg", "RESULT_background.jpg"):
        save_image(tmp_path / "basic/511" / name, noise()[0])
    videos = find("sbmnet", tmp_path)
    assert {key: len(video.truths()) for key, video in videos.items()} == {
        "basic/511": 2,
        "clutter/People&Foliage": 0,
    }
    assert list(find("sbmnet", tmp_path, include=[511])) == ["basic/511"]
    assert list(find("sbmnet", tmp_path, exclude=["bas*"])) == ["clutter/People&Foliage"]
    with pytest.raises(DatasetError, match="'512' matches none"):
        find("sbmnet", tmp_path, exclude=["512"])


@pytest.mark.parametrize("frames", ["Board", "Board/Board", "Board/input"])
@pytest.mark.parametrize("truth", ["{frames}", "Board", "Board/GT", "GT", "."])
def test_sbi_layouts(tmp_path, frames, truth):
    save_frames(tmp_path / frames, noise(), "Board_{:06d}.png")
    save_image(tmp_path / truth.format(frames=frames) / "GT_Board.png", noise(seed=1)[0])
    ((name, video),) = find("sbi", tmp_path).items()
    assert name == "Board"
    assert np.array_equal(list(video.frames()), noise())
    assert np.array_equal(video.truths(), noise(1, seed=1))


def test_cdnets_roi_pictures_are_no_truth(tmp_path):
    save_frames(tmp_path / "baseline/highway/input", noise())
    save_image(tmp_path / "baseline/highway/ROI.jpg", noise()[0])
    assert find("cdnet", tmp_path)["baseline/highway"].truths() == []


def test_a_folder_of_anything(tmp_path):
    for name in ("a.mkv", "a.avi", "b.mkv", "site/day 1/c.mkv"):
        save_video(tmp_path / name, noise())
    for thumbnail in ("a.jpg", "b.jpg"):
        save_image(tmp_path / thumbnail, noise()[0])
    for folder in ("2024_01", "labelled/input", "labelled/groundtruth", "results/a"):
        save_frames(tmp_path / folder, noise())
    OutputFolder.create(at(tmp_path / "results"))
    link(tmp_path / "linked", tmp_path / "2024_01")
    (tmp_path / "site/loop").symlink_to(tmp_path)
    videos = find("folder", tmp_path)
    assert sorted(videos) == ["2024_01", "a.avi", "a.mkv", "b", "labelled", "linked", "site/day 1/c"]
    assert all(np.array_equal(list(video.frames()), noise()) for video in videos.values())
    assert list(find("folder", tmp_path / "b.mkv")) == ["b"]
    assert list(find("folder", tmp_path / "2024_01")) == ["2024_01"]


def test_a_missing_dataset_says_where_to_get_it(tmp_path, monkeypatch):
    monkeypatch.setenv("LABGEN_DATA", str(tmp_path))
    with pytest.raises(
        DatasetError, match=rf"(?s){tmp_path.name}/sbmnet, which does not exist.*scenebackgroundmodeling"
    ):
        find_videos(DatasetSettings(name="sbmnet"))
    save_frames(tmp_path / "cdnet/dataset/baseline/highway/input", noise())
    with pytest.raises(DatasetError, match="no videos in that layout"):
        find_videos(DatasetSettings(name="cdnet"))


def test_unusable_outputs_are_refused(tmp_path):
    with pytest.raises(SettingsError, match="input's own folder"):
        check_placement(at(f"{tmp_path}/"), [at(tmp_path)], [], [])
    (tmp_path / "file").touch()
    with pytest.raises(StorageError, match="cannot write"):
        OutputFolder.create(at(tmp_path / "file/below"))
