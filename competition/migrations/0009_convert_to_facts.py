"""Earlier versions overwrote the history of teams, so what they left becomes the opening facts.

Every student keeps their points, and every file its team and its lateness. In a running competition
a job then applies today's rule of lateness, and lists whom that concerns.
"""

import unicodedata
from collections import defaultdict
from dataclasses import dataclass, field, replace
from datetime import datetime, time
from itertools import count
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from django.db import migrations
from django.db.models import F, OuterRef, Q, Subquery
from django.utils import timezone

STUDENT = 1
USES_AN_ATTEMPT = ("queued", "running", "done", "crashed")
APOSTROPHES = dict.fromkeys(map(ord, "\u2018\u2019\u201b\u02bc\u00b4\u2032`"), "'")


class Mark(NamedTuple):
    points: float
    comment: str
    actor_id: int | None
    at: datetime


@dataclass
class Student:
    """A participant in the class, or one who has left it for the staff."""

    id: int
    user: int | None
    # Their line of the roster, or None.
    entry: Any
    team: Any
    joined_at: datetime
    # Whether they are not dropped or, on the staff, would not be on their return.
    active: bool
    on_staff: bool = False
    # What they took from team to team: `own_team`, `extended_until` and `disqualified`.
    belongings: dict[str, Any] = field(default_factory=dict)
    # By the part's name.
    marks: dict[str, Mark] = field(default_factory=dict)
    # The fields of their `Opening`, if they need one.
    opening: dict[str, Any] = field(default_factory=dict)

    @property
    def is_graded(self) -> bool:
        return self.active and not self.on_staff


class Conversion:
    """One competition: what is stored, and the facts that are gathered for it."""

    def __init__(self, rows: Any, competition: Any, now: datetime) -> None:
        self.rows, self.competition, self.now = rows, competition, now
        self.teams = self.own("Team").filter(is_staff=False).in_bulk()
        entries = rows("RosterEntry").filter(course=competition.course_id)
        self.entries = entries.defer("token", "spent_token").order_by("pk").in_bulk()
        # By entry, the team that the roster gives it in this competition.
        self.roster_teams = {pk: entry.team_name for pk, entry in self.entries.items()}
        self.roster_teams.update(self.own("KeptTeam").values_list("entry", "name"))
        self.kept_grades = dict(self.own("KeptGrade").order_by("pk").values_list("entry", "grade"))
        self.part_ids: dict[str, int] = {}
        self.students: list[Student] = []
        self.new: dict[str, list[Any]] = defaultdict(list)

    def own(self, model: str) -> Any:
        return self.rows(model).filter(competition=self.competition.pk)

    def create(self, model: str, **fields: Any) -> Any:
        return self.rows(model).create(competition_id=self.competition.pk, **fields)

    def add(self, model: str, **fields: Any) -> None:
        """A row for `save`. Of two decisions on one subject, the one added later holds."""
        self.new[model].append(self.rows(model).model(competition_id=self.competition.pk, **fields))

    def move(self, student: Student, kind: str, team: int | None = None, at: Any = None) -> None:
        when = {"edition": 0, "at": at or student.joined_at}
        self.add("Move", participant_id=student.id, kind=kind, team_id=team, **when)

    def decide(self, kind: str, value: Any, at: datetime | None = None, **fields: Any) -> None:
        self.add("Decision", kind=kind, value=value, edition=0, at=at or self.now, **fields)

    def save(self) -> None:
        for student in self.students:
            if student.opening:
                self.add("Opening", participant_id=student.id, **student.opening)
        for model, new in self.new.items():
            self.rows(model).bulk_create(new, batch_size=1000)


def convert(apps: Any, editor: Any) -> None:
    def rows(model: str) -> Any:
        # A backup migrates a second database, so the default one is not always meant.
        return apps.get_model("competition", model).objects.using(editor.connection.alias)

    now = timezone.now()
    note_senders(rows)
    note_matches(rows, now)
    for competition in rows("Competition").exclude(phase="deleted").order_by("pk"):
        old = Conversion(rows, competition, now)
        read_students(old)
        keep_roster_version(old)
        number_parts(old)
        read_marks(old)
        follows = restore_deleted_students(old)
        place_students(old)
        record_marks(old)
        record_overrides(old)
        keep_earlier_teams(old, follows)
        keep_withheld_scores(old)
        keep_lateness(old)
        copy_history(old)
        old.save()


