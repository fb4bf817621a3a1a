"""The hooks by which the core calls rosters and courses."""

from collections import Counter
from collections.abc import Collection, Iterator
from datetime import datetime
from typing import Any

from competition import access
from competition.access import Seat
from competition.core.hooks import AttentionItem, Hooks
from competition.core.reads.attention import failed_job_item
from competition.courses.actions import roster_teams
from competition.courses.reads import attention
from competition.models import Competition, Course, Job, User
from competition.owners import owner_of

EXPORTED = ("name", "email", "student_id", "canvas_id", "login", "section", "team_name", "dropped")


class CourseHooks(Hooks):
    def competition_created(self, competition: Competition) -> None:
        listed = competition.course.roster.filter(dropped=False).exclude(team_name="")
        sizes = Counter(name.casefold() for name in listed.values_list("team_name", flat=True))
        roster_teams.make_room(competition, sizes.values())

    def settings_changed(self, seat: Seat, *, changed: Collection[str]) -> None:
        if "teams_fixed" in changed and seat.competition.teams_fixed:
            roster_teams.align(seat)

    def attention(self, seat: Seat, *, now: datetime) -> Iterator[AttentionItem]:
        yield from attention.matters(seat, now=now)
        yield from failed_job_item(seat, Job.Kind.INVITE, "Mailing the invitations", "students")

    def export_account(self, user: User) -> dict[str, list[dict[str, Any]]]:
        return {
            "courses": [
                {"course": seat.course.slug, "role": seat.role.label.lower()}
                for seat in access.course_seats(user)
            ],
            "rosters": [
                _whose_roster(entry.course) | {name: getattr(entry, name) for name in EXPORTED}
                for entry in user.roster_entries.select_related("course").order_by("pk")
            ],
        }

    def why_account_is_needed(self, user: User) -> str | None:
        listed = user.roster_entries.filter(dropped=False).values("course")
        running = Competition.objects.filter(course__in=listed, revealed_at=None).first()
        if running is None:
            return None
        title = owner_of(running.course).subject.title
        return f"You are on the roster of “{title}”, which is still running. Until its last reveal,"


def _whose_roster(course: Course) -> dict[str, str]:
    owner = owner_of(course)
    return {owner.noun: owner.subject.slug}
