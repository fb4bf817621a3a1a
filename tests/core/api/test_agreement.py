"""A page and its call give the same answer, and take the same input."""

import pytest

from competition.accounts.actions import accounts
from competition.core.actions import repairs
from competition.courses.actions import staff
from competition.models import Role
from tests.world import api, browser, person

PAGES, CALLS = "/c/contest/manage/", "/api/v1/competitions/contest/"


def test_the_page_and_the_call_list_the_same(contest):
    admin = accounts.create_administrator(
        accounts.setup_token(), username="admin", password="a long enough phrase"
    )
    staff.take_over(admin, contest.slug)
    staff.invite(contest.staff, Role.ASSISTANT)
    team = contest.join("bob", "ann").team
    contest.submit("ann")
    repairs.grant_attempts(contest.staff, team.pk, attempts=2, reason="A lost evening")
    viewer, caller = browser(admin), api(admin)

    for page, listed, call, fields in (
        (f"{PAGES}teams/", "page", f"{CALLS}teams/", "id name submissions granted disqualified"),
        (f"{PAGES}log/", "page", f"{CALLS}log/", "id actor text reason"),
        (f"{PAGES}staff/", "members", f"{CALLS}staff/", "user_id username"),
        (f"{PAGES}students/", "page", f"{CALLS}roster/", "name team status submissions"),
        ("/admin/?q=an", "page", "/api/v1/people/?q=an", "id username"),
        ("/account/", "tokens", "/api/v1/tokens/", "id name"),
    ):
        names = fields.split()
        shown = {tuple(getattr(row, n) for n in names) for row in viewer.get(page).context[listed]}
        given = {tuple(row[n] for n in names) for row in caller.get(call).json()["results"]}
        assert shown == given != set(), page


@pytest.mark.parametrize(("length", "granted"), [(2000, 2), (2001, 0)])
def test_a_reason_may_be_as_long_on_the_page_as_in_a_call(contest, length, granted):
    team, organizer = contest.join("ann").team, person("organizer")
    sent = {"attempts": 1, "reason": "x" * length}

    browser(organizer).post(f"{PAGES}teams/{team.pk}/", {**sent, "form": "grant"})
    api(organizer).post(f"{CALLS}teams/{team.pk}/grant/", sent)

    assert contest.seat("ann").team.granted == granted
