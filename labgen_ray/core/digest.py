"""Short names for values, the same in every process."""

import hashlib


def digest(value: object) -> str:
    """Of plain Python values whose `repr` says everything about them."""
    return hashlib.sha256(repr(value).encode()).hexdigest()[:24]
