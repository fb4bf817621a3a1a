"""Placement: which team each student and each file is in, found by replaying the moves.

It makes no query. The rules are those of docs/reference/teams.md.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from competition.core.rules.facts import Facts, GrantFact, MoveFact, SubmissionFact, TeamFileFact
from competition.models import Decision, Move, Status, Timing

Kind = Move.Kind
# A replay for a checkpoint ignores these moves if they came later. All other moves always apply.
BY_STUDENTS = (Kind.MERGED, Kind.LEFT)
# At a checkpoint a student may have had no team of their own yet. They then get a virtual team,
# whose id is this number minus their participant id.
VIRTUAL_TEAM_BASE = -(2**40)


@dataclass(eq=False)
class Bundle:
    """The files that one student sent between two changes of their team. They move together."""

    # Bundles are numbered in order of creation.
    number: int
    sender: int | None
    sent_in: int
    # The students whom the files count for, and whom the bundle follows.
    owners: set[int]
    # All bundles that the team had during that time, including this one.
    beside: list["Bundle"]
    # None while all its owners are dropped.
    team: int | None = None
    submissions: list[SubmissionFact] = field(default_factory=list)
    team_files: list[TeamFileFact] = field(default_factory=list)
    # Granted attempts: how many of this bundle's grants are left, and how many its files used.
    unused: int = 0
    used: int = 0


@dataclass(frozen=True)
class TeamTerms:
    """A team's disqualification and extension, combined from the decisions for its students."""

    disqualified: bool
    extended_until: datetime | None


