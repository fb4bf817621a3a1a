"""A class from a Canvas export back to Canvas, by the pages alone."""

from urllib.parse import urlencode, urlsplit

from bs4 import BeautifulSoup

from tests.courses.classes import rows, unzipped
from tests.tabs import Tab, values
from tests.world import Contest, browser, person, upload

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Team,Quiz (17)
    Points Possible,,,,,,10.00
"One, Student",501,007,one@example.edu,Lab 1,Red,9.00
"Two, Student",502,008,two@example.edu,Lab 2,Blue,
"Student, Test",599,,3f2a9c,Lab 1,,
"""


def follow(tab, words):
    return tab.client.get(tab.page.find("a", string=lambda text: words in (text or ""))["href"])


def line_of(tab, name):
    (line,) = (row for row in tab.page.select("tbody tr") if name in row.text)
    return " ".join(line.text.split())


def test_from_roster_to_gradebook(db):
    contest, organizer, manage = Contest(), browser(person("organizer")), "/c/contest/manage/"
    tab = Tab(organizer, f"{manage}roster/")
    tab.page = BeautifulSoup(tab.send("file", file=upload(CANVAS)).text, "html.parser")
    assert "Added: 2" in tab.page.text
    tab.send("basis")
    invitations = rows(follow(Tab(organizer, f"{manage}students/"), "for a mail merge").content)

    invited = Tab(browser(person("one")), urlsplit(invitations[0]["link"]).path)
    assert "One, Student" in invited.page.select_one("form .notice, main .notice").text
    assert (
        "You are in, as “Red”." in invited.client.get(invited.send("accept", accept="on").url).text
    )
    contest.submit("one")

    tab = Tab(organizer, f"{manage}students/")
    assert "Submitted" in line_of(tab, "One, Student")
    assert "Not joined" in line_of(tab, "Two, Student")
    editor = Tab(organizer, f"{manage}gradebook/?preset=baselines").page.select_one("#scheme form")
    typed = values(editor) | {"p0-points": 8, "p0-base_points": 2}
    tab = Tab(organizer, f"{manage}gradebook/?{urlencode(typed, doseq=True)}")
    assert line_of(tab, "One, Student").endswith(" 10")
    saved = organizer.post(tab.address, values(tab.page.select_one("#editor")), follow=True)
    assert "Canvas and Moodle get final points only." in saved.text

    contest.reveal()
    tab = Tab(organizer, f"{manage}gradebook/")
    assert "Two, Student" not in follow(tab, "For Canvas").text
    tab.send("shown", reason="Never came.")
    assert follow(tab, "For Canvas").text.splitlines()[1:] == [
        "Points Possible,,,,,10",
        '"One, Student",501,007,one@example.edu,Lab 1,10',
        '"Two, Student",502,008,two@example.edu,Lab 2,0',
    ]
    archive = unzipped(follow(tab, "All submissions as a zip").streaming_content)
    last = rows(archive["manifest.csv"])[-1]
    assert (last["student_id"], last["private_score"]) == ("007", "1")
