import time

from examples.colour_classes import ColourClasses


class SlowColourClasses(ColourClasses):
    """Keeps a job running for long enough to be disturbed."""

    def __call__(self, frame):
        time.sleep(0.04)
        return super().__call__(frame)
