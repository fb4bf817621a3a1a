"""A form's error keeps its chosen files."""

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from competition.core.actions import drafts
from competition.models.operations import Runner
from tests.browser.steps import press, sign_in
from tests.browser.tabs import tab
from tests.world import Contest, person, upload


def chosen(name, text):
    return {"name": name, "mimeType": "text/csv", "buffer": text.encode()}


@pytest.mark.django_db(transaction=True)
def test_files_stay_chosen(chromium, live_server):
    contest, organizer = Contest(), person("organizer")
    labels = contest.predictions().to_csv(index=False)
    solution = drafts.upload_table(organizer, upload(contest.solution()))
    Runner.objects.create(host="here", probed_at=timezone.now(), builds=True)

    def send_faulty(button):
        press(page, button)
        expect(page.locator(".errorlist, .notice.error").first).to_be_visible()
        assert page.locator("[type=file]").evaluate("input => input.files.length") == 1

    with tab(chromium, live_server.url) as page:
        sign_in(page, live_server.url, organizer)
        page.goto("/c/contest/manage/rescore/")
        page.set_input_files("[type=file]", chosen("labels.csv", labels))
        page.fill("[name=reason]", " ")
        send_faulty("Rescore everything")
        expect(page.locator("[name=beta]")).to_be_hidden()
        page.fill("[name=reason]", "Wrong labels")
        press(page, "Rescore everything")
        expect(page.get_by_role("heading", name="Rescoring")).to_be_visible()

        page.goto(f"/new/{solution.pk}/")
        page.set_input_files("[type=file]", chosen("train.csv", "id,label\n1,0\n"))
        page.fill("[name=title]", "Again")
        page.fill("[name=slug]", "contest")
        send_faulty("Make the draft")
        # The answer has replaced the form's fields, and a script still listens for the old ones.
        page.fill("[name=slug]", "again")
        press(page, "Make the draft")
        page.wait_for_url("**/c/again/manage/")
