"""Filtering a staff page to the students or files behind a hold: `?hold=CODE&student=KEY`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from competition.access import AnySeat, Seat
from competition.grading.reads import gradebook
from competition.grading.reads.gradebook import Gradebook
from competition.grading.rules import holds
from competition.grading.rules.holds import Code, HoldText

# The holds of the roster entries that an unmatched account may belong to, and the reverse.
TO_MATCH = {
    Code.UNMATCHED: (Code.SECOND_ACCOUNT, Code.NOT_JOINED),
    Code.SECOND_ACCOUNT: (Code.UNMATCHED,),
}


@dataclass(frozen=True)
class HoldFilter:
    # Empty once the hold is cleared.
    holds: list[HoldText]
    # The keys of the students who have the hold, and of those whom they might be matched with.
    students: set[str]
    to_match: set[str]
    # The ids of the submissions, parts or accounts that cause it.
    causes: set[str]

    @property
    def submission_ids(self) -> list[int]:
        return [int(pk) for pk in self.causes if pk.isdecimal()]


def filter_from_query(
    query: Mapping[str, Any], seat: AnySeat, book: Gradebook | None = None
) -> HoldFilter | None:
    code, key = query.get("hold"), query.get("student")
    if code not in holds.WAIVABLE or not isinstance(seat, Seat):
        return None
    book = book or gradebook.for_staff(seat)
    cases = [case for held in book.held if held.hold.code == code for case in held.cases]
    if key:
        cases = [(student, hold) for student, hold in cases if key in student.known_as]
    to_match = TO_MATCH.get(Code(code), ()) if cases else ()
    others = [held for held in book.held if held.hold.code in to_match]
    return HoldFilter(
        holds=holds.distinct_texts(hold for _, hold in cases),
        students={student.key for student, _ in cases},
        to_match={student.key for held in others for student in held.students},
        causes=holds.causes_of(hold for _, hold in cases),
    )
