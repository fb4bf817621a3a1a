from dataclasses import replace
from datetime import timedelta
from importlib import import_module
from types import SimpleNamespace

import numpy as np
import pytest
from django.apps import apps
from django.db import connection
from django.urls import reverse
from django.utils import timezone

from competition.core.actions import deletion, drafts, lifecycle, repairs, submissions
from competition.core.rules import findings
from competition.errors import Conflict, Forbidden
from competition.kaggle import actions as staging
from competition.models import Split
from scoring.leaks.tags import read_tags
from scoring.metrics import Params
from scoring.splitting import Plan
from tests.tagged import PICTURES
from tests.world import Contest, api, browser, later, person, table, upload, work
from tests.zips import unzipped, zipped

pytestmark = pytest.mark.django_db
CLOSED = "Practice is closed. A copy"


def copy(contest, slug):
    """Make a copy, which `contest` then stands for."""
    now = timezone.now()
    drafts.copy(contest.staff, slug=slug, title=slug, closes_at=now + timedelta(days=9), now=now)
    work()
    contest.slug = slug


def ready(contest, slug, rows, attached):
    """Make a ready draft, which `contest` then stands for, and return its solution."""
    usage, now = np.random.default_rng(0).choice(["Public", "Private"], len(rows)), timezone.now()
    solution = rows[["id", "label"]].assign(Usage=usage)
    drafts.create(
        drafts.upload_table(person("organizer"), upload(solution)),
        slug=slug,
        plan=Plan(("label",), "accuracy"),
        ready=True,
        attached=[attached],
        now=now,
        title="Ready",
        closes_at=now + timedelta(days=1),
    )
    work()
    contest.slug = slug
    return solution


def flip(contest, place):
    """Ask for one test label to be corrected."""
    line = contest.solution()[place : place + 1].drop(columns="Usage")
    labels = upload(line.assign(label=1 - line.label))
    repairs.rescore(contest.staff, metric="accuracy", params=Params(), labels=labels, reason="Typo")


def hidden(contest, column="label"):
    return contest.released("test.csv").merge(contest.solution()).set_index("row")[column].to_dict()


def test_train_stays_train_and_corrections_last_through_splits_and_copies():
    contest = Contest()
    contest.reveal()
    flip(contest, 0)
    with pytest.raises(Conflict, match="rescore is under way"):
        copy(contest, "second")
    work()
    labels, usage = hidden(contest), hidden(contest, "Usage")

    copy(contest, "second")
    assert hidden(contest) == labels
    assert hidden(contest, "Usage") != usage

    plan = Plan.from_json(contest.competition.split.plan)
    drafts.split_again(contest.staff, replace(plan, drop=("amount",)))
    work()
    assert hidden(contest) == labels

    lifecycle.launch(contest.staff, now=timezone.now())
    flip(contest, 1)
    work()
    contest.reveal()
    labels = hidden(contest)
    copy(contest, "third")
    assert hidden(contest) == labels


def test_a_ready_split_keeps_its_parts_and_its_corrections():
    contest, now = Contest(launch=False), timezone.now()
    rows = table().rename(columns={"row": "id"})
    solution = ready(contest, "ready", rows, upload(rows[["id", "x"]], "test.csv"))
    lifecycle.launch(contest.staff, now=now)
    flip(contest, 0)
    work()
    contest.reveal()
    corrected = contest.solution()

    copy(contest, "next")

    assert contest.solution().equals(corrected)
    assert not corrected.equals(solution)


@pytest.mark.parametrize("chosen", [True, False])
def test_a_copy_is_held_and_public_if_the_original_was(chosen):
    contest = Contest(hold_reveal=chosen, is_public=chosen)
    contest.close()
    with later(hours=1):
        if chosen:
            lifecycle.release_reveal(contest.staff, now=timezone.now())
        work()
        copy(contest, "next")

    assert (contest.competition.hold_reveal, contest.competition.is_public) == (chosen, chosen)


def practise(contest, slug, name="ann"):
    """The entry of a file sent to that competition, or the reason why it is refused."""
    contest.slug = slug
    try:
        return contest.submit(name).status
    except Forbidden as refusal:
        return refusal.detail


