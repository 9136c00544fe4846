"""Train one of the two networks that ship with the project."""

import argparse
from pathlib import Path

from training import detector, judge
from training.fitting import export
from training.sources import tuning_footage, tuning_stock


def main() -> None:
    parser = argparse.ArgumentParser("python -m training", description=__doc__)
    parser.add_argument("network", choices=["judge", "detector"])
    parser.add_argument("data", type=Path, help="a folder that holds sbi/, cdnet/, sbmnet/ and photos/")
    parser.add_argument("opencv", type=Path, help="OpenCV's samples/data folder")
    parser.add_argument("output", type=Path, help="an .onnx file")
    parser.add_argument("--steps", type=int, help=f"default: {judge.STEPS} and {detector.STEPS}")
    parser.add_argument("--seed", type=int, default=0, help="default: %(default)s")
    options = parser.parse_args()
    stock = tuning_stock(options.data, options.opencv)
    if options.network == "judge":
        export(judge.fit_judge(stock, options.steps or judge.STEPS, options.seed), options.output)
    else:
        footage, steps = tuning_footage(options.data, options.opencv), options.steps or detector.STEPS
        export(detector.fit_detector(stock, footage, steps, options.seed), options.output)


if __name__ == "__main__":
    main()
