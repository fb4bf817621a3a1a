"""Finding the holds on the class and on each student, without querying the database."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from competition.core.reads.students import Student
from competition.core.rules import schedule, team_names
from competition.core.rules.facts import DecisionsBySubject
from competition.grading.rules.boards import Boards
from competition.grading.rules.evidence import Evidence
from competition.grading.rules.holds import Code, Hold, hold
from competition.grading.rules.schemes import BEST, Kind, SchemePart
from competition.grading.rules.scores import AwaitedScore, Scores
from competition.models import Decision


def class_holds(evidence: Evidence, boards: Boards) -> list[Hold]:
    parts = evidence.scheme.parts if evidence.scheme else ()
    on_boards = [index for index, part in enumerate(parts) if not part.at]
    found = [hold(Code.STALE_SCHEME)] if evidence.is_stale else []
    for index, part in enumerate(parts):
        found += [
            hold(Code.BASELINE_MISSING, n, parts=[index]) for n in _missing_baselines(boards, part)
        ]
        if part.at in evidence.ahead:
            when = schedule.format_time(evidence.competition, part.at)
            found.append(hold(Code.CHECKPOINT_AHEAD, when, parts=[index]))
    if (on_boards or not parts) and not evidence.revealed:
        found.append(hold(Code.NOT_REVEALED, parts=on_boards))
    if evidence.rescoring:
        found.append(hold(Code.UPDATING))
    elif (on_boards or not parts) and evidence.publishing:
        found.append(hold(Code.UPDATING, parts=on_boards))
    return found


def _missing_baselines(boards: Boards, part: SchemePart) -> list[str]:
    unscored = boards.unscored_baselines(part.source)
    if part.kind == Kind.BASELINES and part.baselines is None:
        return unscored
    known = {baseline.name for baseline in boards.evidence.baselines}
    return [name for name in part.named_baselines if name in unscored or name not in known]


def _decided_value(
    rulings: DecisionsBySubject, kind: Decision.Kind, subject: object = ""
) -> object:
    ruling = rulings.get((kind, str(subject)))
    return ruling.value if ruling else None


def is_waived(found: Hold, rulings: DecisionsBySubject) -> bool:
    return all(_decided_value(rulings, Decision.Kind.WAIVER, subject) for subject in found.subjects)


def _is_open(found: Hold, rulings: DecisionsBySubject) -> bool:
    """Whether a hold is neither waived nor lifted. An override lifts all but `SHUT_OUT`."""
    overridden = _decided_value(rulings, Decision.Kind.OVERRIDE) is not None
    return not (is_waived(found, rulings) or (overridden and found.code != Code.SHUT_OUT))


class StudentHolds:
    def __init__(self, boards: Boards, rulings: dict[str, DecisionsBySubject]) -> None:
        """`rulings` holds the staff's decisions, by the student's key."""
        self.boards, self.evidence, self.rulings = boards, boards.evidence, rulings
        self.parts = self.evidence.scheme.parts if self.evidence.scheme else ()
        self.marked = [pair for pair in enumerate(self.parts) if pair[1].kind == Kind.MARKED]
        self.has_roster = any(student.entry_id for student in self.evidence.students)
        # The indexes of the parts that use each source's scores.
        self.parts_by_source: dict[str, list[int]] = defaultdict(list)
        for index, part in enumerate(self.parts):
            if part.kind != Kind.MARKED or part.base_points:
                self.parts_by_source[part.source].append(index)

    def find(self, student: Student, on_time: Scores, late: Scores) -> list[Hold]:
        """The student's own holds, including the waived ones."""
        found = list(self._roster_holds(student))
        participant = student.participant_id
        if participant and self.boards.now.competes(participant):
            for source, parts in self.parts_by_source.items():
                awaited = self.boards.snapshot(source).scores_of(participant).awaited
                found += [_hold_for_submission(file, parts) for file in awaited]
                found += self._rival_holds(participant, source, on_time, late)
            found += self._mark_holds(student, participant)
            if self.boards.has_lost_its_files(participant):
                found.append(hold(Code.FILES_GONE, causes=[self.evidence.competition.revision_id]))
        return found

    def is_open(self, student: Student, found: Hold) -> bool:
        return _is_open(found, self.rulings[student.key])

    def _mark_holds(self, student: Student, participant: int) -> Iterator[Hold]:
        """A mark is missing, or was given before a file that now counts had come in."""
        for index, part in self.marked:
            mark = self.rulings[student.key].get((Decision.Kind.MARK, str(part.id)))
            if mark is None or mark.value is None:
                yield hold(Code.UNMARKED, part.name, parts=[index], causes=[part.id])
                continue
            files = self.boards.now.scores_of(participant).team_files.values()
            if newer := [f"{part.id}-{file.id}" for file in files if file.received_at > mark.at]:
                yield hold(Code.MARK_OUTDATED, part.name, parts=[index], causes=newer)

    def _roster_holds(self, student: Student) -> Iterator[Hold]:
        """The holds for doubts about who the student is, or which team they belong to."""
        placed, participant = self.boards.now.placed, student.participant_id
        if student.entry_id is None:
            if self.has_roster and placed.is_active(participant):
                yield hold(Code.UNMATCHED)
            return
        if student.dropped or student.is_staff:
            return
        if participant is None:
            yield hold(Code.NOT_JOINED)
        elif not placed.is_active(participant):
            yield hold(Code.SHUT_OUT)
            return
        elif self.evidence.competition.teams_fixed:
            listed = self.evidence.facts.roster_teams.get(placed.team_of[participant], "")
            if team_names.folded(listed) != team_names.folded(student.roster_team):
                yield hold(Code.OTHER_TEAM, causes=[placed.team_of[participant]])
        own = placed.team_of[participant] if participant else None
        elsewhere = (one for one in student.other_participants if placed.team_of[one] != own)
        others = frozenset(filter(self._has_work, elsewhere))
        if not (participant and self._has_work(participant)):
            others = others | self._unmatched_with_work if others else self._unmatched_with_work
        if others:
            yield hold(Code.SECOND_ACCOUNT, causes=others)

    def _has_work(self, participant: int) -> bool:
        """Whether their team has a hand-in, or a submission that can count."""
        team = self.boards.now.scores_of(participant)
        return bool(team.files or team.team_files or self.boards.deleted_teams.get(participant))

    @cached_property
    def _unmatched_with_work(self) -> frozenset[int]:
        """The accounts that have work and may yet be matched to a student on the roster."""
        return frozenset(
            student.participant_id
            for student in self.evidence.students
            if student.entry_id is None and student.participant_id
            if self.boards.now.placed.is_active(student.participant_id)
            if self._has_work(student.participant_id)
            if self.is_open(student, hold(Code.UNMATCHED))
        )

    def _rival_holds(
        self, participant: int, source: str, on_time: Scores, late: Scores
    ) -> Iterator[Hold]:
        """A hold while another team's missing score could change these points.

        A late file earns nothing by rank, but its points by the class's best may change.
        """
        if not (waiting := self._waiting[source]):
            return
        parts = [
            index
            for index in self.parts_by_source[source]
            if (self.parts[index].kind == Kind.RANK and source in on_time)
            or (BEST in self.parts[index].targets and (source in on_time or source in late))
        ]
        awaited = self.boards.snapshot(source).scores_of(participant).awaited
        own = {file.submission_id for file in awaited}
        if parts and not waiting <= own:
            yield hold(Code.RIVAL_WAITS, parts=parts, causes=waiting, exempt=own)

    @cached_property
    def _waiting(self) -> dict[str, frozenset[int]]:
        """By source, the submissions that could change the class's scores there."""
        lines = {one.participant_id: self.rulings[one.key] for one in self.evidence.students}

        def is_open(file: AwaitedScore, students: Sequence[int]) -> bool:
            """A deleted account without a roster entry keeps the waivers that it had."""
            theirs = [lines[one] for one in students if one in lines]
            theirs = theirs or list(map(self.evidence.facts.decisions.of, students))
            return not theirs or any(
                _is_open(_hold_for_submission(file, []), own) for own in theirs
            )

        return {
            source: frozenset(
                file.submission_id
                for team, found in self.boards.snapshot(source).teams.items()
                for file in found.awaited
                if not file.late and is_open(file, self.boards.snapshot(source).students[team])
            )
            for source in self.parts_by_source
        }


def _hold_for_submission(file: AwaitedScore, parts: list[int]) -> Hold:
    code = Code.SERVER_FAILED if file.failed else Code.SCORING
    return hold(code, parts=parts, causes=[file.submission_id])
