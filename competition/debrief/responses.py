"""The debrief's files and the starter notebook, the same from the pages and from the API."""

import io
from datetime import datetime

from django.http import FileResponse, HttpRequest

from competition.access import Seat
from competition.core.responses.downloads import download
from competition.core.rules.downloads import NOTEBOOK
from competition.debrief.reads import debriefs, notebook
from competition.infra import links


def chart(seat: Seat, name: str) -> FileResponse:
    response = download(debriefs.path_of(seat, name), name=f"{seat.competition.slug}-{name}")
    if name.endswith(".svg"):
        # A page shows it only under its own type, and its colours are inline styles.
        response["Content-Type"] = "image/svg+xml"
        response["Content-Security-Policy"] = "default-src 'none'; style-src 'unsafe-inline'"
    return response


def starter(request: HttpRequest, seat: Seat, *, now: datetime) -> FileResponse:
    text = notebook.starter(seat, server=links.base_url(request), now=now)
    return FileResponse(
        io.BytesIO(text.encode()),
        as_attachment=True,
        filename=NOTEBOOK,
        content_type="application/octet-stream",
    )
