"""A job outlives a bucket that is away for a minute."""

import sys

from labgen_ray.storage.causes import is_unreachable

RETRIES = 13
"""s3fs waits 74 s in all between these, and botocore's own retries add to that."""


def ride_out_outages() -> None:
    """For this whole process. Call it once the server has answered, so that a wrong address fails at once."""
    if s3fs := sys.modules.get("s3fs"):  # a job without a bucket does not pay for importing it
        s3fs.S3FileSystem.retries = RETRIES
        s3fs.set_custom_error_handler(is_unreachable)