class Placement:
    """The team of every student and file after a replay of the facts.

    With `at`, it is the placement for a checkpoint at that time.
    """

    def __init__(self, facts: Facts, at: datetime | None = None) -> None:
        self.facts = facts
        # By participant. `listed` is the team that a roster last gave, and `chosen` their own.
        self.team_of: dict[int, int] = {}
        self.listed: dict[int, int | None] = {}
        self.chosen: dict[int, int] = {}
        self.merged_at: dict[int, datetime] = {}
        self.dropped: set[int] = set()
        self.on_staff: set[int] = set()
        # The bundles whose scores a student has seen, in any team.
        self.seen: dict[int, set[Bundle]] = defaultdict(set)
        # By team.
        self.members: dict[int, set[int]] = defaultdict(set)
        self.bundles_in: dict[int | None, set[Bundle]] = defaultdict(set)
        self.changed_in: dict[int, int] = {}
        self.bundles: list[Bundle] = []
        self._owned: dict[int, set[Bundle]] = defaultdict(set)
        self._open: dict[int, tuple[list[Bundle], dict[int | None, Bundle]]] = {}
        self._terms: dict[int, TeamTerms] = {}
        self._replay(at)

    def is_active(self, participant: int | None) -> bool:
        out = participant in self.dropped or participant in self.on_staff
        return participant in self.team_of and not out

    def students(self, team: int) -> set[int]:
        return set(filter(self.is_active, self.members.get(team, ())))

    def students_or_dropped(self, team: int) -> set[int]:
        """The team's active students or, if it has none, all its members."""
        return self.students(team) or set(self.members.get(team, ()))

    def terms(self, team: int) -> TeamTerms:
        if team not in self._terms:
            value, whom = self.facts.decisions.value, self.students_or_dropped(team)
            ends = filter(None, (value(one, Decision.Kind.EXTENSION) for one in whom))
            self._terms[team] = TeamTerms(
                disqualified=any(value(one, Decision.Kind.DISQUALIFIED) for one in whom),
                extended_until=max(map(datetime.fromisoformat, ends), default=None),
            )
        return self._terms[team]

    def timing(self, file: SubmissionFact, team: int) -> Timing:
        """Whether the file is on time for this team, by the current deadlines."""
        competition = self.facts.competition
        if file.timing_kept or file.taken_as == Timing.PRACTICE:
            return Timing(file.taken_as)
        if file.received_at < competition.closes_at:
            return Timing.ON_TIME
        if (until := self.terms(team).extended_until) and file.received_at < until:
            return Timing.ON_TIME
        in_window = competition.late_until and file.received_at < competition.late_until
        return Timing.LATE if in_window or file.taken_as == Timing.LATE else Timing.PRACTICE

    @cached_property
    def _bundle_of(self) -> dict[int, tuple[SubmissionFact, Bundle]]:
        return {file.id: (file, bundle) for bundle in self.bundles for file in bundle.submissions}

    def sent_before(self, submission_id: int) -> list[int]:
        """The ids of the submissions that the team already had when this one arrived."""
        own, bundle = self._bundle_of[submission_id]
        return [
            file.id
            for other in bundle.beside
            for file in other.submissions
            if (file.received_at, file.id) < (own.received_at, own.id)
        ]

    def _replay(self, at: datetime | None) -> None:
        facts = self.facts
        moves: dict[int, list[MoveFact]] = defaultdict(list)
        for move in facts.moves:
            if not (at and move.kind in BY_STUDENTS and move.at > at):
                moves[move.edition].append(move)
        items: dict[int, list[SubmissionFact | TeamFileFact | GrantFact]] = defaultdict(list)
        every: list[SubmissionFact | TeamFileFact | GrantFact] = [
            *facts.grants,
            *facts.submissions,
            *facts.team_files,
        ]
        for item in every:
            items[item.edition].append(item)
        for edition in sorted(moves.keys() | items.keys()):
            if edition in moves:
                self._apply(moves[edition])
            for item in items[edition]:
                self._receive(item, for_checkpoint=at is not None)

    def _receive(
        self, item: SubmissionFact | TeamFileFact | GrantFact, *, for_checkpoint: bool
    ) -> None:
        team = item.sent_in
        if team not in self._open:
            self._open[team] = list(self.bundles_in[team]), {}
        beside, by_sender = self._open[team]
        if item.sender not in by_sender:
            bundle = by_sender[item.sender] = Bundle(
                len(self.bundles), item.sender, team, set(), beside
            )
            owners = self.students_or_dropped(team)
            # It was uploaded during a move that this replay ignores.
            if for_checkpoint and not owners and item.sender:
                owners = {item.sender}
            self.bundles.append(bundle)
            beside.append(bundle)
            self._share([bundle], owners)
            self._place(bundle)
            for student in owners:
                self.seen[student].add(bundle)
        bundle = by_sender[item.sender]
        if isinstance(item, SubmissionFact):
            bundle.submissions.append(item)
            if item.extra and item.status not in (Status.REJECTED, Status.FAILED):
                self._use_granted_attempt(bundle)
        elif isinstance(item, TeamFileFact):
            bundle.team_files.append(item)
        else:
            bundle.unused += item.attempts

    def _use_granted_attempt(self, bundle: Bundle) -> None:
        """Move an unused attempt to this bundle, so that no change of team frees it again."""
        if grants := [other for other in bundle.beside if other.unused]:
            min(grants, key=lambda other: other.number).unused -= 1
            bundle.used += 1

    def _apply(self, moves: Sequence[MoveFact]) -> None:
        """Apply the moves of one write together, and then move the affected bundles."""
        movers = {move.participant for move in moves}
        teams = {self.team_of[one] for one in movers if one in self.team_of}
        bundles = {bundle for team in teams for bundle in self.bundles_in[team]}
        bundles.update(*(self._owned[one] for one in movers))
        if merging := [move.participant for move in moves if move.kind == Kind.MERGED]:
            theirs = [bundle for bundle in bundles if bundle.team in teams]
            self._share(theirs, filter(self.is_active, merging))
        for move in moves:
            self._move(move)
        teams.update(self.team_of[one] for one in movers if one in self.team_of)
        for bundle in bundles:
            before = bundle.team
            if self._place(bundle) != before:
                teams.update(filter(None, (before, bundle.team)))
        for team in teams:
            self._open.pop(team, None)
            self.changed_in[team] = moves[0].edition
            for student in self.students(team):
                self.seen[student] |= self.bundles_in[team]

    def _move(self, move: MoveFact) -> None:
        student, kind = move.participant, move.kind
        if kind in (Kind.DROPPED, Kind.RESTORED):
            (self.dropped.add if kind == Kind.DROPPED else self.dropped.discard)(student)
        elif kind in (Kind.TO_STAFF, Kind.FROM_STAFF):
            (self.on_staff.add if kind == Kind.TO_STAFF else self.on_staff.discard)(student)
        elif kind == Kind.UNMATCHED:
            self._part_from_roster_teams(student)
        elif kind == Kind.LISTED:
            self.listed[student] = move.team
            self._put(student, move.team or self.chosen.get(student, VIRTUAL_TEAM_BASE - student))
        elif move.team:
            if kind == Kind.LEFT:
                self._leave_files_with_team(student)
            elif kind == Kind.MERGED:
                self.merged_at[student] = move.at
            self.chosen[student] = move.team
            self._put(student, move.team)

    def _put(self, student: int, team: int) -> None:
        if student in self.team_of:
            self.members[self.team_of[student]].remove(student)
        self.team_of[student] = team
        self.members[team].add(student)

    def _share(self, bundles: Iterable[Bundle], students: Iterable[int]) -> None:
        students = set(students)
        for bundle in bundles:
            bundle.owners |= students
            for student in students:
                self._owned[student].add(bundle)

    def _leave_files_with_team(self, leaver: int) -> None:
        team = self.team_of[leaver]
        self._share(self.bundles_in[team], self.students(team))
        for bundle in self.bundles_in[team]:
            bundle.owners.discard(leaver)

    def _part_from_roster_teams(self, account: int) -> None:
        for bundle in self._owned[account]:
            if bundle.sent_in in self.facts.roster_teams:
                bundle.owners = {account} if bundle.sender == account else bundle.owners - {account}

    def _place(self, bundle: Bundle) -> int | None:
        """Put the bundle in the team that has most of its active owners, and return that team.

        In a tie it goes with its sender, or else with the owner who joined first.
        """
        present = sorted(
            filter(self.is_active, bundle.owners), key=lambda s: (s != bundle.sender, s)
        )
        teams = [self.team_of[student] for student in present]
        self.bundles_in[bundle.team].discard(bundle)
        bundle.team = max(teams, key=teams.count, default=None)
        self.bundles_in[bundle.team].add(bundle)
        return bundle.team
