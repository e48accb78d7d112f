"""A store under a prefix of a versioned S3 bucket."""

import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, nullcontext, suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any, BinaryIO

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError, ParamValidationError

from ...schemas.errors import BadInput, NotFound, Unavailable
from ..base.ids import digest, random_id
from ..base.progress import beat
from .attributes import KEPT_IN_A_BUCKET, Attributes, BucketTable
from .base import INTERNAL, Denied, Entry, check_path

if TYPE_CHECKING:
    from _typeshed import SupportsRead
    from minio import Minio

_MISSING = ("NoSuchKey", "NoSuchVersion", "NotFound", "404")
_LOST_RACE = ("PreconditionFailed", "ConditionalRequestConflict", "NoSuchKey")
_BAD_KEY = ("KeyTooLongError", "InvalidURI", "XMinioInvalidObjectName", "XMinioInvalidResourceName")
_PASSING = ("RequestTimeout", "RequestTimeTooSkewed", "ExpiredToken", "BadDigest", "IncompleteBody")
_MAX_KEY_BYTES = 1024
_CONFIG = Config(
    connect_timeout=3,
    read_timeout=20,
    retries={"mode": "standard", "total_max_attempts": 2},
    max_pool_connections=32,
)


class S3Store:
    def __init__(self, location: str) -> None:
        self.bucket, _, prefix = location.removeprefix("s3://").strip("/").partition("/")
        if not self.bucket:
            raise BadInput(f"{location} names no bucket. Write it as s3://bucket/prefix.")
        self.prefix = f"{check_path(prefix)}/" if prefix else ""
        self.location = f"s3://{self.bucket}/{prefix}".rstrip("/")
        self.root: str | None = None
        try:
            self.client: Any = boto3.Session().client("s3", config=_CONFIG)
        except (BotoCoreError, ValueError) as error:
            raise BadInput(f"The S3 settings are wrong: {error}. Check the AWS_* variables.") from error
        # One commit to a distant bucket can take thousands of requests, and each answer is progress.
        self.client.meta.events.register("after-call.s3", lambda **_: beat())

    def minio(self) -> "Minio":
        from .bucket import minio_client

        return minio_client(self.client.meta.endpoint_url)

    def prepare(self, folders: Iterable[str] = ()) -> None:
        from .bucket import ensure_versioned_bucket

        with suppress(NotFound):
            if self.is_versioned():
                return
        ensure_versioned_bucket(self.minio(), self.bucket)

    def is_versioned(self) -> bool:
        with self._explained():
            return self.client.get_bucket_versioning(Bucket=self.bucket).get("Status") == "Enabled"

    def read(self, path: str) -> bytes | None:
        return found[0] if (found := self._get(path)) else None

    def stat(self, path: str) -> Entry | None:
        if (head := self._head(path)) is None:
            return None
        return self._entry(path, head["ContentLength"], head)

    @contextmanager
    def open(self, path: str) -> Iterator[BinaryIO | None]:
        body = None
        with self._explained():
            with _unless_missing():
                body = self.client.get_object(**self._object(path))["Body"]
            with nullcontext() if body is None else closing(body):
                yield body

    def walk(
        self, folder: str = "", *, hidden: bool = False, skipped: dict[str, str] | None = None
    ) -> Iterator[Entry]:
        prefix = self._folder(folder)
        for page in self._pages("list_objects_v2", Prefix=prefix):
            for item in page.get("Contents", ()):
                parts = item["Key"][len(prefix) :].split("/")
                if all(part.strip(".") and (hidden or part[0] != ".") for part in parts):
                    path = item["Key"][len(self.prefix) :]
                    yield self._entry(path, item["Size"], item)

    def children(self, folder: str = "") -> list[str]:
        prefix, keys = self._folder(folder), set[str]()
        for page in self._pages("list_objects_v2", Prefix=prefix, Delimiter="/"):
            keys.update(item["Key"] for item in page.get("Contents", ()))
            keys.update(item["Prefix"] for item in page.get("CommonPrefixes", ()))
        return sorted({key[len(prefix) :].rstrip("/") for key in keys} - {""})

    def create(self, path: str, data: bytes) -> bool:
        return self._put_if(path, data, IfNoneMatch="*")

    def replace(self, path: str, data: bytes, *, expected: str) -> bool:
        found = self._get(path)
        if found is None or digest(found[0]) != expected:
            return False
        if not self._put_if(path, data, IfMatch=found[1]["ETag"]):
            return False
        if (version := found[1].get("VersionId", "null")) != "null":
            with suppress(Unavailable):  # The write is done, and the undo image has the old content.
                self.drop_version(path, version)
        return True

    def remove(self, path: str, *, expected: str) -> bool:
        found = self._get(path)
        if found is None or digest(found[0]) != expected:
            return False
        with suppress(Denied):  # Deleting the very version that was checked leaves no marker behind.
            if (
                [item["VersionId"] for item in self._versions(path)]
                == [found[1].get("VersionId")]
                != ["null"]
            ):
                self.drop_version(path, found[1]["VersionId"])
                return self._head(path) is None
        with self._explained():
            try:
                marker = self.client.delete_object(**self._object(path), IfMatch=found[1]["ETag"])
            except ClientError as error:
                if _code(error) in _LOST_RACE:
                    return False
                raise
        # MinIO ignores the condition. If the marker covers something that we did not check, lift it.
        covered = next((item for item in self._versions(path) if "ETag" in item), None)
        if marker.get("VersionId") and covered and not covered["IsLatest"]:
            if covered["ETag"] != found[1]["ETag"]:
                self.drop_version(path, marker["VersionId"])
                return False
        return True

    def put(self, path: str, data: bytes) -> None:
        with self._explained():
            self.client.put_object(**self._object(path), Body=data)

    def put_stream(self, path: str, file: "SupportsRead[bytes]") -> None:
        from boto3.s3.transfer import TransferConfig

        with self._explained():
            self.client.upload_fileobj(file, **self._object(path), Config=TransferConfig(use_threads=False))

    def attributes(self) -> dict[str, Attributes]:
        return self._table.of(list(self.walk(hidden=True)))

    def set_attributes(self, attributes: Mapping[str, Attributes]) -> None:
        etags = {entry.path: entry.version for entry in self.walk(hidden=True)}
        self.put(KEPT_IN_A_BUCKET, data := BucketTable.render(attributes, etags))
        self._table = BucketTable(data)

    def discard(self, path: str) -> None:
        for item in reversed(list(self._versions(path))):  # Oldest first, so none comes back to life.
            self.drop_version(path, item["VersionId"])

    def discard_folder(self, folder: str) -> None:
        for entry in list(self.walk(folder, hidden=True)):
            self.discard(entry.path)

    def expire_versions(self, folder: str, before: float = math.inf) -> None:
        versions: dict[str, list[dict[str, Any]]] = {}
        for page in self._pages("list_object_versions", Prefix=self._folder(folder)):
            for item in (*page.get("Versions", ()), *page.get("DeleteMarkers", ())):
                versions.setdefault(item["Key"], []).append(item)
        idle = (
            item
            for items in versions.values()
            if max(item["LastModified"] for item in items).timestamp() < before
            for item in items
        )
        old, markers = list[dict[str, str]](), list[dict[str, str]]()
        for item in (item for item in idle if not (item["IsLatest"] and "ETag" in item)):
            (markers if item["IsLatest"] else old).append({key: item[key] for key in ("Key", "VersionId")})
        for doomed in (old, markers):  # A marker goes only after what it covers, or that would come back.
            for start in range(0, len(doomed), 1000):
                with self._explained():
                    request = {"Objects": doomed[start : start + 1000], "Quiet": True}
                    failed = self.client.delete_objects(Bucket=self.bucket, Delete=request).get("Errors")
                    if failed:
                        raise ClientError({"Error": failed[0]}, "DeleteObjects")

    def rescue(self, folder: str) -> list[str]:
        """Conditional puts refuse to displace a hand edit, so there is never one to rescue."""
        return []

    def old_versions(self) -> Iterator[tuple[str, str]]:
        for page in self._pages("list_object_versions", Prefix=self.prefix):
            for item in page.get("Versions", ()):
                if not item["IsLatest"] and not item["Key"].endswith("/"):
                    yield item["Key"][len(self.prefix) :], item["VersionId"]

    def read_version(self, path: str, version: str) -> bytes | None:
        return found[0] if (found := self._get(path, VersionId=version)) else None

    def drop_version(self, path: str, version: str) -> None:
        with self._explained():
            self.client.delete_object(**self._object(path), VersionId=version)

    @cached_property
    def _table(self) -> BucketTable:
        with suppress(Denied):  # Credentials that may only capture.
            return BucketTable(self.read(KEPT_IN_A_BUCKET))
        return BucketTable(None)

    def _entry(self, path: str, size: int, item: dict[str, Any]) -> Entry:
        entry = Entry(path, size, item["LastModified"].timestamp(), item["ETag"])
        return entry if path.startswith(INTERNAL) else self._table.dated(entry)

    def _put_if(self, path: str, data: bytes, **condition: str) -> bool:
        """Write under a condition.

        A put whose answer was lost may have landed, so each is signed and read back when in doubt.
        """
        signature = {"writer": random_id()}
        with self._explained():
            try:
                self.client.put_object(**self._object(path), Body=data, Metadata=signature, **condition)
            except (ClientError, BotoCoreError) as error:
                head = self._head(path)
                if head and signature["writer"] in head["Metadata"].values():
                    return True
                if head is None and "IfNoneMatch" in condition and _code(error) != "PreconditionFailed":
                    raise
                if _code(error) in _LOST_RACE:
                    return False
                raise
        return True

    def _get(self, path: str, **version: str) -> tuple[bytes, dict[str, Any]] | None:
        with self._explained(), _unless_missing():
            response = self.client.get_object(**self._object(path), **version)
            return response["Body"].read(), response
        return None

    def _head(self, path: str) -> dict[str, Any] | None:
        with self._explained(), _unless_missing():
            return self.client.head_object(**self._object(path))
        return None

    def _versions(self, path: str) -> Iterator[dict[str, Any]]:
        """One file's delete markers, then its versions, each newest first."""
        key = self._object(path)["Key"]
        for page in self._pages("list_object_versions", Prefix=key):
            items = (*page.get("DeleteMarkers", ()), *page.get("Versions", ()))
            yield from (item for item in items if item["Key"] == key)

    def _pages(self, operation: str, **arguments: str) -> Iterator[dict[str, Any]]:
        with self._explained():
            yield from self.client.get_paginator(operation).paginate(Bucket=self.bucket, **arguments)

    def _object(self, path: str) -> dict[str, str]:
        key = self.prefix + check_path(path)
        if key != key.encode("utf-8", "replace").decode() or len(key.encode()) > _MAX_KEY_BYTES:
            raise BadInput(
                f"{path[:60]!r} is not a name for S3, which takes 1,024 bytes of UTF-8. Choose another."
            )
        return {"Bucket": self.bucket, "Key": key}

    def _folder(self, folder: str) -> str:
        return f"{self.prefix}{check_path(folder)}/" if folder else self.prefix

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except ParamValidationError as error:
            raise BadInput(f"{self.location} is not a valid S3 address. Check the bucket's name.") from error
        except NoCredentialsError as error:
            raise Unavailable(
                "No S3 credentials were found. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
            ) from error
        except ClientError as error:
            if _code(error) == "NoSuchBucket":
                raise NotFound(
                    f"There is no bucket {self.bucket}. Check the name, or run `nightclerk init {self.location}`."
                ) from error
            said = f"{_code(error)}: {error.response.get('Error', {}).get('Message', '')}"
            if _code(error) in _BAD_KEY:
                raise BadInput(f"S3 does not take that name ({said}). Choose another.") from error
            raise (Denied if _is_lasting(error) else Unavailable)(
                f"S3 refused a request for {self.location} ({said}). "
                "Check the server, the bucket's policy and the AWS_* variables."
            ) from error
        except BotoCoreError as error:
            raise Unavailable(
                f"Cannot reach S3 at {self.client.meta.endpoint_url} ({type(error).__name__}). "
                "Check that the server is running, and AWS_ENDPOINT_URL."
            ) from error


@contextmanager
def _unless_missing() -> Iterator[None]:
    try:
        yield
    except ClientError as error:
        if _code(error) not in _MISSING:
            raise


def _is_lasting(error: ClientError) -> bool:
    """Whether the same request would be refused again."""
    status = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode")
    return status in (400, 403, 405, 411, 413) and _code(error) not in _PASSING


def _code(error: Exception) -> str:
    return error.response.get("Error", {}).get("Code", "") if isinstance(error, ClientError) else ""
