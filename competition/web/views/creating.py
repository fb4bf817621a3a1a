"""Two screens from a table to a draft."""

from dataclasses import replace
from datetime import timedelta

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils import timezone

from competition import access
from competition.actions import drafts
from competition.errors import Refused
from competition.models import Competition
from competition.web.forms.plans import FilesForm, PlanForm, TableForm
from competition.web.forms.settings import NewCompetitionForm
from competition.web.pages import blaming, done, posted
from scoring.solution import USAGE, is_solution
from scoring.suggest import suggest

ASKED = ("title", "opens_at", "closes_at", "time_zone", "daily_limit", "max_team_size")
SWITCHES = ("hold_reveal", "ladder", "is_public")
ROWS_SHOWN = 5


def upload(request: HttpRequest) -> HttpResponse:
    access.organizer(request.user)
    form = TableForm(**posted(request))
    if form.is_valid():
        with blaming(form):
            table = drafts.upload_table(request.user, form.cleaned_data["table"])
            try:
                drafts.preview(table)
            except Refused:
                drafts.discard(table)
                raise
            return done(request, "", "configure", table.pk)
    context = {"form": form, "limit": settings.MAX_TABLE_BYTES}
    return render(request, "manage/upload.html", context)


def configure(request: HttpRequest, upload_id: int) -> HttpResponse:
    table = drafts.own_upload(request.user, upload_id)
    sample = drafts.preview(table)
    ready, now = is_solution(sample), timezone.now()
    if ready:
        sample = replace(sample, cells=sample.cells.drop_columns(sample.find(USAGE)))
    guess = suggest(sample)
    columns = sample.cells.column_names
    initial = {
        "target": guess.target,
        "metric": guess.metrics[guess.target],
        "id_column": guess.id_column,
    }
    plan = PlanForm(columns, ready=ready, initial=initial, **posted(request))
    form = NewCompetitionForm(
        Competition(
            title="" if ready else table.name.split(".")[0].replace("_", " ").capitalize(),
            closes_at=(now + timedelta(days=14)).replace(hour=23, minute=59),
        ),
        only=(*ASKED, *SWITCHES),
        **posted(request),
    )
    own = FilesForm(**posted(request) if ready else {})
    if all([form.is_valid(), plan.is_valid(), own.is_valid() or not ready]):
        with blaming(form):
            seat = drafts.create(
                table,
                slug=form.cleaned_data["slug"],
                plan=plan.plan(),
                ready=ready,
                attached=own.cleaned_data["attached"] if ready else (),
                now=now,
                **form.choices(),
            )
            return done(request, "", "manage", seat.competition.slug)
    context = {
        "upload": table,
        "columns": columns,
        "rows": [row.values() for row in sample.cells.slice(0, ROWS_SHOWN).to_pylist()],
        "suggested": guess.metrics,
        "form": form,
        "plan": plan,
        "own": own,
    }
    return render(request, "manage/configure.html", context)


urlpatterns = [
    path("new/", upload, name="upload"),
    path("new/<int:upload_id>/", configure, name="configure"),
]
