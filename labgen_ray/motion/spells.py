"""The spells of motion in a video whose empty scene is known."""

from labgen_ray.core.arrays import Image
from labgen_ray.core.progress import SILENT
from labgen_ray.methods.base import Workbench
from labgen_ray.motion.detector import Detector
from labgen_ray.motion.events import Event, EventFinder
from labgen_ray.motion.settings import MotionSettings
from labgen_ray.video.opened import OpenVideo


def find_spells(video: OpenVideo, background: Image, bench: Workbench) -> list[Event]:
    detector = Detector(video, MotionSettings(), {"background": background})
    finder = EventFinder()
    for moment in detector.moments(bench.tiles, bench.tiles.cores, SILENT):
        finder.add(moment.time, moment.objects)
    return finder.finish()
