"""A competition's columns in a platform's gradebook, and the status of sending them."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from competition.access import AnySeat
from competition.core.rules.sorting import alphabetical
from competition.errors import NotFound
from competition.grading.reads import gradebook, stored_points
from competition.grading.reads.gradebook import Grade
from competition.grading.rules import holds, schemes
from competition.grading.rules.assessing import Rule
from competition.lti.rules.results import same
from competition.models import Competition, Phase, Role, compiled
from competition.models.lti import CourseLink, Delivery, LineItem

# Rounding to this many decimals keeps any points, and removes the error of subtracting floats.
DIGITS = 8
DIFFERING = (Delivery.State.EDITED, Delivery.State.FAILED, Delivery.State.DIFFERS)
OUTDATED = (
    "The platform has points of a checkpoint that the scheme no longer has, so nothing is sent. "
    "Delete the columns of all this competition's checkpoints there, and send again."
)


@dataclass(frozen=True)
class ColumnPoints:
    """A student's final points in one column, or None with the text of their holds."""

    points: float | None
    hold: str = ""


@dataclass(frozen=True)
class Column:
    competition: Competition
    # As in `LineItem`.
    checkpoint: int
    title: str
    possible: float
    provisional: str | None
    # By roster entry.
    shares: dict[int, ColumnPoints]
    checkpoint_at: datetime | None = None

    @property
    def line_item(self) -> dict[str, Any]:
        name = self.competition.slug + (f":{self.checkpoint}" if self.checkpoint else "")
        return {"label": self.title, "scoreMaximum": self.possible, "resourceId": name}

    @property
    def description(self) -> dict[str, Any]:
        """The fields that are sent whenever they change. The maximum goes only with points."""
        deadline = (self.checkpoint_at or self.competition.closes_at).isoformat(timespec="seconds")
        return {"label": self.title, "endDateTime": deadline}


@dataclass(frozen=True)
class ColumnStatus:
    column: Column
    on: bool
    can_stop: bool
    item: LineItem
    problem: str
    # The number of students in each state, by its label. States without students are left out.
    counts: dict[str, int]
    under_way: bool
    # Whether nothing is sent because of an outdated checkpoint: see `is_outdated`.
    held: bool

    @property
    def has_other_maximum(self) -> bool:
        maximum, compared = self.item.maximum, self.counts and not self.column.provisional
        return bool(compared) and maximum is not None and not same(maximum, self.column.possible)


def launched_competitions(link: CourseLink) -> list[Competition]:
    found = link.course.competitions.filter(phase=Phase.LAUNCHED).select_related("revision")
    return list(found.order_by("closes_at", "pk"))


def with_points(competition: Competition) -> list[Column]:
    book = gradebook.for_competition(competition)
    graded = [grade for grade in book.grades if grade.student.is_graded]
    return _columns(competition, book.rules, book.possible, book.provisional, graded)


def without_points(competition: Competition) -> list[Column]:
    if schemes.stored(competition) is None:
        return []
    summary, _ = stored_points.summary_and_line(competition, now=timezone.now())
    provisional = holds.sentence(hold for hold, _ in summary.holds if not hold.waivable)
    return _columns(competition, summary.rules, summary.possible, provisional or None, [])


def _columns(
    competition: Competition,
    rules: list[Rule],
    possible: float | None,
    provisional: str | None,
    grades: list[Grade],
) -> list[Column]:
    """The main column, then one for each checkpoint. There are none without a scheme.

    A platform adds up its columns, so the main one holds the points less the checkpoints'.
    """
    scheme = schemes.stored(competition)
    if not (scheme and possible):
        return []
    counting = [rule for rule in rules if rule.possible]
    apart = [rule for rule in counting if rule.is_checkpoint][: len(counting) - 1]
    shares = {
        pk: _points_by_column(grade, apart) for grade in grades if (pk := grade.student.entry_id)
    }
    rest = round(possible - sum(rule.possible for rule in apart), DIGITS)
    own = {pk: share[0] for pk, share in shares.items()}
    found = [Column(competition, 0, competition.title, rest, provisional, own)]
    for number, rule in enumerate(apart, start=1):
        title, at = f"{competition.title}: {rule.title}", scheme.parts[rule.number - 1].at
        own = {pk: share[number] for pk, share in shares.items()}
        found.append(Column(competition, number, title, rule.possible, rule.provisional, own, at))
    return found


