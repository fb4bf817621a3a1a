"""Each declared setting reaches the form, the API, the copy and the audit log."""

from datetime import datetime, timedelta

from django.urls import reverse
from django.utils import timezone

from competition.core.actions import drafts, lifecycle
from competition.models.operations import Runner
from competition.models.settings import SETTINGS
from tests.world import Contest, api, browser, later, person, work


def another_value(setting, competition):
    old = getattr(competition, setting.name)
    if setting.options:
        return next(text for text in setting.options() if text != old)
    if setting.field.choices:
        return next(value for value, _ in setting.field.choices if value != old)
    if setting.is_time:
        start = competition.closes_at + timedelta(hours=1) if "until" in setting.name else None
        moment = (old or start or timezone.now()) + timedelta(hours=1)
        return moment.replace(second=0, microsecond=0)
    if isinstance(old, bool):
        return not old
    return f"{old}More" if isinstance(old, str) else (old or 0) + 1


def test_every_setting_reaches_the_api_the_form_the_audit_log_and_the_copy(db):
    contest, organizer = Contest(launch=False), person("organizer")
    Runner.objects.create(host="here", probed_at=timezone.now())
    wanted = {s.name: another_value(s, contest.competition) for s in SETTINGS}

    shown = api(organizer).patch(
        "/api/v1/competitions/contest/", wanted, content_type="application/json"
    )
    assert shown.status_code == 200, shown.json()
    form = browser(organizer).get(reverse("settings", args=["contest"])).context["form"]
    logged = contest.competition.events.latest("pk").text
    work()
    lifecycle.launch(contest.staff, now=timezone.now())
    with later(hours=2):
        contest.close()
    with later(days=8):
        lifecycle.release_reveal(contest.staff, now=timezone.now())
        work()
    now = timezone.now()
    copy = drafts.copy(
        contest.staff, slug="next", title=wanted["title"], closes_at=now + timedelta(1), now=now
    ).competition

    assert "“Submissions a day” to 6, " in logged
    assert "“Use the Ladder” to on, " in logged
    for setting in SETTINGS:
        name, given = setting.name, shown.json()[setting.name]
        assert (datetime.fromisoformat(given) if setting.is_time else given) == wanted[name]
        assert (form[name].label, form[name].initial) == (setting.label, wanted[name])
        assert f"“{setting.label}”" in logged
        starts_anew = setting.is_time or name == "show_points"
        assert (getattr(copy, name) == wanted[name]) is not starts_anew
