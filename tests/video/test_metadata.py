"""A result keeps its photographs' profile, resolution and EXIF."""

import io
import json
import shutil
import subprocess
import sys

import imagecodecs
import numpy as np
import PIL.Image
import pillow_heif
import pytest
import tifffile
from PIL.ExifTags import IFD, Base
from PIL.JpegImagePlugin import get_sampling

from labgen_ray import LabgenError, LabgenWarning, generate_background, make_plate
from labgen_ray.cli.main import main
from labgen_ray.video.images import read_image
from labgen_ray.video.own_pictures import is_signed
from tests.commands import run_here
from tests.files import at, save_frames
from tests.scenes import STREET, error, mosaic, shifted
from tests.video.test_inputs import encode, lossless

WIDE = imagecodecs.cms_profile("adobergb")
TAGS = {
    "Make": "Maker",
    "Model": "Model 7",
    "Copyright": "© 2026 Zoë",
    "DateTimeOriginal": "2026:07:01 12:00:00",
    "ExposureTime": "1/250",
    "LensModel": "50 mm",
    "GPSLatitudeRef": "North",
    "XResolution": 300,
}


def exiftool(*arguments):
    if not shutil.which("exiftool"):
        pytest.skip("exiftool is not installed")
    return subprocess.run(["exiftool", *map(str, arguments)], capture_output=True, check=True).stdout


