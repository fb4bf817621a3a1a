"""The staff's pages say what is so, and how to go on."""

from datetime import timedelta

import pytest
from bs4 import BeautifulSoup
from django.utils import timezone

from competition.core.actions import lifecycle, repairs
from competition.core.reads import attention, boards
from competition.courses.actions import staff
from competition.models import Job, Role, Status
from scoring.metrics import Params
from tests.courses.classes import apply, class_list, rows
from tests.tabs import Tab
from tests.world import Contest, api, browser, person, table, upload, work

MANAGE = "/c/contest/manage/"


@pytest.fixture
def organizer(contest):
    return browser(person("organizer"))


def appoint(contest, name, role):
    token = staff.invite(contest.staff, role).token
    return staff.accept(person(name), token, now=timezone.now()).user


def rescore(contest, metric="accuracy", labels=None, **params):
    file = None if labels is None else upload(labels)
    repairs.rescore(contest.staff, metric=metric, params=Params(**params), labels=file, reason="x")
    work()


def test_the_gradebook_marks_scores_that_come_from_two_submissions(contest, organizer):
    contest.join("ann", "bob")
    lucky, sound = contest.submit("ann", private_wrong=9), contest.submit("ann", public_wrong=3)
    contest.submit("bob")
    contest.reveal()

    assert organizer.get(f"{MANAGE}gradebook/").text.count("other*") == 1
    ann, _ = rows(organizer.get(f"{MANAGE}gradebook/gradebook.csv").content)
    assert (ann["public_submission"], ann["private_submission"]) == (str(lucky.id), str(sound.id))


def test_a_rescore_is_announced_as_what_it_changed(contest):
    contest.join("ann")
    contest.submit("ann", public_wrong=3)
    rescore(contest)
    rescore(contest, "f1")
    contest.reveal()
    rescore(contest, "f1", contest.predictions())
    rescore(contest, "f1", positive="0")
    rescore(contest, "accuracy", contest.predictions(public_wrong=1))

    (before,) = contest.competition.announcements.all()
    assert before.text.startswith("Everything was rescored by F1")
    assert [c.text for c in boards.Board(contest.staff, boards.Part.PRIVATE).corrections()] == [
        "Everything was rescored with other settings of the metric.",
        "Everything was rescored with corrected labels and by Accuracy.",
    ]


@pytest.mark.parametrize("by_call", [False, True])
def test_a_refused_rescore_can_be_dismissed(contest, organizer, by_call):
    def matters():
        return [matter.route for matter in attention.items(contest.staff, now=timezone.now())]

    rescore(contest, "roc_auc")
    assert "rescore" in matters()

    if by_call:
        api(person("organizer")).delete("/api/v1/competitions/contest/rescore/")
    else:
        Tab(organizer, f"{MANAGE}rescore/").send("dismiss", dismiss="")

    assert "rescore" not in matters()
    assert "cannot score the files" in organizer.get(f"{MANAGE}log/").text


def test_the_close_and_the_wait_name_an_extension_and_follow_it(contest, organizer):
    team, now = contest.join("ann").team, timezone.now()
    assert "within seconds" in organizer.get(MANAGE).text
    until = now + timedelta(days=8)
    repairs.extend_deadline(contest.staff, team.pk, until=until, reason="Ill", now=now)
    # A later deadline covers the extension, until an early close uncovers it.
    lifecycle.edit(contest.staff, now=now, closes_at=now + timedelta(days=9))

    page = organizer.get(MANAGE).text
    assert ("within seconds" in page, "the extension of “ann”" in page) == (False, True)
    assert "closed, but for the extension" in organizer.post(f"{MANAGE}close/", follow=True).text
    assert "“ann”" in organizer.get(f"{MANAGE}progress/?state=closed").text
    repairs.extend_deadline(contest.staff, team.pk, until=None, reason="Well", now=now)
    assert "“ann”" not in organizer.get(f"{MANAGE}progress/?state=closed").text


def test_a_failed_reveal_says_why(contest, organizer):
    contest.close()
    contest.competition.jobs.create(
        kind=Job.Kind.REVEAL, status=Status.FAILED, problems=["No room"]
    )

    for address in (MANAGE, f"{MANAGE}progress/?state=closed"):
        assert "No room" in organizer.get(address).text


def test_a_reveal_that_is_asked_for_again_is_logged_once(db):
    contest = Contest(hold_reveal=True)
    contest.close()

    for _ in range(4):
        lifecycle.release_reveal(contest.staff, now=timezone.now())

    assert contest.competition.events.filter(text="Released the reveal.").count() == 1


def test_open_links_end_only_with_somebody_who_saw_them_and_not_in_silence(contest, organizer):
    assistant = appoint(contest, "assistant", Role.ASSISTANT)
    colleague = appoint(contest, "colleague", Role.ORGANIZER)
    staff.invite(contest.staff, Role.ASSISTANT)

    organizer.post(f"{MANAGE}staff/{assistant.pk}/remove/")
    assert "which end too" in organizer.get(f"{MANAGE}staff/").text
    page = organizer.post(f"{MANAGE}staff/{colleague.pk}/remove/", follow=True)

    assert "1 open staff link ended too" in page.text
    assert not contest.competition.course.staff_invitations.exists()


def test_a_refused_reset_link_says_who_can_help(contest):
    student = contest.join("ann").user
    Contest("other", organizer="stranger").join("ann")
    assistant = browser(appoint(contest, "assistant", Role.ASSISTANT))

    page = assistant.post(f"{MANAGE}students/{student.pk}/reset-link/")

    assert page.status_code == 403
    assert "Ask the administrator" in page.text
    assert "Back to the students" in page.text


@pytest.mark.parametrize(
    ("page", "kept"),
    [("students/", "show=not+joined"), ("gradebook/", "kind=baselines&points=3")],
)
def test_next_keeps_the_filter_and_the_preview(contest, organizer, page, kept):
    apply(contest, class_list(*range(51)))

    shown = BeautifulSoup(organizer.get(f"{MANAGE}{page}?{kept}").text, "html.parser")

    assert shown.select_one("[rel=next]")["href"] == f"?{kept}&page=2"


def test_a_time_split_names_its_cuts_and_owns_up_to_its_shares(db):
    months = table(210).assign(month=[f"2024-0{1 + n % 3}-01" for n in range(210)])
    plan = {"method": "time", "by": "month", "shares": (80, 10, 10)}
    Contest(data=months, plan=plan, launch=False)

    page = " ".join(browser(person("organizer")).get(MANAGE).text.split())

    assert "came out 33/33/33, not 80/10/10" in page
    assert "Nothing found" not in page
    assert "by “month”" in page
    assert "Public starts at 2024-02-01, and private at 2024-03-01." in page


def test_text_that_a_colleague_wrote_meanwhile_is_shown_before_it_is_replaced(db):
    contest, organizer = Contest(launch=False), browser(person("organizer"))
    first, second = Tab(organizer, MANAGE), Tab(organizer, MANAGE)
    first.send("overview", overview="first text", launch="")

    clash = second.send("overview", overview="second text", launch="")
    assert "which is: first text" in clash.text
    assert contest.competition.overview == "first text"
    second.page = BeautifulSoup(clash.text, "html.parser")
    second.send("overview", form="texts")
    assert contest.competition.overview == "second text"
