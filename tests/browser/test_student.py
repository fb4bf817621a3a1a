"""What the pages' scripts do for a student on a phone."""

import pytest
from playwright.sync_api import expect

from tests.browser.steps import polled, press, sign_in
from tests.browser.tabs import drop, tab
from tests.world import Contest, browser, upload, work


@pytest.mark.django_db(transaction=True)
def test_submitting_on_a_phone(chromium, live_server):
    contest = Contest(title="A competition with a title that runs on and on, over several lines")
    seat, content = contest.join("student"), contest.predictions().to_csv(index=False)
    with tab(chromium, live_server.url, viewport={"width": 320, "height": 640}) as page:
        sign_in(page, live_server.url, seat.user)
        page.clock.install()
        page.goto("/c/contest/submissions/")
        assert page.locator(".page").bounding_box()["y"] < 200

        def lose_the_answer(route):
            form = {"key": key, "file": upload(content)}
            browser(seat.user).post("/c/contest/submissions/", form)
            route.abort()

        key = page.input_value("[name=key]")
        page.route("**/submissions/", lose_the_answer, times=1)
        drop(page, "model.csv", content)
        press(page, "Submit")
        expect(page.locator("#trouble")).to_contain_text("counts only once")
        press(page, "Submit")
        expect(page.locator("#sent")).to_contain_text("Received as")
        assert seat.team.submissions.count() == 1
        assert page.input_value("[name=key]") != key

        drop(page, "other.csv", content)
        expect(page.locator("#sent")).to_be_empty()
        work()
        expect(polled(page.locator(".scored [data-label=Public]"))).to_have_text("1")
        expect(page.locator("[data-label=Validation]")).to_be_visible()

        select = f"Select as a final: #{seat.team.submissions.get().pk}"
        refusal = {"status": 409, "content_type": "text/plain", "body": "No room."}
        page.route("**/final/*", lambda route: route.fulfill(**refusal), times=1)
        press(page, select)
        expect(page.locator("#trouble")).to_have_text("No room.")
        press(page, select)
        expect(page.locator("#trouble")).to_be_hidden()

        press(page, "R")
        press(page, "Create a token and fill it in")
        expect(page.locator("[data-panel=r]", has_text="shk_")).to_be_visible()

        drop(page, "model.csv", content)
        token = page.locator("#send [name=csrfmiddlewaretoken]")
        token.evaluate("field => field.value = 'x'.repeat(64)")  # As after a sign-in elsewhere.
        press(page, "Submit")
        expect(page.get_by_text("was not received")).to_be_visible()
