"""A student's mark, a team's mark, an edit to one, and their limits."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from competition.core.reads.students import Student
from competition.errors import Refused
from competition.grading.rules import schemes, wording

COMMENT_LENGTH = 5_000


@dataclass(frozen=True)
class CommonMark:
    """The mark and comment that all of a team's students have. A field that differs is empty."""

    points: float | None = None
    comment: str = ""
    # If they differ, each student's mark in words.
    differing: str = ""

    @property
    def written(self) -> str:
        return "" if self.points is None else wording.number(self.points)

    @property
    def summary(self) -> str:
        return self.written or self.differing or "none"


class StudentMark(NamedTuple):
    """One student's mark for one part."""

    student: Student
    points: float | None
    comment: str
    marked_by: int | None
    marked_at: datetime | None


def common_mark(theirs: Sequence[StudentMark]) -> CommonMark:
    points, comments = {own.points for own in theirs}, {own.comment for own in theirs}

    def described(own: StudentMark) -> str:
        comment = f" (“{own.comment}”)" if own.comment and len(comments) > 1 else ""
        return f"{own.student.name}: {CommonMark(own.points).summary}{comment}"

    return CommonMark(
        next(iter(points)) if len(points) == 1 else None,
        next(iter(comments)) if len(comments) == 1 else "",
        "; ".join(map(described, theirs)) if len(points) > 1 or len(comments) > 1 else "",
    )


@dataclass(frozen=True)
class MarkEdit:
    """A requested change to one team's mark for one part."""

    team_id: int
    team: str
    part: str
    # The mark that it expects to replace. None replaces any.
    old: CommonMark | None
    new: CommonMark
    # Which fields of `new` are set. In the others each student keeps their own value.
    sets_points: bool = True
    sets_comment: bool = True
    # Whether the mark, or the team's students, changed after the marker last saw them.
    unseen: bool = False
    # The expected `Marks.recipients`. Empty accepts whoever is in the team.
    recipients: str = ""


def tidy_comment(comment: str) -> str:
    return comment.replace("\r\n", "\n").strip()


def require_points(points: float, *, most: float) -> None:
    if not 0 <= points <= most:
        raise Refused(f"Give a number from 0 to {wording.number(most)}.", field="points")
    if schemes.exact(points) * 100 % 1:
        raise Refused("Points have at most two decimals.", field="points")


def require_comment_fits(change: MarkEdit, *, has_mark: bool) -> None:
    given = change.new
    if given.comment and not (given.points is not None if change.sets_points else has_mark):
        raise Refused("A comment needs a mark.", field="points")
    if len(given.comment) > COMMENT_LENGTH or "\0" in given.comment:
        text = f"A comment is text of at most {COMMENT_LENGTH:,} characters."
        raise Refused(text, field="comment")
