"""A course's class list, and the pages about its people that the tour of all pages lacks."""

import pytest
from playwright.sync_api import expect

from competition.models import RosterEntry
from tests.browser.steps import look, press, ready, sign_in
from tests.browser.tabs import drop, tab
from tests.courses.classes import apply, class_list
from tests.courses.terms import Term
from tests.world import Contest, person

LIST = """Kuka,Tunnus,Team,Role,Quiz,Quiz,A_very_long_heading_over_an_assignment_with_no_break
student1,student1,A,Student,1,2,3
student2,student2,A,Student,1,2,3
Cy Lehr,cl3,,Teacher,,,
"""


@pytest.mark.django_db(transaction=True)
def test_a_roster_a_move_and_a_students_link(chromium, live_server):
    term = Term()
    term.add("first")
    apply(Contest("lone"), class_list(1, 2, 7))
    with tab(chromium, live_server.url) as page:
        sign_in(page, live_server.url, person("organizer"))
        page.goto("/courses/ml/manage/roster/")
        drop(page, "class.csv", LIST)
        page.get_by_text("The file's encoding").click()
        page.fill("[name=encoding]", "no such")
        press(page, "Preview the changes")
        ready(page.locator(".errorlist, .notice.error").first)
        look(page, "class-list-upload")
        page.fill("[name=encoding]", "")
        press(page, "Preview the changes")  # The file is still chosen.

        ready(page.get_by_label("Name", exact=True)).select_option(label="Kuka")
        page.get_by_label("Login").select_option(label="Tunnus")
        look(page, "class-list-columns")
        press(page, "Update the preview")
        ready(page.get_by_text("Left out: 1"))
        expect(page.get_by_label("A contest")).to_be_checked()
        look(page, "class-list-preview")
        page.get_by_label("Mail domain").fill("example.edu")
        page.keyboard.press("Enter")
        ready(page.get_by_text("student2@example.edu"))
        press(page, "Apply the roster")
        ready(page.get_by_text("The roster has 2 students"))
        look(page, "students")
        listed = RosterEntry.objects.filter(course__slug="ml", dropped=False).order_by("email")
        assert [line.email for line in listed] == ["student1@example.edu", "student2@example.edu"]
        assert page.go_back().request.method == "GET"
        expect(page.get_by_role("heading", name="Upload the class list")).to_be_visible()

        page.goto("/c/lone/manage/move/?course=ml")
        expect(page.get_by_text("Matched: 2", exact=True)).to_be_visible()
        look(page, "move")

        sign_in(page, live_server.url, person("student1"))
        page.goto(f"/invite/{term.tokens()['student1']}/")
        expect(page.get_by_role("button", name="Join the course")).to_be_visible()
        look(page, "link")
