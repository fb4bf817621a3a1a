"""Comparing a class list with the roster: who is added, changed, restored and dropped."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from competition.core.rules.sorting import alphabetical
from competition.courses.rules import class_list
from competition.courses.rules.class_list import LABELS, ClassList, ListedStudent, identity
from competition.courses.rules.columns import IDENTIFIERS
from competition.models import Competition, Course, RosterEntry
from scoring.tables.messages import counted, quoted, some

# Dropping this many students needs no confirmation, however small the class.
ORDINARY_DROPS = 3


@dataclass(frozen=True)
class Change:
    """A student's fields as they will be. `entry` has them as they are, unless they are new."""

    entry: RosterEntry | None
    values: dict[str, str]
    # The line of the file, or 0 for a student whom the list lacks.
    line: int = 0

    @property
    def differences(self) -> list[str]:
        before = values_of(self.entry) if self.entry else self.values
        return [
            f"{LABELS[field]}: {before[field] or 'none'} → {text or 'none'}"
            for field, text in self.values.items()
            if text != before[field]
        ]


@dataclass(frozen=True)
class StudentLoss:
    """A student whose score, finals or points the upload changes."""

    name: str
    student_id: str
    changes: list[str]


@dataclass(frozen=True)
class Changes:
    added: list[Change]
    changed: list[Change]
    restored: list[Change]
    dropped: list[Change]
    unchanged: list[Change]
    columns: dict[str, str]
    notes: list[str]
    # The competitions that take the list's teams and settings.
    applies_to: list[Competition]
    # By default, the first list turns on `roster_only`, and the first teams `teams_fixed`.
    is_first: bool
    brings_first_teams: bool
    # Whether each setting is then on in all the competitions of `applies_to`.
    roster_only: bool
    teams_fixed: bool
    # A digest of the roster that the list was compared with.
    roster_digest: str
    # Filled in by `reads.roster_effects`.
    losses: Sequence[StudentLoss] = ()

    @property
    def basis(self) -> str:
        """A digest of the preview, to detect that it is outdated."""
        return f"{self.roster_digest}-{digest([*self.losses, *(c.pk for c in self.applies_to)])}"

    @property
    def has_team_column(self) -> bool:
        return "team" in self.columns

    @property
    def listed(self) -> list[Change]:
        return self.added + self.changed + self.restored + self.unchanged

    @property
    def sections(self) -> list[tuple[str, list[Change]]]:
        """The changes by kind, the gravest first."""
        kinds = ("dropped", "changed", "restored", "added")
        return [(kind, getattr(self, kind)) for kind in kinds if getattr(self, kind)]

    @property
    def size_before(self) -> int:
        return len(self.changed) + len(self.unchanged) + len(self.dropped)

    @property
    def drops_most(self) -> bool:
        return len(self.dropped) > max(ORDINARY_DROPS, self.size_before / 2)

    @property
    def team_sizes(self) -> list[int]:
        """The largest first."""
        teams = Counter(change.values["team"].casefold() for change in self.listed)
        return [size for name, size in teams.most_common() if name]

    @property
    def summary(self) -> str:
        kinds = ("added", "changed", "restored", "dropped", "unchanged")
        counts = [f"{len(getattr(self, kind)):,} {kind}" for kind in kinds if getattr(self, kind)]
        return f"{counted(len(self.listed), 'student')}: {', '.join(counts)}."


def entry_attribute(field: str) -> str:
    """The attribute of `RosterEntry` that stores a class list's field."""
    return "team_name" if field == "team" else field


def values_of(entry: RosterEntry) -> dict[str, str]:
    return {field: getattr(entry, entry_attribute(field)) for field in LABELS}


def compare(course: Course, given: ClassList, *, applies_to: list[Competition]) -> Changes:
    """Match by any identifier. InvalidFile names the lines that could be two students."""
    stored = roster_digest(course)
    entries = list(course.roster.defer("token", "spent_token").order_by("pk"))
    matches = match(entries, given.students)
    kinds: dict[str, list[Change]] = defaultdict(list)
    for student in given.students:
        entry = matches.get(student.line)
        change = Change(entry, _updated(entry, student.values), student.line)
        if entry is None or entry.dropped:
            kinds["restored" if entry else "added"].append(change)
        else:
            kinds["changed" if change.differences else "unchanged"].append(change)
    kept = set(matches.values())
    dropped = [Change(e, values_of(e)) for e in entries if not e.dropped and e not in kept]
    brings_teams = any(student.values.get("team") for student in given.students)
    first_teams = brings_teams and not any(entry.team_name for entry in entries)
    holders: Sequence[Competition | Course] = applies_to or [course]
    return Changes(
        added=kinds["added"],
        changed=kinds["changed"],
        restored=kinds["restored"],
        dropped=dropped,
        unchanged=kinds["unchanged"],
        columns=given.columns,
        notes=[*given.notes, *_namesakes(kinds["added"], dropped)],
        applies_to=applies_to,
        is_first=not entries,
        brings_first_teams=first_teams,
        roster_only=all(one.roster_only for one in holders) or not entries,
        teams_fixed=all(one.teams_fixed for one in holders) or first_teams,
        roster_digest=stored,
    )