def note_senders(rows: Any) -> None:
    places = rows("Participant").filter(competition=OuterRef("competition"))
    sender = Subquery(places.filter(user=OuterRef("author")).values("pk"))
    for model in ("Submission", "HandIn"):
        rows(model).update(sent_in=F("team"), sender=sender)
    rows("HandIn").filter(by_staff=True).update(sender=None)
    rows("Submission").filter(late=True).update(taken_as="practice")
    rows("Submission").filter(in_late_window=True).update(taken_as="late")


def note_matches(rows: Any, now: datetime) -> None:
    entries = rows("RosterEntry")
    matched = entries.filter(before_match__isnull=False)
    matched.update(matched_at=now)
    for pk, before in list(matched.values_list("pk", "before_match")):
        if before["entry"] and entries.filter(pk=before["entry"]).exists():
            entries.filter(pk=pk).update(replaces=before["entry"])


def read_students(old: Conversion) -> None:
    entry_of = {entry.user_id: entry for entry in old.entries.values() if entry.user_id}
    # A course's revealed competition kept grading those whom the roster dropped later.
    keeps_dropped = bool(old.competition.revealed_at) and not old.competition.course.hidden
    places = old.own("Participant").filter(Q(role=STUDENT) | Q(former_team__isnull=False))
    for place in places.order_by("pk"):
        entry, active = entry_of.get(place.user_id), place.active
        if place.former_team_id:
            is_listed = entry is not None and not entry.dropped
            active = is_listed or (place.formerly_active and (entry is None or keeps_dropped))
        student = Student(
            id=place.pk,
            user=place.user_id,
            entry=entry,
            team=old.teams[place.former_team_id or place.team_id],
            joined_at=place.joined_at,
            active=active,
            on_staff=bool(place.former_team_id),
            belongings=place.belongings,
        )
        old.students.append(student)


def keep_roster_version(old: Conversion) -> None:
    if any(old.roster_teams[pk] != entry.team_name for pk, entry in old.entries.items()):
        old.add("RosterVersion", teams={pk: name for pk, name in old.roster_teams.items() if name})


# Marks and overrides


def number_parts(old: Conversion) -> None:
    """A stored part's id is its place. The marks of a removed one wait under its name."""
    grading = old.competition.grading
    parts = grading.get("parts", [grading])
    for place, part in enumerate(parts, start=1):
        if part.get("kind") == "marked":
            old.part_ids[" ".join(part.get("name", "").split()) or "Mark"] = place
    names = set(old.own("Mark").values_list("part", flat=True))
    names.update(*(grade["work"]["marks"] for grade in old.kept_grades.values()))
    if removed := sorted(names - old.part_ids.keys()):
        former = dict(zip(removed, count(len(parts) + 1)))
        old.part_ids |= former
        grading = grading | {"former": former, "last_id": max(former.values())}
        old.rows("Competition").filter(pk=old.competition.pk).update(grading=grading)


def read_marks(old: Conversion) -> None:
    """A team's mark went before one that a student had brought, and was also for later joiners."""
    of_team: dict[int | None, dict[str, Mark]] = defaultdict(dict)
    of_user: dict[int | None, dict[str, Mark]] = defaultdict(dict)
    for row in old.own("Mark").order_by("marked_at", "pk"):
        mark = Mark(row.points, row.comment, row.marked_by_id, row.marked_at)
        of_team[row.team_id][row.part] = mark
        for user in row.members:
            of_user[user][row.part] = mark
    for student in old.students:
        student.marks = of_user[student.user] | of_team[student.team.pk]
    joined = {student.entry.pk for student in old.students if student.entry} | {*old.kept_grades}
    listed = {folded(team.roster_name): pk for pk, team in old.teams.items() if team.roster_name}
    for pk, entry in old.entries.items():
        team = listed.get(folded(old.roster_teams[pk]))
        if old.competition.teams_fixed and team and not (entry.dropped or pk in joined):
            give_marks(old, of_team[team], entry_id=pk)


def record_marks(old: Conversion) -> None:
    for student in old.students:
        give_marks(old, student.marks, participant_id=student.id)


def give_marks(old: Conversion, marks: dict[str, Mark], **whom: int) -> None:
    for name, mark in marks.items():
        fields = {"subject": str(old.part_ids[name]), "actor_id": mark.actor_id, **whom}
        old.decide("mark", mark.points, mark.at, **fields)
        if mark.comment:
            old.decide("comment", mark.comment, mark.at, **fields)


