"""Back brings an old page from the HTTP cache: Playwright turns the back/forward cache off."""

import pytest
from playwright.sync_api import expect

from competition.actions import accounts
from tests.browser.steps import press, ready, sign_in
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
