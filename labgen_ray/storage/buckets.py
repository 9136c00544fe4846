"""What is particular to S3, and to the servers that speak its protocol."""

import os
from collections.abc import Iterator
from typing import Any

import fsspec


def is_bucket(filesystem: fsspec.AbstractFileSystem) -> bool:
    return "s3" in filesystem.protocol


def bucket_options() -> dict[str, Any]:
    # Google and others take botocore's default checksums for a wrong signature.
    checksums = {
        name: os.environ.get(f"AWS_{name.upper()}", "when_required").lower()
        for name in ("request_checksum_calculation", "response_checksum_validation")
    }
    # Cached listings would hide what other processes write.
    return {"use_listings_cache": False, "config_kwargs": checksums}


def pages(
    filesystem: fsspec.AbstractFileSystem, folder: str, after: str = "", **request: Any
) -> Iterator[tuple[list[dict[str, Any]], bool]]:
    """What is below a folder, a page at a time, each with whether more may follow. None of them is empty.

    Entries are like fsspec's, but their names are below the folder.
    """
    bucket, _, prefix = f"{folder.rstrip('/')}/".partition("/")
    request |= {"Bucket": bucket, "Prefix": prefix} | ({"StartAfter": prefix + after} if after else {})
    while bucket:
        answer = filesystem.call_s3("list_objects_v2", **request)
        page = [
            one | {"name": one["Key"].removeprefix(prefix), "size": one["Size"], "type": "file"}
            for one in answer.get("Contents", [])
        ] + [
            {"name": one["Prefix"].removeprefix(prefix), "size": 0, "type": "directory"}
            for one in answer.get("CommonPrefixes", [])
        ]
        if page:  # a server that is skipping deleted keys can send an empty page that is not the last
            yield page, bool(answer.get("IsTruncated"))
        if not answer.get("IsTruncated"):
            return
        request["ContinuationToken"] = answer["NextContinuationToken"]
