"""The teams as a marker sees them, and the edits that typed or uploaded marks ask for.

Each row of the page and of the sheet carries a stamp: digests of the students and marks that it
showed. A cell that is empty, or still holds the value that it showed, changes nothing.
"""

import hashlib
import re
import unicodedata
from dataclasses import dataclass
from datetime import datetime

from competition.access import Seat
from competition.core.reads.students import Student
from competition.errors import Refused
from competition.grading.reads.marks import RECIPIENTS_PREFIX, Marks
from competition.grading.rules import wording
from competition.grading.rules.marks import (
    CommonMark,
    MarkEdit,
    common_mark,
    require_comment_fits,
    tidy_comment,
)
from competition.grading.rules.schemes import SchemePart
from competition.hand_ins.reads import receipts
from competition.hand_ins.reads.receipts import HandInStatus
from scoring.tables.messages import quoted

REMOVE = "remove"


@dataclass(frozen=True)
class TeamWork:
    status: HandInStatus
    members: list[Student]
    # As in `Marks.recipients`.
    recipients: str
    # By the name of the marked part.
    marks: dict[str, CommonMark]
    # Whether any of its students lacks a mark.
    unmarked: bool
    # Whether a file came in after one of the marks was given.
    newer_than_mark: bool

    @property
    def names(self) -> str:
        return "; ".join(student.name for student in self.members)

    @property
    def stamp(self) -> str:
        shown = self.marks.items()
        return "-".join(
            ["v", self.recipients, *(digest for one in shown for digest in digests(*one))]
        )

    def had_other_students(self, stamp: str) -> bool:
        return any(
            s.startswith(RECIPIENTS_PREFIX) and s != self.recipients for s in stamp.split("-")
        )


@dataclass(frozen=True)
class ClassWork:
    parts: list[SchemePart]
    teams: list[TeamWork]
    # The students on the roster who have not joined, and so have no team yet.
    not_joined: list[Student]


def class_work(seat: Seat, *, now: datetime) -> ClassWork:
    statuses, marks, teams = receipts.class_statuses(seat, now=now), Marks(seat.competition), []
    for status in statuses:
        theirs = {part.name: marks.of_students(status.team_id, part) for part in marks.parts}
        given = [own for each in theirs.values() for own in each if own.points is not None]
        first = min((own.marked_at for own in given if own.marked_at), default=None)
        teams.append(
            TeamWork(
                status=status,
                members=[one for one in marks.students.get(status.team_id, ()) if one.team_id],
                recipients=marks.recipients(status.team_id),
                marks={name: common_mark(each) for name, each in theirs.items()},
                unmarked=any(own.points is None for each in theirs.values() for own in each),
                newer_than_mark=any(first and file.received_at > first for file in status.files),
            )
        )
    return ClassWork(marks.parts, teams, marks.not_joined)


def digests(part: str, given: CommonMark) -> list[str]:
    """Digests of the points, the comment and any differences.

    Spacing is ignored, because a spreadsheet may change it.
    """
    texts = [f"p{given.written}", f"c{' '.join(given.comment.split())}"]
    texts += [f"d{given.differing}"] if given.differing else []
    return [hashlib.sha256(f"{part}\n{text}".encode()).hexdigest()[:8] for text in texts]


def _parse_points(text: str, *, most: float) -> float:
    """A comma is a decimal mark, unless it could be a thousands separator within the range."""
    if re.fullmatch(r"\+?(\d{1,6}[.,]?\d*|[.,]\d+)([eE][+-]?\d{1,2})?", text):
        number = float(text.replace(",", "."))
        grouped = re.fullmatch(r"[1-9]\d?[.,]\d{3}", text) and number * 1000 <= most
        if not grouped and abs(number - round(number, 2)) < 1e-9 and round(number, 2) <= most:
            return round(number, 2)
    raise Refused(
        f"{quoted(text)} is not a number from 0 to {wording.number(most)} "
        "with at most two decimals."
    )


def edit_from_cells(
    team: TeamWork, part: SchemePart, *, points: str, comment: str | None, stamp: str
) -> MarkEdit | None:
    """The edit that a part's two cells ask for, if any. None for the comment keeps it."""
    old, text = team.marks[part.name], unicodedata.normalize("NFKC", points).strip()
    removed = text.casefold() == REMOVE
    if removed and old == CommonMark():
        return None
    typed = CommonMark(
        old.points if removed or not text else _parse_points(text, most=part.points),
        old.comment if comment is None else tidy_comment(comment),
    )
    shown, stored = stamp.split("-"), digests(part.name, old)
    edited = [
        removed or (now != was and now not in shown)
        for now, was in zip(digests(part.name, typed), stored, strict=False)
    ]
    if not any(edited):
        return None
    new = CommonMark(
        typed.points if edited[0] else old.points, typed.comment if edited[1] else old.comment
    )
    # Whatever is set replaces the differences too.
    replaced = (was for touched, was in zip([*edited, True], stored, strict=False) if touched)
    is_overtaken = bool(stamp) and any(was not in shown for was in replaced)
    unseen = is_overtaken or team.had_other_students(stamp)
    status, new = team.status, CommonMark() if removed else new
    found = MarkEdit(
        status.team_id,
        status.team,
        part.name,
        old,
        new,
        edited[0],
        edited[1],
        unseen,
        team.recipients,
    )
    require_comment_fits(found, has_mark=old.points is not None or bool(old.differing))
    return found
