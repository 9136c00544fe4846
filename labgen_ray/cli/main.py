"""The `labgen` command line. It imports nothing heavy until the arguments are parsed."""

import argparse
import gc
import signal
import sys
from collections.abc import Sequence

from labgen_ray.errors import LabgenError

REFUSED, INTERRUPTED = 2, 130


def time(text: str) -> float:
    """Seconds, M:SS or H:MM:SS."""
    parts = [float(part) for part in reversed(text.split(":"))]
    if len(parts) > 3 or text.startswith("-"):
        raise ValueError(text)
    return sum(part * 60**place for place, part in enumerate(parts))


def box(text: str) -> tuple[int, ...]:
    left, top, width, height = map(int, text.split(","))
    return left, top, width, height


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "labgen",
        usage="labgen VIDEO... [-o FILE] [options]",
        description="Get the empty scene out of a fixed camera's video.",
    )
    parser.add_argument(
        "videos",
        metavar="VIDEO",
        nargs="+",
        help="a folder of frames, several pictures, or files that make one video; by path or URL",
    )
    parser.add_argument(
        "-o", "--output", metavar="FILE", default="background.png", help="default: background.png"
    )
    parser.add_argument("-q", "--quiet", action="store_true", help="show no progress")
    parser.add_argument(
        "--memory-gb",
        "--memory",
        metavar="GB",
        type=float,
        help="for the whole process; default: 70%% of what is free",
    )

    add = parser.add_argument_group("method").add_argument
    add(
        "--method",
        choices=("auto", "labgen_p", "semantic", "median"),
        default="auto",
        help="default: auto; labgen_p and median need no model",
    )
    add("-n", type=float, help="the window is about 1/N of the short side, or one pixel for inf; default: 3")
    add("-s", type=int, help="samples kept per pixel; default: 19 for labgen_p, 90 for semantic")
    add("--score", choices=("cv", "mp"), help="for semantic; default: cv")
    add("--priors", help="for semantic: universal (default), scene or a file")
    add("--segmenter", choices=("dino", "ade20k", "exported"), help="default: dino")
    add("--model", help="a Hugging Face name, or a local folder or file")
    add("--labels", choices=("ade20k",), help="the classes of an exported model")
    add("--float32", action="store_true", help="for semantic: never run the network in 16 bits")
    add("--device", help="for the network: cpu, cuda, cuda:N or mps; default: a GPU if there is one")

    add = parser.add_argument_group("input").add_argument
    add("--start", metavar="TIME", type=time, help="seconds, M:SS or H:MM:SS")
    add("--end", metavar="TIME", type=time)
    add("--step", metavar="K", type=int, help="use every K-th frame")
    add("--fps", type=float, help="the rate of a folder of frames")
    add("--crop", metavar="X,Y,W,H", type=box, help="left, top, width and height, before scaling")
    add("--scale", metavar="FACTOR", type=float, help="such as 0.5")
    add(
        "--accept-truncated",
        action="store_true",
        help="use the readable part of a cut or badly damaged video",
    )

    add = parser.add_argument_group("more output").add_argument
    add(
        "--confidence",
        metavar="FILE",
        help="for auto: a picture that is dark where the scene was rarely seen",
    )
    add(
        "--foreground",
        metavar="OUT",
        help="masks of what differs from the background: a video, or a folder in CDnet's layout",
    )
    add("--threshold", metavar="LEVELS", type=int, default=30, help="for those masks; default: 30")
    add("--online", metavar="VIDEO", help="for labgen_p and semantic: the background as it evolves")
    add("--max-age", metavar="FRAMES", type=int, help="for that: forget older frames")
    add("--panels", action="store_true", help="show it beside the input, the motion map and the window sums")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    parsed = vars(make_parser().parse_args(arguments))
    try:
        from labgen_ray.cli.command import run

        run(**parsed)
    except (LabgenError, OSError) as error:
        print(f"labgen: error: {error}", file=sys.stderr)
        return REFUSED
    except KeyboardInterrupt:
        return INTERRUPTED
    return 0


def run_and_exit() -> None:
    # Importing numba makes so many objects that collecting them would take a fifth of a short run.
    gc.set_threshold(100_000)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that unfinished files are removed
    status = main()
    if "triton" not in sys.modules:  # part of torch for CUDA, which would report frozen objects as leaks
        gc.freeze()
    sys.exit(status)
