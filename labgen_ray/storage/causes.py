"""Why a disk or a server failed, in one line."""

import sys
from collections.abc import Iterator

from labgen_ray.errors import ArchivedError, MissingError, StorageError, UnreachableError

_CREDENTIALS = "the credentials are wrong"
_S3_CAUSES = {
    "AccessDenied": "access is denied",
    "ExpiredToken": "the credentials have expired",
    "InvalidAccessKeyId": _CREDENTIALS,
    "InvalidObjectState": "it is archived, and must be restored first",
    "InvalidToken": _CREDENTIALS,
    "NoSuchBucket": "the bucket does not exist",
    "RequestTimeTooSkewed": "this machine's clock is wrong",
    "SignatureDoesNotMatch": _CREDENTIALS,
    "TokenRefreshRequired": "the credentials have expired",
}


def cause_of(error: BaseException) -> str:
    for code in _s3_codes(error):
        if code in _S3_CAUSES:
            return f"{_S3_CAUSES[code]} ({code})"
    if isinstance(error, FileNotFoundError):
        return "it does not exist"
    text = getattr(error, "strerror", None) or str(error).strip() or type(error).__name__
    return text.partition("\n")[0]


def kind_of(error: BaseException) -> type[StorageError]:
    if isinstance(error, FileNotFoundError):
        return MissingError
    if "InvalidObjectState" in _s3_codes(error):
        return ArchivedError
    return UnreachableError if is_unreachable(error) else StorageError


def is_unreachable(error: BaseException) -> bool:
    errors = sys.modules.get("botocore.exceptions")
    return errors is not None and isinstance(error, errors.ConnectionError | errors.HTTPClientError)


def _s3_codes(error: BaseException | None) -> Iterator[str]:
    """s3fs raises Python's own errors, with botocore's behind them."""
    while error:
        if isinstance(response := getattr(error, "response", None), dict):
            yield response.get("Error", {}).get("Code", "")
        error = error.__cause__ or error.__context__
