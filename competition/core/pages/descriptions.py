"""The page on which an organizer describes files and columns."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from competition.access import Seat
from competition.core.actions import descriptions as actions
from competition.core.pages.forms.descriptions import DescriptionsForm, field_name
from competition.core.reads import descriptions
from competition.core.reads.descriptions import COLUMN, FILE
from competition.http.pages import (
    paginate,
    post_data,
    redirect_with_message,
    render_page,
    route,
    search_text,
    showing_refusals,
)
from competition.models import Role
from scoring.tables.messages import some

# A full page of the longest texts stays within the limits of a request's size and fields.
FIELDS_A_PAGE = 100


def describe(request: HttpRequest, seat: Seat) -> HttpResponse:
    entries, query = descriptions.entries(seat.competition, withheld=True), search_text(request)
    matching = [entry for entry in entries if query.casefold() in entry.name.casefold()]
    page = paginate(request, matching, FIELDS_A_PAGE)
    sent = [entry for entry in entries if field_name(entry) in request.POST]
    form = DescriptionsForm(sent if request.POST else list(page), **post_data(request))
    if form.is_bound and (lost := form.orphans()):
        told = f"Not saved, since the file or column is no longer there: {some(lost)}."
        messages.warning(request, told)
    if form.is_valid():
        with showing_refusals(form):
            actions.describe(seat, files=form.changes(FILE), columns=form.changes(COLUMN))
            here = reverse("describe", args=[seat.competition.slug])
            onward = f"{here}?{request.GET.urlencode()}" if request.GET else here
            return redirect_with_message(request, "Saved.", onward)
    return render_page(
        request,
        seat,
        "core/manage/descriptions.html",
        form=form,
        page=page,
        q=query,
        is_long=len(entries) > FIELDS_A_PAGE,
    )


urlpatterns = [route("manage/descriptions/", describe, "describe", Role.ORGANIZER)]
