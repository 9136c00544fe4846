"""Train the network that `auto` ships with."""

import argparse
from pathlib import Path

from training.fitting import export, fit
from training.sources import tuning_stock

STEPS = 33_000


def main() -> None:
    parser = argparse.ArgumentParser("python -m training", description=__doc__)
    parser.add_argument("data", type=Path, help="a folder that holds sbi/, cdnet/, sbmnet/ and photos/")
    parser.add_argument("opencv", type=Path, help="OpenCV's samples/data folder")
    parser.add_argument("output", type=Path, help="such as labgen_ray/methods/auto/shipped/judge.onnx")
    parser.add_argument("--steps", type=int, default=STEPS, help="default: %(default)s")
    parser.add_argument("--seed", type=int, default=0, help="default: %(default)s")
    options = parser.parse_args()
    export(fit(tuning_stock(options.data, options.opencv), options.steps, options.seed), options.output)


if __name__ == "__main__":
    main()
