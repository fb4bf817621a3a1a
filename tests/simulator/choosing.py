"""Choosing a term's steps at random, so that few are refused and every term reaches its end."""

import random
from datetime import timedelta
from itertools import count

from tests.simulator import schemes, undoing
from tests.simulator.steps import BLOCKS, DAY, HAND_INS, HOUR, LINES, SECOND, Setup, Step

# How often each is chosen while the competition is open, once it is closed, and after the reveal.
WEIGHTS = {
    "wait": (7, 3, 3),
    "roster": (8, 7, 7),
    "set_roster_teams": (1, 1, 0.5),
    "arrive": (7, 7, 7),
    "match": (2, 2, 3),
    "release": (1, 1, 1),
    "set_staff": (0.6, 0.6, 0.6),
    "delete_account": (1, 1, 3),
    "merge": (9, 0.2, 0),
    "leave": (6, 0.2, 0),
    "move": (0.5, 1, 2),
    "submit": (18, 16, 1),
    "take_up": (3, 4, 3),
    "score_again": (1, 1, 4),
    "select": (4, 1, 0),
    "take_back": (2, 0.5, 0),
    "hand_in": (4, 2, 2),
    "set_deadline": (1, 1.5, 0),
    "close": (0.2, 0, 0),
    "set_late_window": (2, 2, 0),
    "set_hand_ins_due": (0.6, 0.5, 0.5),
    "set_max_finals": (0.7, 0.5, 0),
    "extend": (3, 8, 0),
    "disqualify": (1.5, 1.5, 2),
    "withdraw": (1, 1, 2),
    "add_baseline": (1, 0.5, 0.5),
    "rescore": (0.3, 0.3, 0.8),
    "save_scheme": (2, 2, 3),
    "mark": (5, 6, 10),
    "comment": (0.5, 0.5, 1),
    "upload_same_sheet": (0.3, 0.3, 0.5),
    "override": (0.5, 0.5, 2),
    "waive": (0.5, 0.5, 4),
    "connect": (0.1, 0.2, 1),
    "detour": (4, 6, 5),
}
# No term goes without these. Of the others, each has its own few often and some never.
ALWAYS = ("wait", "arrive", "submit", "take_up", "save_scheme", "mark")
# Some terms keep to one subject, so that its features meet one another often.
THEMES = (
    ("roster", "detour", "extend"),
    ("roster", "detour", "mark", "comment"),
    ("roster", "merge", "leave", "wait"),
    ("roster", "delete_account", "save_scheme", "rescore"),
    ("roster", "match", "release", "move", "waive"),
)
BETWEEN = ("submit", "hand_in", "extend", "mark", "comment", "disqualify", "override", "select")
STUDENT_HOLDS = (
    *("scoring", "server_failed", "rival_waits", "unmarked", "mark_outdated", "not_joined"),
    *("unmatched", "second_account", "other_team", "shut_out"),
)


