"""What `labgen` does with its arguments."""

import math
import sys
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from labgen_ray.cli.panels import four_panels
from labgen_ray.core.arrays import Image
from labgen_ray.core.frames import Shot
from labgen_ray.core.progress import SILENT, Progress
from labgen_ray.core.settings import split_off
from labgen_ray.core.text import legible
from labgen_ray.datasets.claims import Claims
from labgen_ray.detection.settings import MotionSettings
from labgen_ray.errors import SettingsError
from labgen_ray.generation.machine import Budget, recogniser_for
from labgen_ray.generation.online import OnlineSelection
from labgen_ray.generation.options import Options
from labgen_ray.generation.single import find_background, open_for
from labgen_ray.methods import names_where
from labgen_ray.motion.settings import MotionFiles
from labgen_ray.report.console import progress_bar
from labgen_ray.scene import SURVEY_BYTES
from labgen_ray.scene.fixes.layers import LAYER, write_layers
from labgen_ray.scene.fixes.listed import Fix, Fixes
from labgen_ray.scene.fixes.retoucher import FIXING_BYTES_PER_PIXEL, Retoucher
from labgen_ray.scene.fixes.sheet import contact_sheet
from labgen_ray.scene.model import Scene
from labgen_ray.storage.delivery import delivering
from labgen_ray.storage.location import Location
from labgen_ray.video.blanks import WithoutBlanks
from labgen_ray.video.metadata import Metadata
from labgen_ray.video.opened import OpenVideo, rendering_notes
from labgen_ray.video.own_pictures import PICTURE_FORMATS, is_signed, usual_suffix, write_signed
from labgen_ray.video.writer import VIDEO_FORMATS, video_writer, writing_bytes

MOTION_FLAGS = "--foreground, --objects, --events, --summary, --overlay, --erase or --matte"


