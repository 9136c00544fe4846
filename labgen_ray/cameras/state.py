"""What is known of one camera between runs, as camera.json."""

from typing import Literal

from pydantic import BaseModel, ValidationError

from labgen_ray.cameras.changes import Change
from labgen_ray.errors import DatasetError
from labgen_ray.storage.location import Location


class Period(BaseModel):
    stamp: str
    files: int
    skipped: int
    flaw: str = ""
    """Why its picture is not fit to be latest.png."""
    detail: float = 0
    low_confidence: float | None = None


class CameraState(BaseModel):
    version: Literal[1] = 1
    settings: str = ""
    periods: dict[str, Period] = {}
    latest: str = ""
    """The period that latest.png shows."""
    published: str = ""
    """A digest of the periods when latest.png was last considered."""
    change: Change | None = None
    resized: bool = False

    @classmethod
    def load(cls, file: Location) -> "CameraState":
        try:
            return cls.model_validate_json(file.read())
        except FileNotFoundError:
            return cls()
        except ValidationError as error:
            raise DatasetError(
                f"{file} is damaged, or from a newer release: delete it to start afresh"
            ) from error

    def save(self, file: Location) -> None:
        file.write(self.model_dump_json().encode())

    def good(self, before: str = "~") -> list[str]:
        return sorted(name for name, period in self.periods.items() if not period.flaw and name < before)
