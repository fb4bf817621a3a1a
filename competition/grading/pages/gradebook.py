"""The staff's gradebook: the scheme editor, the class's points, waivers and exports."""

import json
from hashlib import sha256
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.http import urlencode
from django.views.decorators.http import require_POST, require_safe

from competition.access import Seat
from competition.core.actions import lifecycle
from competition.core.reads import students
from competition.core.responses import generated
from competition.errors import Refused
from competition.grading.actions import scheme_edits, waivers
from competition.grading.pages.forms import WaiverForm
from competition.grading.pages.histograms import histogram
from competition.grading.pages.scheme_editor import KINDS, PRESETS, SchemeEditor
from competition.grading.reads import exports, gradebook, history
from competition.grading.reads.gradebook import Gradebook
from competition.grading.reads.hold_filter import filter_from_query
from competition.grading.rules import schemes
from competition.http import repeated_forms
from competition.http.pages import (
    paginate,
    redirect_with_message,
    render_page,
    route,
    search_text,
)
from competition.models import Competition, Role
from scoring.tables.messages import counted


def _stamp(competition: Competition) -> str:
    """A digest that changes with the scoring revision and with the saved scheme."""
    state = json.dumps([competition.revision_id, competition.grading], sort_keys=True)
    return sha256(state.encode()).hexdigest()[:12]


def _statistics(book: Gradebook) -> dict[str, Any]:
    points = [grade.points for grade in book.grades if grade.points is not None]
    if not points:
        return {}
    return {
        "mean": sum(points) / len(points),
        "full": sum(one >= (book.possible or 0) for one in points),
        "none": points.count(0),
        "bars": histogram(points, possible=book.possible or 0),
    }


def gradebook_page(request: HttpRequest, seat: Seat) -> HttpResponse:
    competition, saving, book = seat.competition, request.method == "POST", None
    sent, stamp = request.POST if saving else request.GET, _stamp(competition)
    names = schemes.baseline_names(competition)
    editor = SchemeEditor(sent, saved=schemes.stored(competition), names=names)
    if saving and sent.get("opened_on", stamp) != stamp:
        text = "The scores or the saved scheme have changed since you began. Check, then save."
        messages.warning(request, text)
        return redirect(
            f"{request.path}?{urlencode([*editor.sent_fields(), ('opened_on', stamp)])}"
        )
    if scheme := editor.scheme():
        try:
            if saving:
                scheme_edits.save_scheme(seat, scheme)
                return redirect_with_message(
                    request, "The scheme is saved.", "gradebook", competition.slug
                )
            book = gradebook.for_staff(seat, trying=scheme)
        except Refused as refusal:
            repeated_forms.allow_repeat()
            editor.show_refusal(refusal)
    previewing, book = book is not None, book or gradebook.for_staff(seat)
    return render_page(
        request,
        seat,
        "grading/gradebook.html",
        editor=editor,
        opened_on=sent.get("opened_on", stamp),
        presets=PRESETS,
        kinds=KINDS,
        previewing=previewing,
        unsaved=book.scheme != schemes.in_force(competition),
        stale=schemes.is_stale(competition),
        **_table_context(request, seat, book),
    )


def _table_context(request: HttpRequest, seat: Seat, book: Gradebook) -> dict[str, Any]:
    everybody, text = [grade.student for grade in book.grades], search_text(request)
    has_roster = any(student.entry_id for student in everybody)
    found = [grade for grade in book.grades if students.matches(grade.student, text)]
    if held := filter_from_query(request.GET, seat, book):
        found = [grade for grade in found if grade.student.key in held.students]
    changes = history.final_points_changes(seat.competition)
    changed = [one for one in changes if one.at.isoformat() == request.GET.get("changed")]
    if keys := {key for one in changed for key in one.students}:
        found = [grade for grade in found if keys.intersection(grade.student.known_as)]
    page = paginate(request, found)
    return {
        "book": book,
        "page": page,
        "narrowed": held,
        "changes": changes,
        "changed": changed,
        "from_two": any(grade.from_two_submissions for grade in page),
        "has_roster": has_roster,
        "not_importable": exports.why_not_importable(book),
        **_statistics(book),
    }


@require_POST
def show_points(request: HttpRequest, seat: Seat) -> HttpResponse:
    shown = "show" in request.POST
    lifecycle.edit(seat, now=timezone.now(), show_points=shown)
    text = "Students now see their points." if shown else "Students no longer see their points."
    return redirect_with_message(request, text, "gradebook", seat.competition.slug)


@require_POST
def waive(request: HttpRequest, seat: Seat) -> HttpResponse:
    form = WaiverForm(request.POST)
    if not form.is_valid():
        raise Refused(" ".join(str(one) for errors in form.errors.values() for one in errors))
    asked, waived = form.cleaned_data, "put_back" not in request.POST
    count = waivers.waive(seat, **asked, waived=waived)
    text = f"The hold is {'waived' if waived else 'back'} for {counted(count, 'student')}."
    here = ("grade", seat.competition.slug, asked["student"])
    return redirect_with_message(
        request, text, *(here if asked["student"] else ("gradebook", here[1]))
    )


@require_safe
def export(request: HttpRequest, seat: Seat, name: str) -> HttpResponse:
    return generated.sheet(exports.export(seat, name, part=request.GET.get("part", "")))


urlpatterns = [
    route("manage/gradebook/", gradebook_page, "gradebook", Role.ASSISTANT),
    route("manage/gradebook/shown/", show_points, "show_points", Role.ORGANIZER),
    route("manage/gradebook/waivers/", waive, "waive", Role.ORGANIZER),
    route("manage/gradebook/<str:name>", export, "export_gradebook", Role.ASSISTANT),
]
