"""Submitting, and the team's history."""

from hashlib import sha256
from typing import Any

from django.conf import settings
from django.http import FileResponse, HttpRequest, HttpResponse
from django.urls import path
from django.utils import timezone
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh, trigger_client_event

from competition import access
from competition.access import Seat
from competition.core import hooks
from competition.core.actions import submissions
from competition.core.pages import header, plots
from competition.core.pages.forms.submissions import SubmissionForm
from competition.core.reads import boards, submission_history, team_status
from competition.core.responses import downloads
from competition.core.rules import runs, schedule
from competition.http import receipt, repeated_forms
from competition.http.pages import (
    PageRequest,
    paginate,
    post_data,
    redirect_with_message,
    render_page,
    route,
    showing_refusals,
    url,
)
from competition.infra import links
from competition.models import Role

PLOTTED = 100


def _fingerprint(seat: Seat) -> str:
    return sha256(team_status.fingerprint(seat, now=timezone.now()).encode()).hexdigest()[:16]


def _own_row(seat: Seat) -> boards.Row | None:
    return boards.Board(seat, boards.deciding_part(seat.competition)).row_of(seat.team.pk)


def _is_delayed(entry: submission_history.SubmissionEntry) -> bool:
    return not entry.has_run and timezone.now() - entry.received_at > team_status.DELAYED_AFTER


def _history_context(request: HttpRequest, seat: Seat) -> dict[str, Any]:
    """The context of the part of the page that changes when a score arrives."""
    competition, now = seat.competition, timezone.now()
    seen = _fingerprint(seat)  # First, so that a change meanwhile is fetched by the next poll.
    own = submission_history.of_own_team(seat)
    page = paginate(request, own, 20)
    recent = submission_history.entries(competition, own[:PLOTTED])
    waiting = [entry for entry in recent if entry.waiting]
    is_open = schedule.is_open_for(competition, seat.team, now=now)
    context = {
        "seen": seen,
        "page": page,
        "entries": recent[:20]
        if page.number == 1
        else submission_history.entries(competition, page),
        "waiting": bool(waiting),
        "delayed": any(map(_is_delayed, waiting)),
        "is_open": is_open and not seat.is_staff and not seat.team.disqualified,
        "is_late": not seat.is_staff
        and schedule.is_in_late_window(competition, seat.team, now=now),
        "attempts": team_status.allowance(seat, now=now),
    }
    if competition.revision and not seat.is_staff:
        context["own"] = _own_row(seat)
        context["finals"] = submission_history.own_finals(seat)
        context["lost"] = team_status.lost_submission_ids(seat)
        context["plot"] = _plot(seat, recent)
    return context


def _plot(seat: Seat, newest_first: list[submission_history.SubmissionEntry]) -> plots.Plot | None:
    scored = [entry for entry in reversed(newest_first) if entry.status == "scored"]
    scores = {
        "Public": [entry.public_score for entry in scored],
        "Your validation": [entry.validation_score for entry in scored],
        "Private": [entry.private_score for entry in scored],
    }
    if submission_history.metric_changed(seat.competition):
        scores["Your validation"] = []
    return plots.by_submission(seat.competition, scores)


def submit(request: PageRequest, seat: Seat) -> HttpResponse:
    form = SubmissionForm(seat, **post_data(request))
    check = None
    if form.is_valid():
        with showing_refusals(form):
            now = receipt.received_at(request)
            if "check" in request.POST:
                check = submissions.check(seat, form.cleaned_data["file"], now=now)
            else:
                sent = submissions.submit(seat, now=now, **form.submission())
                if form.cleaned_data["key"]:
                    repeated_forms.allow_repeat()  # The key finds the same submission again.
                if request.htmx:
                    return trigger_client_event(outcome(request, seat, sent.pk), "accepted")
                return redirect_with_message(request, "", "submissions", seat.competition.slug)
    if request.htmx:
        answer = render_page(request, seat, "core/submissions/sent.html", form=form, check=check)
        if check:
            answer["Content-Location"] = url(seat, "checked", check.pk)
        return answer
    return render_page(
        request,
        seat,
        "core/submissions/submissions.html",
        form=form,
        check=check,
        limit=settings.MAX_SUBMISSION_BYTES,
        base_url=links.base_url(request),
        **_history_context(request, seat),
    )


def outcome(request: PageRequest, seat: Seat, submission_id: int) -> HttpResponse:
    """One submission's status. Once that is final, the response also updates the whole page."""
    seat, submission = access.submission(request.user, submission_id)
    entry = submission_history.entry(seat.competition, submission)
    output = submission_history.run_output(entry.id) if entry.has_run else ""
    run_page = hooks.kind_of(seat.competition).run_page
    if entry.has_run and run_page and not request.htmx:
        return render_page(request, seat, run_page, entry=entry, output=output)
    context: dict[str, Any]
    if entry.waiting and request.method == "GET":
        context = {"delayed": _is_delayed(entry)}
    else:
        twins = submission.team.submissions.filter(sha256=submission.sha256, pk__lt=submission.pk)
        context = {**_history_context(request, seat), "twin": twins.order_by("pk").first()}
    return render_page(
        request, seat, "core/submissions/outcome.html", entry=entry, output=output, **context
    )


def latest(request: HttpRequest, seat: Seat) -> HttpResponse:
    """The part that an open page polls for. While the team does nothing, only its rank changes."""
    if header.is_outdated(request, seat, now=timezone.now()):
        return HttpResponseClientRefresh()
    if "seen" in request.GET and request.GET["seen"] == _fingerprint(seat):
        return render_page(
            request, seat, "core/submissions/rank.html", own=_own_row(seat), polled=True
        )
    return render_page(
        request, seat, "core/submissions/live.html", **_history_context(request, seat)
    )


def checked(request: HttpRequest, seat: Seat, check_id: int) -> HttpResponse:
    check = access.check(request.user, check_id)
    place = runs.queue_positions(now=timezone.now()).get(check.pk) if check.team_id else None
    return render_page(request, seat, "core/submissions/check.html", check=check, place=place)


@require_POST
def toggle_final(request: PageRequest, seat: Seat, submission_id: int) -> HttpResponse:
    selected = "select" in request.POST
    submissions.set_final(seat, submission_id, selected=selected, now=timezone.now())
    repeated_forms.allow_repeat()
    return _after_change(request, seat)


@require_POST
def withdraw(request: PageRequest, seat: Seat, submission_id: int) -> HttpResponse:
    submissions.withdraw(seat, submission_id, now=timezone.now())
    return _after_change(request, seat)


def _after_change(request: PageRequest, seat: Seat) -> HttpResponse:
    if request.htmx:
        return latest(request, seat)
    return redirect_with_message(request, "", "submissions", seat.competition.slug)


def submitted_file(request: HttpRequest, submission_id: int) -> FileResponse:
    _, submission = access.submission(request.user, submission_id)
    return downloads.submitted_file(submission)


urlpatterns = [
    route("submissions/", submit, "submissions", Role.PARTICIPANT),
    route("submissions/latest/", latest, "latest", Role.PARTICIPANT),
    route("submissions/<int:submission_id>/final/", toggle_final, "toggle_final", Role.PARTICIPANT),
    route("submissions/<int:submission_id>/withdraw/", withdraw, "withdraw", Role.PARTICIPANT),
    route("submissions/<int:submission_id>/", outcome, "outcome", Role.PARTICIPANT),
    route("checks/<int:check_id>/", checked, "checked", Role.PARTICIPANT),
    path("submissions/<int:submission_id>/file", submitted_file, name="submitted_file"),
]
