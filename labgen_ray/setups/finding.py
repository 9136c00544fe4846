"""The setup files that apply to a video. The nearer one wins, key by key."""

from collections.abc import Iterable, Sequence
from functools import cache

from labgen_ray.errors import MissingError, SettingsError, StorageError
from labgen_ray.setups.schema import NO_SETUP, Setup
from labgen_ray.storage.location import Location

SHARED, OWN = "labgen.yaml", ".labgen.yaml"
"""The name of a folder's file, and the ending of a video's."""


class SetupFinder:
    """It reads each file once."""

    def __init__(self, named: str | None = None) -> None:
        """A `named` file takes the place of each video's own."""
        self._read, self._named = cache(_read), Location.parse(named) if named else None
        self._listed: dict[Location, set[Location]] = {}
        if self._named and self._read(self._named) is None:
            raise SettingsError(f"the setup file {self._named} does not exist, or may not be read")

    def of(self, place: Location | None, *, is_folder: bool = False) -> Setup:
        files = [self._named] if self._named else []
        if place:
            files = files or [place.parent / f"{place.name if is_folder else place.stem}{OWN}"]
            folder, last = place if is_folder else place.parent, None
            while folder != last and folder.path:
                files.insert(0, folder / SHARED)
                folder, last = folder.parent, folder
        setup = NO_SETUP
        for file in files:
            if (file == self._named or file in self._listed.get(file.parent, [file])) and (
                own := self._read(file)
            ):
                said = {key: getattr(own, key) for key in own.model_fields_set}
                setup = setup.model_copy(update=said | {"files": (*setup.files, str(file))})
        return setup

    def others_in(self, folder: Location, files: Sequence[Location]) -> list[Location]:
        """Of all files in a folder, those that are no setup files, nor pictures that these name."""
        own = self._listed[folder] = {
            file for file in files if file.name == SHARED or file.name.endswith(OWN)
        }
        setups = filter(None, map(self._read, [*own, *filter(None, [self._named])]))
        taken = {*map(str, own), str(self._named), *(picture for one in setups for picture in one.pictures())}
        return [file for file in files if str(file) not in taken]


def setup_notes(setups: Iterable[Setup]) -> list[str]:
    return [f"used {file}" for file in dict.fromkeys(file for one in setups for file in one.files)]


def _read(file: Location) -> Setup | None:
    try:
        if file.is_local and not file.exists():
            return None
        content = file.read()
    except StorageError as error:
        # A bucket refuses to say that a file is missing to those who may not list its folder.
        if isinstance(error, MissingError) or (
            not file.is_local and isinstance(error.__cause__, PermissionError)
        ):
            return None
        raise
    from labgen_ray.setups.reading import parse_setup  # most runs do without a parser

    return parse_setup(file, content)