@pytest.mark.parametrize("given", ["jpg", "png", "tif"])
def test_exiftool_shows_them_in_every_format(tmp_path, given):
    stored = np.rot90(STREET) * (np.uint8(1) if given == "jpg" else np.uint16(257))
    save_frames(tmp_path / "in", [stored] * 3, "{}." + given)
    (tmp_path / "wide.icc").write_bytes(WIDE)
    PIL.Image.fromarray(STREET[:20, :20]).save(tmp_path / "people.jpg")
    settings = [
        f"-EXIF:{key}={value}"
        for key, value in (TAGS | {"YResolution": 300, "ResolutionUnit": "inches"}).items()
    ]
    settings += ["-EXIF:Orientation#=6", f"-ICC_Profile<={tmp_path / 'wide.icc'}"]
    settings += [f"-ThumbnailImage<={tmp_path / 'people.jpg'}"] * (given == "jpg")
    exiftool("-overwrite_original", *settings, tmp_path / "in")
    plate = make_plate(tmp_path / "in", "median")
    for suffix in ("jpg", "png", "tif", "webp"):
        file = tmp_path / f"out.{suffix}"
        assert main([str(tmp_path / "in"), "--method", "median", "-q", "-o", str(file)]) == 0
        (found,) = json.loads(exiftool("-json", file))
        assert {key: found.get(key) for key in TAGS} == TAGS
        assert (found["Orientation"], found["ExifImageWidth"]) == ("Horizontal (normal)", 192)
        assert "ThumbnailImage" not in found
        assert exiftool("-b", "-ICC_Profile", file) == WIDE
        assert is_signed(at(file))
        picture = read_image(at(file))
        assert picture.dtype == (np.uint8 if suffix in ("jpg", "webp") else stored.dtype)
        assert error(picture // (257 if picture.dtype == np.uint16 else 1), STREET) < 4
        if suffix != "webp":
            assert PIL.Image.open(file).info["dpi"] == pytest.approx((300, 300), abs=0.01)
    assert get_sampling(PIL.Image.open(tmp_path / "out.jpg")) == 0
    plate.save(tmp_path / "saved.tif")
    assert (tmp_path / "saved.tif").read_bytes() == (tmp_path / "out.tif").read_bytes()


def save_photographs(folder, pictures, **options):
    folder.mkdir()
    for number, picture in enumerate(pictures):
        exif = PIL.Image.Exif()
        exif[Base.ImageDescription] = str(number)
        exif[IFD.Exif] = {Base.MakerNote: b"a preview", Base.ISOSpeedRatings: 200}
        PIL.Image.fromarray(picture).save(folder / f"{number}.jpg", **{"quality": 98, "exif": exif} | options)


def test_they_are_those_of_the_photograph_whose_framing_it_has(tmp_path):
    views = [shifted(mosaic(), (x, x / 2))[60:420, 60:540] for x in (40, -35, 2, 20, -18)]
    save_photographs(tmp_path / "in", views, icc_profile=WIDE)
    assert (
        run_here(
            "generate_all", "+dataset=folder", f"dataset.root={tmp_path / 'in'}", f"output={tmp_path / 'out'}"
        )
        == 0
    )
    result = PIL.Image.open(tmp_path / "out/in/background.png")
    number = int(result.getexif()[Base.ImageDescription])
    assert number == np.argmin([error(np.array(result), view) for view in views]) > 0
    assert result.info["icc_profile"] == WIDE
    assert result.getexif().get_ifd(IFD.Exif)[Base.ISOSpeedRatings] == 200
    assert b"a preview" not in (tmp_path / "out/in/background.png").read_bytes()


def test_bmp_gets_the_same_colours_in_srgb_and_a_notebook_no_exif(tmp_path):
    save_photographs(
        tmp_path / "in", [np.full((32, 32, 3), (80, 160, 80), np.uint8)] * 2, icc_profile=WIDE, dpi=(200, 200)
    )
    plate = make_plate(tmp_path / "in", "median", scale=0.5)
    plate.save(tmp_path / "a.bmp")
    converted = PIL.Image.open(tmp_path / "a.bmp")
    assert converted.getpixel((5, 5))[0] < 30
    assert converted.info["dpi"] == pytest.approx((100, 100), abs=0.1)
    shown = PIL.Image.open(io.BytesIO(plate._repr_png_()))
    assert (shown.info["icc_profile"], list(shown.getexif())) == (WIDE, [Base.Software])
    with pytest.raises(LabgenError, match="among the input's frames"):
        plate.save(tmp_path / "in/0.jpg")


def test_an_empty_first_photograph_never_costs_the_picture(tmp_path):
    save_photographs(tmp_path / "in", [STREET] * 5)
    (tmp_path / "in/0.jpg").write_bytes(b"")
    with pytest.warns(LabgenWarning, match="damaged"):
        plate = make_plate(tmp_path / "in", "median")
    plate.save(tmp_path / "a.png")
    assert np.array_equal(read_image(at(tmp_path / "a.png")), plate.picture)


@pytest.mark.parametrize("seed", range(12))
def test_damaged_exif_never_costs_the_picture(tmp_path, seed):
    exif = PIL.Image.Exif()
    exif.update({Base.Make: "Maker", Base.XResolution: 72, Base.YResolution: 72, Base.Rating: 3})
    exif[IFD.Exif], exif[IFD.GPSInfo] = {Base.ExposureTime: 0.01, Base.LensModel: "50 mm"}, {1: "N", 6: 3.5}
    content, random = bytearray(exif.tobytes()), np.random.default_rng(seed)
    for place in random.integers(14, len(content), 14):
        content[place] = random.integers(12)
    save_photographs(tmp_path / "in", [STREET] * 2, exif=bytes(content), icc_profile=WIDE)
    plate = make_plate(tmp_path / "in", "median")
    for name in ("a.tif", "a.png"):
        plate.save(tmp_path / name)
        assert np.array_equal(read_image(at(tmp_path / name)), plate.picture)
        assert PIL.Image.open(tmp_path / name).info["icc_profile"] == WIDE


def test_a_microscopes_scale_is_kept(tmp_path):
    stack = np.array([STREET[..., 0] * np.uint16(9)] * 4)
    tifffile.imwrite(
        tmp_path / "a.tif", stack, imagej=True, resolution=(2.5, 2.5), metadata={"unit": "um", "axes": "TYX"}
    )
    make_plate(tmp_path / "a.tif").save(tmp_path / "b.tif")
    with tifffile.TiffFile(tmp_path / "b.tif") as result:
        assert (result.imagej_metadata["unit"], result.pages.first.resolution) == ("um", (2.5, 2.5))
        assert np.array_equal(result.asarray(), stack[0])


def test_a_10_bit_heif_keeps_its_depth(tmp_path):
    deep = STREET * np.uint16(257)
    for number in range(2):
        image = pillow_heif.from_bytes("RGB;16", (192, 144), deep.tobytes())
        image.save(tmp_path / f"{number}.heic", quality=-1, chroma=444)
    picture = generate_background(tmp_path, "median")
    assert picture.dtype == np.uint16
    assert error(picture, deep) < 257


def save_dng(file, picture):
    light = np.where(picture > 10, ((picture / 255 + 0.055) / 1.055) ** 2.4, picture / 255 / 12.92)
    rows, columns = np.indices(picture.shape[:2])
    sensor = np.round(4095 * light[rows, columns, rows % 2 + columns % 2]).astype(np.uint16)
    xyz_to_srgb = [32406, -15372, -4986, -9689, 18758, 415, 557, -2040, 10570]
    tags = [
        (271, "s", 0, "Maker"),
        (272, "s", 0, "Model 7"),
        (33421, "H", 2, (2, 2)),
        (33422, "B", 4, (0, 1, 1, 2)),
        (50706, "B", 4, (1, 4, 0, 0)),
        (50717, "H", 1, 4095),
        (50721, "2i", 9, [part for value in xyz_to_srgb for part in (value, 10000)]),
        (50728, "2I", 3, (1, 1) * 3),
    ]
    tifffile.imwrite(file, sensor, photometric="cfa", extratags=tags, metadata=None)


def test_raw_files_are_developed_alike(tmp_path, monkeypatch):
    pytest.importorskip("rawpy")
    (folder := tmp_path / "in").mkdir()
    scene = STREET // 2
    for number in range(5):
        frame = scene.copy()
        frame[40:100, 35 * number : 35 * number + 30] = 240  # which would change an automatic exposure
        save_dng(folder / f"IMG_{number}.DNG", frame)
    make_plate(folder).save(tmp_path / "a.tif")
    picture, opened = read_image(at(tmp_path / "a.tif")), PIL.Image.open(tmp_path / "a.tif")
    assert picture.dtype == np.uint16
    assert error(picture / 257, scene) < 2
    assert (opened.getexif()[Base.Model], opened.info["icc_profile"][16:19]) == ("Model 7", b"RGB")

    (folder / "IMG_9.DNG").write_bytes(b"II*")
    with pytest.warns(UserWarning, match="not a readable RAW file"):
        generate_background(folder, "median")
    monkeypatch.setitem(sys.modules, "rawpy", None)
    with pytest.raises(LabgenError, match=r"pip install 'labgen-ray\[raw\]'"):
        generate_background(folder)
    save_frames(folder, [STREET] * 2, "IMG_{}.png")
    with pytest.warns(UserWarning, match="passed over"):
        assert np.array_equal(generate_background(folder, "median"), STREET)


def test_letters_in_every_directory_of_the_exif_are_kept(tmp_path):
    save_photographs(tmp_path / "in", [STREET] * 2)
    tags = {"OwnerName": "Zoë", "LensMake": "Łódź 光学", "Artist": "Zoë", "GPSMapDatum": "Zoë"}
    exiftool("-overwrite_original", *(f"-EXIF:{key}={text}" for key, text in tags.items()), tmp_path / "in")
    for name in ("a.jpg", "a.tif"):
        make_plate(tmp_path / "in", "median").save(tmp_path / name)
        assert json.loads(exiftool("-json", tmp_path / name))[0].items() >= tags.items()


@pytest.mark.parametrize("suffix", ["heic", "avif", "mkv"])
def test_a_gamut_that_is_named_by_number_gets_a_profile(tmp_path, suffix):
    colour, file = np.full((64, 64, 3), (200, 100, 80), np.uint8), tmp_path / f"0.{suffix}"
    if suffix == "heic":
        named = {
            "color_primaries": 12,
            "transfer_characteristics": 13,
            "matrix_coefficients": 6,
            "full_range_flag": 1,
        }
        pillow_heif.from_pillow(PIL.Image.fromarray(colour)).save(file, quality=-1, chroma=444, **named)
    elif suffix == "avif":
        file.write_bytes(imagecodecs.avif_encode(colour, 95, primaries=12, transfer=13, matrix=6))
    else:
        (frame,) = lossless([colour])
        frame.color_primaries, frame.color_trc = 12, 13
        encode(file, [frame])
    make_plate([file] * 2, "median").save(tmp_path / "a.bmp")  # in sRGB, by that profile
    assert PIL.Image.open(tmp_path / "a.bmp").getpixel((9, 9)) == pytest.approx((215, 93, 73), abs=3)


@pytest.mark.parametrize("bits", [8, 10, 12])
def test_an_hdr_avif_is_as_bright_as_it_should_be(tmp_path, bits):
    power = (203 * (np.array([60, 120, 180]) / 255) ** 2.4 / 10_000) ** 0.1593017578125
    signal = np.round((2**bits - 1) * ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375)
    stored = np.tile(signal.repeat(16)[:, None], (32, 1, 3)).astype(np.uint8 if bits == 8 else np.uint16)
    content = imagecodecs.avif_encode(stored, 95, bitspersample=bits, primaries=9, transfer=16, matrix=9)
    (file := tmp_path / "0.avif").write_bytes(content)
    plate = make_plate([file] * 2, "median")
    assert (plate.picture.dtype, plate.rendering()[9, 8::16, 1].tolist()) == (
        np.uint16,
        pytest.approx([60, 120, 180], abs=3),
    )
