"""The two pages that create a competition: upload a table, then configure it."""

import re
from base64 import b64encode
from dataclasses import replace
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path, reverse
from django.utils import timezone
from django.utils.text import capfirst

from competition import access
from competition.core import hooks
from competition.core.actions import drafts
from competition.core.pages.forms.plans import EncodingForm, FilesForm, PlanForm, TableForm
from competition.core.pages.forms.settings import NewCompetitionForm
from competition.core.pages.forms.sources import adapt_to_source
from competition.errors import Refused
from competition.http.pages import post_data, redirect_with_message, showing_refusals
from competition.models import Competition, Upload
from scoring.leaks.misreading import encoding_findings
from scoring.splitting.sources.outline import FirstLook
from scoring.splitting.suggest import Suggestion, suggest
from scoring.tables import Table
from scoring.tables.amounts import with_plain_numbers
from scoring.tasks.guess_shapes import written_as
from scoring.tasks.solution import USAGE, is_solution
from scoring.tasks.unfit_metrics import unfit_by_column

ASKED = ("title", "opens_at", "closes_at", "time_zone", "daily_limit", "max_team_size")
SWITCHES = ("hold_reveal", "ladder", "is_public")
ROWS_SHOWN = PICTURES_SHOWN = 5
COLUMNS_SHOWN_AT_EACH_END = 250
FILE_ENDINGS = re.compile(
    r"(\.(csv|tsv|tab|txt|dat|data|jsonl?|ndjson|parquet|pq|xlsx|zip|tar|t?gz|bz2|xz|zst"
    r"|conllu?|np[yz]|rds|libsvm|svm|qrels))+$",
    re.IGNORECASE,
)


def upload(request: HttpRequest) -> HttpResponse:
    access.creator(request.user)
    form = TableForm(**post_data(request))
    if form.is_valid():
        with showing_refusals(form):
            table = drafts.upload_table(request.user, form.cleaned_data["table"])
            encoding = form.cleaned_data["encoding"]
            try:
                drafts.preview(table, encoding=encoding)
            except Refused:
                drafts.discard(table)
                raise
            carried = {"encoding": encoding, "course": request.GET.get("course")}
            query = {name: text for name, text in carried.items() if text}
            return redirect_with_message(
                request, "", reverse("configure", args=[table.pk], query=query)
            )
    context = {"form": form, "limit": settings.MAX_TABLE_BYTES}
    return render(request, "core/setup/upload.html", context)


def _guesses(look: FirstLook, sample: Table, *, ready: bool) -> Suggestion:
    if look.made and look.target and look.metric:
        return Suggestion(look.target, None, {look.target: look.metric})
    if look.outline and look.outline.file_column and sample.cells.num_columns > 1:
        sample = replace(sample, cells=sample.cells.drop_columns(look.outline.file_column))
    guess = suggest(with_plain_numbers(sample, sample.cells.column_names), ready=ready)
    target = look.target or guess.target
    metric = look.metric or guess.metrics[target]
    return replace(guess, target=target, metrics={**guess.metrics, target: metric})


def _prefill(plan: PlanForm, guess: Suggestion, sample: Table) -> None:
    """Add what only the page needs. For a wide table it is slow, so a valid form goes without."""
    metric = guess.metrics[guess.target]
    chosen: dict[str, Any] = {
        "target": guess.target,
        "metric": metric,
        "id_column": guess.id_column,
    }
    if guess.target in sample.cells.column_names:
        chosen |= written_as(metric, sample.with_lists_joined([guess.target]).cells[guess.target])
    plan.initial = {**chosen, **plan.initial}
    plan.misfits = unfit_by_column(sample.cells)


def _sample(table: Upload, reading: EncodingForm) -> tuple[FirstLook, str | None]:
    """The first rows, and the encoding that was asked for if they can be read in it."""
    if reading.is_valid() and (encoding := reading.cleaned_data["encoding"]):
        try:
            return drafts.preview(table, encoding=encoding, pictures=PICTURES_SHOWN), encoding
        except Refused:
            reading.add_error("encoding", f"The file cannot be read as {encoding}.")
    return drafts.preview(table, encoding=None, pictures=PICTURES_SHOWN), None


def _corners(cells: Any, guess: Suggestion) -> Any:
    """The first rows. Of a wide table, only their first, last and suggested columns."""
    names, end = cells.column_names, COLUMNS_SHOWN_AT_EACH_END
    shown = {*names[:end], *names[-end:], guess.target, guess.id_column}
    return cells.select([name for name in names if name in shown]).slice(0, ROWS_SHOWN)


def _title_from(file_name: str) -> str:
    return capfirst(FILE_ENDINGS.sub("", file_name).replace("_", " ").strip())


def configure(request: HttpRequest, upload_id: int) -> HttpResponse:
    table = drafts.own_upload(request.user, upload_id)
    reading = EncodingForm(request.GET, auto_id="reading_%s")
    look, encoding = _sample(table, reading)
    sample, outline = look.sample, look.outline
    ready, now = not (outline and outline.file_column) and is_solution(sample), timezone.now()
    if ready:
        sample = replace(sample, cells=sample.cells.drop_columns(sample.find(USAGE)))
        look, outline = FirstLook(sample), None
    columns = sample.cells.column_names
    initial = {"encoding": encoding, "file_column": outline and outline.file_column}
    plan = PlanForm(columns, ready=ready, initial=initial, **post_data(request))
    file_fields = outline and adapt_to_source(plan, outline, at_first=True)
    of_subjects = (name for subject in hooks.subjects() for name in subject.settings_at_creation)
    form = NewCompetitionForm(
        Competition(
            title="" if ready else _title_from(table.name),
            closes_at=(now + timedelta(days=14)).replace(hour=23, minute=59),
        ),
        only=(*ASKED, *SWITCHES, *of_subjects),
        **post_data(request),
    )
    form.offer_courses(table.owner, chosen=request.GET.get("course", ""))
    own = FilesForm(**post_data(request) if ready else {})
    if all([form.is_valid(), plan.is_valid(), own.is_valid() or not ready]):
        with showing_refusals(form):
            seat = drafts.create(
                table,
                slug=form.cleaned_data["slug"],
                plan=plan.plan(),
                ready=ready,
                course=form.cleaned_data.get("course", ""),
                attached=own.cleaned_data["attached"] if ready else (),
                now=now,
                **form.choices(),
            )
            return redirect_with_message(request, "", "manage", seat.competition.slug)
    guess = _guesses(look, sample, ready=ready)
    _prefill(plan, guess, sample)
    findings = [*encoding_findings(sample, hidden=()), *look.findings]
    doubts = [finding for finding in findings if finding.kind == "encoding"]
    in_doubt = request.GET.get("encoding") or sample.guessed_encoding or doubts
    shown = _corners(sample.cells, guess)
    context = {
        "upload": table,
        "column_count": len(columns),
        "columns": shown.column_names,
        "rows": [row.values() for row in shown.to_pylist()],
        "suggested": guess.metrics,
        "form": form,
        "plan": plan,
        "look": look,
        "pictures": [(one.caption, b64encode(one.png).decode()) for one in look.pictures],
        "file_fields": file_fields,
        "own": own,
        "reading": reading if in_doubt else None,
        "guessed": sample.guessed_encoding,
        "doubts": doubts,
        "notes": [finding for finding in findings if finding not in doubts],
    }
    return render(request, "core/setup/configure.html", context)


urlpatterns = [
    path("new/", upload, name="upload"),
    path("new/<int:upload_id>/", configure, name="configure"),
]
