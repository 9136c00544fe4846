"""Where the tool writes, checked before any work."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from labgen_ray.data.footage import INPUT, LABELS, RESULTS
from labgen_ray.data.images import is_image
from labgen_ray.data.storage import Location
from labgen_ray.data.video_file import is_video
from labgen_ray.data.video_writer import VIDEO_FORMATS
from labgen_ray.errors import SettingsError
from labgen_ray.local.sources import Source

PICTURE_FORMATS = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".webp")


@dataclass(frozen=True)
class Targets:
    picture: Location
    confidence: Location | None
    online: Location | None
    mask_video: Location | None
    mask_folder: Location | None

    @classmethod
    def of(
        cls,
        videos: Sequence[Location],
        source: Source,
        output: str,
        confidence: str | None,
        online: str | None,
        foreground: str | None,
    ) -> "Targets":
        frames = source.folder.frames().folder if source.folder else None
        taken = list(videos)

        def claim(text: str, formats: Collection[str]) -> Location:
            file = _parse(text)
            if any(_same(file, other) for other in taken):
                raise SettingsError(f"{file} is the input, or another output: choose another name")
            if file.suffix not in formats:
                raise SettingsError(f"{file} must end in one of {', '.join(formats)}")
            if (
                frames
                and is_image(file)
                and any(_same(place.parent, frames) for place in (file, _real(file)))
            ):
                raise SettingsError(f"{file} would be among the input's frames: write it to another folder")
            file.check_writable()
            taken.append(file)
            return file

        picture = claim(output, PICTURE_FORMATS)
        mask_video = mask_folder = None
        if foreground and (is_video(masks := _parse(foreground)) or is_image(masks)):
            mask_video = claim(foreground, VIDEO_FORMATS)
        elif foreground:
            mask_folder = _cdnet_folder(_parse(foreground), videos[0], is_file=frames is None)
            if frames and any(
                _same(a, b)
                for a in (_parse(foreground), mask_folder)
                for b in (frames, frames.parent / LABELS)
            ):
                raise SettingsError(f"{foreground} is the input: write the masks to another folder")
            (mask_folder / "bin.png").check_writable()
        return cls(
            picture,
            claim(confidence, PICTURE_FORMATS) if confidence else None,
            claim(online, VIDEO_FORMATS) if online else None,
            mask_video,
            mask_folder,
        )


def _parse(text: str) -> Location:
    try:
        return Location.parse(text)
    except (ImportError, ValueError) as error:
        raise SettingsError(f"cannot write to {text}: {error}") from error


def _cdnet_folder(root: Location, video: Location, *, is_file: bool) -> Location:
    """`results/<category>/<video>` below `root`, unless it already ends that way."""
    video = video.parent if video.name == INPUT else video
    key = f"{video.parent.name}/{video.stem if is_file else video.name}".lstrip("/")
    if root.path.endswith(f"/{key}"):
        return root
    return root / key if root.name == RESULTS else root / RESULTS / key


def _real(file: Location) -> Location:
    return Location.parse(str(Path(file.path).resolve())) if file.is_local else file


def _same(a: Location, b: Location) -> bool:
    if a.is_local and b.is_local and a.exists() and b.exists():
        return Path(a.path).samefile(b.path)
    return _real(a) == _real(b)
