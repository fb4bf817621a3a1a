"""The columns that a competition has in a platform's gradebook, and how sending them stands."""

from collections import Counter
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from competition.access import AnySeat
from competition.course import gradebook
from competition.course.gradebook import Grade, Gradebook
from competition.course.grading.assessing import Rule
from competition.errors import NotFound
from competition.models import Competition, Phase, Role
from competition.models.lti import CourseLink, Delivery, LineItem
from competition.rules.sorting import alphabetical

# Enough for any points, and too few for what subtracting floats leaves over.
DIGITS = 8
OUTDATED = (
    "The platform has points of a checkpoint that the scheme no longer has, so nothing is sent. "
    "Delete the columns of all this competition's checkpoints there, and send again."
)


@dataclass(frozen=True)
class Column:
    competition: Competition
    # As in `LineItem`.
    checkpoint: int
    title: str
    possible: float
    provisional: str | None
    # By roster entry. None for a student whose points are not final: a mark or a file is missing.
    points: dict[int, float | None]
    checkpoint_at: datetime | None = None

    @property
    def line_item(self) -> dict[str, Any]:
        name = self.competition.slug + (f":{self.checkpoint}" if self.checkpoint else "")
        return {"label": self.title, "scoreMaximum": self.possible, "resourceId": name}

    @property
    def description(self) -> dict[str, Any]:
        """What may change after the platform has made the column."""
        deadline = (self.checkpoint_at or self.competition.closes_at).isoformat(timespec="seconds")
        return {"label": self.title, "scoreMaximum": self.possible, "endDateTime": deadline}


@dataclass(frozen=True)
class Sending:
    column: Column
    on: bool
    can_stop: bool
    problem: str
    counts: dict[str, int]
    under_way: bool
    # As `is_outdated` says.
    held: bool


def launched(link: CourseLink) -> list[Competition]:
    found = link.course.competitions.filter(phase=Phase.LAUNCHED).select_related("revision")
    return list(found.order_by("closes_at", "pk"))


def with_points(competition: Competition) -> list[Column]:
    return _columns(competition, gradebook.of_class(competition))


def without_points(competition: Competition) -> list[Column]:
    return _columns(competition, replace(gradebook.of_class(competition), grades=[]))


def _columns(competition: Competition, book: Gradebook) -> list[Column]:
    """A platform adds up its columns, so the first holds what those of the checkpoints do not.

    There are none at all without a scheme.
    """
    if not (book.scheme and book.possible):
        return []
    counting = [rule for rule in book.rules if rule.possible]
    apart = [rule for rule in counting if rule.is_checkpoint][: len(counting) - 1]
    shares = {
        pk: _shares(grade, apart)
        for grade in book.grades
        if (pk := grade.student.entry_id) and grade.student.is_graded
    }
    rest = round(book.possible - sum(rule.possible for rule in apart), DIGITS)
    points = {pk: own[0] for pk, own in shares.items()}
    found = [Column(competition, 0, competition.title, rest, book.provisional, points)]
    for number, rule in enumerate(apart, start=1):
        title, at = f"{competition.title}: {rule.title}", book.scheme.parts[rule.number - 1].at
        points = {pk: own[number] for pk, own in shares.items()}
        found.append(
            Column(competition, number, title, rule.possible, rule.provisional, points, at)
        )
    return found


def _shares(grade: Grade, checkpoints: list[Rule]) -> list[float | None]:
    """One for each column. They add up to the final points, however low an override sets those."""
    earned = [grade.of_part(rule.number - 1).final_points for rule in checkpoints]
    if grade.points is None or not grade.is_final:
        return [None, *earned]
    left, shares = grade.points, []
    for points in earned:
        shares.append(min(points or 0, max(left, 0)))
        left = round(left - shares[-1], DIGITS)
    return [left, *shares]


def link_of(seat: AnySeat) -> CourseLink:
    seat.require(Role.ASSISTANT)
    if link := CourseLink.objects.filter(course=seat.course).select_related("platform").first():
        return link
    raise NotFound("This course is not linked to Canvas or Moodle.")


def is_on(link: CourseLink, competition: Competition, checkpoint: int) -> bool:
    """The final points are whole only with their checkpoints, so those go with them."""
    released = competition.line_items.filter(released=True, checkpoint__in=(0, checkpoint))
    return link.sends_automatically or released.exists()


def is_outdated(competition: Competition, columns: list[Column]) -> bool:
    """Whether a checkpoint that was sent has left its place, so that it could count twice."""
    sent = competition.line_items.exclude(checkpoint_at=None)
    places = {(column.checkpoint, column.checkpoint_at) for column in columns}
    return not places.issuperset(sent.values_list("checkpoint", "checkpoint_at"))


def sending(link: CourseLink, competition: Competition) -> list[Sending]:
    found: list[Sending] = []
    columns = without_points(competition)
    held = is_outdated(competition, columns)
    has_students = competition.roster.filter(dropped=False).exists()
    for column in columns:
        item = competition.line_items.filter(checkpoint=column.checkpoint).first() or LineItem()
        counts = Counter(item.deliveries.values_list("state", flat=True) if item.pk else [])
        on = is_on(link, competition, column.checkpoint)
        can_stop = item.released and not link.sends_automatically and not (found and found[0].on)
        problem = OUTDATED if held and not found else item.problem
        is_left = Delivery.State.WAITING in counts if counts else has_students
        under_way = on and is_left and not (held or column.provisional)
        found.append(Sending(column, on, can_stop, problem, dict(counts), under_way, held))
    return found


def deliveries(seat: AnySeat, competition: Competition, checkpoint: int) -> list[Delivery]:
    """What failed comes first."""
    rows = Delivery.objects.filter(
        line_item__link=link_of(seat),
        line_item__competition=competition,
        line_item__checkpoint=checkpoint,
    )
    found = rows.select_related("entry").defer("entry__token", "entry__spent_token")
    order = [Delivery.State.FAILED, Delivery.State.WAITING, Delivery.State.SENT]
    return sorted(
        found,
        key=lambda row: (order.index(Delivery.State(row.state)), alphabetical(row.entry.name)),
    )
