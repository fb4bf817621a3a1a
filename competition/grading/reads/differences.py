"""Previews: how a change would affect each student, as the difference of two outcomes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from competition.core.reads import students
from competition.core.reads.students import Student
from competition.core.rules import facts, regrouping, schedule
from competition.core.rules.facts import TeamFileFact
from competition.core.rules.placement import Placement
from competition.core.rules.regrouping import RosterTeams
from competition.grading.reads import evidence
from competition.grading.rules import schemes, wording
from competition.grading.rules.outcome import Outcome, StudentOutcome, outcome
from competition.grading.rules.schemes import BoardChoice
from competition.models import Competition, Move
from scoring.metrics.ranking import format_score
from scoring.tables.messages import listed


@dataclass(frozen=True)
class Difference:
    student: Student
    changes: list[str]
    # Whether they lose a file or an extension, or their disqualification changes.
    harms: bool

    @property
    def is_points_alone(self) -> bool:
        """Whether only the points change, as they do when another team's rank changes."""
        return all(text.startswith("points: ") for text in self.changes)


class Regrouping:
    """The moves between teams that a roster asks for, and their effects on students."""

    def __init__(
        self, competition: Competition, wishes: RosterTeams, *, teams_fixed: bool, now: datetime
    ) -> None:
        self.competition, self.now = competition, now
        self.placed = Placement(facts.load(competition))
        self.plan = regrouping.plan_moves(self.placed, wishes, teams_fixed=teams_fixed, now=now)

    @cached_property
    def differences(self) -> list[Difference]:
        """Dropped and restored students are left out: the preview lists them separately."""
        if not self.plan.moves:
            return []
        scheme = schemes.in_force(self.competition)
        known = evidence.load(self.competition, scheme, now=self.now, loaded=self.placed.facts)
        planned = replace(known, facts=self.plan.after(known.facts))
        return compare_outcomes(self.competition, outcome(known), outcome(planned))

    @property
    def dropped(self) -> list[Student]:
        """The students who are graded now, and would no longer be."""
        leaving = {move.participant for move in self.plan.moves if move.kind == Move.Kind.DROPPED}
        everybody = students.everybody(self.competition) if leaving else []
        return [one for one in everybody if one.participant_id in leaving and one.is_graded]


def compare_outcomes(competition: Competition, before: Outcome, after: Outcome) -> list[Difference]:
    """The differences for the students who are in a team in both outcomes."""
    found = []
    for had, has in zip(before.grades, after.grades, strict=True):
        if had.terms and has.terms:
            then, now = (_compared_values(competition, before, grade) for grade in (had, has))
            figures = [f"{n}: {then[n]} → {now[n]}" for n in then if then[n] != now[n]]
            if changes := [*figures, *_file_changes(competition, had, has)]:
                found.append(Difference(has.student, changes, _harms(competition, had, has)))
    return found


def _numbers(submission_ids: Iterable[int]) -> list[str]:
    return [f"#{pk}" for pk in sorted(submission_ids)]


def _compared_values(
    competition: Competition, book: Outcome, grade: StudentOutcome
) -> dict[str, str]:
    """The values that a preview compares, as text, by their labels."""
    assert grade.terms is not None
    scores = {
        "public score": grade.team.public,
        "late score": grade.work.late.get(BoardChoice.PUBLIC),
        **{
            f"score at the checkpoint of {schedule.format_time(competition, part.at)}": (
                grade.work.on_time.get(part.source)
            )
            for part in (book.scheme.parts if book.scheme else ())
            if part.at
        },
    }
    until = _extension(competition, grade)
    return {
        "disqualified": "yes" if grade.terms.disqualified else "no",
        **{name: "none" if s is None else format_score(float(s)) for name, s in scores.items()},
        "finals": ", ".join(_numbers(grade.team.finals)) or "none",
        "extension": schedule.format_time(competition, until) if until else "none",
        "points": "none" if grade.points is None else wording.number(grade.points),
    }


def _file_changes(
    competition: Competition, had: StudentOutcome, has: StudentOutcome
) -> Iterator[str]:
    def version(file: TeamFileFact | None) -> str:
        return f"that of {schedule.format_time(competition, file.received_at)}" if file else "none"

    then, now = had.team, has.team
    for verb, files in (("loses", then.files - now.files), ("gains", now.files - then.files)):
        if files:
            yield f"{verb} the submissions {listed(_numbers(files)[:5], len(files))}"
    for key, file in {**then.team_files, **now.team_files}.items():
        old, new = then.team_files.get(key), now.team_files.get(key)
        if version(old) != version(new):
            yield f"{file.name}: {version(old)} → {version(new)}"
        elif old != new:
            yield f"{file.name}: another version counts"


def _extension(competition: Competition, grade: StudentOutcome) -> datetime | None:
    until = grade.terms.extended_until if grade.terms else None
    return until if until and until > competition.closes_at else None


def _harms(competition: Competition, had: StudentOutcome, has: StudentOutcome) -> bool:
    assert had.terms is not None
    assert has.terms is not None
    then, now = (_extension(competition, one) or competition.closes_at for one in (had, has))
    keeps_team_files = had.team.team_files.items() <= has.team.team_files.items()
    keeps_all = had.team.files <= has.team.files and keeps_team_files and then <= now
    return not keeps_all or had.terms.disqualified != has.terms.disqualified
