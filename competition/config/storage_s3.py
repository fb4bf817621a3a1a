"""Private file storage in an S3-compatible bucket."""

from storages.backends.s3 import S3Storage


class BucketStorage(S3Storage):  # type: ignore[misc]
    """Stored files have no URL."""

    def url(self, name: str) -> str:
        raise ValueError("Stored files are served by views that check permission.")
