"""docs/reference/teams.md: who is in which team, whose work it is, and which files are finals."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal


@dataclass(eq=False)
class Person:
    """Somebody who has joined. A new account that takes a deleted one's line is the same person."""

    account: str
    order: int
    line: str | None = None
    inherited_from: str | None = None  # the deleted account whose place this was
    before_matches: list = field(default_factory=list)  # (line, dropped) before each match
    dropped: bool = False
    staff: bool = False
    deleted: bool = False
    extension: datetime | None = None
    disqualified: bool = False

    @property
    def key(self):
        return self.line or self.account

    @property
    def counts(self):
        return not self.dropped and not self.staff


@dataclass(eq=False)
class File:
    """A submission, a hand-in (with a name) or a baseline (with a name, and no author)."""

    key: object
    at: datetime
    order: int
    author: Person | None = None
    name: str | None = None
    public: Decimal | None = None
    private: Decimal | None = None
    state: str = "scored"
    practice: bool = False
    taken_as_late: bool = False
    selected: bool = False
    withdrawn_by_team: datetime | None = None
    withdrawn_by_staff: bool = False
    in_roster_team: bool = False
    earlier: list = field(default_factory=list)  # what its team had when it came in

    def withdrawn(self, checkpoint=None):
        by_team = self.withdrawn_by_team
        return self.withdrawn_by_staff or bool(
            by_team and (not checkpoint or by_team <= checkpoint)
        )


class Placement:
    """Teams and owners. A roster's team is its name; a chosen team is a number."""

    def __init__(self):
        self.placed = {}  # person -> the roster's team, or None
        self.chosen = {}  # person -> the last team that they chose, or their own
        self.owners = {}  # file -> a frozenset of people

    def team(self, person):
        return self.placed.get(person) or self.chosen[person]

    def everybody_with(self, person):
        """The team, with those who are dropped."""
        return [other for other in self.chosen if self.team(other) == self.team(person)]

    def members(self, person):
        return [other for other in self.everybody_with(person) if other.counts]

    def home(self, file):
        """The team that a file counts for: most owners, then the author's, then who came first."""
        owners = sorted((p for p in self.owners[file] if p.counts), key=lambda p: p.order)
        teams = [self.team(person) for person in owners]
        authors = self.team(file.author) if file.author in owners else None
        return max(teams, key=lambda team: (teams.count(team), team == authors), default=None)

    def work(self, person):
        return [file for file in self.owners if self.home(file) == self.team(person)]

    # Moves. They are played again later, so none of them asks who counts.

    def join(self, person, team, beside):
        if beside:
            self.placed[person], team = self.placed.get(beside), self.chosen[beside]
        self.chosen[person] = team

    def place(self, teams):
        self.placed.update(teams)

    def choose(self, people, team):
        for person in people:
            self.placed[person], self.chosen[person] = None, team

    def own(self, owners):
        self.owners.update(owners)

    def take_out(self, person):
        """Somebody was in the roster's teams by mistake."""
        for file in self.owners:
            if file.in_roster_team and file.author is person:
                self.owners[file] = frozenset({person})
            elif file.in_roster_team:
                self.owners[file] -= {person}
        self.placed[person] = None

    def remove(self, files):
        for file in files:
            self.owners.pop(file, None)


def shown_scores(submissions, ladder):
    """For each scored file, the public score that it shows, and whether that only repeats one."""
    shown = {}
    for file in submissions:
        if file.state != "scored":
            continue
        earlier = file.earlier if ladder else ()
        standing = [shown[f] for f in earlier if f in shown and not f.withdrawn_by_staff]
        before = [score for score, repeats in standing if not repeats]
        repeats = bool(before) and file.public <= max(before)
        shown[file] = (max(before) if repeats else file.public, repeats)
    return shown


class Side:
    """A team's files that are on time, or its late ones, and the scores that they give."""

    def __init__(self, files, facts, shown, *, selects):
        def place(file):
            score, repeats = shown[file]
            return (1, 0, -file.order) if repeats else (0, -score, file.order)

        scored = sorted((file for file in files if file.state == "scored"), key=place)
        self.unscored = [file for file in files if file.state != "scored"]
        self.finals = sorted(scored, key=lambda f: not (selects and f.selected))[: facts.max_finals]
        self.scores = {}
        if scored:
            by_tie = sorted(self.finals, key=lambda file: file.order) if selects else self.finals
            counted = max(by_tie, key=lambda file: file.private)
            self.scores = {
                "public": shown[scored[0]][0],
                "private": counted.private,
                "mean": (counted.public + counted.private) / 2,
            }


class Team:
    def __init__(self, members, work, facts, shown, checkpoint):
        self.members = members
        self.disqualified = any(person.disqualified for person in members)
        self.extension = max((p.extension for p in members if p.extension), default=None)
        self.files = [file for file in work if file.name is None]
        self.handed_in = {file.name: file for file in work if file.name is not None}
        self.hand_ins = {name: file.key for name, file in self.handed_in.items()}

        deadline = max(facts.deadline, self.extension or facts.deadline)
        until = max(deadline, facts.late_until or deadline)
        self.sent_on_time = [f for f in self.files if not f.practice and f.at < deadline]
        in_time = [f for f in self.files if not f.practice and (f.at < until or f.taken_as_late)]
        self.can_count = [f for f in in_time if not f.withdrawn(checkpoint)]
        self.has_work = bool(self.can_count or self.hand_ins)
        standing = [] if self.disqualified else self.can_count
        self.on_time = Side([f for f in standing if f.at < deadline], facts, shown, selects=True)
        self.late = Side([f for f in standing if f.at >= deadline], facts, shown, selects=False)


def teams_at(facts, shown, checkpoint=None):
    """The team of everybody who counts: now, or without what students did after a checkpoint."""
    placement = facts.placement(checkpoint)
    members, work = defaultdict(list), defaultdict(list)
    for person in facts.people:
        if person.counts:
            members[placement.team(person)].append(person)
    for file in placement.owners:
        work[placement.home(file)].append(file)
    teams = [Team(members[name], work[name], facts, shown, checkpoint) for name in members]
    return {person: team for team in teams for person in team.members}
