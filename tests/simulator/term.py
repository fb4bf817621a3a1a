"""One term: each step is done in the product, told to the oracle, and checked."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from tests.simulator import agreement, rules
from tests.simulator.observer import Observer
from tests.simulator.oracle import Oracle
from tests.simulator.steps import DEADLINE, START, Refusal, Step, View, scores, written

# These the oracle is told in the very words of the step.
PLAIN = {
    *("set_roster_teams", "leave", "hand_in", "extend", "disqualify", "waive"),
    *("set_deadline", "set_late_window", "set_hand_ins_due", "set_max_finals"),
}
# After these the last deadline may suddenly have passed.
CLOSING = ("extend", "disqualify", "set_late_window", "roster")


def _final_points(view):
    return [row.final_points for row in view.rows.values()]


@dataclass(frozen=True)
class Played:
    step: Step
    done: bool
    # What the product's preview said.
    answer: object
    before: View
    # Before the workers had caught up. Only some steps have it.
    early: View | None
    after: View

    @property
    def reveals(self):
        return self.after.revealed and not self.before.revealed


@dataclass(frozen=True)
class Finding:
    check: str
    text: str

    def is_like(self, other):
        """By the same check, and of the same field."""
        return (self.check, self.text.split()[0]) == (other.check, other.text.split()[0]) or (
            self.check == other.check and " of " not in self.text
        )


class Term:
    def __init__(self, product, setup):
        self.product, self.setup, self.now = product, setup, START
        self.observer = Observer(product)
        self.oracle = Oracle(DEADLINE, max_finals=setup.max_finals, ladder=setup.ladder)
        self.steps, self.log, self.counts = [], [], Counter()
        # The last class list, who holds each line, and for a matched line its account's former one.
        self.cells, self.holders, self.matched = {}, {}, {}
        self.joined, self.deleted, self.earlier_teams = set(), set(), []
        self.scheme, self.part_ids = [], {}
        self.wrong, self.corrected, self.states, self.baselines = {}, (0, 0), {}, []
        self.waived = False
        # For the checks: what may have reached each student, and their last final points.
        self.reached, self.last_final = defaultdict(set), {}
        self.view = self.observer.view()

    def __str__(self):
        return "\n".join([str(self.setup), *self.log])

    def take(self, step):
        """Return the findings."""
        self.steps.append(step)
        return self._detour(**step.given) if step.kind == "detour" else self._checked(step)[1]

    def _checked(self, step):
        played = self.play(step)
        if played.done:
            self._tell(played)
        self._tell_of_workers(played)
        found = [
            Finding(check.__name__, f"{text} (step {len(self.log)})")
            for check in (*rules.CHECKS, *agreement.CHECKS)
            for text in check(self, played)
        ]
        return played, found

    def play(self, step):
        before, answer, early, done = self.view, None, None, True
        self.now = step.at
        self.log.append(f"{len(self.log) + 1:3}  {written(step.at):16}{step}")
        try:
            answer = self.product.do(step)
        except Refusal as refusal:
            done = False
            self.log[-1] += f"  REFUSED: {refusal}"
        if done and before.revealed and step.kind in rules.REPAIRS:
            early = self.observer.view()
        self.view = self._settled(step)
        self.counts[step.kind, done] += 1
        played = Played(step, done, answer, before, early, self.view)
        if played.reveals:
            self.log[-1] += "  REVEALED"
            self.counts["(revealed)", True] += 1
        return played

    def _settled(self, step):
        """The sweeper is dear, so it runs where it has something to do, and now and then."""
        before = self.view
        closing = step.kind in CLOSING and step.at >= before.deadline
        may_reveal = not before.revealed and (step.at >= before.last_file or closing)
        self.product.work(sweeps=may_reveal or step.kind == "wait")
        view = self.observer.view()
        if self.product.platform or _final_points(view) != _final_points(before):
            self.product.work(sweeps=True)
        return view

    def _detour(self, do, between, undo):
        """Rule 1: it must end as if only the steps in between had happened."""
        with self.product.aside():
            taken = [self._try(step) for step in between]
            expected = self.observer.view()
        first, found = self._checked(do)
        if not first.done:
            return found
        rest = []
        for step in (*between, undo):
            played, more = self._checked(step)
            rest.append(played)
            found += more
        if [played.done for played in rest] == [*taken, True] and rules.is_undone(first, rest):
            self.counts["(undone and compared)", True] += 1
            found += [Finding("undoing", text) for text in rules.undoing(expected, self.view, rest)]
        return found

    def _try(self, step):
        try:
            self.product.do(step)
        except Refusal:
            return False
        finally:
            self.product.work(sweeps=False)
        return True

    def _tell(self, played):
        step = played.step
        if step.kind in PLAIN:
            getattr(self.oracle, step.kind)(step.at, **step.given)
            self.waived |= step.kind == "waive"
        elif tell := getattr(self, f"_tell_{step.kind}", None):
            tell(step.at, played, **step.given)

    def _tell_of_workers(self, played):
        for name, file in played.after.files.items():
            if self.states[name] != file.state:
                self.states[name] = file.state
                self.oracle.set_state(self.now, name, file.state)
        if played.reveals:
            self.oracle.reveal(self.now)

    def _tell_roster(self, at, played, cells, column, applies, sets_teams):
        self.cells = cells if column else {line: self.cells.get(line, "") for line in cells}
        applies = applies or not self.view.in_course
        teams = cells if column else None
        self.oracle.roster(
            at, list(cells), teams=teams, applies=applies, sets_teams=self.view.sets_teams
        )

    def _hold(self, line, account):
        former = next((one for one, own in self.holders.items() if own == account), None)
        self.holders.pop(former, None)
        self.holders[line] = account
        self.matched.pop(line, None)
        return former

    def _tell_link(self, at, played, account, line):
        self._hold(line, account)
        if account in self.joined:
            self.oracle.match(at, account, line, by_student=True)
        elif self.view.in_course:
            self.oracle.link(at, account, line)
        else:
            self.joined.add(account)
            self.oracle.join(at, account, line=line)

    def _tell_join(self, at, played, account):
        if account in self.joined:
            return
        self.joined.add(account)
        row, beside = self.view.row_of(account), None
        if row and self.setup.place == "second" and not self.view.sets_teams:
            mates = {self.view.rows[key].account for key in row.team} & self.joined
            beside = min(mates - {account}, default=None)
        self.oracle.join(at, account, beside=beside)

    def _tell_form_earlier_team(self, at, played, accounts):
        self.earlier_teams.append(accounts)

    def _tell_match(self, at, played, account, line):
        self.matched[line] = self._hold(line, account)
        self.oracle.match(at, account, line)

    def _tell_release(self, at, played, line):
        tell = self.oracle.unmatch if line in self.matched else self.oracle.shut_out
        account, former = self.holders.pop(line), self.matched.get(line)
        tell(at, account)
        if self.view.rows[line].account == account:  # The line keeps the place that it took over.
            self.deleted.add(account)
        if former and former not in {*self.cells, *self.holders}:
            self.holders[former] = account

    def _tell_set_staff(self, at, played, account, on_staff):
        self.oracle.set_staff(at, account, on_staff)

    def _tell_delete_account(self, at, played, account, by_admin):
        self.deleted.add(account)
        self.holders = {line: own for line, own in self.holders.items() if own != account}
        self.oracle.delete_account(at, account)

    def _tell_merge(self, at, played, account, other):
        self.oracle.merge(at, account, other)
        files = self.view.row_of(account).files
        if any(played.before.files[f].selected != self.view.files[f].selected for f in files):
            self.oracle.select(at, account, [f for f in files if self.view.files[f].selected])

    def _tell_move(self, at, played, lines, accounts):
        self.cells = dict.fromkeys(lines, "") | self.cells
        for line, account in accounts.items():  # In the course they have used the link.
            self._hold(line, account)
        self.oracle.move(at, lines, accounts)

    def _note_file(self, file, wrong):
        self.wrong[file], self.states[file] = wrong, self.view.files[file].state
        return scores(wrong, self.corrected)

    def _tell_submit(self, at, played, account, file, wrong, fate):
        both = self._note_file(file, wrong)
        self.oracle.submit(at, file, account, *both, state=self.states[file])

    def _tell_add_baseline(self, at, played, file, wrong, fate):
        both = self._note_file(file, wrong)
        self.baselines.append(file)
        self.oracle.add_baseline(at, file, file, *both, state=self.states[file])

    def _tell_select(self, at, played, account, chosen):
        self.oracle.select(at, account, chosen)

    def _tell_take_back(self, at, played, account, file):
        self.oracle.withdraw(at, file, by_staff=False)

    def _tell_withdraw(self, at, played, file):
        self.oracle.withdraw(at, file, by_staff=True)

    def _tell_close(self, at, played):
        self.oracle.set_deadline(at, at)

    def _tell_rescore(self, at, played, corrected):
        self.corrected = corrected
        self.oracle.rescore(at, {f: scores(wrong, corrected) for f, wrong in self.wrong.items()})

    def _tell_save_scheme(self, at, played, parts):
        self.scheme = [{k: v for k, v in part.items() if k != "was"} for part in parts]
        told = [
            plain | ({"id": self.part_ids[part["was"]]} if part.get("was") in self.part_ids else {})
            for part, plain in zip(parts, self.scheme, strict=True)
        ]
        ids = self.oracle.save_scheme(at, told)
        self.part_ids = {part["name"]: one for part, one in zip(parts, ids, strict=True)}

    def _tell_mark(self, at, played, account, part, **changed):
        self.oracle.mark(at, account, self.part_ids[part], **changed)

    def _tell_override(self, at, played, student, points, confirmed=False):
        self.oracle.override(at, student, points)
