"""Loading a competition's facts as plain values, in a few queries.

The facts are the rows from which teams and points are derived: moves, submissions, other team
files, and staff's decisions.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple

from django.db.models import FilteredRelation, Model, Q, QuerySet

from competition.core import hooks
from competition.models import Competition, Decision, Move, Submission, Team


class MoveFact(NamedTuple):
    """The values of a `Move`."""

    participant: int
    kind: str
    team: int | None
    edition: int
    at: datetime


class SubmissionFact(NamedTuple):
    """The values of a `Submission` and of its evaluation under the current revision."""

    id: int
    sender: int | None
    sent_in: int
    edition: int
    received_at: datetime
    taken_as: str
    timing_kept: bool
    extra: bool
    selected: bool
    withdrawn: bool
    taken_back_at: datetime | None
    status: str | None
    score: float | None
    withheld: bool


class TeamFileFact(NamedTuple):
    """A row of a `Hooks.team_file_model`: a file that is not scored, but moves with its team."""

    model: type[Model]
    id: int
    sender: int | None
    sent_in: int
    edition: int
    received_at: datetime
    name: str


class GrantFact(NamedTuple):
    """A `Decision` that grants attempts."""

    id: int
    sender: None
    sent_in: int
    edition: int
    attempts: int


class DecisionFact(NamedTuple):
    """Any `Decision` other than a grant."""

    id: int
    value: Any
    reason: str
    actor_id: int | None
    by: str | None
    at: datetime


# By kind and subject.
DecisionsBySubject = dict[tuple[str, str], DecisionFact]

# Built once, since building a query costs Django more than running it.
_MOVES = Move.objects.order_by("pk").values_list(*MoveFact._fields)
_GRANTS = Decision.objects.filter(team__isnull=False).values_list("pk", "team", "edition", "value")
_DECISIONS = (
    Decision.objects.filter(team=None)
    .order_by("pk")
    .values_list(
        *("participant", "entry", "kind", "subject"),
        *("pk", "value", "reason", "actor", "actor__username", "at"),
    )
)
_ROSTER_TEAMS = (
    Team.every.exclude(roster_name="").order_by("retired", "pk").values_list("pk", "roster_name")
)


class Decisions:
    """The last decision on each subject, for each student."""

    def __init__(self, which: Q) -> None:
        self._by_participant: dict[int | None, DecisionsBySubject] = defaultdict(dict)
        self._by_entry: dict[int | None, DecisionsBySubject] = defaultdict(dict)
        for row in _DECISIONS.filter(which):
            own = self._by_participant[row[0]] if row[0] else self._by_entry[row[1]]
            own[row[2:4]] = DecisionFact._make(row[4:])

    def of(self, participant: int | None, entries: Iterable[int | None] = ()) -> DecisionsBySubject:
        """The decisions for the participant and for these roster entries. The latest wins."""
        own = self._by_participant.get(participant, {})
        for entry in entries:
            if listed := self._by_entry.get(entry):
                own = dict(sorted([*own.items(), *listed.items()], key=lambda pair: pair[1].id))
        return own

    def value(self, participant: int, kind: Decision.Kind) -> Any:
        ruling = self.of(participant).get((kind, ""))
        return ruling.value if ruling else None


@dataclass(frozen=True)
class Facts:
    # For its settings.
    competition: Competition
    moves: list[MoveFact]
    submissions: list[SubmissionFact]
    team_files: list[TeamFileFact]
    grants: list[GrantFact]
    decisions: Decisions
    # The roster's name for each team that a roster has made. Retired teams come last.
    roster_teams: dict[int, str]


def linked_teams(teams: Collection[int]) -> set[int]:
    """These teams, and all that have ever shared a student with them. No other can affect them."""
    found: set[int] = set()
    more = set(teams)
    while more:
        found |= more
        theirs = Move.objects.filter(participant__in=_students_of(more), team__isnull=False)
        more = set(theirs.values_list("team", flat=True)) - found
    return found


def _students_of(teams: Collection[int]) -> QuerySet[Any]:
    return Move.objects.filter(team__in=teams).values("participant")


@cache
def _team_files() -> list[tuple[type[Model], QuerySet[Any]]]:
    return [
        (model, model._default_manager.order_by("pk").values_list(*TeamFileFact._fields[1:]))
        for model in hooks.team_file_models()
    ]


def load(competition: Competition, teams: Collection[int] | None = None) -> Facts:
    """The facts of the whole competition, or only of `teams`, which come from `linked_teams`."""
    people = files = grants = rows = Q(competition=competition.pk)
    if teams is not None:
        people, files = Q(participant__in=_students_of(teams)), Q(sent_in__in=teams)
        grants, rows = Q(team__in=teams), Q(pk__in=teams)
    current = Q(evaluations__revision=competition.revision_id or 0)
    sent = Submission.objects.filter(files, sent_in__is_staff=False).alias(
        now=FilteredRelation("evaluations", condition=current)
    )
    scored = ("now__status", "now__public_score", "now__withheld")

    return Facts(
        competition=competition,
        moves=list(map(MoveFact._make, _MOVES.filter(people))),
        submissions=sorted(
            map(SubmissionFact._make, sent.values_list(*SubmissionFact._fields[:-3], *scored))
        ),
        team_files=[
            TeamFileFact(model, *row)
            for model, found in _team_files()
            for row in found.filter(files)
        ],
        grants=[GrantFact._make((pk, None, *rest)) for pk, *rest in _GRANTS.filter(grants)],
        decisions=Decisions(people),
        roster_teams=dict(_ROSTER_TEAMS.filter(rows)),
    )
