"""One video in this process: the Python API and the `labgen` tool. Nothing here imports Ray or Hydra."""
