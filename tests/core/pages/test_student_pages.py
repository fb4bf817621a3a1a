"""What a student's pages say is so, stays so, and agrees with the API."""

from datetime import timedelta

import pytest
from bs4 import BeautifulSoup
from django.utils import timezone

from competition.core.actions import joining, repairs, submissions, teams
from competition.core.reads import boards
from competition.errors import Conflict, OverLimit
from competition.infra import files
from competition.models import Participant, Submission, Team
from tests.core.pages.test_boards import polled
from tests.world import Contest, api, browser, later, person, upload

PAGE = "/c/contest/submissions/"
CALLS = "/api/v1/competitions/contest/"


def texts(response, selector):
    found = BeautifulSoup(response.text, "html.parser").select(selector)
    return [" ".join(element.text.split()) for element in found]


def button(response):
    found = BeautifulSoup(response.text, "html.parser").select_one("main a.primary")
    return found.text, found["href"]


def test_pages_and_calls_agree(db, noon):
    contest = Contest(max_team_size=3)
    contest.join("a", "b", "c", "d")
    for name, wrong in (("a", 4), ("a", 8), ("a", 6), ("b", 4), ("c", 2), ("d", 5)):
        entry = contest.submit(name, public_wrong=wrong, private_wrong=10 - wrong)
    contest.merge("a", "d")
    submissions.select_finals(contest.seat("a"), [entry.id], now=timezone.now())
    pages, calls = browser(person("a")), api(person("a"))

    for part in ("public", "private"):
        board, rows = pages.get("/c/contest/leaderboard/"), calls.get(f"{CALLS}leaderboard/{part}/")
        cells = (texts(board, f"tr[id] {cell}") for cell in (".rank", ".name", ".score"))
        assert [(int(r), team, float(s)) for r, team, s in zip(*cells, strict=True)] == [
            (row["rank"], row["team"], row["score"]) for row in rows.json()["results"]
        ]
        page = pages.get(PAGE)
        for call, selector in (("finals", "#standing li"), ("submissions", ".entries td.wraps")):
            listed = calls.get(f"{CALLS}{call}/").json()["results"]
            assert [text.split()[0] for text in texts(page, selector)] == [
                f"#{one['id']}" for one in listed
            ]
        left, rank = calls.get(f"{CALLS}attempts/").json()["left"], rows.json()["own"]["rank"]
        assert texts(page, "#standing dd") == [str(left), str(rank)]
        members = [text.split()[0] for text in texts(pages.get("/c/contest/team/"), ".plain li")]
        assert members == calls.get(f"{CALLS}team/").json()["members"] == ["a", "d"]
        if part == "public":
            contest.reveal()


def test_a_score_sent_from_code_appears_on_the_open_page(contest):
    client = browser(contest.join("student").user)
    poll = polled(client, PAGE)
    assert not texts(client.get(poll), "#history")

    contest.submit("student", public_wrong=4)

    assert texts(client.get(poll), "[data-label=Public]") == ["0.9"]


def test_the_limits_notice_ends_at_midnight(db, noon):
    contest = Contest(daily_limit=1)
    client = browser(contest.join("student").user)
    contest.submit("student")
    assert "They reset on 21 Mar" in texts(client.get(PAGE), "#blocked")[0]
    poll = polled(client, PAGE)

    with later(hours=13):
        assert texts(client.get(poll), "#blocked") == [""]


def test_no_reset_is_promised_after_the_deadline(db, noon):
    contest = Contest(daily_limit=1, closes_at=timezone.now() + timedelta(hours=2))
    client = browser(contest.join("student").user)
    contest.submit("student")

    with pytest.raises(OverLimit, match="No more come before the deadline"):
        contest.send("student")
    assert "21 Mar" not in client.get(PAGE).text


def test_a_pause_for_rejected_files_shows_beside_the_attempts_and_ends(contest, settings):
    settings.REJECTED_PER_HOUR = 1
    seat = contest.join("student")
    client = browser(seat.user)
    contest.submit("student", "nonsense")

    assert texts(client.get(PAGE), "#standing dd")[0] == "5 Paused"
    assert "is paused" in api(seat.user).get(f"{CALLS}attempts/").json()["blocked"]
    poll = polled(client, PAGE)
    with later(minutes=61):
        assert texts(client.get(poll), "#standing dd")[0] == "5"


