"""Support for the `Range` header, so that an interrupted download can resume."""

import hashlib
import re
from collections.abc import Callable, Iterator
from typing import Any

from django.core.files.base import File
from django.http import FileResponse, HttpRequest
from django.http.response import HttpResponseBase
from django.utils.http import content_disposition_header, http_date

# A request for several ranges gets the whole file, as HTTP allows.
ONE_RANGE = re.compile(r"bytes=(?:([0-9]{1,18})-([0-9]{1,18})?|-([0-9]{1,18}))")
Content = Callable[[int, int], "Slice | Iterator[bytes]"]


class Slice(File):  # type: ignore[type-arg]
    """A part of an open file. It can seek, so the web server sends it without using a thread."""

    def __init__(self, file: "File[Any]", start: int, stop: int) -> None:
        super().__init__(file)
        self.stop = stop
        self.seek(start)

    def read(self, size: int = -1) -> Any:
        left = self.stop - self.tell()
        return self.file.read(left if size < 0 else min(size, left))  # type: ignore[union-attr]


class Resumable(FileResponse):
    """A download. It is always an untyped attachment, so that no browser runs an uploaded file."""

    def __init__(
        self, content: Content, *, name: str, path: str, size: int, modified: float
    ) -> None:
        super().__init__((), content_type="application/octet-stream")
        self.part_of_content, self.size = content, size
        self.disposition = content_disposition_header(True, name) or ""
        self["Accept-Ranges"] = "bytes"
        self["Last-Modified"] = http_date(modified)
        version = hashlib.sha256(f"{path} {size} {modified}".encode()).hexdigest()[:32]
        self["ETag"] = f'"{version}"'
        self.set_range(0, size)

    def set_range(self, start: int, stop: int) -> None:
        self.streaming_content = self.part_of_content(start, stop)
        self["Content-Length"] = stop - start
        self["Content-Disposition"] = self.disposition


def _requested_range(request: HttpRequest, response: Resumable) -> range | None:
    """The requested bytes. None means the whole file, also if `If-Range` is outdated."""
    versions = (response["ETag"], response["Last-Modified"])
    match = ONE_RANGE.fullmatch(request.headers.get("Range", ""))
    if not match or request.headers.get("If-Range", versions[0]) not in versions:
        return None
    first, last, tail = match.groups()
    everything = range(response.size)
    if tail:
        return everything[max(0, response.size - int(tail)) :]
    return everything[int(first) : int(last) + 1 if last else None]


def middleware(
    get_response: Callable[[HttpRequest], HttpResponseBase],
) -> Callable[[HttpRequest], HttpResponseBase]:
    def answer(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        if isinstance(response, FileResponse) and request.method == "HEAD":
            response.streaming_content = ()
        elif (
            isinstance(response, Resumable)
            and (asked := _requested_range(request, response)) is not None
        ):
            span = f"{asked[0]}-{asked[-1]}" if asked else "*"
            response.status_code = 206 if asked else 416
            response["Content-Range"] = f"bytes {span}/{response.size}"
            response.set_range(asked.start, asked.start + len(asked))
        return response

    return answer
