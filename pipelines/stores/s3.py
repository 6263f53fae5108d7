"""A prefix in Amazon S3, or in a server that speaks its protocol (AWS_ENDPOINT_URL)."""

import functools
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import boto3
from boto3.exceptions import Boto3Error
from boto3.s3.transfer import TransferConfig
from botocore import exceptions
from botocore.config import Config

from ...schemas.errors import UsageError
from ...schemas.trunks import Span
from .base import LANES, File
from .bucket import BucketStore

_PART = 64 << 20
_TRANSFER = TransferConfig(multipart_threshold=_PART, multipart_chunksize=_PART, use_threads=False)
# One request copies up to 5 GB. SeaweedFS refuses a copy in parts of what was uploaded in parts.
_COPYING = TransferConfig(multipart_threshold=5 * 10**9, multipart_chunksize=1 << 30, use_threads=False)
_DELETES_A_REQUEST = 1000
_making = threading.Lock()


@functools.cache
def _client_for(_process: int, _environment: tuple[tuple[str, str], ...]) -> Any:
    """One for each process, as connections do not survive a fork."""
    retries = {} if "AWS_MAX_ATTEMPTS" in os.environ else {"total_max_attempts": 5}
    config = Config(max_pool_connections=4 * LANES, connect_timeout=10, retries={"mode": "standard", **retries})
    try:
        return boto3.Session().client("s3", config=config)
    except (ValueError, exceptions.BotoCoreError) as error:
        raise UsageError(f"the AWS configuration is wrong: {error}") from None


class S3Store(BucketStore):
    scheme = "s3"

    @contextmanager
    def _client(self, key: str) -> Iterator[Any]:
        with _making:
            client = _client_for(os.getpid(), tuple(one for one in os.environ.items() if one[0].startswith("AWS_")))
        try:
            yield client
        except exceptions.ClientError as error:
            # The code alone: the message may quote the request's signature.
            code = error.response.get("Error", {}).get("Code", "")
            if code == "NoSuchBucket":
                raise self._no_bucket() from None
            raise self._refusal(key, error.response["ResponseMetadata"].get("HTTPStatusCode"), code) from None
        except (exceptions.NoCredentialsError, exceptions.PartialCredentialsError):
            raise UsageError(
                f"{self.root} needs credentials: set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
            ) from None
        except (exceptions.BotoCoreError, Boto3Error) as error:
            raise self._refusal(key, None, str(error)) from None

    def _list(self, prefix: str, *, deep: bool) -> Iterator[tuple[str, File | None]]:
        with self._client("") as client:
            pages = client.get_paginator("list_objects_v2")
            for page in pages.paginate(Bucket=self.bucket, Prefix=prefix, **({} if deep else {"Delimiter": "/"})):
                yield from ((one["Key"], _file(one, one["Size"])) for one in page.get("Contents", ()))
                yield from ((one["Prefix"], None) for one in page.get("CommonPrefixes", ()))

    def stat(self, key: str) -> File | None:
        try:
            with self._client(key) as client:
                head = client.head_object(Bucket=self.bucket, Key=self._name(key))
        except FileNotFoundError:
            return None
        return _file(head, head["ContentLength"])

    def _read(self, key: str, span: Span | None) -> bytes:
        part = {"Range": f"bytes={span.offset}-{span.offset + span.size - 1}"} if span else {}
        with self._client(key) as client:

            def fetch() -> bytes:
                return client.get_object(Bucket=self.bucket, Key=self._name(key), **part)["Body"].read()

            try:
                return fetch()
            except (exceptions.ResponseStreamingError, exceptions.IncompleteReadError, exceptions.ReadTimeoutError):
                # The SDK retries a request, but not a body that breaks off.
                return fetch()
            except exceptions.ClientError as error:
                if error.response["ResponseMetadata"].get("HTTPStatusCode") != 416:
                    raise
                return b""

    def download(self, key: str, file: BinaryIO) -> None:
        with self._client(key) as client:
            client.download_fileobj(self.bucket, self._name(key), file, Config=_TRANSFER)

    def _upload(self, key: str, file: BinaryIO, size: int) -> None:
        with self._client(key) as client:
            if size < _PART:
                client.put_object(Bucket=self.bucket, Key=self._name(key), Body=file)
            else:
                client.upload_fileobj(file, self.bucket, self._name(key), Config=_TRANSFER)

    def copy(self, key: str, target: str) -> None:
        with self._client(key) as client:
            source = {"Bucket": self.bucket, "Key": self._name(key)}
            client.copy(source, self.bucket, self._name(target), Config=_COPYING)

    def delete(self, *keys: str) -> None:
        for start in range(0, len(keys), _DELETES_A_REQUEST):
            objects = [{"Key": self._name(key)} for key in keys[start : start + _DELETES_A_REQUEST]]
            with self._client(keys[start]) as client:
                answer = client.delete_objects(Bucket=self.bucket, Delete={"Objects": objects, "Quiet": True})
            for error in answer.get("Errors", ()):
                raise self._refusal(error["Key"].removeprefix(self._name("")), None, f"not deleted: {error['Code']}")


def _file(description: dict[str, Any], size: int) -> File:
    tag = description["ETag"].strip('"')
    return File(size, f"{size}-{tag}", description["LastModified"].timestamp())
