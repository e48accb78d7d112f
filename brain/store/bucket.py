"""Bucket set-up and notifications, through the minio SDK."""

import os
from urllib.parse import urlsplit

import boto3
import botocore.session
from minio import Minio
from minio.commonconfig import ENABLED
from minio.error import MinioException, S3Error
from minio.versioningconfig import VersioningConfig
from urllib3 import PoolManager, Timeout
from urllib3.exceptions import HTTPError

from ...schemas.errors import Unavailable


def minio_client(endpoint_url: str) -> Minio:
    """A client for the same server and credentials that boto3 found."""
    session = boto3.Session(botocore_session=(core := botocore.session.get_session()))
    if (found := session.get_credentials()) is None:
        raise Unavailable("No S3 credentials were found. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.")
    keys, url = found.get_frozen_credentials(), urlsplit(endpoint_url)
    bundle = core.get_config_variable("ca_bundle") or os.environ.get("REQUESTS_CA_BUNDLE")
    return Minio(
        endpoint=url.netloc,
        access_key=keys.access_key,
        secret_key=keys.secret_key,
        session_token=keys.token,
        secure=url.scheme == "https",
        region=session.region_name,
        http_client=_trusting(bundle) if bundle else None,
    )


def _trusting(bundle: str) -> PoolManager:
    """The minio SDK does not read the AWS setting for a private certificate authority."""
    return PoolManager(ca_certs=bundle, cert_reqs="CERT_REQUIRED", timeout=Timeout(connect=10, read=300))


def ensure_versioned_bucket(client: Minio, bucket: str) -> None:
    """Make the bucket if need be, and turn versioning on.

    MinIO ignores conditions on a delete, so only versioning keeps an edit that races with one.
    """
    try:
        if not client.bucket_exists(bucket_name=bucket):
            try:
                client.make_bucket(bucket_name=bucket)
            except S3Error as error:
                if error.code != "BucketAlreadyOwnedByYou":
                    raise
        if client.get_bucket_versioning(bucket_name=bucket).status != ENABLED:
            client.set_bucket_versioning(bucket_name=bucket, config=VersioningConfig(ENABLED))
    except (MinioException, HTTPError, ValueError) as error:
        raise Unavailable(
            f"Cannot set up the bucket {bucket} with versioning: {getattr(error, 'message', None) or error}. "
            "Create it with versioning turned on, or use credentials that may."
        ) from error