def revealed(**options):
    contest = Contest(**options)
    contest.join("ann")
    contest.reveal()
    return contest


def run_through(contest, slug):
    contest.slug = slug
    lifecycle.launch(contest.staff, now=timezone.now())
    contest.reveal()


def delete(contest, slug):
    contest.slug = slug
    deletion.delete_competition(contest.staff, confirm=slug)
    work()


def test_practice_is_closed_on_every_way_in_until_the_copy_is_revealed():
    contest = revealed()
    queued, file = contest.send("ann"), contest.predictions()
    now = timezone.now()
    drafts.copy(contest.staff, slug="next", title="N", closes_at=now + timedelta(days=9), now=now)
    work()
    ann, organizer, root = api(person("ann")), api(person("organizer")), "/api/v1/competitions"

    entry = contest.entry(queued)
    assert (entry.status, entry.public_score, entry.private_score) == ("rejected", None, None)
    sent = ann.post(f"{root}/contest/submissions/", {"file": upload(file)})
    assert (sent.status_code, CLOSED in sent.text, "next" in sent.text) == (403, True, False)
    page = browser(person("ann")).get("/c/contest/submissions/").text
    assert (CLOSED in page, "is scored on both parts" in page) == (True, False)
    with pytest.raises(Forbidden, match=CLOSED):  # Kaggle's client
        staging.start_upload(contest.seat("ann"), size=9, now=now)
    with pytest.raises(Forbidden, match=r"\(next\)"):
        contest.send("organizer", baseline="Mine")
    assert organizer.get(f"{root}/contest/files/solution.csv").status_code == 403
    assert submissions.check(contest.seat("ann"), upload(file), now=now).status == "queued"

    run_through(contest, "next")

    assert practise(contest, "contest") == "scored"
    assert organizer.get(f"{root}/contest/files/solution.csv").status_code == 200


def test_practice_follows_the_whole_line_also_past_a_deleted_link():
    contest = revealed()
    Contest("stranger")  # The same table, split on its own.
    copy(contest, "second")
    run_through(contest, "second")
    contest.join("ann")
    copy(contest, "third")
    delete(contest, "second")

    assert CLOSED in practise(contest, "contest")

    run_through(contest, "third")
    contest.join("ann")
    contest.slug = "contest"
    copy(contest, "sibling")

    assert CLOSED in practise(contest, "third")

    delete(contest, "sibling")

    assert practise(contest, "third") == practise(contest, "contest") == "scored"


def test_a_rescore_keeps_earlier_practice_scores_while_a_copy_runs():
    contest = revealed()
    earlier = contest.submit("ann")
    copy(contest, "next")
    contest.slug = "contest"
    flip(contest, 0)
    work()

    entry = contest.entry(earlier)
    assert sorted([entry.public_score, entry.private_score]) == [0.975, 1]


def held(contest):
    return [found.kind for found in findings.blocking(contest.competition)]


def change(contest, **plan):
    drafts.split_again(
        contest.staff, replace(Plan.from_json(contest.competition.split.plan), **plan)
    )
    work()
    return held(contest)


def test_a_former_feature_is_held_as_a_target_also_after_the_original_is_deleted():
    contest = revealed(plan={"drop": ("amount",)})
    copy(contest, "next")
    delete(contest, "contest")
    contest.slug = "next"

    assert change(contest, targets=("x",), metric="rmse") == ["target_released"]
    with pytest.raises(Conflict, match="earlier class could download “x”"):
        lifecycle.launch(contest.staff, now=timezone.now())
    told = api(person("organizer")).get("/api/v1/competitions/next/split/").json()
    assert "target_released" in [found["kind"] for found in told["report"]["findings"]]
    assert change(contest, targets=("amount",), drop=()) == []


def test_a_sibling_holds_the_launch_while_it_runs_and_for_what_it_has_released():
    contest = revealed(plan={"drop": ("amount",)})
    copy(contest, "waiting")
    contest.slug = "contest"
    copy(contest, "other")
    change(contest, targets=("amount",), metric="rmse", drop=())  # It releases the labels.
    lifecycle.launch(contest.staff, now=timezone.now())
    contest.slug = "waiting"

    assert held(contest) == ["target_released", "test_in_use"]


