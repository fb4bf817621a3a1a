"""Competitions from before there were courses each get one, with their people."""

from django.db import connections
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

BEFORE = ("competition", "0001_initial")


def test_links_and_roles_go_to_a_course_of_their_own(django_db_blocker):
    described = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}}
    connections.settings["old"] = connections.configure_settings(described)["default"]
    try:
        with django_db_blocker.unblock():
            _check(connections["old"])
    finally:
        del connections["old"], connections.settings["old"]


def _migrated(database, target):
    executor = MigrationExecutor(database)
    executor.migrate([target])
    apps = executor.loader.project_state(target).apps
    return lambda name: apps.get_model("competition", name).objects.using("old")


def _check(database):
    rows = _migrated(database, BEFORE)
    for slug in ("one", "two"):
        competition = rows("Competition").create(slug=slug, closes_at=timezone.now())
        own = {"competition": competition}
        team = rows("Team").create(name="Staff", **own)
        for role in (1, 2, 3):
            user = rows("User").create(username=f"{slug}{role}")
            rows("Membership").create(user=user, team=team, role=role, **own)
        rows("StaffInvitation").create(role=2, token=f"staff-{slug}", **own)
        rows("RosterEntry").create(token=f"new-{slug}", spent_token=f"spent-{slug}", **own)

    rows = _migrated(database, ("competition", "0004_new_tables"))

    for slug in ("one", "two"):
        competition = rows("Competition").get(slug=slug)
        course, entry = competition.course, competition.course.roster.get()
        staff = course.staff.order_by("role").values_list("user__username", "role")
        assert (course.hidden, list(staff)) == (True, [(f"{slug}2", 2), (f"{slug}3", 3)])
        assert (entry.token, entry.spent_token) == (f"new-{slug}", f"spent-{slug}")
        assert course.staff_invitations.get().token == f"staff-{slug}"
