"""The gradebook must agree with the oracle, and every other page and file with the gradebook."""

from dataclasses import replace
from decimal import Decimal

from tests.simulator.steps import OUT, written

COMPARED = ("status", "points", "parts", "holds", "marks", "public", "private")
OF_WORK = ("team", "files", "hand_ins", "finals", "late_finals", "extension")


def _plain(value):
    if isinstance(value, list | tuple):
        return [_plain(one) for one in value]
    if isinstance(value, dict):
        return {key: _plain(one) for key, one in value.items()}
    return float(value) if isinstance(value, Decimal) else value


def oracle(term, played):
    names = {one: name for name, one in term.part_ids.items()}
    students, rows = term.oracle.students(term.now), played.after.rows
    if students.keys() != rows.keys():
        yield f"rows: {written(set(rows))}, and the oracle has {written(set(students))}"
    for key in sorted(students.keys() & rows.keys()):
        student, row = students[key], rows[key]
        # The gradebook shows no mark that does not count.
        marks = student.marks if row.competes and row.status != "disqualified" else {}
        marks = {names[one]: mark for one, mark in marks.items()}
        # A teammate may have no row, or a line whose row shows another account's team.
        team = {one for one in student.team & rows.keys() if students[one].team == student.team}
        student = replace(student, marks=marks, team=team)
        for name in ("status", "points", "holds") if row.status in OUT else (*COMPARED, *OF_WORK):
            found, expected = _plain(getattr(row, name)), _plain(getattr(student, name))
            if found != expected:
                yield f"{name} of {key}: {written(found)}, and the oracle has {written(expected)}"


def finality(term, played):
    for key, row in played.after.rows.items():
        if row.final_points != (None if row.holds else row.points):
            yield f"{key} has final {row.final_points} with the holds {written(row.holds)}"


def stored_points(term, played):
    if term.steps[-1] is played.step and term.scheme:
        found = term.observer.stored_lines()
        rows = {row.key: (row.status, row.points, row.holds) for row in played.after.rows.values()}
        if found not in (None, rows):
            yield f"The stored points are {found}, and the gradebook has {rows}"


def _own_pages(term, view):
    able = [row for row in view.rows.values() if row.competes and row.account]
    if not (able := [row for row in able if row.account not in term.deleted]):
        return
    row = able[term.now.second % len(able)]
    comments = {comment for _, comment in row.marks.values() if comment}
    shown = term.observer.own_page(row.account)
    if term.scheme and shown != (expected := (row.points, row.holds, comments, row.finals)):
        yield f"{row.account} is shown {written(shown)}, and staff {written(expected)}"
    readable = term.observer.readable(row.account)
    if missing := {*row.files, *row.hand_ins.values()} - readable:
        yield f"{row.account} cannot read {written(missing)}"
    if foreign := readable - term.reached[row.place]:
        yield f"{row.account} can read {written(foreign)}"


def _marking_page(term, view):
    page = term.observer.marking_page()
    for key, row in view.rows.items():
        if not row.competes or row.status == "disqualified":
            continue
        marks, hand_ins = page[row.team_id]
        absent = view.sets_teams and any(one.status == "not joined" for one in view.rows.values())
        alike = not absent and all(view.rows[mate].marks == row.marks for mate in row.team)
        if hand_ins != row.hand_ins or (alike and marks != row.marks):
            yield f"Hand-ins shows {written(page[row.team_id])} for {key}, who has {row.marks}"


def _boards(term, view):
    for part in ("public", "private")[: 1 + view.revealed]:
        scores = {row.team_id: getattr(row, part) for row in view.rows.values() if row.competes}
        expected = {team: score for team, score in scores.items() if score is not None}
        nameless = view.teams.keys() - scores.keys()
        found = {team: s for team, s in term.observer.board(part).items() if team not in nameless}
        if found != expected:
            yield f"The {part} board has {found}, and the gradebook {expected}"


def _files(term, view):
    if (found := term.observer.whole_file()) != [
        (r.points, bool(r.holds)) for r in view.rows.values()
    ]:
        yield f"The CSV file has {found}"
    final = {
        key: {row.final_points}
        for key, row in view.rows.items()
        if key in term.cells and row.final_points is not None
    }
    for of_term in (False, True)[: view.revealed * (1 + view.in_course)]:
        if (found := term.observer.canvas_file(of_term=of_term)) != final:
            yield f"The {'term' if of_term else 'Canvas'} file has {found}, and final are {final}"


def _one_student(term, view):
    if keys := term.observer.misread_alone():
        yield f"Alone, {written(set(keys))} differ from their lines of the class"


# Each costs about as much as a step, so they take turns.
TURNS = (
    *(_own_pages, _marking_page, None, _boards, None, _own_pages),
    *(None, _files, None, _one_student, None),
)


def other_views(term, played):
    look = TURNS[int(term.now.timestamp()) % len(TURNS)]
    if look and term.steps[-1] is played.step:  # A detour has no time for it.
        yield from look(term, played.after)


CHECKS = (oracle, finality, stored_points, other_views)
