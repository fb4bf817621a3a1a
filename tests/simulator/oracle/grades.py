"""docs/reference/grading.md: each student's points, status and holds."""

from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal

from .parts import ZERO, Part, cents
from .teams import shown_scores, teams_at

FILE_HOLDS = {"waiting": "scoring", "failed": "server_failed"}


@dataclass
class Student:
    """One row of the gradebook."""

    line: str | None
    account: str | None  # also if it has been deleted; None if not joined
    status: str  # in the words of the manual's table
    points: Decimal | None = None  # None if dropped or staff, or without a scheme
    parts: list = field(default_factory=list)  # before the penalty and the override
    holds: set = field(default_factory=set)  # with the whole class's, without the waived
    causes: set = field(default_factory=set)  # (code, what for) of the own, also the waived
    marks: dict = field(default_factory=dict)  # part id -> (points or None, comment)
    team: frozenset = frozenset()  # the keys of the team's students who count
    files: frozenset = frozenset()  # the team's submissions, also withdrawn, late and practice
    hand_ins: dict = field(default_factory=dict)  # name -> the version that counts
    finals: frozenset = frozenset()
    late_finals: frozenset = frozenset()
    public: Decimal | None = None
    private: Decimal | None = None  # from the reveal on
    extension: datetime | None = None
    disqualified: bool = False
    can_count: frozenset = frozenset()  # on time or late, and not withdrawn
    scores: tuple = ()  # the public ones: on time, late, and at each checkpoint


def keys(things):
    return frozenset(thing.key for thing in things)


