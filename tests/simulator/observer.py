"""Reads what Shakeup shows, through its real reads and exports, for the simulator's checks."""

import csv
import io
import json
from collections import defaultdict
from urllib.parse import urlsplit

from django.utils import timezone

from competition import access
from competition.core.reads import boards, students, submission_history
from competition.core.rules import finals
from competition.courses.reads import gradebook_files
from competition.errors import Refused
from competition.grading.reads import exports, gradebook, own_points, stored_points
from competition.grading.rules.marks import CommonMark
from competition.hand_ins.reads import marking, receipts
from competition.lti.reads import columns
from competition.models import Evaluation, Role, Status
from tests.simulator.steps import (
    SECOND,
    File,
    Row,
    View,
)

STATES = {Status.DONE: "scored", Status.QUEUED: "waiting", Status.FAILED: "failed"}


def _rows(sheet):
    return list(csv.DictReader(io.StringIO(sheet.content.decode("utf-8-sig"))))


def _number(text):
    return float(text) if text else None


def grades_by_name(book):
    """A line that a move has kept beside the course's own gets an apostrophe."""
    newest = {}
    for student in (grade.student for grade in book.grades):
        newest[student.name] = max(student.entry_id or 0, newest.get(student.name, 0))
    return {
        one.student.name + "'" * ((one.student.entry_id or 0) < newest[one.student.name]): one
        for one in book.grades
    }


