"""What a result takes over from a photograph: its colour profile, resolution and EXIF."""

import io
import re
import struct
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, BinaryIO

import cv2
import numpy as np
import PIL.Image
from PIL.ExifTags import IFD, Base

from labgen_ray.core.arrays import Shape
from labgen_ray.errors import LabgenError
from labgen_ray.storage.location import Location
from labgen_ray.video.hdr import HLG, PQ
from labgen_ray.video.images import HEAD_BYTES, named_colours, open_with_pillow, quietly
from labgen_ray.video.primaries import profile_of
from labgen_ray.video.raw import RAW_SUFFIXES, raw_library

_ABOUT_THE_PHOTOGRAPH = {
    *(Base.ImageDescription, Base.Make, Base.Model, Base.DateTime, Base.Artist, Base.Copyright, Base.Rating),
    *(Base.HostComputer, Base.XPTitle, Base.XPComment, Base.XPAuthor, Base.XPKeywords, Base.XPSubject),
}
"""The main directory's other tags are about the file, and the next directory is its thumbnail."""
_NO_LONGER_TRUE = {Base.MakerNote, Base.SubjectLocation, 37396, Base.CFAPattern, IFD.Interop}
"""A maker's note can hold a preview too. 37396 is the subject's area."""
INCH, CENTIMETRE = 2, 3
_SRGB = 1
_TIFF_MARKS = (b"II*\0", b"MM\0*")
_TIME_TAGS = (Base.DateTimeOriginal, Base.SubsecTimeOriginal, Base.OffsetTimeOriginal)
_DAMAGE = (EOFError, LookupError, OSError, SyntaxError, TypeError, ValueError, struct.error)


@dataclass(frozen=True)
class Metadata:
    profile: bytes = b""
    resolution: tuple[float, float, int] | None = None
    """Pixels across and down per unit, and TIFF's number for the unit."""
    tags: dict[int, Any] = field(default_factory=dict)
    """Those of EXIF's main directory. Another directory is a `dict` among them."""
    is_for_display: bool = False
    is_inverted: bool = False
    """Whether low values are white."""

    @property
    def dpi(self) -> tuple[float, float] | None:
        if self.resolution is None or self.resolution[2] not in (INCH, CENTIMETRE):
            return None
        across, down, unit = self.resolution
        return (across, down) if unit == INCH else (2.54 * across, 2.54 * down)

    @property
    def colour_space(self) -> bytes:
        return self.profile[16:20].strip()

    def exif(self, shape: Shape, software: str) -> bytes:
        """For an upright picture."""
        exif = PIL.Image.Exif()
        exif.update(self.tags | {Base.Software: software})
        if self.resolution:
            exif[Base.XResolution], exif[Base.YResolution], exif[Base.ResolutionUnit] = self.resolution
        if details := self.tags.get(IFD.Exif):
            exif[IFD.Exif] = details | {Base.ExifImageHeight: shape[0], Base.ExifImageWidth: shape[1]}
            exif[Base.Orientation] = 1
        return exif.tobytes()


def read_metadata(file: Location, scale: float = 1) -> Metadata:
    """For a picture that is `scale` times as large. Damaged EXIF is left out."""
    with file.open() as opened, quietly():
        profile, dpi, exif = _parts(file, opened)
        resolution, tags = dpi and (round(dpi[0], 2), round(dpi[1], 2), INCH), {}
        with suppress(*_DAMAGE):
            if exif.get(Base.XResolution, 0) > 0 and exif.get(Base.YResolution, 0) > 0:
                resolution = (
                    exif[Base.XResolution],
                    exif[Base.YResolution],
                    exif.get(Base.ResolutionUnit, INCH),
                )
            if resolution and exif.get(Base.Orientation, 1) > 4:
                resolution = resolution[1], resolution[0], resolution[2]
            Metadata(tags=(kept := _kept(exif, is_raw=file.suffix in RAW_SUFFIXES))).exif((1, 1), "")
            tags = kept
    if resolution and min(resolution[:2]) > 0:
        return Metadata(
            profile, (scale * float(resolution[0]), scale * float(resolution[1]), resolution[2]), tags
        )
    return Metadata(profile, None, tags)


def taken_at(file: Location) -> float | None:
    """In seconds, by its EXIF. A time without an offset counts as UTC."""
    with file.open() as opened:
        head = opened.read(4)  # outside the lock, since it waits for a server
        opened.seek(0)
        try:
            with quietly():
                if head in _TIFF_MARKS or file.suffix in RAW_SUFFIXES:
                    exif = _parts(file, opened)[2]
                else:  # a PNG's own method would decode it, in search of more
                    exif = PIL.Image.Image.getexif(open_with_pillow(opened))
                details = exif.get_ifd(IFD.Exif)
            time, fraction, offset = (str(details.get(tag, "")).strip(" \0") for tag in _TIME_TAGS)
            offset = offset if re.fullmatch(r"[+-]\d\d:\d\d", offset) else "Z"
            whole = datetime.strptime(time + offset, "%Y:%m:%d %H:%M:%S%z").timestamp()
            return whole + (float(f"0.{fraction}") if fraction.isdecimal() else 0)
        except LabgenError:
            raise
        except (*_DAMAGE, RuntimeError, PIL.Image.DecompressionBombError):
            return None


