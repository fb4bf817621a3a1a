"""The Manage tab: staff's summary of a competition, and the organizer's controls."""

from dataclasses import replace
from datetime import timedelta

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from competition.access import Seat
from competition.core.actions import announcing, attachments, deletion, drafts, lifecycle
from competition.core.pages.forms.plans import FilesForm, SplitAgainForm
from competition.core.pages.forms.repairs import AnnouncementForm
from competition.core.pages.forms.settings import NewCompetitionForm, SettingsForm
from competition.core.pages.forms.sources import adapt_to_source
from competition.core.reads import announcements, attention, boards
from competition.core.reads.competition_status import reveal_status, turnout
from competition.core.rules import downloads, findings, schedule, split_questions
from competition.errors import Refused
from competition.http.forms import ConfirmForm, ReasonForm
from competition.http.pages import (
    post_data,
    post_data_for,
    redirect_with_message,
    render_page,
    route,
    showing_refusals,
)
from competition.infra import dispatch, links
from competition.models import Competition, DataFile, Job, Phase, Role
from scoring.leaks.findings import ALL_CLEAR
from scoring.splitting import Plan
from scoring.tasks.unfit_metrics import unfit_for


def _back(request: HttpRequest, seat: Seat, message: str) -> HttpResponse:
    return redirect_with_message(request, message, "manage", seat.competition.slug)


def summary(request: HttpRequest, seat: Seat) -> HttpResponse:
    competition, now = seat.competition, timezone.now()
    texts = SettingsForm(competition, only=("overview", "rules"), **post_data_for(request, "texts"))
    if texts.is_valid():
        with showing_refusals(texts):
            lifecycle.edit(seat, now=now, **texts.choices())
            if "launch" not in request.POST:
                return _back(request, seat, "Saved.")
            if competition.phase == Phase.LAUNCHED:
                return _back(request, seat, "Saved. It had been launched already.")
            reviewed = request.POST.get("reviewed", "")
            lifecycle.launch(
                seat,
                now=now,
                accept=request.POST.getlist("accept"),
                reviewed=int(reviewed) if reviewed.isdecimal() else None,
            )
            return _back(request, seat, "Launched. How students join is shown below.")
    news = AnnouncementForm(**post_data_for(request, "news"))
    if news.is_valid():
        with showing_refusals(news):
            announcing.announce(seat, news.cleaned_data["text"])
            return _back(request, seat, "The announcement is on the overview.")
    board = boards.Board(seat, boards.Part.PUBLIC)
    launched = competition.phase == Phase.LAUNCHED
    return render_page(
        request,
        seat,
        "core/manage/running.html" if launched else "core/setup/draft.html",
        texts=texts,
        news=news,
        attach=FilesForm(),
        report=competition.split.totals,
        asked=split_questions.open_question(competition),
        all_clear=ALL_CLEAR,
        blocking=findings.blocking(competition),
        findings=findings.for_draft(competition),
        ending=reveal_status(seat, now=now),
        files=competition.files.exclude(kind=DataFile.Kind.ARCHIVE).order_by("pk"),
        staying=list(filter(downloads.must_stay, downloads.attached(competition))),
        why_invalid=competition.phase == Phase.INVALID and downloads.why_invalid(competition),
        to_remove=downloads.blocking_files(competition),
        obstacles=downloads.launch_obstacles(competition)
        if competition.phase == Phase.DRAFT
        else [],
        baselines=board.baselines(),
        announcements=announcements.newest_first(seat),
        matters=[m for m in attention.items(seat, now=now) if m.route != "manage"],
        join_link=links.absolute(request, "join", competition.join_code),
        join_page=links.absolute(request, "enter_code"),
        turnout=turnout(seat),
        teams=len(board),
    )


def progress(request: HttpRequest, seat: Seat) -> HttpResponse:
    """The part that the Manage page polls for. A change of state reloads the page."""
    launched = seat.competition.phase == Phase.LAUNCHED
    state = schedule.state(seat.competition, now=timezone.now())
    # A draft can be reviewed once it is split, while a `DraftWait` still keeps it preparing.
    if request.GET.get("state") != (state if launched else seat.competition.phase):
        return HttpResponseClientRefresh()
    if launched:
        return render_page(
            request, seat, "core/manage/ending.html", ending=reveal_status(seat, now=timezone.now())
        )
    job = dispatch.latest(seat.competition, Job.Kind.PREPARE)
    return render_page(request, seat, "core/setup/progress.html", job=job)


def split(request: HttpRequest, seat: Seat) -> HttpResponse:
    current = seat.competition.split
    initial = SplitAgainForm.initial_for(Plan.from_json(current.plan))
    misfits = {
        column.name: unfit_for(column.distinct, numbered=column.kind == "number")
        for column in current.totals.columns
    }
    plan = SplitAgainForm(
        current.columns, ready=current.ready, initial=initial, misfits=misfits, **post_data(request)
    )
    file_fields = current.source and adapt_to_source(plan, current.source, at_first=False)
    if plan.is_valid():
        with showing_refusals(plan):
            drafts.split_again(seat, plan.plan())
            return _back(request, seat, "")
    return render_page(request, seat, "core/setup/split.html", plan=plan, file_fields=file_fields)