def run(
    *,
    videos: list[str],
    output: str | None,
    confidence: str | None,
    candidates: str | None,
    layers: str | None,
    fixes: list[Fix],
    online: str | None,
    panels: bool,
    quiet: bool,
    **keywords: Any,
) -> None:
    files, looking = split_off(MotionFiles, keywords), split_off(MotionSettings, keywords)
    options = Options.of(**keywords)
    if keywords.get("detector") or keywords.get("segmenter") == "custom":
        sys.path.append(str(Path.cwd()))  # as under `python -m`
    if (confidence or candidates) and not options.method.gives_confidence:
        able = " or ".join(names_where(lambda kind: kind.gives_confidence))
        raise SettingsError(f"only the method {able} gives a confidence map, and candidates")
    if (panels or options.max_age) and not online:
        raise SettingsError(f"{'--panels' if panels else '--max-age'} needs --online VIDEO")
    seeks_motion, is_auto = bool(files.model_fields_set), options.method.name == "auto"
    if not seeks_motion and (key := min(looking.model_fields_set - {"threshold"}, default=None)):
        raise SettingsError(f"--{key.replace('_', '-')} needs {MOTION_FLAGS}")
    if looking.needs_kinds and not (files.objects or files.events or files.summary or files.overlay):
        raise SettingsError(f"{'--only' if looking.only else '--kinds'} needs --objects or --events")
    budget = Budget.of(options.memory_gb, baseline=0)
    video, budget = open_for(videos, options, budget)
    for file in video.setup.files * (not quiet):
        print(legible(f"labgen: using {file}"), file=sys.stderr)
    looking = video.setup.beneath(looking) if seeks_motion else looking
    is_needed = layers or confidence or candidates or fixes or online or not seeks_motion
    makes_picture = output or is_needed or (not looking.background and (files.foreground or not is_auto))
    is_asked_for = bool(output or is_needed)
    notes = options.notes()
    if looking.threshold is not None and not seeks_motion:
        notes.append(f"--threshold does nothing without {MOTION_FLAGS}")
    if makes_picture and not output:
        output = f"background{usual_suffix(video.pixel().dtype, Metadata(is_inverted=video.is_inverted()))}"
        if (usual := Location.parse(output)).exists() and not usual.is_folder() and not is_signed(usual):
            problem = f"{usual} is not from labgen, so it stays as it is: name a file for the scene with -o"
            if fixes or not seeks_motion:
                raise SettingsError(problem)
            notes, output = [*notes, problem], None
            makes_picture = is_needed or not is_auto
    by_hand = Fixes(video, fixes)
    claims = Claims(video, [*videos, looking.background, looking.region, looking.arenas, *by_hand.inputs])
    picture, sureness, sheet = (
        claims.file(name, PICTURE_FORMATS) if name else None for name in (output, confidence, candidates)
    )
    evolving = claims.file(online, VIDEO_FORMATS) if online else None
    stack = claims.sequence(layers, (), LAYER).place if layers else None
    shape, recogniser = video.whole_shape(), recogniser_for(options, budget)
    if by_hand.need_people:
        recogniser.load()
    if fixes or video.setup.fixes or candidates or layers:
        budget = replace(budget, later_growth=SURVEY_BYTES + FIXING_BYTES_PER_PIXEL * math.prod(shape))
    if evolving:
        shown = 4 * math.prod(video.shape()) if panels else math.prod(video.shape())
        budget = budget.beside(writing_bytes(evolving, shown, 3))
    if seeks_motion:
        from labgen_ray.detection.detector import Detector  # a background alone starts sooner without
        from labgen_ray.motion.saving import Outputs

        outputs, seeks_people = Outputs.claim(files, claims), bool(files.erase) and not options.moving_only
        detector = Detector(video, looking, recogniser=recogniser, seeks_people=seeks_people)
        growth = detector.bytes_needed + outputs.bytes_needed(video.shape())
        budget = replace(budget, later_growth=max(growth, budget.later_growth))
        if not makes_picture:
            budget.check(shape)
    with (
        delivering() as delivery,
        nullcontext(SILENT) if quiet else progress_bar(options.method.name) as progress,
    ):
        share, background = (0.3 if seeks_motion else 1) * bool(makes_picture), None
        is_shared = seeks_motion and not looking.background
        if makes_picture:
            if evolving:
                background = _follow(
                    video,
                    OnlineSelection(options, budget),
                    video_writer(evolving, video.playing_rate(), delivery),
                    panels,
                    progress.part(0, share),
                )
            else:
                background = find_background(
                    video,
                    options,
                    budget,
                    progress.part(0, share),
                    recogniser if is_asked_for else None,
                    for_motion=is_shared,
                )
            retoucher = Retoucher(video, budget.threads, recogniser, for_motion=is_shared)
            background = by_hand.applied_to(background, retoucher)
            if sheet:
                write_signed(sheet, contact_sheet(retoucher, background, []), delivery=delivery)
            if stack:
                write_layers(stack, retoucher, background, delivery)
            if sureness and background.confidence is not None:
                write_signed(sureness, background.confidence, delivery=delivery)
            if picture:
                notes += write_signed(
                    picture, background.picture, video.metadata(background.reference), delivery
                )
            notes += [note for note in background.notes if note not in video.notes()]
        if seeks_motion:  # which reads every frame, and so may find more damage
            moments = detector.moments(
                budget.tiles(shape),
                budget.threads,
                progress.part(share, 1),
                scene=background if is_shared else None,
                with_objects=outputs.need_objects,
                erases=bool(outputs.erased),
            )
            outputs.save(moments, video, detector, delivery)
            notes += detector.notes + video.timing_notes() * outputs.need_objects
    notes += rendering_notes(video, online, files.erase, files.matte, files.overlay)
    for note in dict.fromkeys(video.notes() + notes):
        print(legible(f"labgen: warning: {note}"), file=sys.stderr)
    if not quiet:
        print(*([picture] if picture else files.model_dump(exclude_none=True).values()), sep="\n")


def _follow(
    video: OpenVideo,
    selection: OnlineSelection,
    writer: AbstractContextManager[Callable[[Shot], None]],
    panels: bool,
    progress: Progress,
) -> Scene:
    frames = WithoutBlanks(video)
    waiting: deque[Shot] = deque()

    def pictures() -> Iterator[Image]:
        for shot in progress.track(frames.shots(), frames.estimate_length()):
            waiting.append(shot)
            yield shot.pixels

    def views() -> Iterator[Shot]:
        for frame in selection.follow(pictures(), video.view):
            while (shot := waiting.popleft()).pixels is not frame:  # one without a motion score
                pass
            background = video.shown(selection.background())
            yield replace(
                shot,
                pixels=four_panels(video.shown(frame), background, *selection.motion())
                if panels
                else background,
            )

    with writer as add:
        for view in views():
            add(view)
    return Scene(selection.background(), notes=tuple(frames.notes()))
