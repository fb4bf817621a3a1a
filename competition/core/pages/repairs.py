"""Staff's view of teams and submissions, the repairs, and their log."""

from collections.abc import Callable
from functools import partial

from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.utils import timezone
from django.views.decorators.http import require_safe
from django_htmx.http import HttpResponseClientRefresh

from competition import access
from competition.access import Seat
from competition.core import hooks
from competition.core.actions import recovery, repairs
from competition.core.pages.forms.plans import RescoreForm
from competition.core.pages.forms.repairs import ExtensionForm, GrantForm, PutBackForm, RenameForm
from competition.core.reads import (
    audit_log,
    lost_files,
    submission_archive,
    submission_history,
    team_list,
)
from competition.core.responses import generated
from competition.core.rules import attempts, schedule
from competition.errors import NotFound
from competition.http.forms import ReasonForm
from competition.http.pages import (
    PageRequest,
    paginate,
    post_data,
    post_data_for,
    redirect_with_message,
    render_page,
    route,
    search_text,
    showing_refusals,
)
from competition.infra import dispatch
from competition.models import WAITING, Job, Role
from scoring.corrections import unfit_metrics


def teams(request: HttpRequest, seat: Seat) -> HttpResponse:
    found = team_list.teams(seat, search=search_text(request), by_name=True)
    return render_page(request, seat, "core/manage/teams.html", page=paginate(request, found))


def team(request: HttpRequest, seat: Seat, team_id: int) -> HttpResponse:
    subject, now = access.team(seat, team_id), timezone.now()
    offered: dict[str, tuple[type[ReasonForm], Callable[..., None]]] = {
        "grant": (GrantForm, repairs.grant_attempts),
        "extend": (ExtensionForm, partial(repairs.extend_deadline, now=now)),
        "rename": (RenameForm, repairs.rename_team),
        "disqualify": (ReasonForm, partial(repairs.set_disqualified, disqualified=True)),
        "reinstate": (ReasonForm, partial(repairs.set_disqualified, disqualified=False)),
    }
    initial = {"until": subject.extended_until, "team_name": subject.name}
    forms = {}
    for name, (form_class, repair) in offered.items():
        forms[name] = form = form_class(initial=initial, **post_data_for(request, name))
        if form.is_valid():
            with showing_refusals(form):
                repair(seat, team_id, **form.cleaned_data)
                return redirect_with_message(
                    request, "Done, and logged.", "repair_team", seat.competition.slug, team_id
                )
    page = paginate(request, submission_history.visible(seat, team_id=team_id))
    return render_page(
        request,
        seat,
        "core/manage/team.html",
        team=team_list.team(seat, team_id),
        attempts=attempts.attempts(seat.competition, subject, now=now),
        page=page,
        entries=submission_history.entries(seat.competition, page),
        **forms,
    )


def submissions(request: HttpRequest, seat: Seat) -> HttpResponse:
    found = submission_history.visible(seat, search=search_text(request))
    filters = (subject.submission_filter(seat, request.GET) for subject in hooks.subjects())
    if narrowed := next(filter(None, filters), None):
        found = found.filter(pk__in=narrowed.submission_ids)
    page = paginate(request, found)
    return render_page(
        request,
        seat,
        "core/manage/submissions.html",
        page=page,
        entries=submission_history.entries(seat.competition, page),
        lost=set(
            lost_files.unscorable_submissions(seat.competition.pk).values_list("pk", flat=True)
        ),
        narrowed=narrowed,
    )


def submission(request: HttpRequest, seat: Seat, submission_id: int) -> HttpResponse:
    subject = submission_history.visible(seat).filter(pk=submission_id).first()
    if subject is None:
        raise NotFound("There is no such submission.")
    form = ReasonForm(**post_data(request))
    repair = repairs.score_again if "again" in request.POST else repairs.withdraw
    if form.is_valid():
        with showing_refusals(form):
            repair(seat, submission_id, **form.cleaned_data)
            return redirect_with_message(
                request, "Done, and logged.", "all_submissions", seat.competition.slug
            )
    entry = submission_history.entry(seat.competition, subject)
    return render_page(request, seat, "core/manage/submission.html", entry=entry, form=form)


def lost_files_page(request: HttpRequest, seat: Seat) -> HttpResponse:
    slug = seat.competition.slug
    if request.POST.get("form") == "look":
        left = recovery.look_again(seat)
        told = f"Still lost: {left}." if left else "What waited for a file is taken up again."
        return redirect_with_message(request, told, "lost_files", slug)
    listed = []
    for loss in lost_files.still_needed(seat):
        form = None
        if entry := loss.submission:
            form = PutBackForm(**post_data_for(request, str(entry.id)))
            if form.is_valid():
                with showing_refusals(form):
                    recovery.put_back(seat, entry.id, form.cleaned_data["file"])
                    return redirect_with_message(
                        request, f"Submission #{entry.id} is back.", "lost_files", slug
                    )
        listed.append((loss, form))
    return render_page(request, seat, "core/manage/lost.html", losses=listed)


def rescore(request: PageRequest, seat: Seat) -> HttpResponse:
    job = dispatch.latest(seat.competition, Job.Kind.RESCORE)
    running = job is not None and job.status in WAITING
    if "dismiss" in request.POST:
        repairs.dismiss_rescore(seat)
        return redirect_with_message(request, "Dismissed.", "rescore", seat.competition.slug)
    if request.htmx and request.method == "GET":
        if not running:
            return HttpResponseClientRefresh()
        return render_page(request, seat, "core/setup/progress.html", job=job)
    revision = schedule.revision(seat.competition)
    task = revision.task
    initial = {"metric": task.metric_name, **task.params.to_json()}
    form = RescoreForm(initial=initial, **post_data(request))
    form.leave_out([*unfit_metrics(task), *revision.undefined_metrics])
    if form.is_valid():
        with showing_refusals(form):
            chosen = {name: form.cleaned_data[name] for name in ("metric", "labels", "reason")}
            repairs.rescore(seat, params=form.params(), **chosen)
            return redirect_with_message(request, "", "rescore", seat.competition.slug)
    return render_page(
        request, seat, "core/manage/rescore.html", form=form, job=job, running=running
    )


def audit_log_page(request: HttpRequest, seat: Seat) -> HttpResponse:
    return render_page(
        request, seat, "core/manage/log.html", page=paginate(request, audit_log.events(seat))
    )


@require_safe
def submissions_archive(request: HttpRequest, seat: Seat) -> StreamingHttpResponse:
    return generated.archive(lambda: submission_archive.build(seat))


urlpatterns = [
    route("manage/submissions.zip", submissions_archive, "submissions_archive", Role.ASSISTANT),
    route("manage/teams/", teams, "teams", Role.ASSISTANT),
    route("manage/teams/<int:team_id>/", team, "repair_team", Role.ASSISTANT),
    route("manage/submissions/", submissions, "all_submissions", Role.ASSISTANT),
    route(
        "manage/submissions/<int:submission_id>/", submission, "repair_submission", Role.ASSISTANT
    ),
    route("manage/lost-files/", lost_files_page, "lost_files", Role.ASSISTANT),
    route("manage/rescore/", rescore, "rescore", Role.ORGANIZER),
    route("manage/log/", audit_log_page, "audit_log", Role.ASSISTANT),
]
