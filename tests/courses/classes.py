"""Rosters for tests. Student n is called "student{n}" on the roster and as an account."""

import csv
import io
import zipfile
from dataclasses import replace

from competition.core.reads import students
from competition.courses.actions import enrolment, roster
from tests.world import person, upload


def class_list(*numbers, teams=None):
    """`teams` has a letter for each student, or a space for none."""
    lines = ["Name,Email,Student ID" + (",Team" if teams else "")]
    for place, n in enumerate(numbers):
        team = f",{teams[place].strip()}" if teams else ""
        lines.append(f"student{n},student{n}@example.edu,{n:03}{team}")
    return "\n".join(lines) + "\n"


def preview(contest, text, **options):
    return roster.preview(
        contest.staff, roster.read_class_list(contest.staff, upload(text)), **options
    )


def apply(contest, text, **options):
    return roster.apply(
        contest.staff, roster.read_class_list(contest.staff, upload(text)), **options
    )


def entry(contest, number):
    return contest.competition.course.roster.get(name=f"student{number}")


def enrol(contest, *numbers):
    for n in numbers:
        enrolment.claim(person(f"student{n}"), entry(contest, n).token, team_name=f"student{n}")


def statuses(contest):
    return {student.name: student.status for student in students.in_class(contest.staff)}


def rows(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


def unzipped(chunks):
    with zipfile.ZipFile(io.BytesIO(b"".join(chunks))) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def without_ids(scheme):
    return replace(scheme, parts=tuple(replace(part, id=None) for part in scheme.parts))
