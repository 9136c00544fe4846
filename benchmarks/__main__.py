"""Measure labgen-ray beside its references, and print the table of docs/benchmarks.md."""

import argparse

from benchmarks.measuring import Inputs, in_fresh_process, print_suite

MAIN = (
    "default",
    "selection",
    "patches",
    "decoding",
    "median",
    "job",
    "scaling",
    "segmenter",
    "combinations",
)
MORE = (
    "features",
    "tool",
    "budgets",
    "auto",
    "depth",
    "motion",
    "tracks",
    "people",
    "grid",
    "cluster",
    "stages",
    "cameras",
    "archive",
    "many_videos",
)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("--video", help="such as OpenCV's vtest.avi")
    parser.add_argument(
        "--data",
        help="a folder that holds sbi/, cdnet/, cdnet_masks/, cdnet_whole/, cctv/, photos/, still_people/, "
        "tracks/ and videos/",
    )
    parser.add_argument(
        "--peer",
        metavar="PROGRAM",
        help="called as PROGRAM FRAMES WIDTH HEIGHT N S OUTPUT.png, where FRAMES holds raw RGB frames. "
        "It loads them all, prints the seconds that LaBGen-P alone took, and writes the background",
    )
    parser.add_argument("--labgen", metavar="PROGRAM", help="the authors' LaBGen-cli")
    parser.add_argument("--labgen-of", metavar="PROGRAM", help="the authors' LaBGen-OF-cli")
    parser.add_argument("--earlier", metavar="PROGRAM", help="the `labgen` of release 0.2.0")
    parser.add_argument("--bucket", help="for cameras and features, such as s3://videos")
    parser.add_argument("--only", nargs="+", choices=MAIN + MORE, default=MAIN, help="default: %(default)s")
    options = vars(parser.parse_args())
    suites = options.pop("only")
    print("| Measure | labgen-ray | Reference | Result | Target |\n" + "|---" * 5 + "|", flush=True)
    for suite in suites:
        in_fresh_process(print_suite, suite, Inputs(**options))


if __name__ == "__main__":
    main()
