"""Responses with a file that is made for the request: a sheet, or a zip of stored files."""

from django.http import FileResponse, HttpResponse
from django.utils.http import content_disposition_header

from competition.core.responses import downloads
from competition.infra import files
from competition.infra.archives import Archive
from competition.infra.sheets import Sheet


def sheet(made: Sheet) -> HttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, made.name)}
    return HttpResponse(made.content, content_type=made.content_type, headers=headers)


def archive(made: Archive) -> FileResponse:
    return downloads.streamed(made.name, made.chunks(files.record_loss))
