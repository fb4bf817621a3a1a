"""A platform's members as a class list, and matching a person to a student on the roster."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime, timedelta

from django.db.models import Q

from competition.courses.rules import roster_changes
from competition.courses.rules.class_list import ClassList, LeftOut, ListedStudent
from competition.courses.rules.roster_changes import Change, Changes
from competition.errors import Conflict, Refused
from competition.lti.rules.people import Person
from competition.models import Participant, Role, RosterEntry
from competition.models.lti import CourseLink
from scoring.tables.errors import InvalidFile
from scoring.tables.messages import some

# A list may silently lack some members. So a member is gone only if two, this far apart, agree.
MISSING_FOR = timedelta(hours=12)
ASK = "Ask your instructor to check the roster in Shakeup."
TWIN = "has the same id or address as another member"


def stored_members(link: CourseLink) -> list[Person]:
    return [Person.model_validate(member) for member in link.members]


def _why_left_out(person: Person) -> str | None:
    if person.is_test_student:
        return "the test student"
    if not person.active:
        return "not active"
    if person.role != Role.PARTICIPANT:
        return person.role.label.lower() if person.role else "not a student"
    return None


def as_class_list(link: CourseLink) -> ClassList:
    """The stored members as a class list. A line number is a position in them, from 1."""
    if not (link.members or link.members_read_at):
        raise Conflict("The platform's members have not been read yet.")
    members, known = stored_members(link), dict(link.students.values_list("subject", "entry"))
    held = Counter(
        identifier
        for person in members
        if not _why_left_out(person)
        for identifier in roster_changes.identifiers(person.values)
    )
    students, left_out = [], []
    for line, person in enumerate(members, start=1):
        shares = any(
            held[identifier] > 1 for identifier in roster_changes.identifiers(person.values)
        )
        twin = TWIN if shares and person.subject not in known else None
        if reason := _why_left_out(person) or twin:
            left_out.append(LeftOut(line, person.name, reason))
        else:
            nameless = {} if person.subject in known or person.values else {"name": person.name}
            students.append(
                ListedStudent(line, person.values | nameless, known.get(person.subject))
            )
    if not students:
        raise Refused("The platform lists no students, so the roster stays as it is.")
    twins = [one.name for one in left_out if one.reason == TWIN]
    note = f"Left out until the platform gives each an id and address of their own: {some(twins)}."
    return ClassList(students, {}, [note] if twins else [], [], left_out)


def changes_of_person(link: CourseLink, plan: Changes) -> list[Change]:
    """The changes that would give a student's entry, and points, to another person there."""
    members, known = stored_members(link), dict(link.students.values_list("entry", "subject"))
    return [
        change
        for change in plan.listed
        if change.entry and change.entry.pk in known
        if known[change.entry.pk] != members[change.line - 1].subject
    ]


def _may_be_among(person: Person, unmatched: Iterable[RosterEntry]) -> bool:
    """Whether somebody who matches no entry could still be one of these uploaded students."""
    name = roster_changes.name_words(person.values.get("name", ""))
    return any(
        not person.values or name == roster_changes.name_words(entry.name) for entry in unmatched
    )


def _has_work(entry: RosterEntry) -> bool:
    places = Participant.objects.filter(
        competition__course=entry.course_id, user=entry.user_id or 0
    )
    done = Q(team__submissions__isnull=False) | Q(team__hand_ins__isnull=False)
    return places.filter(done).exists()


def automatic_class_list(link: CourseLink, plan: Changes, *, now: datetime) -> ClassList:
    """The class list without the changes that need an organizer. `plan` is for the whole list."""
    members, given = stored_members(link), as_class_list(link)
    linked = {student.entry_id: student for student in link.students.all()}
    gone = {person.subject for person in members if _why_left_out(person)}
    gone |= {
        student.subject
        for student in linked.values()
        if student.missing_since and student.missing_since <= now - MISSING_FOR
    }
    absent = [change.entry for change in plan.dropped if change.entry]
    if not (plan.drops_most or plan.losses):
        leaving = {pk for pk, student in linked.items() if student.subject in gone}
        absent = [entry for entry in absent if entry.pk not in leaving or _has_work(entry)]
    uploaded = [entry for entry in absent if entry.pk not in linked]
    held = {c.line for c in plan.added if _may_be_among(members[c.line - 1], uploaded)}
    held |= {change.line for change in plan.restored if plan.losses}
    for change in changes_of_person(link, plan):
        held.add(change.line)
        absent += [change.entry] if change.entry and not change.entry.dropped else []
    staying = [
        ListedStudent(line, {}, e.pk) for line, e in enumerate(absent, start=len(members) + 1)
    ]
    return replace(given, students=[s for s in given.students if s.line not in held] + staying)


def entry_of(link: CourseLink, person: Person, *, user_id: int | None) -> RosterEntry | None:
    """The student's roster entry, or None if they are new. Raises Conflict if in doubt."""
    entries = link.course.roster
    if known := entries.filter(linked__subject=person.subject).first():
        return known
    if user_id and (own := entries.filter(user=user_id, linked=None).first()):
        return own
    try:
        found = roster_changes.match(list(entries.all()), [ListedStudent(1, person.values)]).get(1)
    except InvalidFile:
        raise Conflict(f"Your id and address do not fit one student. {ASK}") from None
    if found and link.students.filter(entry=found).exists():
        raise Conflict(f"Another student of the course has your id or address. {ASK}")
    if not found and _may_be_among(person, entries.filter(linked=None, dropped=False)):
        raise Conflict(
            "Shakeup cannot tell which student of its roster you are. Use your invitation link "
            f"first, if you have one. {ASK}"
        )
    return found