class Gradebook:
    def __init__(self, facts, now):
        self.facts, self.now = facts, now
        shown = shown_scores(facts.submissions, facts.ladder)
        times = {None} | {fields.get("at") for fields in facts.scheme}
        teams = {time: teams_at(facts, shown, time) for time in times}
        self.teams = teams[None]
        self.parts = [Part(fields, facts, teams[fields.get("at")]) for fields in facts.scheme]
        self.class_holds = set(self.holds_of_class())

    def students(self):
        rows = {p.key: self.joined(p) for p in self.facts.people if self.has_row(p)}
        return rows | {line: self.absent(line) for line in self.facts.lines if line not in rows}

    def has_row(self, person):
        if person.line:
            return person is self.shown_on(person.line)
        return not person.deleted and not person.staff

    def shown_on(self, line):
        """A line has two places once an account that had joined takes it from a deleted one."""
        places = self.facts.places(line)
        with_work = [person for person in places if self.has_valid_file(person)]
        return with_work[0] if with_work else places[-1]

    def has_valid_file(self, person):
        return person.counts and any(f.state != "failed" for f in self.teams[person].sent_on_time)

    def absent(self, line):
        if line not in self.facts.listed:
            return Student(line, None, "dropped")
        row = Student(line, None, "not joined", parts=[cents(ZERO)] * len(self.parts))
        row.marks = self.marks([line])
        row.causes = {("not_joined", None), *self.second_accounts(line)}
        return self.decide(row, [line], cents(ZERO))

    def joined(self, person):
        row = Student(person.line, person.account, "staff" if person.staff else "dropped")
        if not person.counts:
            if not person.staff and person.line in self.facts.listed:
                row.causes = {("shut_out", None)}
                row.holds = self.holds(row.causes, holders(person)) - self.class_holds
            return row
        team = self.teams[person]
        row.status, row.marks = status(team), self.marks(holders(person))
        row.team, row.files, row.hand_ins = keys(team.members), keys(team.files), team.hand_ins
        row.finals, row.late_finals = keys(team.on_time.finals), keys(team.late.finals)
        row.extension, row.disqualified = team.extension, team.disqualified
        row.public = team.on_time.scores.get("public")
        row.private = team.on_time.scores.get("private") if self.facts.revealed else None
        row.can_count = keys(team.can_count)
        sides = [team.on_time, team.late]
        sides += [part.teams[person].on_time for part in self.parts if part.checkpoint]
        row.scores = tuple(side.scores.get("public") for side in sides)
        row.parts, total = self.points(person, row.marks)
        row.causes = set(self.holds_of_identity(person))
        if not team.disqualified:
            row.causes.update(self.holds_of_work(person, row.marks))
        return self.decide(row, holders(person), total)

    def decide(self, row, holders, total):
        override = self.facts.latest(holders, "override")
        if self.parts:
            row.points = total if override is None else cents(override)
        row.holds = self.holds(row.causes, holders)
        return row

    def marks(self, holders):
        marks = {}
        for part in self.parts:
            if part.kind == "marked":
                points = self.facts.latest(holders, ("points", part.id))
                comment = self.facts.latest(holders, ("comment", part.id)) or ""
                if points is not None or comment:
                    marks[part.id] = (points, comment)
        return marks

    def points(self, person, marks):
        """The parts and their total: on time, or late less the penalty if that is more."""
        if self.teams[person].disqualified:
            return [cents(ZERO)] * len(self.parts), cents(ZERO)
        on_time, late = [], []
        for part in self.parts:
            team, mark = part.teams[person], marks.get(part.id, (None, ""))[0]
            on_time.append(part.give(team.on_time.scores.get(part.board), mark))
            if part.late_earns_all:
                late.append(part.give(team.late.scores.get(part.board)))
            elif not part.checkpoint and team.late.scores and not team.on_time.scores:
                late.append(cents(on_time[-1] + part.base))
            else:
                late.append(on_time[-1])
        if sum(late) - self.facts.late_penalty > sum(on_time):
            return late, cents(sum(late) - self.facts.late_penalty)
        return on_time, sum(on_time)

    # Holds

    def holds(self, causes, holders):
        if not self.parts:
            return set()
        return self.class_holds | {cause[0] for cause in causes if not self.waived(holders, cause)}

    def waived(self, holders, cause):
        if cause[0] != "shut_out" and self.facts.latest(holders, "override") is not None:
            return True
        return any(cause in self.facts.waivers[holder] for holder in holders)

    def holds_of_class(self):
        only_checkpoints = self.parts and all(part.checkpoint for part in self.parts)
        if not self.facts.revealed and not only_checkpoints:
            yield "not_revealed"
        for part in self.parts:
            if part.checkpoint and self.now < part.checkpoint and not self.facts.revealed:
                yield "checkpoint_ahead"
            if part.lacks_baseline:
                yield "baseline_missing"

    def unmatched(self, person):
        return bool(self.facts.lines) and person.counts and not (person.line or person.deleted)

    def second_accounts(self, line, own=None):
        """A hold for each stranger or other place of the student whose team has work."""
        for person, team in self.teams.items():
            if team is own or not team.has_work:
                continue
            doubtful = self.unmatched(person) and not self.waived(
                holders(person), ("unmatched", None)
            )
            if person.line in (line, f"{line}'") or (doubtful and not (own and own.has_work)):
                yield "second_account", person.order

    def holds_of_identity(self, person):
        if self.unmatched(person):
            yield "unmatched", None
        if person.line in self.facts.listed:
            yield from self.second_accounts(person.line, self.teams[person])
        if self.facts.misplaced(person):
            yield "other_team", self.facts.placement().team(person)

    def holds_of_work(self, person, marks):
        for part in self.parts:
            if part.kind == "marked" and marks.get(part.id, (None, ""))[0] is None:
                yield "unmarked", part.id
            elif part.kind == "marked":
                marked_at = self.facts.latest(holders(person), ("marked_at", part.id))
                for file in self.teams[person].handed_in.values():
                    if file.at > marked_at:
                        yield "mark_outdated", (part.id, file.key)
            team = part.teams[person]
            sides = [team.on_time] if part.checkpoint else [team.on_time, team.late]
            if part.uses_scores:
                for side in sides:
                    yield from ((FILE_HOLDS[file.state], file.key) for file in side.unscored)
            has_score = team.on_time.scores or (part.late_earns_all and team.late.scores)
            if part.goes_by_rivals and has_score:
                for rival in set(part.teams.values()) - {team}:
                    for file in rival.on_time.unscored:
                        cause = (FILE_HOLDS[file.state], file.key)
                        shown = [holders(p) for p in rival.members if self.has_row(p)]
                        whose = shown or [[p] for p in rival.members]
                        if not all(self.waived(one, cause) for one in whose):
                            yield "rival_waits", file.key


def holders(person):
    """Decisions are kept with the person, or with a line that they have or had."""
    lines = [line for line, _ in person.before_matches] + [person.line]
    return [person, *filter(None, lines)]


def status(team):
    if team.disqualified:
        return "disqualified"
    if team.on_time.scores:
        return "scored"
    if team.late.scores:
        return "late"
    return "no scored submission" if team.sent_on_time or team.late.unscored else "no submission"