def test_leaving_out_a_leak_that_an_earlier_class_has_had_does_not_clear_it():
    rows = table()
    contest = revealed(data=rows.assign(hint=rows.label + 5), accept=["target_leak"])
    copy(contest, "next")

    assert change(contest, drop=("hint",)) == ["target_released"]


def test_removing_tags_that_an_earlier_class_has_had_does_not_clear_them():
    files = {f"{n % 2}/{n}.jpg": PICTURES["exif"](["cat", "owl"][n % 2], n) for n in range(40)}
    contest = revealed(data=zipped(files), accept=["tag_leak"])
    copy(contest, "next")

    assert change(contest, strip_tags=True) == ["target_released"]


def test_one_click_removes_the_tags():
    files = {f"{n % 2}/{n}.jpg": PICTURES["exif"](["cat", "owl"][n % 2], n) for n in range(40)}
    contest, organizer = Contest(data=zipped(files), launch=False), browser(person("organizer"))
    assert held(contest) == ["tag_leak"]
    assert 'name="strip_tags"' in organizer.get("/c/contest/manage/").text

    organizer.post(reverse("remedy", args=["contest"]), {"strip_tags": ""})
    work()

    download = organizer.get(reverse("download", args=["contest", "test.zip"]))
    released = unzipped(b"".join(download.streaming_content)).values()
    assert (held(contest), len(released), any(map(read_tags, released))) == ([], 16, False)


@pytest.mark.parametrize("launched", [False, True])
def test_one_click_removes_the_tags_of_a_ready_split_unless_a_class_has_had_them(launched):
    contest, now, rows = (
        Contest(launch=False),
        timezone.now(),
        table(60).rename(columns={"row": "id"}),
    )
    files = {
        f"test/{r.id}.jpg": PICTURES["exif"](["cat", "owl"][r.label], r.Index)
        for r in rows.itertuples()
    }
    ready(contest, "ready", rows, upload(zipped(files), "test.zip"))
    organizer = browser(person("organizer"))
    assert held(contest) == ["tag_leak"]
    assert 'name="strip_tags"' in organizer.get("/c/ready/manage/").text
    if launched:
        lifecycle.launch(contest.staff, now=now, accept=["tag_leak"])
        contest.reveal()
        copy(contest, "next")

    organizer.post(reverse("remedy", args=[contest.slug]), {"strip_tags": ""})
    work()

    download = organizer.get(reverse("download", args=[contest.slug, "test.zip"]))
    released = unzipped(b"".join(download.streaming_content))
    assert (held(contest), set(released)) == (["target_released"] * launched, set(files))
    assert any(map(read_tags, released.values())) == launched


def test_the_upgrade_joins_stored_copies_also_where_the_link_between_them_is_gone():
    contest = revealed()
    copy(contest, "second")
    run_through(contest, "second")
    copy(contest, "third")
    delete(contest, "second")
    Contest("stranger")
    Split.objects.update(family="", disclosed_by_deleted=[])  # As 0.2.0 stored them.

    upgrade = import_module("competition.migrations.0006_convert_data").join_families
    upgrade(apps, SimpleNamespace(connection=connection))

    assert CLOSED in practise(contest, "contest")
    contest.slug = "third"
    assert held(contest) == []
    delete(contest, "third")
    assert practise(contest, "contest") == "scored"


def test_a_solution_file_that_is_launched_again_counts_as_a_copy():
    contest, now, rows = (
        Contest(launch=False),
        timezone.now(),
        table().rename(columns={"row": "id"}),
    )
    for slug in ("again", "first"):
        ready(contest, slug, rows, upload(rows[["id", "x"]], "test.csv"))
    run_through(contest, "first")
    contest.join("ann")
    assert practise(contest, "first") == "scored"

    contest.slug = "again"
    lifecycle.launch(contest.staff, now=now)

    assert CLOSED in practise(contest, "first")
