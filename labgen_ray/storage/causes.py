"""Why a disk or a server failed, in one line."""

import sys
from collections.abc import Iterator
from typing import Any

from labgen_ray.errors import ArchivedError, LabgenError, MissingError, StorageError, UnreachableError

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


def kind_of(error: BaseException) -> type[LabgenError]:
    if isinstance(error, FileNotFoundError):
        return MissingError
    if "InvalidObjectState" in _s3_codes(error):
        return ArchivedError
    return UnreachableError if is_unreachable(error) else StorageError


def is_unreachable(error: BaseException) -> bool:
    """Whether the server gives no answer, or says that it is down."""
    errors = sys.modules.get("botocore.exceptions")
    if errors and isinstance(error, errors.ConnectionError | errors.HTTPClientError):
        return True
    statuses = (one.get("ResponseMetadata", {}).get("HTTPStatusCode") for one in _s3_answers(error))
    return any(status in (500, 502, 503, 504) for status in statuses)


def _s3_codes(error: BaseException) -> Iterator[str]:
    return (one.get("Error", {}).get("Code", "") for one in _s3_answers(error))


def _s3_answers(error: BaseException | None) -> Iterator[dict[str, Any]]:
    """s3fs raises Python's own errors, with botocore's behind them."""
    while error:
        if isinstance(response := getattr(error, "response", None), dict):
            yield response
        error = error.__cause__ or error.__context__
