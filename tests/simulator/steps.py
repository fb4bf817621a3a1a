"""What a term is made of: its settings, its steps, and what can be seen after each."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from decimal import Decimal

START = datetime(2026, 3, 1, tzinfo=UTC)
SECOND, HOUR, DAY = timedelta(seconds=1), timedelta(hours=1), timedelta(days=1)
DEADLINE = START + 6 * DAY
# A roster's lines. Ann's accounts are ann, ann2, ann3 and so on.
LINES = ("Ann", "Bob", "Cy", "Di", "Ed", "Flo", "Gus")
HAND_INS = ("report.pdf", "code.zip")
# The public and the private rows are cut into blocks, and a file is wrong on whole blocks, which
# a bit each names. A block is so large that the Ladder takes any gain for a clear improvement.
BLOCKS = 5
OUT = ("dropped", "staff")


def scores(wrong, corrected):
    """A file's public and private accuracy, once the labels of some blocks have been corrected."""
    pairs = zip(wrong, corrected, strict=True)
    return tuple(1 - Decimal((own ^ flipped).bit_count()) / BLOCKS for own, flipped in pairs)


def written(value):
    if isinstance(value, datetime):
        return f"day {(value - START).days} {value:%H:%M:%S}".removesuffix(":00")
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {written(one)}" for key, one in value.items()) + "}"
    if isinstance(value, set | frozenset):
        return "{" + ", ".join(sorted(map(written, value))) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(written, value)) + "]"
    return str(value) or '""'


@dataclass(frozen=True)
class Step:
    """`kind` names a method of the product, and `given` holds its arguments."""

    at: datetime
    kind: str
    given: dict

    def __str__(self):
        return f"{self.kind}({', '.join(f'{k}={written(v)}' for k, v in self.given.items())})"


@dataclass(frozen=True)
class Setup:
    # "lone", "course", or "second" for one that carries over an earlier competition's teams.
    place: str
    ladder: bool
    max_finals: int
    max_team_size: int
    hold_reveal: bool


@dataclass
class Row:
    """A student's line of the gradebook, with their work. The oracle has the first fields too."""

    status: str
    points: float | None
    parts: list
    holds: set
    # By the part's name, the points and the comment.
    marks: dict
    public: float | None
    private: float | None
    team: frozenset = frozenset()
    files: frozenset = frozenset()
    hand_ins: dict = field(default_factory=dict)
    finals: frozenset = frozenset()
    late_finals: frozenset = frozenset()
    extension: datetime | None = None

    # Those of its files that can count.
    standing: frozenset = frozenset()
    line: str | None = None
    account: str | None = None
    # The product's own ids.
    key: str = ""
    place: int | None = None
    team_id: int | None = None
    final_points: float | None = None
    override: float | None = None

    @property
    def competes(self):
        return self.team_id is not None and self.status not in OUT


@dataclass(frozen=True)
class File:
    team_id: int
    # "scored", "waiting" or "failed".
    state: str
    # "on time", "late" or "practice".
    timing: str
    selected: bool
    withdrawn: bool

    @property
    def can_count(self):
        return self.timing != "practice" and not self.withdrawn


@dataclass(frozen=True)
class View:
    # By line or, without one, by account.
    rows: dict
    files: dict
    # By team, its students' places, also of deleted accounts that have left no row.
    teams: dict
    # By account, its place, also where its line's row shows another.
    places: dict
    possible: float | None
    revealed: bool
    deadline: datetime
    late_until: datetime | None
    late_penalty: float | None
    hand_ins_due: datetime | None
    max_finals: int
    max_team_size: int
    sets_teams: bool
    in_course: bool

    def row_of(self, account):
        return next((row for row in self.rows.values() if row.account == account), None)

    @property
    def last_file(self):
        """When the last submission that can count comes in."""
        extensions = (row.extension for row in self.rows.values())
        return max(filter(None, [self.deadline, self.late_until, *extensions]))

    @property
    def last_deadline(self):
        return max(self.last_file, self.hand_ins_due or self.deadline)


class Refusal(Exception):
    """The product has refused a step, or the step names something that is not there."""