def record_overrides(old: Conversion) -> None:
    """One for a line of the roster went before one for its account."""

    def give(row: Any, **whom: int) -> None:
        by = {"actor_id": row.set_by_id, "reason": row.reason}
        old.decide("override", row.points, row.set_at, **by, **whom)

    rows = list(old.own("Override").order_by("pk"))
    of_user = {row.user_id: row for row in rows if row.user_id and not row.entry_id}
    of_entry = {row.entry_id: row for row in rows if row.entry_id}
    for student in old.students:
        if row := of_user.get(student.user or student.entry.user_id):
            give(row, participant_id=student.id)
    for pk, row in of_entry.items():
        give(row, entry_id=pk)
    for pk, entry in old.entries.items():
        if entry.replaces_id in of_entry:  # That line's override did not follow the account.
            if row := of_entry.get(pk) or of_user.get(entry.user_id):
                give(row, entry_id=pk)
            else:
                old.decide("override", None, entry_id=pk)


# Deleted accounts


def restore_deleted_students(old: Conversion) -> dict[int, int]:
    """The roster kept their grades. They are in their team again or, if that went, in a new one.

    Return, for each who is in their team again, the teammate whose grade they had.
    """
    if not old.kept_grades:
        return {}
    successors = {student.entry.pk: student for student in old.students if student.entry}
    shown = entries_with_kept_grade(old, successors)
    mates = remaining_teammates(old, shown)
    results = old.rows("Result").filter(reveal__revision=old.competition.revision_id)
    ranked = set(results.values_list("team", flat=True))
    follows, stand_ins = {}, {}
    for pk, grade in old.kept_grades.items():
        entry, team_id, successor = old.entries[pk], grade["team_id"], successors.get(pk)
        mate = mates.get(team_id)
        if (mate or pk not in shown) and is_graded(entry, grade) and team_id not in ranked:
            old.add("Opening", deleted_team=grade)  # It went on counting for others' ranks.
        if successor and successor.active and pk not in shown:
            continue  # The line has a new account, whose own grade counted.
        if successor and pk in shown and not mate:
            old.own("Participant").filter(pk=successor.id).update(entry=pk)
            keep_grade(old, successor, grade)
            continue
        if not mate and team_id not in stand_ins:
            stand_ins[team_id] = stand_in(old, entry, grade)
        team, active = mate.team if mate else stand_ins[team_id], pk in shown
        place = old.create("Participant", entry_id=pk, team_id=team.pk, active=active)
        student = Student(place.pk, None, entry, team, old.now, active)
        if mate:
            student = replace(student, belongings=mate.belongings, marks=mate.marks)
            student.opening["own_submissions"] = grade["own_submissions"]
            follows[student.id] = mate.id
        else:
            keep_grade(old, student, grade)
        old.students.append(student)
    return follows


def is_graded(entry: Any, grade: dict[str, Any]) -> bool:
    return not entry.dropped or bool(grade.get("stays"))


def entries_with_kept_grade(old: Conversion, successors: dict[int, Student]) -> set[int]:
    """It counted while the line had no new account, or one whose team had sent nothing."""
    sent = old.own("Submission").filter(
        late=False,
        evaluations__revision=old.competition.revision_id,
        evaluations__status__in=USES_AN_ATTEMPT,
    )
    have_sent = set(sent.values_list("team", flat=True))

    def is_idle(student: Student) -> bool:
        return student.is_graded and not (student.team.disqualified or student.team.pk in have_sent)

    return {
        pk
        for pk, grade in old.kept_grades.items()
        if (is_idle(successors[pk]) if pk in successors else is_graded(old.entries[pk], grade))
    }


def remaining_teammates(old: Conversion, shown: set[int]) -> dict[int, Student]:
    """By team, its last student in the gradebook. Deleted teammates had that one's grade."""
    usernames = dict(old.own("Participant").values_list("pk", "user__username"))

    def order(student: Student) -> tuple[bool, str]:
        name = student.entry and student.entry.name
        return student.entry is None, (name or usernames[student.id]).casefold()

    return {
        student.team.pk: student
        for student in sorted(old.students, key=order)
        if student.is_graded and not (student.entry and student.entry.pk in shown)
    }