def _final_points(grade: Grade) -> ColumnPoints:
    return ColumnPoints(grade.final_points, holds.sentence(grade.holds))


def _points_by_column(grade: Grade, checkpoints: list[Rule]) -> list[ColumnPoints]:
    """A student's points in each column. They add up to the total, even after a low override."""
    earned = [_final_points(grade.only_part(rule.number - 1)) for rule in checkpoints]
    left = grade.final_points
    if left is None:
        return [_final_points(grade), *earned]
    shares = []
    for share in earned:
        points = min(share.points or 0, max(left, 0))
        shares.append(ColumnPoints(points))
        left = round(left - points, DIGITS)
    return [ColumnPoints(left), *shares]


def link_of(seat: AnySeat) -> CourseLink:
    seat.require(Role.ASSISTANT)
    if link := CourseLink.objects.filter(course=seat.course).select_related("platform").first():
        return link
    raise NotFound("This course is not linked to Canvas or Moodle.")


def is_sent(link: CourseLink, competition: Competition, checkpoint: int) -> bool:
    """Whether a column is being sent. Sending the main one sends its checkpoints too."""
    released = competition.line_items.filter(released=True, checkpoint__in=(0, checkpoint))
    return link.sends_automatically or released.exists()


def is_outdated(competition: Competition, columns: list[Column]) -> bool:
    """Whether a checkpoint that was sent has moved or gone, so that it could count twice."""
    sent = competition.line_items.exclude(checkpoint_at=None)
    places = {(column.checkpoint, column.checkpoint_at) for column in columns}
    return not places.issuperset(sent.values_list("checkpoint", "checkpoint_at"))


def statuses(link: CourseLink, competition: Competition) -> list[ColumnStatus]:
    found: list[ColumnStatus] = []
    columns = without_points(competition)
    held = is_outdated(competition, columns)
    has_students = competition.course.roster.filter(dropped=False).exists()
    for column in columns:
        item = competition.line_items.filter(checkpoint=column.checkpoint).first() or LineItem()
        counts = Counter(item.deliveries.values_list("state", flat=True) if item.pk else [])
        on = is_sent(link, competition, column.checkpoint)
        can_stop = item.released and not link.sends_automatically and not (found and found[0].on)
        problem = OUTDATED if held and not found else item.problem
        is_due = item.due_at <= timezone.now() or Delivery.State.WAITING in counts
        under_way = on and has_students and is_due and not (held or item.gone or column.provisional)
        labelled = {state.label: counts[state] for state in Delivery.State if counts[state]}
        found.append(ColumnStatus(column, on, can_stop, item, problem, labelled, under_way, held))
    return found


@compiled.rows
def _line_items(competition_id: int) -> QuerySet[LineItem]:
    every = LineItem.objects.filter(competition=competition_id)
    return every.select_related("link").defer("link__members")


def attention_texts(competition: Competition) -> Iterator[str]:
    """The lines for “Needs attention” about grades and columns that differ on the platform."""
    every = _line_items(competition.pk)
    items = [one for one in every if one.link and is_sent(one.link, competition, one.checkpoint)]
    if not items:
        return
    rows = Delivery.objects.filter(line_item__in=items, state__in=DIFFERING)
    if students := rows.values("entry").distinct().count():
        yield f"Students whose grade on the platform is not their points here: {students}."
    for item in items:
        if item.problem:
            yield f"A column on the platform is not up to date. {item.problem}"
        if any(twin["grades"] for twin in item.twins.values()):
            yield "A second column on the platform holds grades too, so points may count twice."


def version_of_edits(rows: Iterable[Delivery]) -> str:
    """A digest of the edited grades that a page shows, and of the points to replace them."""
    edited = (row for row in rows if row.state == Delivery.State.EDITED)
    shown = sorted((row.entry_id, row.points, row.found_points) for row in edited)
    return hashlib.sha256(repr(shown).encode()).hexdigest()


def deliveries(seat: AnySeat, competition: Competition, checkpoint: int) -> list[Delivery]:
    """The column's deliveries. Those that need an organizer come first."""
    rows = Delivery.objects.filter(
        line_item__link=link_of(seat),
        line_item__competition=competition,
        line_item__checkpoint=checkpoint,
    )
    found = rows.select_related("entry").defer("entry__token", "entry__spent_token")
    order = list(Delivery.State)
    return sorted(
        found,
        key=lambda row: (order.index(Delivery.State(row.state)), alphabetical(row.entry.name)),
    )
