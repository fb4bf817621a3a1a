"""Private file storage in an S3-compatible bucket."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any

from botocore.config import Config
from botocore.exceptions import ClientError
from django.core.files.base import ContentFile, File
from storages.backends.s3 import S3Storage


class BucketStorage(S3Storage):  # type: ignore[misc]
    """Stored files have no URL."""

    def __init__(self, **options: Any) -> None:
        # Ceph, Backblaze and Google refuse the checksums that boto3 sends to Amazon.
        checksums = "when_required" if options.get("endpoint_url") else "when_supported"
        config = Config(
            request_checksum_calculation=checksums,
            response_checksum_validation=checksums,
            max_pool_connections=1000,  # Each download under way holds one.
        )
        super().__init__(client_config=config, **options)

    def _open(self, name: str, mode: str = "rb") -> "File[Any]":
        with self._forbidden_as_missing(name):
            file: File[Any] = super()._open(name, mode)
            return file

    def size(self, name: str) -> int:
        with self._forbidden_as_missing(name):
            return int(super().size(name))

    def exists(self, name: str) -> bool:
        try:
            self.size(name)
        except FileNotFoundError:
            return False
        return True

    @contextmanager
    def _forbidden_as_missing(self, name: str) -> Iterator[None]:
        """Amazon answers 403 for a missing object to a key that may not list the bucket.

        A wrong or expired key gets 403 too, and must not pass for the loss of every file. So the
        key first has to read an object that is known to be there.
        """
        try:
            yield
        except ClientError as error:
            if error.response["ResponseMetadata"]["HTTPStatusCode"] != HTTPStatus.FORBIDDEN:
                raise
            probe = self.save(f"probe-{secrets.token_hex(8)}", ContentFile(b""))
            try:
                super().size(probe)
            finally:
                self.delete(probe)
            raise FileNotFoundError(name) from None

    def url(self, name: str) -> str:
        raise ValueError("Stored files are served by views that check permission.")