def stand_in(old: Conversion, entry: Any, grade: dict[str, Any]) -> Any:
    taken = {folded(name) for name in old.own("Team").values_list("name", flat=True)}
    names = (grade["team"], *(f"Team {number}" for number in range(1, len(taken) + 2)))
    team = old.create(
        "Team",
        name=next(name for name in names if name and folded(name) not in taken),
        roster_name=old.roster_teams[entry.pk] if old.competition.teams_fixed else "",
    )
    old.teams[team.pk] = team
    return team


def keep_grade(old: Conversion, student: Student, grade: dict[str, Any]) -> None:
    if grade["revision"] == old.competition.revision_id:
        grade = grade | {"points": None}  # They counted only after a rescore.
    student.opening = {"deleted_team": grade, "own_submissions": grade["own_submissions"]}
    marks = grade["work"]["marks"].items()
    student.marks = {name: Mark(points, text, None, old.now) for name, (points, text) in marks}


# Teams


def place_students(old: Conversion) -> None:
    """Each is in their team from the start, and its columns are what then follows from that."""
    members, seen = defaultdict(list), defaultdict(list)
    for student in old.students:
        members[student.team.pk].append(student)
    carried = old.own("Team").filter(carried__isnull=False).order_by("carried")
    for team, submission, holder in carried.values_list("pk", "carried", "carried__team"):
        seen[team].append((submission, holder))
    own_teams = revive_own_teams(old)
    changed = []
    for pk, team in old.teams.items():
        merges = {student.id: record_team(old, student, own_teams) for student in members[pk]}
        merged_at = max(filter(None, (merges[s.id] for s in deciding(members[pk]))), default=None)
        for student in members[pk]:
            record_absence(old, student)
            if seen[pk]:
                student.opening["seen"] = [submission for submission, _ in seen[pk]]
        record_terms(old, team, members[pk])
        elsewhere = [submission for submission, holder in seen[pk] if members[pk] and holder != pk]
        if merged_at or elsewhere:
            team.merged_at, team.seen_elsewhere = merged_at, elsewhere
            changed.append(team)
    old.rows("Team").bulk_update(changed, ["merged_at", "seen_elsewhere"], batch_size=200)
    deserted = old.own("Team").filter(pk__in=[pk for pk in old.teams if not members[pk]])
    deserted.update(disqualified=False, extended_until=None)
    deserted.filter(submissions=None, hand_ins=None).update(retired=True)


def revive_own_teams(old: Conversion) -> dict[int, int]:
    """Those that students chose were deleted when a roster took them. Return today's ids for all."""
    ids = {pk: pk for pk, team in old.teams.items() if not team.roster_name}
    left = [student.belongings for student in old.students if student.team.roster_name]
    new = {"competition_id": old.competition.pk, "retired": True}
    revived = {
        has["own_team"]: old.rows("Team").model(name=has.get("own_team_name", ""), **new)
        for has in left
        if has.get("own_team") and has["own_team"] not in ids
    }
    old.rows("Team").bulk_create(revived.values())
    return ids | {pk: team.pk for pk, team in revived.items()}


def deciding(members: list[Student]) -> list[Student]:
    """Those who make a team what it is: its students or, if all are dropped, those."""
    return [student for student in members if student.is_graded] or members


def record_team(old: Conversion, student: Student, own_teams: dict[int, int]) -> datetime | None:
    """First the team that they chose, then the roster's. Return the time of the team's merge."""
    team, chosen, merged_at = student.team, student.team.pk, None
    if team.roster_name:
        chosen = own_teams.get(student.belongings.get("own_team", 0))
    if chosen:
        old.move(student, "joined", chosen)
    if team.merged_on and (chosen or not old.competition.teams_fixed):
        merged_at = datetime.combine(team.merged_on, time.min, ZoneInfo(old.competition.time_zone))
        old.move(student, "merged", chosen or team.pk, at=merged_at)
    if team.roster_name:
        old.move(student, "listed", team.pk)
    return merged_at


def record_absence(old: Conversion, student: Student) -> None:
    if student.on_staff:
        old.move(student, "to_staff")
    match = student.entry.before_match if student.user and student.entry else None
    if match and old.competition.pk not in match["active_in"]:
        old.move(student, "dropped")  # So an undone match shuts the account out again.
        old.move(student, "restored", at=old.now)
    if not student.active:
        old.move(student, "dropped", at=old.now)