def srgb_profile() -> bytes:
    from PIL import ImageCms

    return ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def _parts(file: Location, opened: BinaryIO) -> tuple[bytes, Any, PIL.Image.Exif]:
    """The profile, the pixels per inch outside EXIF, and EXIF, which reads on from the open file."""
    exif, is_raw, head = PIL.Image.Exif(), file.suffix in RAW_SUFFIXES, opened.read(HEAD_BYTES)
    opened.seek(0)
    profile, dpi = srgb_profile() if is_raw else b"", None
    try:
        if head.startswith(_TIFF_MARKS):  # as are most RAW files. Pillow would refuse many kinds of pixel
            exif.load_from_fp(opened)
            profile = profile or bytes(exif.get(Base.InterColorProfile, b""))
        elif is_raw:
            exif = _raw_exif(str(file), opened)
        else:
            image = open_with_pillow(opened)
            primaries, transfer = named_colours(image, head)
            if transfer not in (PQ, HLG):  # which is read as BT.709
                profile = image.info.get("icc_profile") or profile_of(primaries, transfer)
            dpi = image.info.get("dpi")
            exif = image.getexif()
    except LabgenError:
        raise
    except PIL.UnidentifiedImageError:  # as is a JPEG with damaged EXIF
        with suppress(cv2.error):
            profile = _decoded_profile(file.read())
    except _DAMAGE:
        exif = PIL.Image.Exif()
    return profile, dpi, exif


def _decoded_profile(content: bytes) -> bytes:
    _, kinds, parts = cv2.imdecodeWithMetadata(np.frombuffer(content, np.uint8), flags=cv2.IMREAD_UNCHANGED)
    return b"".join(
        bytes(part) for kind, part in zip(kinds, parts, strict=True) if kind == cv2.IMAGE_METADATA_ICCP
    )


def _raw_exif(name: str, opened: BinaryIO) -> PIL.Image.Exif:
    """That of its preview, and else the little that LibRaw gives."""
    rawpy, exif = raw_library(name), PIL.Image.Exif()
    with rawpy.imread(opened) as raw:
        shot, lens = raw.other, raw.lens
        with suppress(rawpy.LibRawError, *_DAMAGE):
            exif = PIL.Image.open(io.BytesIO(raw.extract_thumb().data)).getexif()
    details = {
        Base.DateTimeOriginal: shot.timestamp.timestamp() and shot.timestamp.strftime("%Y:%m:%d %H:%M:%S"),
        Base.ExposureTime: shot.shutter_speed,
        Base.FNumber: shot.aperture,
        Base.FocalLength: shot.focal_length,
        Base.ISOSpeedRatings: round(shot.iso_speed),
        Base.LensModel: lens.model,
    }
    if not exif.get_ifd(IFD.Exif):
        exif.get_ifd(IFD.Exif).update({tag: value for tag, value in details.items() if value})
    if shot.artist:
        exif.setdefault(Base.Artist, shot.artist)
    return exif


def _kept(exif: PIL.Image.Exif, *, is_raw: bool) -> dict[int, Any]:
    tags = {tag: exif[tag] for tag in _ABOUT_THE_PHOTOGRAPH if tag in exif}
    description = str(tags.get(Base.ImageDescription))
    if description.startswith("ImageJ="):  # its count of pages would make ImageJ read past the picture
        tags[Base.ImageDescription] = "".join(re.findall(r"(?m)^(?:ImageJ|unit)=.*\n?", description))
    elif description.startswith(("<?xml", "<OME", "{")):
        del tags[Base.ImageDescription]
    details = {tag: value for tag, value in exif.get_ifd(IFD.Exif).items() if tag not in _NO_LONGER_TRUE}
    if details and is_raw:
        details[Base.ColorSpace] = _SRGB
    elif IFD.Interop in exif.get_ifd(IFD.Exif):  # a camera's only sign of Adobe RGB
        details[IFD.Interop] = dict(exif.get_ifd(IFD.Interop))
    directories = {IFD.Exif: details, IFD.GPSInfo: dict(exif.get_ifd(IFD.GPSInfo))}
    return _as_stored(tags | {tag: directory for tag, directory in directories.items() if directory})


def _as_stored(value: Any) -> Any:
    """Pillow reads text as Latin-1, but would write it as ASCII."""
    if isinstance(value, dict):
        return {tag: _as_stored(one) for tag, one in value.items()}
    return _Text(value) if isinstance(value, str) else value


class _Text(str):
    """Bytes would be written as numbers, under a tag whose type Pillow does not know."""

    def encode(self, *_: Any, **__: Any) -> bytes:
        return str(self).encode("latin-1" if max(self, default="") <= "\xff" else "utf-8")