class Observer:
    """Reads the competition of a `Product`, under the names that its steps have given."""

    def __init__(self, product):
        self.product = product

    def on_platform(self):
        """For each student whom it knows, the sum of their columns, or None without a grade."""
        found = {one["user_id"]: None for one in self.product.platform.members}
        for (_, student), points in self.product.platform.scores.items():
            found[student] = round((found[student] or 0) + points, 2)
        return found

    def newly_sent(self):
        """Each student who has been sent points, and whether to a checkpoint's column."""
        platform = self.product.platform
        requests, platform.requests = platform.requests, []
        names = {urlsplit(url).path: one["resourceId"] for url, one in platform.items.items()}
        return [
            (score["userId"], ":" in names[request.path.removesuffix("/scores")])
            for request in requests
            if request.path.endswith("/scores")
            if "scoreGiven" in (score := json.loads(request.body))
        ]

    def reported(self):
        """What the gradebook says is not as it should be on the platform."""
        seat = self.product.staff
        problems = (
            one.problem for one in columns.statuses(columns.link_of(seat), seat.competition)
        )
        return [*columns.attention_texts(seat.competition), *filter(None, problems)]

    def view(self):
        seat = self.product.staff
        competition, book = seat.competition, gradebook.for_staff(seat)
        sent = self._files(competition)
        teams = self._teams(competition)
        rows = {key: self._row(grade) for key, grade in grades_by_name(book).items()}
        self._add_work(competition, rows, sent)
        return View(
            rows=rows,
            files=sent,
            teams=teams,
            places={account: place for place, account in self.product.ids["place"].items()},
            possible=book.possible,
            revealed=competition.revealed_at is not None,
            deadline=competition.closes_at,
            late_until=competition.late_until,
            late_penalty=competition.late_penalty,
            hand_ins_due=competition.hand_in_until,
            max_finals=competition.max_finals,
            sets_teams=competition.teams_fixed,
            max_team_size=competition.max_team_size,
            in_course=competition.course_id != self.product.own_course,
        )

    def _teams(self, competition):
        teams = defaultdict(set)
        places = competition.participants.values_list(
            "pk", "user__username", "team", "active", "role"
        )
        for place, account, team, active, role in places:
            if account:  # Its name stays known here once it is deleted.
                self.product.ids["place"][place] = account
            if active and role == Role.PARTICIPANT:
                teams[team].add(place)
        return teams

    def _row(self, grade):
        student, names = grade.student, self._names("file")
        return Row(
            status=grade.status,
            points=grade.points,
            parts=grade.parts,
            holds={str(hold.code) for hold in grade.holds},
            marks={name: (one.points, one.comment) for name, one in grade.work.marks.items()},
            public=grade.public and grade.public.score,
            private=grade.private and grade.private.score,
            finals=frozenset(names[pk] for pk in grade.team.finals),
            extension=grade.terms and grade.terms.extended_until,
            line=student.name if student.entry_id else None,
            account=self.product.ids["place"].get(student.participant_id),
            place=student.participant_id,
            key=student.key,
            team_id=student.team_id,
            final_points=grade.final_points,
            override=grade.override and grade.override.points,
        )

    def _names(self, kind):
        return {pk: name for name, pk in self.product.ids[kind].items()}

    def _files(self, competition):
        names, found = self._names("file"), {}
        fields = ("id", "team", "late", "in_late_window", "selected", "withdrawn")
        rows = Evaluation.objects.filter(revision=competition.revision_id).order_by("submission")
        for status, pk, team, late, in_window, *marked in rows.values_list(
            "status", *(f"submission__{name}" for name in fields)
        ):
            timing = "late" if in_window else "practice" if late else "on time"
            if pk in names:
                found[names[pk]] = File(team, STATES[status], timing, *marked)
        return found

    def _add_work(self, competition, rows, sent):
        names, keys, latest = self._names("file"), self._names("hand-in"), defaultdict(dict)
        is_late = any(file.timing == "late" for file in sent.values())
        late = finals.late_by_team(competition, competition.revision) if is_late else {}
        versions = competition.hand_ins.order_by("received_at", "pk")
        for team, name, pk in versions.values_list("team", "name", "pk") if keys else ():
            latest[team][name] = keys[pk]
        competing = {key: row for key, row in rows.items() if row.competes}
        for row in competing.values():
            team = row.team_id
            row.team = frozenset(key for key, one in competing.items() if one.team_id == team)
            row.files = frozenset(name for name, file in sent.items() if file.team_id == team)
            row.standing = frozenset(name for name in row.files if sent[name].can_count)
            row.late_finals = frozenset(names[one.submission_id] for one in late.get(team, ()))
            row.hand_ins = latest[team]

    def own_page(self, account):
        """The points, holds, comments and finals that a student is shown."""
        seat, names = self.product.seat(account), self._names("file")
        # For a moment the page may lag behind other teams' scores.
        self.product.clock.shift(SECOND / 2)
        shown = own_points.points_of(seat)
        comments = {line.comment for line in shown.explanation if line.comment}
        chosen = {names[entry.id] for entry in submission_history.own_finals(seat)}
        return shown.points, {str(hold.code) for hold in shown.holds}, comments, chosen

    def stored_lines(self):
        """Each student's status, points and holds, if the stored ones pass for up to date."""
        competition = self.product.staff.competition
        edition = stored_points.edition_of(competition)
        if not (edition and stored_points.is_fresh(edition, now=timezone.now())):
            return None
        return {
            key: (line["status"], line["points"], {hold["code"] for hold in line["holds"]})
            for key, line in competition.stored_points.values_list("student", "line")
        }

    def misread_alone(self):
        """The keys under which one student is read otherwise than as part of the class."""
        competition = self.product.staff.competition
        everybody = students.everybody(competition)
        return [
            key
            for student in everybody
            for key in student.known_as
            if students.one_student(competition, key) != students.with_key(everybody, key)
        ]

    def readable(self, account):
        """The files that a student can list, and the hand-ins that they can download."""
        seat, names = self.product.seat(account), self._names("file")
        found = {names[pk] for pk in submission_history.visible(seat).values_list("pk", flat=True)}
        for key, pk in self.product.ids["hand-in"].items():
            try:
                receipts.visible_file(seat, pk)
            except Refused:
                continue
            found.add(key)
        return found

    def marking_page(self):
        """By team, the marks and the hand-ins that a marker sees."""
        keys = self._names("hand-in")
        return {
            team.status.team_id: (
                {n: (g.points, g.comment) for n, g in team.marks.items() if g != CommonMark()},
                {file.name: keys[file.id] for file in team.status.files},
            )
            for team in marking.class_work(self.product.staff, now=timezone.now()).teams
        }

    def board(self, part):
        rows = boards.Board(self.product.staff, boards.Part(part))
        return {row.team_id: row.score for row in rows}

    def whole_file(self):
        """Each row's points, and whether it names a hold."""
        rows = _rows(exports.export(self.product.staff, exports.WHOLE_CSV))
        return [(_number(row["points"]), bool(row["holds"])) for row in rows]

    def canvas_file(self, *, of_term=False):
        """By line, the numbers in its row. It is empty while there is no such file."""
        seat = self.product.staff
        try:
            if of_term:
                course = access.course_seat(self.product.organizer, seat.course.slug)
                sheet = gradebook_files.export(course, exports.CANVAS)
            else:
                sheet = exports.export(seat, exports.CANVAS)
        except Refused:
            return {}
        return {
            row["Student"]: numbers
            for row in _rows(sheet)[1:]
            if (numbers := {float(v) for k, v in row.items() if k.startswith("Shakeup") and v})
        }

    def history(self, row):
        """When their final points changed, from what and to what."""
        lines = self.product.staff.competition.points_changes.filter(student=row.key).order_by("pk")
        return list(lines.values_list("created_at", "before", "after"))
