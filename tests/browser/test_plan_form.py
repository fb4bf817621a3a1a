"""The form offers what fits the target, and builds the terms of a combined score."""

import pytest
from playwright.sync_api import expect

from competition.core.actions import drafts
from competition.models import Competition
from tests.browser.steps import look, press, sign_in
from tests.browser.tabs import tab
from tests.scoring.sources.every_form import coco_zip
from tests.world import person, table, upload, work


@pytest.mark.django_db(transaction=True)
def test_the_form_follows_the_target_and_the_kind_of_answer(chromium, live_server):
    organizer = person("organizer", organizer=True)
    sent = drafts.upload_table(organizer, upload(table(60).assign(colour=[*"rgb"] * 20)))

    with tab(chromium, live_server.url) as page:
        sign_in(page, live_server.url, organizer)
        page.goto(f"/new/{sent.pk}/")
        expect(page.locator("[name=metric] [value=f1]")).to_have_count(1)
        page.select_option("[name=target]", "colour")
        expect(page.locator("[name=metric] [value=f1]")).to_have_count(0)
        expect(page.locator("[name=query]")).to_be_hidden()
        expect(page.locator("[name=term_0_metric]")).to_be_hidden()
        page.select_option("[name=answer]", "Grades to rank by")
        page.select_option("[name=query]", "x")
        page.select_option("[name=answer]", "A mix of columns")
        for place, (metric, column) in enumerate([("roc_auc", "label"), ("r2", "amount")]):
            expect(page.locator(f"[name=term_{place + 1}_metric]")).to_be_hidden()
            page.select_option(f"[name=term_{place}_metric]", metric)
            page.check(f"[name=term_{place}_columns][value={column}]")
            page.fill(f"[name=term_{place}_weight]", "1/2")
        page.get_by_role("button", name="Make the draft").click()
        page.wait_for_url("**/manage/")
        work()
        page.goto("/c/file/manage/split/")
        expect(page.locator("[name=term_1_columns][value=amount]")).to_be_checked()

    terms = Competition.objects.get().revision.task.terms
    assert [(term.metric, term.weight) for term in terms] == [("roc_auc", 0.5), ("r2", 0.5)]


@pytest.mark.django_db(transaction=True)
def test_annotated_pictures_become_a_draft_with_what_the_form_suggests(chromium, live_server):
    organizer = person("organizer", organizer=True)
    sent = drafts.upload_table(organizer, upload(coco_zip()))

    with tab(chromium, live_server.url) as page:
        sign_in(page, live_server.url, organizer)
        page.goto(f"/new/{sent.pk}/")
        expect(page.get_by_text("20 pictures with their boxes as COCO JSON")).to_be_visible()
        expect(page.locator(".pictures img")).to_have_count(5)
        look(page, "annotated-form")
        press(page, "Make the draft")
        page.wait_for_url("**/manage/")
        work()
        page.goto("/c/file/data/")
        look(page, "annotated-data")

    task = Competition.objects.get().revision.task
    assert (task.targets, task.metric_name, task.params.box_format) == (
        ("boxes",),
        "map_boxes",
        "xywh",
    )
