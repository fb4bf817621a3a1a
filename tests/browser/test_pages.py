"""Every page, full and empty, on a wide light screen and on a dark phone."""

from datetime import timedelta

import pytest
from django.utils import timezone

from competition.accounts.actions import accounts, passwords
from competition.core.actions import announcing, attachments, drafts, lifecycle, repairs, teams
from competition.courses.actions import staff
from competition.hand_ins.actions import hand_ins
from competition.models import Environment, Job, Role
from competition.models.operations import Runner
from tests.browser.steps import flaws_on_both_screens, sign_in
from tests.browser.tabs import tab
from tests.browser.term_tour import term_tour
from tests.world import Contest, person, table, upload, work

OVERVIEW = """## The task

Predict `label`, which costs $5 or $10. The score is $\\frac{1}{n}\\sum_i [y_i = \\hat y_i]$.

| Column | Meaning |
|---|---|
| `x` | A measurement |

```python
model = fit(train, depth=3)  # a comment that is long enough to scroll on a small screen
print("done")
```
"""
TEAMS = (
    "student1",
    "student2",
    "student3",
    "A_team_with_a_very_long_name_and_no_place_to_break_it",
)
COMPETITION_PAGES = (
    "",
    "data/",
    "leaderboard/",
    "submissions/",
    "hand-in/",
    "team/",
    "rules/",
    "points/",
)
STAFF_PAGES = (
    *("", "students/", "roster/", "teams/", "submissions/", "gradebook/", "settings/", "staff/"),
    *("rescore/", "lost-files/", "log/", "delete/", "hand-ins/", "marks/"),
)


def played(slug, **settings):
    contest = Contest(slug, title="Customer churn", overview=OVERVIEW, daily_limit=9, **settings)
    contest.join(*TEAMS)
    for place, name in enumerate(TEAMS):
        for step in range(3):
            contest.submit(
                name,
                public_wrong=12 + place - 3 * step,
                private_wrong=12 - 2 * place + step,
                validation_score=0.72 + step / 50,
                description="Trees of depth 3",
            )
    contest.submit("student1", "id,label\n1,maybe\n")
    return contest


def tour():
    """Build every state, and return the addresses that each person opens."""
    setup = accounts.setup_token()
    yield None, [f"/setup/{setup}/"]
    admin = accounts.create_administrator(setup, username="organizer", password="a long phrase")
    live = played("live", max_team_size=2, time_zone="Europe/Paris", is_public=True)
    now = timezone.now()
    announcing.announce(live.staff, "The deadline stays as it is.")
    team = live.seat("student1").team
    lifecycle.edit(live.staff, hand_in_files="report.pdf, code.zip", now=now)
    for text in ("A draft", "A report"):
        hand_ins.hand_in(live.seat("student1"), [upload(text, "report.pdf")], now=now)
    repairs.grant_attempts(live.staff, team.pk, attempts=2, reason="A lost evening")
    teams.invite(live.seat("student2"), "student1", now=now)
    over = played("over")
    over.reveal(debrief=True)
    for slug in ("failed", "waiting"):
        Contest(slug).reveal()
    Job.objects.filter(competition__slug="failed", kind=Job.Kind.DEBRIEF).update(status="failed")
    Contest("empty", opens_at=now + timedelta(days=1)).join("student1")
    draft = Contest("draft", data=table().assign(copy=lambda rows: rows.label), launch=False)
    attachments.attach(draft.staff, [upload(b"\0", "words.rds"), upload(draft.data[1:], "a.csv")])
    pets = table().assign(label=["cat", "dog"] * 100)
    Contest("asking", data=pets, metric="roc_auc", launch=False)
    Runner.objects.create(host="here", probed_at=now, builds=True)
    Contest("programs", takes="code", launch=False)
    Environment.objects.filter(competition__slug="programs").update(problems=["No wheel of x."])
    Contest("invalid", data=table().assign(label=1), metric="roc_auc", launch=False)
    work()
    waiting = live.send("student1")
    helper = staff.invite(live.staff, Role.ASSISTANT).token
    reset = passwords.token_from_operator(person("student1"))
    join = f"/join/{live.competition.join_code}/"
    yield (
        None,
        ["/", "/join/", join, "/accounts/login/", "/accounts/password/reset/", f"/reset/{reset}/"],
    )
    yield person("newcomer"), ["/", join, f"/staff/{helper}/", "/c/over/"]
    yield (
        person("student1"),
        [
            *("/", "/account/", "/account/delete/", "/accounts/2fa/", "/accounts/password/change/"),
            *(f"/c/live/{page}" for page in COMPETITION_PAGES),
            *(f"/c/empty/{page}" for page in ("", "data/", "leaderboard/", "submissions/")),
            *(f"/c/over/{page}" for page in ("leaderboard/private/", "submissions/", "debrief/")),
            f"/c/over/debrief/teams/{over.seat('student1').team.pk}/",
        ],
    )
    table_id = drafts.upload_table(admin, upload(table(), "churn.csv")).pk
    yield (
        admin,
        [
            *(
                "/",
                "/new/",
                f"/new/{table_id}/",
                "/admin/",
                "/admin/competitions/",
                "/admin/status/",
            ),
            *("/c/draft/manage/", "/c/draft/manage/split/", "/c/invalid/manage/"),
            "/c/asking/manage/",
            "/c/programs/manage/",
            *(f"/c/live/manage/{page}" for page in STAFF_PAGES),
            f"/c/live/manage/teams/{team.pk}/",
            f"/c/live/manage/hand-ins/{team.pk}/",
            f"/c/live/manage/submissions/{waiting.pk}/",
            *("/c/live/submissions/", "/c/live/projector/", "/c/over/projector/"),
            *(f"/c/over/manage/{page}" for page in ("", "copy/", "similar/")),
            *("/c/waiting/debrief/", "/c/failed/debrief/"),
        ],
    )
    yield from term_tour()


@pytest.mark.django_db(transaction=True)
def test_every_page_fits_the_screen_and_passes_axe(chromium, live_server):
    """With SCREENSHOTS set to a folder, it also leaves a picture of each page there."""
    found = []
    for user, addresses in tour():
        with tab(chromium, live_server.url) as page:
            if user:
                sign_in(page, live_server.url, user)
            for address in addresses:
                status = page.goto(address).status
                page.wait_for_selector(".htmx-request", state="detached")
                assert status == (404 if address == "/c/over/" else 200), address
                name = f"{user}{address.replace('/', '-')[:60]}"
                found += flaws_on_both_screens(page, name)

    assert found == []