@require_POST
def remedy(request: HttpRequest, seat: Seat) -> HttpResponse:
    """One click that answers the split's question, or a finding of the leak check."""
    if seat.competition.phase == Phase.LAUNCHED:
        told = "It has been launched, so the split stays. Save any text that you had typed here."
        messages.warning(request, told)
        return redirect_with_message(request, "", "settings", seat.competition.slug)
    if choice := request.POST.get("answer"):
        drafts.answer(seat, job_id=request.POST.get("question", ""), choice=choice)
        return _back(request, seat, "")
    plan = Plan.from_json(seat.competition.split.plan)
    if columns := request.POST.getlist("drop"):
        plan = replace(plan, drop=tuple(dict.fromkeys([*plan.drop, *columns])))
    elif "fresh_ids" in request.POST:
        plan = replace(plan, keep_ids=False)
    elif "strip_tags" in request.POST:
        plan = replace(plan, strip_tags=True)
    else:
        plan = replace(plan, repeats_together=True)
    drafts.split_again(seat, plan)
    return _back(request, seat, "")


@require_POST
def change_files(request: HttpRequest, seat: Seat) -> HttpResponse:
    if name := request.POST.get("remove"):
        attachments.detach(seat, "".join(filter(str.isprintable, name)))
        return _back(request, seat, "The file is removed.")
    if name := "".join(filter(str.isprintable, request.POST.get("release", ""))):
        why = ReasonForm(request.POST)
        if not why.is_valid():
            raise Refused("Give a reason, for the audit log.")
        reviewed = request.POST.get("reviewed", "")
        attachments.release(seat, name, reason=why.cleaned_data["reason"], reviewed=reviewed)
        return _back(request, seat, f"Released: {name}.")
    form = FilesForm(**post_data(request))
    if not form.is_valid():
        raise Refused("Choose a file to attach.")
    added = attachments.attach(seat, form.cleaned_data["attached"])
    return _back(request, seat, f"Attached: {', '.join(file.name for file in added)}.")


@require_POST
def close(request: HttpRequest, seat: Seat) -> HttpResponse:
    now = timezone.now()
    extension = schedule.running_extension(lifecycle.close(seat, now=now), now=now)
    but = f", but for {extension}" if extension else ""
    return _back(request, seat, f"The competition is closed{but}.")


@require_POST
def reveal(request: HttpRequest, seat: Seat) -> HttpResponse:
    set_aside = "without_programs" in request.POST
    lifecycle.release_reveal(seat, now=timezone.now(), set_aside=set_aside)
    return redirect_with_message(request, "", "projector", seat.competition.slug)


@require_POST
def renew_code(request: HttpRequest, seat: Seat) -> HttpResponse:
    lifecycle.renew_join_code(seat)
    return _back(request, seat, "The old code and link no longer work.")


@require_POST
def retract(request: HttpRequest, seat: Seat, announcement_id: int) -> HttpResponse:
    announcing.retract(seat, announcement_id)
    return _back(request, seat, "The announcement is removed.")


def settings(request: HttpRequest, seat: Seat) -> HttpResponse:
    form = SettingsForm(seat.competition, **post_data(request))
    if form.is_valid():
        with showing_refusals(form):
            lifecycle.edit(seat, now=timezone.now(), **form.choices())
            return redirect_with_message(request, "Saved.", "settings", seat.competition.slug)
    return render_page(request, seat, "core/manage/settings.html", form=form)


def copy(request: HttpRequest, seat: Seat) -> HttpResponse:
    now = timezone.localtime()
    template = Competition(
        title=seat.competition.title,
        closes_at=(now + timedelta(days=120)).replace(hour=23, minute=59),
    )
    form = NewCompetitionForm(template, only=("title", "closes_at"), **post_data(request))
    if form.is_valid():
        with showing_refusals(form):
            return _back(request, drafts.copy(seat, now=now, **form.cleaned_data), "")
    return render_page(request, seat, "core/setup/copy.html", form=form)


def delete(request: HttpRequest, seat: Seat) -> HttpResponse:
    form = ConfirmForm(seat.competition.slug, **post_data(request))
    if form.is_valid():
        with showing_refusals(form):
            deletion.delete_competition(seat, **form.cleaned_data)
            return redirect_with_message(request, f"“{seat.competition.title}” is deleted.", "home")
    return render_page(request, seat, "core/manage/delete.html", form=form)


urlpatterns = [
    route("manage/", summary, "manage", Role.ASSISTANT),
    route("manage/progress/", progress, "progress", Role.ASSISTANT),
    route("manage/announcements/<int:announcement_id>/", retract, "retract", Role.ASSISTANT),
    route("manage/split/", split, "split", Role.ORGANIZER),
    route("manage/remedy/", remedy, "remedy", Role.ORGANIZER),
    route("manage/files/", change_files, "change_files", Role.ORGANIZER),
    route("manage/close/", close, "close", Role.ORGANIZER),
    route("manage/reveal/", reveal, "reveal", Role.ORGANIZER),
    route("manage/code/", renew_code, "renew_code", Role.ORGANIZER),
    route("manage/settings/", settings, "settings", Role.ORGANIZER),
    route("manage/copy/", copy, "copy", Role.ORGANIZER),
    route("manage/delete/", delete, "delete", Role.ORGANIZER),
]
