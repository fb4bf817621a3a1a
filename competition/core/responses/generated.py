"""Responses with a file that is made for the request: a sheet, or a zip of stored files."""

import threading
from collections.abc import Callable, Iterator

from django.http import FileResponse, HttpResponse
from django.utils.http import content_disposition_header

from competition.http import threads
from competition.infra import files
from competition.infra.archives import Archive
from competition.infra.sheets import Sheet

# Only two zips are worked on at a time, so that they leave cores for other requests.
_turn = threading.Semaphore(2)


def sheet(made: Sheet) -> HttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, made.name)}
    return HttpResponse(made.content, content_type=made.content_type, headers=headers)


def archive(build: Callable[[], Archive]) -> FileResponse:
    """A zip that is listed, and then packed while it is sent, outside the pool of threads."""
    threads.leave_pool()
    with _turn:
        made = build()
    threads.leave_pool()  # Listing has opened a connection again.
    chunks = made.chunks(files.record_loss)

    def in_turns() -> Iterator[bytes]:
        while True:
            with _turn:
                chunk = next(chunks, None)
            if chunk is None:
                return
            yield chunk

    headers = {"Content-Disposition": content_disposition_header(True, made.name)}
    return FileResponse(in_turns(), content_type="application/zip", headers=headers)
