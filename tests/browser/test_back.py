"""Back brings an old page from the HTTP cache: Playwright turns the back/forward cache off."""

import pytest
from playwright.sync_api import expect

from competition.accounts.actions import accounts
from competition.grading.actions import marks, scheme_edits
from competition.grading.rules import schemes
from competition.grading.rules.schemes import Kind, Scheme, SchemePart
from tests.browser.steps import look, press, ready, sign_in
from tests.browser.tabs import tab
from tests.world import Contest


@pytest.mark.django_db(transaction=True)
def test_a_page_that_back_has_brought_never_gets_an_old_answer(chromium, live_server):
    contest = Contest()
    user = contest.join("student").user
    number = contest.submit("student").id
    with tab(chromium, live_server.url) as page:
        sign_in(page, live_server.url, user)
        page.goto("/c/contest/")  # It sets a cookie, by which cached pages vary.
        page.goto("/c/contest/submissions/")
        csrf = page.locator("#from-code [name=csrfmiddlewaretoken]")
        first = csrf.input_value()
        ready(page.locator(f"#final-{number}", has_text="Select as")).click()
        ready(page.locator(f"#slot-{number}", has_text="Unselect")).click()
        press(page, "Create a token and fill it in")
        expect(page.get_by_text("Your new token")).to_be_visible()
        accounts.revoke_all_tokens(user)
        page.goto("/c/contest/rules/")
        page.go_back()
        assert csrf.input_value() == first

        ready(page.locator(f"#final-{number}", has_text="Select as")).click()
        expect(page.locator(f"#final-{number}")).to_have_text("Unselect")
        assert user.submissions.get().selected
        press(page, "Create a token and fill it in")
        expect(page.get_by_text("not done again")).to_be_visible()
        assert "shk_" not in page.content()

        page.goto("/account/")
        form = ready(page.locator("form:has([name=name])"))
        form.locator("[name=name]").fill("Laptop")
        # The second click comes once the server has answered, but before the answer is shown.
        held = []
        page.route("**/account/", lambda route: held.append((route, route.fetch())), times=1)
        form.locator("button").evaluate("b => { b.click(); setTimeout(() => b.click(), 300); }")
        page.wait_for_timeout(600)
        [(route, answer)] = held
        route.fulfill(response=answer)
        expect(page.get_by_text("shk_").first).to_be_visible()
        assert user.tokens.count() == 1


@pytest.mark.django_db(transaction=True)
def test_what_staff_have_typed_is_not_lost(chromium, live_server):
    contest = Contest()
    ann = contest.join("ann")
    parts = tuple(SchemePart(Kind.MARKED, points=10, name=name) for name in ("Report", "Talk"))
    scheme_edits.save_scheme(contest.staff, Scheme(parts))
    with tab(chromium, live_server.url) as page:
        sign_in(page, live_server.url, contest.staff.user)
        page.goto("/c/contest/manage/hand-ins/")
        points, comments = page.get_by_label("Report, of 10"), page.get_by_label("Comment")
        ready(points).fill("7.5")
        comments.first.fill("Clear")
        page.get_by_role("link", name="ann", exact=True).click()
        page.wait_for_url(f"**/hand-ins/{ann.team.pk}/")
        page.go_back()
        assert ready(points).input_value() == "7.5"

        marks.set_mark(contest.staff, ann.team.pk, part="Report", points=3)
        page.reload()
        expect(page.get_by_text("would replace a newer entry: “3”")).to_be_visible()
        look(page, "unsent-marks")
        press(page, "Save the marks")
        expect(page.get_by_text("Marks changed: 1")).to_be_visible()
        assert (ready(points).input_value(), comments.first.input_value()) == ("7.5", "Clear")
        assert page.locator(".unsent").count() == 0

        page.goto(f"/c/contest/manage/gradebook/students/user-{ann.user.pk}/")
        ready(comments.last).fill("For the talk alone")
        page.reload()
        assert ready(comments.first).input_value() == "Clear"
        assert comments.last.input_value() == "For the talk alone"

        page.goto("/c/contest/manage/gradebook/?preset=report")
        ready(page.get_by_label("Best mark")).fill("20")
        page.keyboard.press("Enter")
        ready(page.get_by_text("This is a preview."))
        assert "csrf" not in page.url
        page.get_by_label("Best mark").fill("30")
        look(page, "edited-preview")
        press(page, "Save this scheme")
        expect(page.get_by_text("The scheme is saved.")).to_be_visible()
        assert schemes.stored(contest.competition).parts[0].points == 30


@pytest.mark.django_db(transaction=True)
def test_a_double_click_on_a_form_that_uploads_sends_it_once(chromium, live_server):
    with tab(chromium, live_server.url) as page:
        sign_in(page, live_server.url, Contest().staff.user)
        page.goto("/c/contest/manage/rescore/")
        sent = []
        page.on("request", lambda request: sent.append(request.method))
        ready(page.get_by_label("Reason")).fill("Fairer")

        page.get_by_role("button", name="Rescore").evaluate("b => { b.click(); b.click(); }")

        expect(page.get_by_role("heading", name="Rescoring")).to_be_visible()
        assert sent.count("POST") == 1
