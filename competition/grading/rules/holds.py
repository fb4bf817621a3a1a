"""Holds: the reasons why points are not final. Points without a hold are final everywhere."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple


class Code(StrEnum):
    # On the whole class.
    NOT_REVEALED = "not_revealed"
    CHECKPOINT_AHEAD = "checkpoint_ahead"
    UPDATING = "updating"
    BASELINE_MISSING = "baseline_missing"
    STALE_SCHEME = "stale_scheme"
    # On one student. An organizer can waive these.
    SCORING = "scoring"
    SERVER_FAILED = "server_failed"
    RIVAL_WAITS = "rival_waits"
    UNMARKED = "unmarked"
    MARK_OUTDATED = "mark_outdated"
    NOT_JOINED = "not_joined"
    UNMATCHED = "unmatched"
    SECOND_ACCOUNT = "second_account"
    OTHER_TEAM = "other_team"
    SHUT_OUT = "shut_out"
    FILES_GONE = "files_gone"


class Wording(NamedTuple):
    """Staff and the student read the same text. `{}` stands for what the hold is about."""

    text: str
    # The button that clears it, and its route. Empty if the hold ends by itself.
    button: str = ""
    route: str = ""
    # What staff do on that page.
    remedy: str = ""


SETTLE_FILES = "Each of these needs its score, or has to be withdrawn."
MATCH = (
    "An organizer matches an account under its student's name. "
    "If it is no student's, they waive its hold."
)
APPLY_ROSTER = "An organizer applies the roster to this competition. That needs no file."

WORDINGS = {
    Code.NOT_REVEALED: Wording("The points follow the public board until the reveal."),
    Code.CHECKPOINT_AHEAD: Wording("The checkpoint of {} is still to come."),
    Code.UPDATING: Wording("The scores are being brought up to date after a repair."),
    Code.BASELINE_MISSING: Wording(
        "The scheme uses the baseline “{}”, which has no score.",
        "See the baselines",
        "submissions",
    ),
    Code.STALE_SCHEME: Wording(
        "The scheme was meant for another metric, and has to be set again.",
        "Set the scheme",
        "gradebook",
    ),
    Code.SCORING: Wording(
        "A submission of the team is waiting for its score.",
        "See what waits",
        "all_submissions",
        "The workers score it by themselves. If it stays, tell the administrator.",
    ),
    Code.SERVER_FAILED: Wording(
        "The server could not score a submission of the team.",
        "Score it again",
        "all_submissions",
        SETTLE_FILES,
    ),
    Code.RIVAL_WAITS: Wording(
        "The points depend on another team's score, which is still open.",
        "See what waits",
        "all_submissions",
        SETTLE_FILES,
    ),
    Code.UNMARKED: Wording(
        "The mark for “{}” has not been entered.",
        "Enter marks",
        "hand_ins",
        "Enter 0 for work that never came.",
    ),
    Code.MARK_OUTDATED: Wording(
        "A file was handed in after the mark for “{}” was given.",
        "Check the marks",
        "hand_ins",
        "Change the mark. If it stands, an organizer waives the hold.",
    ),
    Code.NOT_JOINED: Wording(
        "This competition has not been joined.",
        "See who",
        "students",
        "Students can still join, also after the reveal. A waiver leaves them at 0.",
    ),
    Code.UNMATCHED: Wording("The account is not on the roster.", "Match it", "students", MATCH),
    Code.SECOND_ACCOUNT: Wording(
        "Work may have been sent from another account.", "Match the accounts", "students", MATCH
    ),
    Code.OTHER_TEAM: Wording(
        "The team is not the one on the roster.", "Apply the roster", "students", APPLY_ROSTER
    ),
    Code.SHUT_OUT: Wording(
        "Back on the roster, but still dropped in this competition.",
        "Apply the roster",
        "students",
        APPLY_ROSTER,
    ),
    Code.FILES_GONE: Wording(
        "The team's files were deleted, so the rescore could not reach them.",
        "Override the points",
        "gradebook",
        "Each student's points open the form for an override.",
    ),
}
WAIVABLE = tuple(Code)[5:]
# While a student has one of these, staff need their account and their work. A stale scheme
# hides the others.
NEED_THE_WORK = (
    Code.SCORING,
    Code.SERVER_FAILED,
    Code.UNMARKED,
    Code.MARK_OUTDATED,
    Code.UNMATCHED,
    Code.STALE_SCHEME,
)


@dataclass(frozen=True)
class HoldText:
    """A hold's code and text, without its causes. Pages show it, and stored points keep it."""

    code: Code
    text: str

    @property
    def button(self) -> str:
        return WORDINGS[self.code].button

    @property
    def route(self) -> str:
        return WORDINGS[self.code].route

    @property
    def remedy(self) -> str:
        return WORDINGS[self.code].remedy

    @property
    def needs_roster(self) -> bool:
        return self.remedy == APPLY_ROSTER

    @property
    def waivable(self) -> bool:
        return self.code in WAIVABLE


@dataclass(frozen=True)
class Hold(HoldText):
    # The parts of the scheme that it holds, counted from 0. None is all of them.
    parts: frozenset[int] | None
    # Its causes are `among` less `exempt`. They are two sets so that a whole class can share
    # `among`, without a copy for each student.
    among: frozenset[object]
    exempt: frozenset[object]

    @property
    def causes(self) -> set[str]:
        """The ids of the submissions, parts or accounts that cause the hold."""
        return causes_of([self])

    @property
    def subjects(self) -> Iterator[str]:
        """One `Decision.subject` for each cause. The hold is waived when all of them are."""
        return (f"{self.code}:{cause}" for cause in self.among if cause not in self.exempt)

    def holds_part(self, index: int) -> bool:
        return self.parts is None or index in self.parts


def hold(
    code: Code,
    about: str = "",
    *,
    parts: Iterable[int] | None = None,
    causes: Iterable[object] = ("",),
    exempt: Iterable[object] = (),
) -> Hold:
    held = None if parts is None else frozenset(parts)
    return Hold(code, WORDINGS[code].text.format(about), held, frozenset(causes), frozenset(exempt))


def causes_of(found: Iterable[Hold]) -> set[str]:
    """The causes of all these holds together."""
    exempt: dict[frozenset[object], frozenset[object]] = {}
    for one in found:
        exempt[one.among] = exempt.get(one.among, one.exempt) & one.exempt
    return {str(cause) for among in exempt for cause in among - exempt[among]}


def distinct_texts(found: Iterable[HoldText]) -> list[HoldText]:
    """The holds' texts in order, without repeats."""
    return list(dict.fromkeys(HoldText(one.code, one.text) for one in found))


def sentence(found: Iterable[HoldText]) -> str:
    return " ".join(one.text for one in distinct_texts(found))
