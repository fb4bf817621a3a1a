"""What the oracle is told. Each method records one thing that really happened, and refuses nothing.

Times are aware datetimes that never run backwards; things told at one time happened in the order told.
Accounts and roster lines are strings, and no account has a line's name. A team is named by any account
that is in it at that moment. Files, hand-ins and baselines have the caller's keys. Higher scores are better.
"""

from dataclasses import dataclass


@dataclass
class Student:
    """One row of the gradebook."""

    line: str | None
    account: str | None  # also if it has been deleted; None if not joined
    status: str  # as in the manual's table: "scored", "late", "no submission", "not joined", "dropped", ...
    points: object  # a Decimal; None if dropped or staff, or without a scheme
    parts: list  # a Decimal for each part, in the scheme's order
    holds: set  # codes, with those of the whole class, without the waived
    marks: (
        dict  # part id -> (points or None, comment), for the scheme's marked parts that have either
    )
    team: frozenset  # the keys of the team's students who count
    files: frozenset  # the submissions that count for the team, in any state, also late, withdrawn and practice
    hand_ins: dict  # name -> the key of the version that counts
    finals: frozenset  # on-time finals
    late_finals: frozenset
    public: object  # the team's scores as Decimals, or None
    private: object


class Oracle:
    def __init__(self, deadline, *, max_finals=2, ladder=False):
        """A launched competition with no students, no scheme and no baseline (tell it of the constant one)."""

    # Who takes part

    def roster(self, at, lines, *, teams=None, applies=True, sets_teams=None):
        """A class list was applied. `teams` maps lines to cells ("" or left out is empty); None is no team column.

        `applies` is this competition's tick. `sets_teams` is the setting afterwards; None leaves it.
        """

    def set_roster_teams(self, at, sets_teams):
        """The setting "The roster sets the teams" was changed without an upload."""

    def link(self, at, account, line):
        """An account that has not joined this competition took a line (its link, in a course)."""

    def join(self, at, account, *, line=None, beside=None):
        """An account joined: by the link of `line`, or else by code or as a student of the course.

        `beside` is an account of the team that it was carried over into. If a deleted account had the line,
        the new one goes on with its work.
        """

    def match(self, at, account, line, *, by_student=False):
        """An account that had joined was tied to a line: by staff, or by opening the link itself."""

    def unmatch(self, at, account):
        """A match was undone."""

    def shut_out(self, at, account):
        """An account that had used somebody else's link was shut out."""

    def set_staff(self, at, account, staff):
        """An account that had joined became staff, or stopped being staff."""

    def delete_account(self, at, account):
        """An account was deleted. Its name is never used again, but still names its team and its row."""

    def merge(self, at, account, other):
        """The team of `other` became one with the team of `account`."""

    def leave(self, at, account):
        """The account left its team."""

    # Work

    def submit(self, at, file, account, public, private, *, state="scored"):
        """A valid file came in, with its true scores. `state` is "scored", "waiting" or "failed"."""

    def set_state(self, at, file, state):
        """A waiting file was "scored" or "failed", or a failed one is "waiting" or "scored" again."""

    def select(self, at, account, files):
        """The team's selected files are now exactly these. (Tell it after a merge that dropped some, too.)"""

    def withdraw(self, at, file, *, by_staff):
        """A submission was withdrawn."""

    def hand_in(self, at, key, account, name):
        """A new version of the file `name` was handed in."""

    # Staff

    def set_deadline(self, at, deadline):
        """The deadline was moved, also by Close now."""

    def set_late_window(self, at, until, penalty):
        """Both settings, as they are afterwards. `until` may be None."""

    def set_hand_ins_due(self, at, until):
        """The setting "Hand-ins are due"; it matters only for when the last deadline is."""

    def set_max_finals(self, at, max_finals):
        """The number of finals for each team was changed."""

    def extend(self, at, account, until):
        """The team got an extension. None takes it back."""

    def disqualify(self, at, account, disqualified=True):
        """The team was disqualified or reinstated."""

    def save_scheme(self, at, parts):
        """Parts as in the API, with a checkpoint's `at` as a datetime. Returns the parts' ids, in order.

        A part without an `id` gets that of the part that last had its name, or a new one.
        """

    def mark(self, at, account, part, **changed):
        """The team's mark in the part with this id (or name): `points`, `comment` or both. Null points remove it."""

    def add_baseline(self, at, file, name, public, private, *, state="scored"):
        """A baseline came in. `withdraw`, `set_state` and `rescore` take its key as any file's."""

    def override(self, at, student, points):
        """A line's or an account's total was set. None undoes that."""

    def waive(self, at, student, code, waived=True):
        """A hold of a line or an account was waived, or that was taken back. None is everybody who has it."""

    def rescore(self, at, scores):
        """A rescore is done. `scores` maps files and baselines to their new true (public, private)."""

    def reveal(self, at):
        """The private board appeared."""

    # The answer

    def students(self, now):
        """Every row of the gradebook as a `Student`, by its line or, if it has none, by its account."""
        raise NotImplementedError