class Chooser:
    """Each method gives the arguments of a step of its name, another step, or None for none."""

    def __init__(self, seed, length):
        self.rng = rng = random.Random(seed)
        self.length, self.numbers, self.planned, self.lists = length, count(1), [], []
        self.setup = Setup(
            place=rng.choice(["lone", "lone", "lone", "course", "course", "second"]),
            ladder=rng.random() < 0.3,
            max_finals=rng.choice([1, 1, 2]),
            max_team_size=rng.choice([2, 3, 4]),
            hold_reveal=rng.random() < 0.5,
        )
        self.sets_teams = rng.random() < (0.2 if self.setup.place == "second" else 0.65)
        self.taste = {k: 1 if k in ALWAYS else rng.choice([0, 1, 1, 2.5]) for k in WEIGHTS}
        if rng.random() < 0.4:
            self.taste = dict.fromkeys(WEIGHTS, 0.05) | dict.fromkeys(ALWAYS, 1)
            theme = rng.choice(THEMES)
            self.taste |= {kind: 12 / max(WEIGHTS[kind]) for kind in theme}
            self.sets_teams = "merge" not in theme
        self.lines = LINES[: rng.randint(4, len(LINES))]
        self.fates = ["scored"] * rng.choice([6, 15, 100]) + ["waiting", "failed", "lost"]
        self.opening = ["save_scheme"] + ["arrive"] * (len(self.lines) - rng.randint(0, 2))
        if rng.random() < 0.8:
            self.opening.insert(rng.choice([0, 0, 0, 4]), "roster")
        self.opening += ["submit"] * rng.randint(2, 6)
        if rng.random() < 0.65:
            self.opening.append("set_late_window")
        if self.setup.place == "second":
            self.opening.insert(0, "form_earlier_team")

    def next(self, term):
        self.term, self.view, self.now = term, term.view, term.now + SECOND
        if self.planned:
            return self.planned.pop(0)
        while self.opening:
            if step := self._make(self.opening.pop(0)):
                return step
        if step := self._hurry():
            return step
        weights = [self.taste[kind] * self._weight(kind) for kind in WEIGHTS]
        while not (step := self._make(*self.rng.choices(list(WEIGHTS), weights))):
            pass
        return step

    def _weight(self, kind):
        return WEIGHTS[kind][2 if self.view.revealed else int(self.now >= self.view.deadline)]

    def _tastes(self, kinds):
        return [self.taste[kind] * bool(self._weight(kind)) for kind in kinds]

    def _make(self, kind):
        made = getattr(self, kind)()
        return self._step(kind, **made) if isinstance(made, dict) else made

    def _step(self, kind, **given):
        return Step(self.now, kind, given)

    def _hurry(self):
        """Half of a term lies before the deadline, and the reveal leaves room for repairs."""
        share, view = len(self.term.log) / self.length, self.view
        if 0.45 < share < 0.5 and self.now < view.deadline - SECOND:
            return Step(view.deadline + self._any([-SECOND, HOUR / 6, HOUR / 6]), "wait", {})
        if share < 0.68 or view.revealed:
            return None
        if self.now < view.last_file + 3 * SECOND:
            return Step(view.last_file + HOUR / 6, "wait", {})
        return self._make("take_up") or self._step("release_reveal")

    def _any(self, options):
        return self.rng.choice(options) if (options := list(options)) else None

    def _chance(self, probability):
        return self.rng.random() < probability

    def _name(self, letter):
        return f"{letter}{next(self.numbers)}"

    def _hour_after(self, moment, most):
        return moment.replace(minute=0, second=0) + self.rng.randint(1, most) * HOUR

    def _student(self, suits=lambda row: True):
        rows = self.view.rows.values()
        able = (r for r in rows if r.competes and r.account and r.account not in self.term.deleted)
        return self._any(filter(suits, able))

    def _is_open(self, row):
        return self.now < max(self.view.deadline, row.extension or self.view.deadline)

    def _may_act(self, row):
        return row.status != "disqualified" and self._is_open(row)

    def _file(self, suits):
        return self._any(n for n, f in self.view.files.items() if not f.withdrawn and suits(f))

    def _ladder_waits(self):
        """A repair would then take scores away for a while, which the oracle does not model."""
        return self.setup.ladder and any(f.state == "waiting" for f in self.view.files.values())

    def _bits(self):
        return self.rng.getrandbits(BLOCKS), self.rng.getrandbits(BLOCKS)

    def wait(self):
        is_late = self.now >= self.view.deadline and not self.view.revealed
        gap = timedelta(hours=self.rng.randint(0, 5 if is_late else 36), minutes=1)
        return Step(self.now + gap, "wait", {})

    # Who takes part

    def _cells(self):
        names = ["A", "A", "B", "B", "C", "D", ""]
        if not self.term.cells:
            return {line: self._any(names) for line in self.lines[: self._any([-1, None, None])]}
        cells = dict(self.term.cells)
        for _ in range(self._any([1, 1, 2, 3])):
            missing = [line for line in self.lines if line not in cells]
            line, other = self._any([*self.lines, *missing * 3]), self._any(cells)
            change = self._any(["move", "move", "join", "join", "drop", "replace"])
            if change == "join":
                joined, team = cells.get(line), cells[other]
                cells = {one: team if cell == joined else cell for one, cell in cells.items()}
            elif change == "move" or len(cells) < 4:
                cells[line] = self._any(names)
            else:
                team = cells.pop(other)
                if change == "replace":
                    cells[self._any(one for one in LINES if one not in cells)] = team
        return cells

    def roster(self):
        again = self.lists and self._chance(0.35)
        cells = self._any(self.lists[-3:]) if again else self._cells()
        self.lists.append(cells)
        first = len(self.lists) == 1
        return {
            "cells": cells,
            "column": first or self._chance(0.9),
            "applies": not self.view.in_course or self._chance(0.6 if self.view.revealed else 0.9),
            "sets_teams": self.sets_teams if first else self.view.sets_teams ^ self._chance(0.12),
        }

    def set_roster_teams(self):
        return {"sets_teams": not self.view.sets_teams} if self.term.cells else None

    def _new_account(self, line):
        term = self.term
        used = {*term.joined, *term.deleted, *term.holders.values()}
        names = (f"{line.lower()}{number if number > 1 else ''}" for number in count(1))
        return next(name for name in names if name not in used)

    def _free_line(self):
        return self._any(line for line in self.term.cells if line not in self.term.holders)

    def arrive(self):
        term = self.term
        if linked := self._any(a for a in term.holders.values() if a not in term.joined):
            return self._step("join", account=linked)
        if (line := self._free_line()) and self._chance(0.85):
            account = self._new_account(line)
            if self.view.in_course and self._chance(0.8):
                self.planned.append(Step(self.now + SECOND, "join", {"account": account}))
            return self._step("link", account=account, line=line)
        absent = [line for line in self.lines if line.lower() not in term.joined]
        if absent or self._chance(0.15):
            return self._step("join", account=self._new_account(self._any(absent or self.lines)))
        return None

    def form_earlier_team(self):
        return {"accounts": [line.lower() for line in self.rng.sample(self.lines, 3)]}

    def match(self):
        row = self._student(lambda row: row.account not in self.term.holders.values())
        if self._chance(0.3):
            dropped = (r for r in self.view.rows.values() if r.status == "dropped" and r.account)
            row = self._any(r for r in dropped if r.account not in self.term.deleted) or row
        line = self._free_line()
        # The oracle cannot tell whether a dropped account would move beside a deleted one.
        if row and line and (row.competes or not self.view.rows[line].account):
            return self._step(self._any(["match", "match", "link"]), account=row.account, line=line)
        return None

    def release(self):
        taken = [line for line in self.term.holders if line in self.term.cells]
        taken = [line for line in taken if self.view.rows[line].status != "staff"]
        matched = [line for line in taken if line in self.term.matched]
        return {"line": self._any(matched * 3 + taken)} if taken else None

    def set_staff(self):
        rows = self.view.rows.values()
        staff = {row.account for row in rows if row.status == "staff"} - self.term.deleted
        if account := self._any(sorted(staff - {None})):
            return {"account": account, "on_staff": False}
        row = self._student(lambda row: len(row.team) == 1)
        return row and {"account": row.account, "on_staff": True}

    def delete_account(self):
        if row := self._student():
            may = self.view.revealed or not row.line
            return {"account": row.account, "by_admin": not may or self._chance(0.4)}
        return None

    def merge(self):
        if self.view.sets_teams or not (row := self._student(self._may_act)):
            return None
        room = self.setup.max_team_size - len(row.team)
        other = self._student(lambda one: one.team != row.team and len(one.team) <= room)
        return other and {"account": row.account, "other": other.account}

    def leave(self):
        row = None if self.view.sets_teams else self._student(lambda row: len(row.team) > 1)
        return row and {"account": row.account}

    def move(self):
        if self.view.in_course:
            return None
        lines = [line for line in self.term.cells if self._chance(0.8)]
        accounts = {n: self.term.holders[n] for n in lines if n in self.term.holders}
        accounts = {line: account for line, account in accounts.items() if self._chance(0.6)}
        if accounts and self.view.revealed and self._chance(0.5):
            line = self._any(accounts)
            accounts[line] = self._new_account(line)
        if self._chance(0.3):
            lines += [line for line in LINES if line not in self.view.rows][:1]
        return {"lines": lines, "accounts": accounts}

    # Work

    def submit(self):
        late = self.view.revealed or self.now < (self.view.late_until or self.now)
        row = self._student(lambda r: r.status != "disqualified" and (late or self._is_open(r)))
        sent = {"file": self._name("f"), "wrong": self._bits(), "fate": self._any(self.fates)}
        return row and {"account": row.account, **sent}

    def add_baseline(self):
        return {"file": self._name("b"), "wrong": self._bits(), "fate": self._any(self.fates)}

    def take_up(self):
        file = next((n for n, f in self.view.files.items() if f.state == "waiting"), None)
        return file and {"file": file, "fate": self._any(["scored", "scored", "failed"])}

    def score_again(self):
        file = None if self._ladder_waits() else self._file(lambda f: f.state == "failed")
        return file and {"file": file}

    def _selectable(self, row):
        files = ((name, self.view.files[name]) for name in sorted(row.files))
        return [n for n, f in files if (f.state, f.timing, f.withdrawn) == ("scored", "on time", 0)]

    def select(self):
        if not (row := self._student(lambda row: self._may_act(row) and self._selectable(row))):
            return None
        files = self._selectable(row)
        size = min(len(files), self._any([0, 1, 1, 1, 2, 2]), self.view.max_finals)
        return {"account": row.account, "chosen": self.rng.sample(files, size)}

    def take_back(self):
        row = None if self.setup.ladder else self._student(self._may_act)
        file = row and self._file(lambda file: file.team_id == row.team_id)
        return file and {"account": row.account, "file": file}

    def hand_in(self):
        due = self.view.hand_ins_due
        row = self._student(lambda row: self.now < due if due else self._may_act(row))
        return row and {"key": self._name("h"), "account": row.account, "name": self._any(HAND_INS)}

    # Staff

    def set_deadline(self):
        deadline = self._hour_after(max(self.now, self.view.deadline - DAY), 40)
        too_late = self.view.late_until and deadline >= self.view.late_until
        return None if too_late else {"deadline": deadline}

    def close(self):
        return {}

    def set_late_window(self):
        if self.view.late_until and self._chance(0.25):
            return {"until": None, "penalty": self.view.late_penalty}
        until = self._hour_after(self.view.deadline + self._any([0, 1, 1]) * DAY, 30)
        return {"until": until, "penalty": self._any([None, 0.5, 1, 3])}

    def set_hand_ins_due(self):
        return {"until": self._any([None, self._hour_after(self.view.deadline, 120)])}

    def set_max_finals(self):
        return {"max_finals": self._any(n for n in (1, 2, 3) if n != self.view.max_finals)}

    def extend(self):
        if self._chance(0.35) and (row := self._student(lambda row: row.extension)):
            return {"account": row.account, "until": None}
        until = self._hour_after(max(self.now, self.view.deadline), 40)
        row = (self._chance(0.6) and self._student(lambda row: row.late_finals)) or self._student()
        return row and {"account": row.account, "until": until}

    def disqualify(self):
        if self._chance(0.7) and (row := self._student(lambda row: row.status == "disqualified")):
            return {"account": row.account, "disqualified": False}
        row = self._student(lambda row: row.status != "disqualified")
        return row and {"account": row.account, "disqualified": True}

    def withdraw(self):
        file = None if self._ladder_waits() else self._file(lambda file: True)
        return file and {"file": file}

    def rescore(self):
        corrected = self._any([self._bits(), (0, 0)])
        fits = corrected != self.term.corrected and not self._ladder_waits()
        return {"corrected": corrected} if fits else None

    def save_scheme(self):
        files = self.view.files
        baselines = [b for b in self.term.baselines if b in files and not files[b].withdrawn]
        baselines = [name for name in baselines if files[name].state != "failed"]
        return {"parts": schemes.changed(self.rng, self.term.scheme, baselines)}

    def mark(self):
        part = self._any(part["name"] for part in self.term.scheme if part["kind"] == "marked")
        unmarked = self._chance(0.6) and self._student(lambda row: part not in row.marks)
        if not (part and (row := unmarked or self._student())):
            return None
        points = {"points": self.rng.randint(0, 1000) / 100}
        comment = {"comment": self._any(["", "", "", "'=", "="]) + self._name("c")}
        options = [points, points | comment]
        if any(part in self.view.rows[mate].marks for mate in row.team):
            options += [comment, comment, {"points": None}]
        return {"account": row.account, "part": part, **self._any(options)}

    def comment(self):
        row = self._student(lambda row: row.marks)
        given = row and {"account": row.account, "part": self._any(row.marks)}
        return row and self._step("mark", **given, comment=self._name("c"))

    def upload_same_sheet(self):
        return {} if any(row.marks for row in self.view.rows.values()) else None

    def override(self):
        graded = {key: row for key, row in self.view.rows.items() if row.points is not None}
        if not (student := self._any(graded)):
            return None
        if graded[student].override is not None and self._chance(0.6):
            return {"student": student, "points": None}
        if self._chance(0.15):
            return {"student": student, "points": 700, **self._any([{}, {"confirmed": True}])}
        return {"student": student, "points": self.rng.randint(0, 8) / 4}

    def waive(self):
        given = [step.given for step in self.term.steps if step.kind == "waive"]
        if given and self._chance(0.25):
            return self._any(given) | {"waived": False}
        rows = self.view.rows.items()
        held = self._any((key, c) for key, row in rows for c in STUDENT_HOLDS if c in row.holds)
        return held and {"student": self._any([held[0], None]), "code": held[1], "waived": True}

    def connect(self):
        possible = self.view.in_course and self.term.cells and not self.term.product.platform
        return {"is_canvas": self._chance(0.3)} if possible else None

    # Doing and undoing

    def detour(self):
        do = self._make(*self.rng.choices(undoing.KINDS, self._tastes(undoing.KINDS)))
        if not (do and (undo := undoing.undo_of(self.term, do))):
            return None
        kinds = self.rng.choices(BETWEEN, self._tastes(BETWEEN), k=self._any([0, 1, 1, 2, 3]))
        between = map(self._make, kinds)
        between = [
            step for step in between if step and step.given.get("fate", "scored") == "scored"
        ]
        if do.kind == "roster":
            # The present list comes first, since it may have to put somebody in their team.
            same = {"column": True, "applies": True, "sets_teams": self.view.sets_teams}
            first = self._step("roster", **undo.given | same)
            self.now += SECOND
            do, undo = (self._step("roster", **step.given | same) for step in (do, undo))
            between = [self._step(step.kind, **step.given) for step in between]
            self.planned.append(self._step("detour", do=do, between=between, undo=undo))
            return first
        return {"do": do, "between": between, "undo": undo}
