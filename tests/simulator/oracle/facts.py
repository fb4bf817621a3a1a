"""What the oracle is told. Each method records one thing that happened, and refuses nothing.

Times are aware datetimes that never run backwards. Accounts and roster lines are strings, and no
account has a line's name. A team is named by any account that is in it at that moment. Files,
hand-ins and baselines have the caller's keys. Higher scores are better.
"""

from collections import defaultdict
from decimal import Decimal
from itertools import count

from .grades import Gradebook, holders
from .parts import ZERO, number
from .previews import differs, loses
from .teams import File, Person, Placement


def six_digits(score):
    return Decimal(f"{float(score):.6g}")


class Oracle:
    def __init__(self, deadline, *, max_finals=2, ladder=False):
        """A launched competition with no students, scheme or baseline, not even the constant."""
        self.deadline, self.max_finals, self.ladder = deadline, max_finals, ladder
        self.late_until, self.late_penalty, self.hand_ins_due = None, ZERO, None
        self.revealed = self.sets_teams = False
        self.lines, self.listed = set(), set()  # ever on the roster; on it now
        self.cells = {}  # line -> team, by the last list with teams that applied here
        self.stored_cells = {}  # the same, by all lists
        self.people, self.accounts, self.links = [], {}, {}
        self.submissions, self.baselines, self.files = [], [], {}
        self.scheme, self.part_ids = [], {}
        self.decisions = {}  # (person or line, what) -> (order, value)
        self.waivers = defaultdict(set)  # person or line -> {(code, file or part)}
        self.moves = []  # (time if by a student, a method of Placement, its arguments)
        self.placements = {}
        self.counter = count(1)

    def students(self, now):
        """Every row of the gradebook, by its line or, if it has none, by its account."""
        return Gradebook(self, now).students()

    def placement(self, checkpoint=None):
        """All moves, played in order. A checkpoint leaves out those that students made after it."""
        placement, played = self.placements.get(checkpoint) or (Placement(), 0)
        for at, move, *arguments in self.moves[played:]:
            if not (checkpoint and at and at > checkpoint):
                move(placement, *arguments)
        self.placements[checkpoint] = placement, len(self.moves)
        return placement

    def latest(self, holders, what):
        made = [self.decisions.get((holder, what), (0, None)) for holder in holders]
        return max(made, key=lambda decision: decision[0])[1]

    def places(self, line):
        """Those who have a line, in the order in which they joined."""
        return [person for person in self.people if line and person.line == line]

    def misplaced(self, person):
        if not self.sets_teams or person.line not in self.listed:
            return False
        return self.placement().placed.get(person) != self.cells.get(person.line)

    def _members(self, account):
        return self.placement().members(self.accounts[account])

    def _on_line(self, line):
        """The place that has the line's row. The time does not matter for that."""
        if len(places := self.places(line)) > 1:
            return Gradebook(self, self.deadline).shown_on(line)
        return places[0] if places else None

    def _holders(self, student):
        person = self.accounts.get(student)
        person = self._on_line(person.line if person else student) or person
        return holders(person) if person else [self.links.get(student, student)]

    def _place(self, people):
        teams = {person: self.cells.get(person.line) for person in people}
        self.moves.append((None, Placement.place, teams))

    # Who takes part

    def roster(self, at, lines, *, teams=None, applies=True, sets_teams=None):
        """A class list was applied. `teams` maps lines to cells; None is no team column.

        `applies` is this competition's tick. `sets_teams` is the setting afterwards, or None.
        """
        touched, self.listed = self.listed | set(lines), set(lines)
        self.lines |= self.listed
        if applies or not self.revealed:
            for person in self.people:
                if person.line in touched:
                    person.dropped = person.line not in self.listed
        if teams is not None:
            self.stored_cells |= {line: teams.get(line) or None for line in lines}
            self.cells = dict(self.stored_cells) if applies else self.cells
        if applies:
            self.set_roster_teams(at, self.sets_teams if sets_teams is None else sets_teams)

    def set_roster_teams(self, at, sets_teams):
        """The setting "The roster sets the teams" was changed."""
        self.sets_teams = sets_teams
        if sets_teams:
            self._place([person for person in self.people if person.line in self.listed])

    def move(self, at, lines, accounts):
        """The competition moved into a course that lists `lines`, held by `accounts` (by line).

        A student with a second account there keeps this grade under their line and an apostrophe.
        """
        self.stored_cells = {} if lines else self.stored_cells
        self.listed |= set(lines)
        self.lines |= self.listed
        for line, account in accounts.items():
            person = next((p for p in self.places(line) if not p.deleted), None)
            if person and person.account != account:
                for place in self.places(line):
                    place.line = f"{line}'"
                self.lines.add(person.line)
                self.links[person.account] = person.line
                self.cells[person.line] = self.cells.pop(line, None)
                self.waivers[person.line] = self.waivers.pop(line, set())
                for key in [key for key in self.decisions if key[0] == line]:
                    self.decisions[person.line, key[1]] = self.decisions.pop(key)
            if account in self.accounts:
                self.accounts[account].line = line
            else:
                self.link(at, account, line)

    def link(self, at, account, line):
        """An account that has not joined took a line, and goes on with a deleted one's work."""
        self.links[account] = line
        if (person := self._on_line(line)) and person.deleted:
            person.inherited_from, person.account, person.deleted = person.account, account, False
            self.accounts[account] = person

    def join(self, at, account, *, line=None, beside=None):
        """An account joined: by the link of `line`, or else by code or as a student of the course.

        `beside` is an account of the team that it was carried over into.
        """
        if line:
            self.link(at, account, line)
        if account in self.accounts:
            return
        person = Person(account, next(self.counter), self.links.get(account))
        self.people.append(person)
        self.accounts[account] = person
        self.moves.append((None, Placement.join, person, person.order, self.accounts.get(beside)))
        if self.sets_teams and person.line:
            self._place([person])

    def match(self, at, account, line, *, by_student=False):
        """An account was tied to a line: by staff, or by opening the link itself."""
        if account not in self.accounts:
            self.link(at, account, line)
            return
        person = self.accounts[account]
        if person.line != line:
            person.before_matches.append((person.line, person.dropped))
        person.line = line
        if person.dropped:
            before = self.students(at)
            person.dropped = False
            if by_student and (self.revealed or at >= self._last_deadline()):
                after = self.students(at)
                others = after.keys() - {line}
                person.dropped = any(differs(before[k], after[k], self.deadline) for k in others)
        if person.counts and self.sets_teams:
            self._move_if_harmless(at, person)

    def _last_deadline(self):
        times = [self.deadline, self.late_until, self.hand_ins_due]
        return max(time for time in times + [p.extension for p in self.people if p.counts] if time)

    def _move_if_harmless(self, at, person):
        movers = [p for p in self._members(person.account) if self.misplaced(p)]
        before = self.students(at)
        self._place(movers)
        after = self.students(at)
        own = person.key if self._on_line(person.line) is person else None
        tests = {key: loses if key == own else differs for key in after}
        if any(test(before[key], after[key], self.deadline) for key, test in tests.items()):
            self.moves.pop()
            self.placements.clear()

    def unmatch(self, at, account):
        """A match was undone. The account stays in, but leaves the roster's teams."""
        self.links.pop(account, None)
        if person := self.accounts.get(account):
            line, dropped = person.before_matches.pop() if person.before_matches else (None, False)
            taken = line in self.links.values() or any(not p.deleted for p in self.places(line))
            person.line = None if taken or line in self.listed else line
            person.dropped |= dropped
            self.moves.append((None, Placement.take_out, person))

    def shut_out(self, at, account):
        """An account that had used somebody else's link was shut out."""
        self.links.pop(account, None)
        person = self.accounts.get(account)
        if person and person.inherited_from:
            person.account, person.deleted = person.inherited_from, True
            del self.accounts[account]
        elif person:
            person.line, person.dropped, person.before_matches = None, True, []
            self.moves.append((None, Placement.take_out, person))

    def set_staff(self, at, account, staff):
        """An account that had joined became staff, or stopped being staff."""
        self.accounts[account].staff = staff

    def delete_account(self, at, account):
        """An account was deleted. Its name is not used again, but still names its team and row."""
        self.links.pop(account, None)
        if person := self.accounts.get(account):
            person.deleted = True
            now = self.placement()
            in_use = {now.team(p) for p in self.people if p.counts and not p.deleted}
            alone = [
                file
                for file, owners in now.owners.items()
                if file.name
                and person in owners
                and all(owner.deleted for owner in owners)
                and now.home(file) not in in_use
            ]
            self.moves.append((None, Placement.remove, alone))

    def merge(self, at, account, other):
        """The teams of two accounts became one."""
        now, one, two = self.placement(), self.accounts[account], self.accounts[other]
        members = {*now.members(one), *now.members(two)}
        owners = {file: now.owners[file] | members for file in now.work(one) + now.work(two)}
        everybody = now.everybody_with(one) + now.everybody_with(two)
        self.moves.append((at, Placement.own, owners))
        self.moves.append((at, Placement.choose, everybody, next(self.counter)))

    def leave(self, at, account):
        """The account left its team."""
        now, person = self.placement(), self.accounts[account]
        members = set(now.members(person))
        owners = {file: (now.owners[file] | members) - {person} for file in now.work(person)}
        self.moves.append((at, Placement.own, owners))
        self.moves.append((at, Placement.choose, [person], next(self.counter)))

    # Work

    def _receive(self, at, key, account, **fields):
        author, placement = self.accounts[account], self.placement()
        file = File(key, at, next(self.counter), author, **fields)
        file.in_roster_team = bool(placement.placed.get(author))
        file.earlier = placement.work(author) if self.ladder else []
        owners = frozenset(placement.members(author) if author.counts else ())
        self.moves.append((at, Placement.own, {file: owners}))
        return file

    def submit(self, at, file, account, public, private, *, state="scored"):
        """A valid file came in, with its true scores. It is "scored", "waiting" or "failed"."""
        self.files[file] = self._receive(at, file, account, state=state, practice=self.revealed)
        extensions = [person.extension for person in self._members(account) if person.extension]
        self.files[file].taken_as_late = at >= max([self.deadline, *extensions])
        self.submissions.append(self.files[file])
        self.rescore(at, {file: (public, private)})

    def set_state(self, at, file, state):
        """A waiting file was "scored" or "failed", or a failed one is "waiting" or "scored"."""
        self.files[file].state = state

    def select(self, at, account, files):
        """The team's selected files are now exactly these."""
        for file in self.placement().work(self.accounts[account]):
            file.selected = file.key in files

    def withdraw(self, at, file, *, by_staff):
        """A submission or a baseline was withdrawn."""
        if by_staff:
            self.files[file].withdrawn_by_staff = True
        else:
            self.files[file].withdrawn_by_team = at

    def hand_in(self, at, key, account, name):
        """A new version of the file `name` was handed in."""
        self._receive(at, key, account, name=name)

    # Staff

    def set_deadline(self, at, deadline):
        """The deadline was moved, also by Close now."""
        self.deadline = deadline

    def set_late_window(self, at, until, penalty):
        """Both settings, as they are afterwards. `until` may be None."""
        self.late_until, self.late_penalty = until, number(penalty)

    def set_hand_ins_due(self, at, until):
        """The setting "Hand-ins are due"; it matters only for when the last deadline is."""
        self.hand_ins_due = until

    def set_max_finals(self, at, max_finals):
        """The number of finals for each team was changed."""
        self.max_finals = max_finals

    def extend(self, at, account, until):
        """The team got an extension. None takes it back."""
        for person in self._members(account):
            person.extension = until

    def disqualify(self, at, account, disqualified=True):
        """The team was disqualified or reinstated."""
        for person in self._members(account):
            person.disqualified = disqualified

    def save_scheme(self, at, parts):
        """Parts as in the API, with a checkpoint's `at` as a datetime. Returns their ids.

        A part without an `id` gets that of the part that last had its name, or a new one.
        """
        self.scheme = [dict(part) for part in parts]
        for part in self.scheme:
            if not part.get("id"):
                known = self.part_ids.get(part.get("name"))
                free = known and known not in [other.get("id") for other in self.scheme]
                part["id"] = known if free else f"part-{next(self.counter)}"
            if part["kind"] == "baselines" and "baselines" not in part:
                names = {file.name for file in self.baselines if not file.withdrawn()}
                part["baselines"] = sorted(names)
        self.part_ids |= {part["name"]: part["id"] for part in self.scheme if part.get("name")}
        return [part["id"] for part in self.scheme]

    def mark(self, at, account, part, **changed):
        """The team's `points`, `comment` or both in a part (id or name). Null points remove it."""
        part = next(p["id"] for p in self.scheme if part in (p["id"], p.get("name")))
        if changed.get("points") is not None:
            changed["points"] = number(changed["points"])
        elif "points" in changed:
            changed["comment"] = ""
        team = self.placement().team(self.accounts[account])
        absent = [line for line in self.listed if self.sets_teams and not self._on_line(line)]
        members = [p for p in self._members(account) if not p.line or p is self._on_line(p.line)]
        for holder in members + [n for n in absent if self.cells.get(n) == team]:
            before = self.latest(
                [holder] if holder in absent else holders(holder), ("points", part)
            )
            if changed.get("points", before) != before:
                self.decisions[holder, ("marked_at", part)] = next(self.counter), at
            for what, value in changed.items():
                self.decisions[holder, (what, part)] = next(self.counter), value

    def add_baseline(self, at, file, name, public, private, *, state="scored"):
        """A baseline came in. `withdraw`, `set_state` and `rescore` take its key as any file's."""
        self.files[file] = File(file, at, next(self.counter), name=name, state=state)
        self.baselines.append(self.files[file])
        self.rescore(at, {file: (public, private)})

    def override(self, at, student, points):
        """A line's or an account's total was set. None undoes that."""
        holders = self._holders(student)
        for holder in holders if points is None else holders[-1:]:
            value = None if points is None else number(points)
            self.decisions[holder, "override"] = next(self.counter), value

    def waive(self, at, student, code, waived=True):
        """A hold of a line, an account or (None) everybody was waived, or that was taken back."""
        for key, row in self.students(at).items():
            holders = self._holders(key)
            if student is not None and holders != self._holders(student):
                continue
            causes = {cause for cause in row.causes if cause[0] == code}
            if not waived:
                for holder in holders:
                    self.waivers[holder] -= causes
            elif code in row.holds:
                self.waivers[holders[-1]] |= causes

    def rescore(self, at, scores):
        """A rescore is done. `scores` maps files and baselines to their true (public, private)."""
        for key, (public, private) in scores.items():
            self.files[key].public, self.files[key].private = (
                six_digits(public),
                six_digits(private),
            )

    def reveal(self, at):
        """The private board appeared."""
        self.revealed = True
