"""Handing out a stored file, the same way from the pages and from the API."""

from django.http import FileResponse

from competition import files


def download(path: str, *, name: str) -> FileResponse:
    """Always an attachment of no particular type, so that no browser runs what was uploaded."""
    return FileResponse(
        files.store().open(path),
        as_attachment=True,
        filename=name,
        content_type="application/octet-stream",
    )