def test_a_lost_answer_costs_one_attempt_and_another_file_another(contest):
    seat = contest.join("student")
    client = browser(seat.user)
    key = BeautifulSoup(client.get(PAGE).text, "html.parser").select_one("[name=key]")["value"]

    for description, wrong in (("", 1), ("Again", 1), ("Another", 2)):
        file = upload(contest.predictions(public_wrong=wrong))
        client.post(PAGE, {"file": file, "key": key, "description": description})

    assert [sent.description for sent in seat.team.submissions.order_by("pk")] == ["", "Another"]


def test_a_disqualified_student_is_told_on_every_page(contest):
    seat = contest.join("student")
    repairs.set_disqualified(contest.staff, seat.team.pk, disqualified=True, reason="Copied")

    for address in ("/", "/c/contest/", "/c/contest/leaderboard/", PAGE):
        assert "isqualified" in browser(seat.user).get(address).text


def test_a_dropped_student_is_told_at_home_and_at_the_door(contest):
    seat = contest.join("student")
    Participant.objects.filter(user=seat.user).update(active=False)

    for address in (
        "/",
        "/c/contest/",
        "/c/contest/join/",
        f"/join/{contest.competition.join_code}/",
    ):
        assert "You are no longer on" in browser(seat.user).get(address).text


def test_a_student_whose_final_is_lost_is_told(contest):
    client = browser(contest.join("student").user)
    entry = contest.submit("student")
    files.store().delete(Submission.objects.get(pk=entry.id).path)
    contest.reveal()

    for address in (PAGE, "/c/contest/leaderboard/"):
        assert f"lost the file of your submission #{entry.id}" in client.get(address).text


def test_a_stranger_learns_of_the_roster_before_the_rules(db):
    contest = Contest(roster_only=True)

    page = browser(person("stranger")).get(f"/join/{contest.competition.join_code}/").text

    assert ("admits only its roster" in page, "I accept" in page) == (True, False)


def test_a_refusal_has_a_button_for_what_to_do_next(db):
    contest = Contest(is_public=True)
    stranger, student = browser(person("stranger")), browser(contest.join("student").user)

    assert button(stranger.get(PAGE)) == ("Read the rules and join", "/c/contest/join/")
    assert button(stranger.get("/c/another/")) == ("Enter a join code", "/join/")
    assert button(browser().get("/join/WRONG/")) == ("Enter a join code", "/join/")
    assert button(student.get("/c/contest/manage/")) == ("Back to the competition", "/c/contest/")


def test_the_top_bars_sign_in_keeps_the_join_link(contest):
    link = f"/join/{contest.competition.join_code}/"

    page = BeautifulSoup(browser().get(link, follow=True).text, "html.parser")

    assert page.select_one(".topbar nav a")["href"].endswith(link.replace("/", "%2F"))


def test_names_that_look_alike_are_found_and_refused_as_twins(db, noon):
    contest = Contest(max_team_size=2)
    host, guest = contest.join("host"), contest.join("guest")
    teams.rename(guest, "L’Été")
    contest.submit("guest")

    with pytest.raises(Conflict, match="Another team"):
        joining.admit(person("third"), contest.competition, team_name="l'été")
    assert teams.invite(host, "l'été", now=timezone.now()).guest == guest.team
    assert [row.team for row in boards.Board(host, boards.Part.PUBLIC).search("'ét")] == ["L’Été"]


def test_stored_twins_keep_their_names_and_are_told_apart(db, noon):
    contest = Contest(max_team_size=2)
    host = contest.join("one", "two", "host")
    for old, new in (("one", "O'Neil"), ("two", "O’Neil")):
        Team.objects.filter(name=old).update(name=new)

    assert teams.rename(contest.seat("two"), "O’Neil").name == "O’Neil"
    assert teams.invite(host, "O’Neil", now=timezone.now()).guest == contest.seat("two").team


def test_a_submission_from_an_ended_session_is_said_not_to_be_received(contest):
    page = browser().post(PAGE, {"file": upload(contest.predictions())}, follow=True)

    assert "was not received" in page.text


def test_the_page_to_join_says_when_the_competition_is_over(contest):
    client, address = browser(person("newcomer")), f"/join/{contest.competition.join_code}/"
    assert "is over" not in client.get(address).text

    contest.reveal()

    assert "is over" in client.get(address).text
