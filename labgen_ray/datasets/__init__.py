"""Where a dataset keeps its videos, labels, truths and masks."""
