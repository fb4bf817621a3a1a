"""The organizer says how a class list is read, on the page and by the API."""

import json

import pytest
from bs4 import BeautifulSoup

from tests.calls import Calls
from tests.courses.classes import apply, rows
from tests.tabs import values
from tests.world import browser, person, upload

ROSTER = "/c/contest/manage/roster/"
UNKNOWN = "Kuka,Tunnus,Pari,Muu\nAna Kohl,ak1,Red,x\nBo Wirt,bw2,Red,y\n"
CANVAS = "Student,ID,SIS Login ID,Team\nPoints Possible,,,\nAna Kohl,501,ak1,Red\n"
CYRILLIC = "Name,ID\nИван Петров,1\n".encode("cp1251")


@pytest.fixture
def organizer(contest):
    return browser(person("organizer"))


def send(organizer, page, **typed):
    """Send the preview's form as it stands. A column is chosen by its heading."""
    form = BeautifulSoup(page.text, "html.parser").find(attrs={"name": "class_list"}).parent
    for name, text in typed.items():
        if select := form.find("select", attrs={"name": name}):
            typed[name] = select.find("option", string=text)["value"]
    return organizer.post(form["action"], {**values(form), **typed})


def stored(contest, *fields):
    return list(contest.competition.course.roster.order_by("pk").values_list(*fields))


def test_columns_are_chosen_where_none_was_recognized(contest, organizer):
    page = organizer.post(ROSTER, {"file": upload(UNKNOWN)})
    page = send(organizer, page, name="Kuka", reread="")
    assert "Names alone cannot tell" in page.text

    page = send(organizer, page, login="Tunnus", team="Pari", reread="")
    assert "Columns ignored: <code>Muu</code>." in " ".join(page.text.split())
    send(organizer, page)

    assert stored(contest, "name", "login", "team_name")[1] == ("Bo Wirt", "bw2", "Red")
    assert (contest.competition.roster_only, contest.competition.teams_fixed) == (True, True)


def test_a_changed_choice_is_previewed_before_it_is_applied_and_ticks_stay(contest, organizer):
    page = organizer.post(ROSTER, {"file": upload(CANVAS)})
    assert "a login but no address for 1 of 1" in page.text

    page = send(organizer, page, mail_domain="no domain", roster_only=[])
    assert "Give a domain" in page.text
    assert 'value="no domain"' in page.text
    page = send(organizer, page, mail_domain="@example.edu", team="None")
    assert stored(contest, "email") == []
    send(organizer, page)

    assert stored(contest, "email", "team_name") == [("ak1@example.edu", "")]
    assert not contest.competition.roster_only


def test_somebody_who_was_left_out_is_listed_and_can_be_let_in(contest, organizer):
    page = organizer.post(ROSTER, {"file": upload("Name,ID,Role\na,1,Coder\nb,2,Designer\n")})
    assert "Role: Designer" in page.text

    send(organizer, send(organizer, page, role="None"))

    assert stored(contest, "name") == [("a",), ("b",)]


def test_a_gradebook_too_large_for_a_form_is_still_applied(contest, organizer, settings):
    grades = [[str(hash((n, k)) % 10**9) for k in range(100)] for n in range(20)]
    lines = [",".join(["Name", *(f"Quiz {k}" for k in range(100)), "ID"])]
    lines += [",".join([f"s{n}", *grades[n], str(n)]) for n in range(20)]
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 8000

    send(organizer, organizer.post(ROSTER, {"file": upload("\n".join(lines))}))

    assert stored(contest, "name", "student_id")[-1] == ("s19", "19")


def test_the_page_takes_an_encoding(contest, organizer):
    page = organizer.post(ROSTER, {"file": upload(CYRILLIC), "encoding": "russian"})
    assert "There is no encoding" in page.text

    send(organizer, organizer.post(ROSTER, {"file": upload(CYRILLIC), "encoding": "cp1251"}))

    assert stored(contest, "name") == [("Иван Петров",)]


def test_garbled_names_are_shown_and_never_applied_unseen(contest, organizer):
    garbled, api = "Иван Петров".encode("cp1251").decode("cp1252"), Calls("organizer")

    assert f"garbled: “{garbled}”" in organizer.post(ROSTER, {"file": upload(CYRILLIC)}).text
    assert garbled in api.form("roster/", file=upload(CYRILLIC), dry_run="true")["notes"][0]
    assert "encoding" in api.form("roster/", file=upload(CYRILLIC), expect=400)["fields"]
    assert api.form("roster/", file=upload("Name,ID\nZoë Müller,1\n".encode("cp1252")))["applied"]


def test_the_api_takes_the_same_choices(contest):
    organizer = Calls("organizer")
    text = "Kuka,Tunnus,Muu,Status\nИван,ip1,x,\nCy,cy2,y,Suspended\n".encode("cp1251")

    answer = organizer.form(
        "roster/",
        file=upload(text),
        columns=json.dumps({"name": "Kuka", "login": "Tunnus"}),
        mail_domain="example.edu",
        encoding="cp1251",
    )

    assert answer["ignored_columns"] == ["Muu"]
    assert answer["left_out"] == [{"line": 3, "name": "Cy", "reason": "Status: Suspended"}]
    (row,) = rows(organizer.get("invitations.csv"))
    assert (row["name"], row["login"], row["email"]) == ("Иван", "ip1", "ip1@example.edu")


def test_the_api_names_the_choice_that_is_wrong(contest):
    organizer = Calls("organizer")
    wrong = [("columns", text) for text in ("{", "[]", '{"name": 1}', '{"age": "ID"}')]
    wrong += [("columns", '{"name": "Nobody"}'), ("mail_domain", "a b"), ("encoding", "zip")]

    for field, text in wrong:
        answer = organizer.form("roster/", file=upload(CANVAS), expect=400, **{field: text})
        assert list(answer["fields"]) == [field]


@pytest.mark.parametrize(
    ("before", "text"),
    [
        ({"name": "Ana Kohl", "login": "#ak1"}, "OrgDefinedId,Username,Name\n#11,#ak1,Ana Kohl\n"),
        (
            {"name": "Ana", "email": "ana@example.edu"},
            "Prénom,Nom de famille,Numéro d'identification,Courriel\nAna,Kohl,11,ana@example.edu\n",
        ),
        ({"name": "Ana Kohl", "student_id": "11"}, "Name,ID,ID-Nummer\nAna Kohl,11,99\n"),
    ],
)
def test_a_roster_that_an_earlier_version_read_matches_its_people(contest, before, text):
    entry = contest.competition.course.roster.create(**before)

    apply(contest, text)

    assert stored(contest, "pk", "name", "student_id") == [(entry.pk, "Ana Kohl", "11")]
