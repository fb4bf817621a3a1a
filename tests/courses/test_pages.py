import html
import re
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from competition.core.actions import drafts
from competition.courses.actions import staff
from competition.grading.actions import scheme_edits
from competition.grading.rules.schemes import Kind, Scheme
from competition.models import Role
from tests.courses.classes import apply, class_list, enrol, entry, rows, statuses
from tests.world import browser, person, upload, work

MANAGE = "/c/contest/manage/"


@pytest.fixture
def organizer(contest):
    return browser(person("organizer"))


@pytest.fixture
def assistant(contest):
    token = staff.invite(contest.staff, Role.ASSISTANT).token
    return browser(staff.accept(person("assistant"), token, now=timezone.now()).user)


def hidden(page):
    found = re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', page.text)
    return {name: html.unescape(value) for name, value in found}


def preview(client, text):
    return client.post(f"{MANAGE}roster/", {"file": upload(text)})


def test_a_list_that_drops_most_of_the_class_says_so_and_needs_a_tick(contest, organizer):
    apply(contest, class_list(*range(1, 11)))
    page = preview(organizer, class_list(1))
    assert "This list drops 9 of your 10 students." in " ".join(page.text.split())

    assert "confirm" in organizer.post(f"{MANAGE}roster/apply/", hidden(page)).text
    assert not entry(contest, 2).dropped
    organizer.post(f"{MANAGE}roster/apply/", {**hidden(page), "allow_drops": "on"})
    assert entry(contest, 2).dropped


def test_a_stale_preview_is_shown_again_as_it_is_now(contest, organizer):
    page = preview(organizer, class_list(1))
    apply(contest, class_list(2))

    again = organizer.post(f"{MANAGE}roster/apply/", hidden(page))

    assert "since the preview" in again.text
    assert "Dropped: 1" in again.text
    organizer.post(f"{MANAGE}roster/apply/", hidden(again))
    assert statuses(contest) == {"student1": "not joined", "student2": "dropped"}


def test_a_bad_file_and_a_damaged_preview_are_explained(organizer):
    assert "on lines 2 and 3" in preview(organizer, class_list(1, 1)).text
    assert organizer.post(f"{MANAGE}roster/apply/", {"class_list": "x"}).status_code == 400


def test_names_stay_text(contest, organizer):
    text = "Name,ID,Team\n<b>x</b>,1,<b>y</b>\n"
    pages = [preview(organizer, text)]
    apply(contest, text)
    pages += [organizer.get(MANAGE + tail) for tail in ("students/", "gradebook/")]

    for page in pages:
        assert "&lt;b&gt;x" in page.text
        assert "<b>" not in page.text


def test_only_organizers_get_invitations(contest, organizer, assistant):
    apply(contest, class_list(1, 2))
    enrol(contest, 1)
    waiting = entry(contest, 2)

    (row,) = rows(organizer.get(f"{MANAGE}invitations.csv").content)
    assert row["link"] == f"http://testserver/invite/{waiting.token}/"
    for tail in ("invitations.csv", f"roster/{waiting.pk}/", "roster/"):
        assert assistant.get(MANAGE + tail).status_code == 403
    assert assistant.post(f"{MANAGE}roster/{waiting.pk}/reissue/").status_code == 403
    page = assistant.get(f"{MANAGE}students/")
    assert "student2" in page.text
    assert waiting.token not in page.text


def test_looking_at_an_invitation_spends_nothing(contest):
    apply(contest, class_list(1))
    link, student = f"/invite/{entry(contest, 1).token}/", browser(person("a"))

    assert browser().get(link).url.startswith("/accounts/signup/")
    assert "This invitation is for" in student.get(link).text
    assert student.post(link, {}).status_code == 200
    assert entry(contest, 1).user is None

    student.post(link, {"accept": "on", "team_name": "Mine"})
    assert contest.seat("a").team.name == "Mine"
    assert student.get(link).url == "/c/contest/"
    assert browser().get(link).url.startswith("/accounts/login/")
    assert browser(person("b")).get(link).status_code == 409


def test_a_replaced_link_is_dead(contest, organizer):
    apply(contest, class_list(1))
    old = entry(contest, 1)

    page = organizer.post(f"{MANAGE}roster/{old.pk}/reissue/", follow=True)

    assert f"/invite/{entry(contest, 1).token}/" in page.text
    assert browser().get(f"/invite/{old.token}/").status_code == 404


def test_staff_find_students_match_accounts_and_reset_passwords(contest, organizer, assistant):
    early = contest.join("early").user
    apply(contest, class_list(1, 2))

    def listed(**query):
        page = assistant.get(f"{MANAGE}students/", query).context["page"]
        return [student.name for student in page]

    assert listed(show="not on the roster") == ["early"]
    organizer.post(f"{MANAGE}roster/{entry(contest, 1).pk}/", {"user_id": early.pk})
    assert listed(show="no submission") == listed(q="EARLY 001") == ["student1"]
    assert listed(show="not joined") == ["student2"]
    page = assistant.post(f"{MANAGE}students/{early.pk}/reset-link/")
    assert "early" in browser().get(re.search(r"/reset/[^<]+", page.text)[0]).text


def test_the_pages_open_on_a_copy_whose_split_is_not_ready(contest, organizer):
    contest.reveal()
    scheme_edits.save_scheme(
        contest.staff, Scheme.single(Kind.LINEAR, points=1, zero_score=0, full_score=1)
    )
    now = timezone.now()
    drafts.copy(
        contest.staff, slug="next", title="Next", closes_at=now + timedelta(days=1), now=now
    )

    for tail in ("students/", "gradebook/", "gradebook/gradebook.xlsx", "submissions.zip"):
        assert organizer.get(f"/c/next/manage/{tail}").status_code == 200


def test_no_query_count_grows_with_the_class(contest, organizer):
    tails = ["students/", "gradebook/", "invitations.csv", "submissions.zip"]
    tails += [
        f"gradebook/gradebook{kind}" for kind in (".csv", ".xlsx", "-canvas.csv", "-moodle.csv")
    ]

    def count(request):
        with CaptureQueriesContext(connection) as queries:
            response = request()
            assert response.status_code == 200
            response.getvalue()
        return len(queries)

    def counts(numbers):
        apply(contest, class_list(*numbers), allow_drops=True)
        work()
        own = f"roster/{entry(contest, 1).pk}/"
        found = {tail: count(lambda t=tail: organizer.get(MANAGE + t)) for tail in [*tails, own]}
        return found, count(lambda: preview(organizer, class_list(*numbers)))

    apply(contest, class_list(1, 2))
    enrol(contest, 1, 2)
    contest.submit("student1")
    scheme_edits.save_scheme(contest.staff, Scheme.single(Kind.BASELINES, points=1))
    contest.reveal()
    small = counts([1, 2, 3])

    apply(contest, class_list(*range(1, 31)))
    enrol(contest, *range(3, 12))
    for number in range(2, 12):
        contest.send(f"student{number}")
    assert counts(range(1, 31)) == small
