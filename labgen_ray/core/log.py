"""Where the package's log goes."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def logged(handler: logging.Handler, level: int) -> Iterator[None]:
    """Within the block, `handler` gets the package's records from `level` up."""
    logger = logging.getLogger("labgen_ray")
    before = logger.level
    handler.setLevel(level)
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    logger.setLevel(min(level, logger.getEffectiveLevel()))
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(before)
