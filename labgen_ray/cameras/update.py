"""Bring one camera's pictures up to date."""

from contextlib import suppress
from dataclasses import dataclass, replace
from tempfile import TemporaryDirectory

from labgen_ray.cameras.catalogue import Camera, Schedule
from labgen_ray.cameras.changes import Change, compare, detail
from labgen_ray.cameras.sampling import Stream, sample_pieces
from labgen_ray.cameras.state import CameraState, Period
from labgen_ray.core.arrays import Image
from labgen_ray.core.digest import digest
from labgen_ray.core.frames import Subject
from labgen_ray.core.pictures import THUMBNAIL_PIXELS, VIEW_PIXELS, is_blank, shrink
from labgen_ray.core.tone import fit_tone
from labgen_ray.errors import BadFileError, TooFewFramesError
from labgen_ray.methods.base import Background, Method, Workbench
from labgen_ray.storage.location import Location
from labgen_ray.storage.output import OutputFolder
from labgen_ray.storage.receipts import work_stamp
from labgen_ray.video.images import read_image, write_image
from labgen_ray.video.own_pictures import write_signed

LOW_CONFIDENCE = 64
MAX_LOW_CONFIDENCE = 0.5
MIN_DETAIL_KEPT = 0.15


@dataclass(frozen=True)
class Status:
    newest_footage: float
    newest: Period
    latest: str
    """The period that latest.png shows, or nothing."""
    change: Change | None
    resized: bool
    computed: int


def update_camera(
    method: Method, schedule: Schedule, output: OutputFolder, redo: bool, camera: Camera, bench: Workbench
) -> Status:
    folder, recipe = output.folder_of(camera.name), work_stamp(method.stamp(), schedule)
    pictures = folder if schedule.repeats else folder / "recent"
    state = CameraState.load(folder / "camera.json")
    if state.settings != recipe:
        # Its periods are stale now, but they keep their pictures until they are redone.
        state.settings = recipe
        state.periods = {
            name: one for name, one in state.periods.items() if (pictures / f"{name}.png").exists()
        }
    periods = schedule.periods(camera)
    waiting = [
        name
        for index, (name, period) in enumerate(periods.items())
        if redo
        or _is_stale(state.periods.get(name), period, recipe, is_expiring=schedule.repeats and index == 0)
    ]
    for index, name in enumerate(waiting):
        part = replace(bench, progress=bench.progress.part(index / len(waiting), (index + 1) / len(waiting)))
        background, skipped = _generate(method, periods[name], part)
        # A period that was good is the best judge of its own update.
        earlier = state.good(before=f"{name}~")
        state.periods[name] = _judge(
            background, periods[name], recipe, skipped, state.periods[earlier[-1]].detail if earlier else 0
        )
        if background:
            write_signed(pictures / f"{name}.png", background.picture)
        state.save(folder / "camera.json")

    if not schedule.repeats:
        for name in state.periods.keys() - {*periods, *state.good()[-2:]}:
            (pictures / f"{name}.png").remove()
            del state.periods[name]
    if (
        redo
        or state.published != digest(sorted(state.periods.items()))
        or not (folder / "latest.png").exists()
    ):
        _publish(state, pictures, folder)
    newest = state.periods[max(periods)]
    return Status(
        camera.recordings[-1].start, newest, state.latest, state.change, state.resized, len(waiting)
    )


def _is_stale(known: Period | None, period: Camera, recipe: str, *, is_expiring: bool) -> bool:
    """A recorder deletes its oldest files, which must not wear away the picture that was made from them."""
    if known is None:
        return True
    return known.stamp != work_stamp(recipe, period.stamp()) and not (
        is_expiring and len(period.recordings) < known.files and not known.flaw
    )


def _generate(method: Method, period: Camera, bench: Workbench) -> tuple[Background | None, int]:
    with TemporaryDirectory() as scratch, suppress(TooFewFramesError):
        pieces, skipped = sample_pieces(period.recordings, Location.parse(scratch))
        while pieces:
            try:
                return method.run(Subject(Stream(pieces), period.name), bench), skipped
            except BadFileError as error:
                pieces = [piece for piece in pieces if str(piece.video.file) != error.file]
                skipped += 1
    return None, skipped


def _judge(
    background: Background | None, period: Camera, recipe: str, skipped: int, earlier_detail: float
) -> Period:
    facts = Period(stamp=work_stamp(recipe, period.stamp()), files=len(period.recordings), skipped=skipped)
    if background is None:
        facts.flaw = "no readable footage"
        return facts
    shown = _shown(background.picture)
    facts.detail = detail(shown)
    if background.confidence is not None:
        facts.low_confidence = float((background.confidence < LOW_CONFIDENCE).mean())
    if is_blank(shown) or facts.detail < MIN_DETAIL_KEPT * earlier_detail:
        facts.flaw = "blank or dark picture"
    elif (facts.low_confidence or 0) > MAX_LOW_CONFIDENCE:
        facts.flaw = "scene mostly covered"
    return facts


def _publish(state: CameraState, pictures: Location, folder: Location) -> None:
    """latest.png becomes the newest good picture, unless it already shows a later one."""
    if (good := state.good()) and good[-1] >= state.latest:
        latest = _shown(read_image(pictures / f"{good[-1]}.png"))
        state.latest, state.change, state.resized = good[-1], None, False
        if good[:-1] and (file := pictures / f"{good[-2]}.png").exists():
            previous = _shown(read_image(file))
            state.resized = previous.shape != latest.shape
            state.change = None if state.resized else compare(previous, latest)
            write_image(folder / "views/previous.jpg", shrink(previous, VIEW_PIXELS))
        write_image(folder / "views/thumbnail.jpg", shrink(latest, THUMBNAIL_PIXELS))
        (folder / "latest.png").write((pictures / f"{good[-1]}.png").read())
    state.published = digest(sorted(state.periods.items()))
    state.save(folder / "camera.json")


def _shown(picture: Image) -> Image:
    """Noise is not stretched, so that a covered lens stays blank."""
    return fit_tone([picture]).view(picture)