def record_terms(old: Conversion, team: Any, members: list[Student]) -> None:
    """Each keeps what they brought, unless the team has gained or lost since they came together."""
    brought = [student.belongings for student in deciding(members)]
    ends = [datetime.fromisoformat(b["extended_until"]) for b in brought if "extended_until" in b]
    newer = {}
    if max(ends, default=None) != team.extended_until:
        newer["extended_until"] = team.extended_until and team.extended_until.isoformat()
    if any(one.get("disqualified") for one in brought) != team.disqualified:
        newer["disqualified"] = team.disqualified
    for student in members:
        has = student.belongings | newer
        if has.get("extended_until"):
            old.decide("extension", has["extended_until"], participant_id=student.id)
        if has.get("disqualified"):
            old.decide("disqualified", True, participant_id=student.id)
    if team.granted:
        old.decide("attempts", team.granted, team_id=team.pk)
    if team.carried_deleted and not old.competition.revealed_at:
        told = (
            f"Files that went with a deleted account no longer use the attempts of “{team.name}”."
        )
        old.add("AuditEvent", text=f"The server was upgraded. {told}")


# Checkpoints, lateness and history


def keep_earlier_teams(old: Conversion, follows: dict[int, int]) -> None:
    """Each as it stood before a merge or a leaver, for the checkpoints before that."""
    places = {student.user: student.id for student in old.students}
    for snapshot in old.own("TeamSnapshot").order_by("pk"):
        students = [places[user] for user in snapshot.members if user in places]
        earlier = {
            "until": snapshot.taken_at.isoformat(),
            "id": snapshot.team_id,
            "students": students + [pk for pk, mate in follows.items() if mate in students],
            "revision": snapshot.revision_id,
            "scores": snapshot.scores,
        }
        old.add("Opening", earlier_team=earlier)


def keep_withheld_scores(old: Conversion) -> None:
    """A score that the Ladder had only repeated counted at a checkpoint like any other."""
    evaluations = old.rows("Evaluation").filter(revision=old.competition.revision_id)
    if files := list(evaluations.filter(withheld=True).values_list("submission", flat=True)):
        nobody: dict[str, Any] = {"id": None, "students": [], "revision": None}
        nobody["scores"] = dict.fromkeys(files)
        old.add("Opening", earlier_team={"until": old.now.isoformat(), **nobody})


def keep_lateness(old: Conversion) -> None:
    """Mark the files whose lateness does not follow from the deadlines as they stand."""
    closes_at, differing = old.competition.closes_at, []
    sent = old.own("Submission").filter(team__is_staff=False).exclude(taken_as="practice")
    columns = ("pk", "received_at", "late", "team__extended_until")
    for pk, received_at, late, extended_until in sent.values_list(*columns):
        if late != (received_at >= max(closes_at, extended_until or closes_at)):
            differing.append(old.rows("Submission").model(pk=pk, timing_kept=True))
    old.rows("Submission").bulk_update(differing, ["timing_kept"], batch_size=500)
    if differing and not old.competition.revealed_at:
        old.add("Job", kind="upgrade", due_at=old.now)


def copy_history(old: Conversion) -> None:
    """It gets a row for each student, and the repairs that it took from the audit log."""
    for_some = old.own("PointsChange").filter(students__isnull=False)
    for change in for_some.order_by("pk"):
        shared = {"text": change.text, "actor_id": change.actor_id, "created_at": change.created_at}
        for key in change.students:
            old.add("PointsChange", student=key, **shared)
    for_some.delete()
    students = {student.user for student in old.students if student.user and not student.on_staff}
    for event in old.own("AuditEvent").exclude(correction="").order_by("pk"):
        is_student = event.actor_id in students
        by = {"unnamed": "a student"} if is_student else {"actor_id": event.actor_id}
        old.add("PointsChange", text=event.correction, created_at=event.created_at, **by)


def folded(name: str) -> str:
    """The same for teams' names that differ only in case, spacing or the kind of apostrophe."""
    words = unicodedata.normalize("NFC", name).split()
    printable = ("".join(filter(str.isprintable, word)) for word in words)
    return " ".join(filter(None, printable)).casefold().translate(APOSTROPHES)


class Migration(migrations.Migration):
    dependencies = [("competition", "0008_add_facts")]

    operations = [migrations.RunPython(convert)]