def roster_digest(course: Course) -> str:
    entries = course.roster.order_by("pk")
    return digest(list(entries.values_list("pk", "dropped", *map(entry_attribute, LABELS))))


def digest(values: Sequence[object]) -> str:
    return hashlib.sha256(repr(list(values)).encode()).hexdigest()


def _updated(entry: RosterEntry | None, given: Mapping[str, str]) -> dict[str, str]:
    """A missing column erases nothing, and an empty cell only a section or a team."""
    before = values_of(entry) if entry else dict.fromkeys(LABELS, "")
    values = before | {f: text for f, text in given.items() if text or f in ("section", "team")}
    if values["student_id"] == before["student_id"].lstrip("0"):
        values["student_id"] = before["student_id"]  # A spreadsheet has eaten the zeros.
    values["name"] = values["name"] or next(filter(None, map(values.get, IDENTIFIERS)))
    return values


def name_words(name: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", name.casefold()))


def identifiers(values: Mapping[str, str]) -> Iterator[Hashable]:
    yield from (
        (field, identity(field, values[field])) for field in IDENTIFIERS if values.get(field)
    )


def _rough_key(values: Mapping[str, str]) -> Hashable:
    """The name, and the id without the zeros and marks that a spreadsheet takes or adds."""
    number = re.sub(r"\W", "", values.get("student_id", "")).lstrip("0")
    return (number, name_words(values.get("name", ""))) if number else None


def match(
    entries: Sequence[RosterEntry], students: Sequence[ListedStudent]
) -> dict[int, RosterEntry]:
    """The entry that each line is about, where there is one."""
    index: dict[Hashable, set[RosterEntry]] = defaultdict(set)
    for entry in entries:
        values = values_of(entry)
        for known_by in filter(None, [*identifiers(values), _rough_key(values)]):
            index[known_by].add(entry)
    lines: dict[RosterEntry, int] = {}
    problems = []
    by_pk = {entry.pk: entry for entry in entries}
    lines |= {by_pk[one.entry_id]: one.line for one in students if one.entry_id in by_pk}
    for student in (one for one in students if one.entry_id not in by_pk):
        found = {entry for known_by in identifiers(student.values) for entry in index[known_by]}
        found = found or index[_rough_key(student.values)]
        found = {entry for entry in found if not entry.dropped} or found
        if len(found) > 1:
            names = some(sorted((entry.name for entry in found), key=alphabetical))
            problems.append(f"Line {student.line} mixes the ids or addresses of {names}.")
        elif found:
            (entry,) = found
            if entry in lines:
                both = f"Lines {lines[entry]} and {student.line}"
                problems.append(f"{both} both match {quoted(entry.name)}, by id or address.")
            elif is_somebody_else(values_of(entry), student.values):
                problems.append(
                    f"Line {student.line} has an id or address of {quoted(entry.name)}, but "
                    "otherwise describes somebody else. If it is the same student, change the "
                    "name first and the rest in a second upload."
                )
            lines.setdefault(entry, student.line)
    class_list.refuse(problems)
    return {line: entry for entry, line in lines.items()}


def is_somebody_else(before: Mapping[str, str], given: Mapping[str, str]) -> bool:
    """Whether an identifier and the whole name differ. A match would give away a grade."""
    clash = any(
        before[field]
        and given.get(field)
        and identity(field, before[field]) != identity(field, given[field])
        for field in IDENTIFIERS
    )
    name = name_words(given.get("name", ""))
    return bool(clash and name and not name & name_words(before["name"]))


def _namesakes(added: Sequence[Change], dropped: Sequence[Change]) -> Iterator[str]:
    leaving = {name_words(change.values["name"]) for change in dropped}
    if both := [c.values["name"] for c in added if name_words(c.values["name"]) in leaving]:
        yield (
            f"Dropped and added under the same name: {some(both)}. If these are the same "
            "students, keep an id or address that the roster already has for them."
        )
