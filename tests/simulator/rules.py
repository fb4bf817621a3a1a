"""The rules that hold for every sequence of steps, checked without the oracle.

Each check yields what is wrong after a step.
"""

from tests.simulator.steps import OUT, written

KEPT = ("points", "marks", "standing", "finals", "late_finals", "hand_ins")
BY_STUDENTS = ("link", "join", "merge", "leave", "submit", "select", "take_back", "hand_in")
# After the reveal these may leave something for the workers to do.
REPAIRS = (
    *("roster", "link", "join", "match", "release", "set_staff"),
    *("disqualify", "withdraw", "score_again", "rescore", "add_baseline"),
)
DOUBTS = {"not_joined", "second_account", "other_team", "shut_out"}
NEED_THE_ACCOUNT = {"scoring", "server_failed", "unmarked", "mark_outdated", "unmatched"}


def differences(expected, found, *, but=(), fields=KEPT):
    """Students are followed by their account, since a match renames their row."""
    for key, old in expected.rows.items():
        new = (old.account and found.row_of(old.account)) or found.rows.get(key)
        if key in but or old.account in but or (new and new.line in but):
            continue
        for name in fields if new else ():
            if (was := getattr(old, name)) != (now := getattr(new, name)):
                yield f"{name} of {key}: {written(was)} became {written(now)}"


def _team(view, account):
    row = view.row_of(account)
    return set(row.team) if row else set()


def _concerned(played):
    """The students to whom a step was done."""
    given, views = played.step.given, (played.before, played.after)
    found = {given.get("student"), given.get("line")}
    found.update(*(_team(view, given["account"]) for view in views if "account" in given))
    for key, old in played.before.rows.items():
        new = played.after.rows.get(key)
        if not new or (old.team, old.files, old.team_id) != (new.team, new.files, new.team_id):
            found |= {key, *old.team, *(new.team if new else ())}
    return found - {None}


def is_undone(first, rest):
    """Whether the steps in between were for other students, or only changed a comment."""
    *between, undo = rest
    # Who is dropped and has kept a grade loses it to a list that restores and then drops them.
    added = set(first.step.given.get("cells", ())) - set(undo.step.given.get("cells", ()))
    if any(first.before.rows[line].competes for line in added & first.before.rows.keys()):
        return False
    own = _concerned(first) | _concerned(undo)
    acts = [one for one in between if one.step.kind != "mark" or "points" in one.step.given]
    return not any(one.reveals for one in (first, *rest)) and not any(
        _concerned(one) & own for one in acts
    )


def undoing(expected, found, rest):
    """Rule 1. A comment that was edited in between stays edited."""
    fields = set(KEPT)
    if any("comment" in played.step.given for played in rest[:-1]):
        fields.remove("marks")
    return differences(expected, found, fields=sorted(fields))


def previews(term, played):
    """Rule 2, and the steps that promise to change nothing."""
    kind, given, before, after = played.step.kind, played.step.given, played.before, played.after
    if played.reveals:
        return
    if not played.done or kind in ("set_roster_teams", "upload_same_sheet"):
        yield from differences(before, after, fields=KEPT if played.done else KEPT[1:])
    elif kind == "roster":
        comes_or_goes = {
            key
            for key, row in before.rows.items()
            if (row.status == "dropped") != (after.rows.get(key, row).status == "dropped")
        }
        # A line with several places may show another one, if a hold then asks which is right.
        comes_or_goes |= {
            key
            for key, row in after.rows.items()
            if row.place != before.rows.get(key, row).place and "second_account" in row.holds
        }
        yield from differences(before, after, but=played.answer | comes_or_goes)
    elif kind == "match" and before.row_of(given["account"]).competes:
        yield from differences(before, after, but=[given["account"], given["line"]])
    elif kind == "move":
        yield from differences(before, after, but=[k for k, r in before.rows.items() if not r.team])
    elif kind == "delete_account":
        yield from differences(before, after, fields=("points", "marks"))
    elif kind == "mark" and "points" not in given:
        yield from differences(before, after, fields=("points",))
    elif kind == "save_scheme":
        for key, row in after.rows.items():
            if played.answer[key] != row.points:
                yield f"points of {key}: {played.answer[key]} in the preview, and {row.points} now"


def after_the_deadlines(term, played):
    """Rule 3."""
    step, before = played.step, played.before
    by_student = step.kind in BY_STUDENTS or step.given.get("by_admin") is False
    if by_student and step.at >= before.last_deadline and not played.reveals:
        account = step.given["account"]
        own = {account, *(line for line, holder in term.holders.items() if holder == account)}
        yield from differences(before, played.after, but=own, fields=("points",))


def _had(row):
    marks = {one for both in row.marks.values() for one in both if one}
    return {*row.files, *row.hand_ins.values(), *marks}


def privacy(term, played):
    """Rule 4. Whoever shares a team may have all that has reached a teammate."""
    given, view, reached = played.step.given, played.after, term.reached
    if played.done and played.step.kind in ("submit", "hand_in", "mark"):
        new = {given.get(name) for name in ("file", "key", "points", "comment")}
        reached[view.places[given["account"]]] |= new
        for key, row in view.rows.items():  # A mark also waits for teammates who have yet to join.
            if played.step.kind == "mark" and row.status == "not joined":
                reached[key] |= new
    competing = {key: row for key, row in view.rows.items() if row.competes}
    for key, row in competing.items():
        reached[row.place] |= reached[key]
    for places in view.teams.values():
        shared = set().union(*(reached[place] for place in places))
        reached.update({place: set(shared) for place in places})
    for key, row in competing.items():
        if foreign := _had(row) - reached[row.place]:
            yield f"{key} has {written(foreign)} from somebody who was never a teammate"


def holds(term, played):
    """Rule 5. Points that a file could still change are not final."""
    after, step = played.after, played.step
    settled = [played.early] if played.early else []
    if played.done and step.kind in ("take_up", "score_again"):
        settled = [] if term.waived else [*settled, played.before]  # A waiver takes that risk.
    for view in settled:
        for key, row in view.rows.items():
            if row.final_points not in (None, now := after.rows.get(key, row).points):
                yield f"{key} had final {row.final_points}, and scoring made that {now}"
    by_board = any(part["kind"] != "marked" and "at" not in part for part in term.scheme)
    for key, row in after.rows.items():
        if row.final_points is None or row.override is not None or term.waived:
            continue
        states = {after.files[name].state for name in row.standing}
        if states - {"scored"} and by_board and row.status != "disqualified":
            yield f"{key} has final {row.final_points} while a file is not scored"
        if row.status == "not joined" or (not row.line and term.cells):
            yield f"{key} has final {row.final_points} while it is unclear who they are"


def platform(term, played):
    """Rule 6. A checkpoint's column need not wait for what holds the other parts."""
    if not term.product.platform:
        return
    rows = played.after.rows
    for key, to_checkpoint in term.observer.newly_sent():
        if rows[key].holds & DOUBTS if to_checkpoint else rows[key].final_points is None:
            yield f"{key} was sent points with the holds {written(rows[key].holds)}"
    for key, total in term.observer.on_platform().items():
        final = rows[key].final_points
        if final not in (None, total):
            reported = " ".join(term.observer.reported())
            # Moodle caps points, and refuses a second score within a second until it is sent again.
            is_capped = final > played.after.possible and reported
            is_early = "409" in reported and played.step.kind != "wait"
            if not (is_capped or is_early or "checkpoint" in reported):
                yield f"{key} has final {final}, and the platform {total}. Reported: {reported}"


def guards(term, played):
    """Steps that should have been refused."""
    kind, given, before = played.step.kind, played.step.given, played.before
    if not played.done:
        return
    row = played.after.row_of(given["account"]) if "account" in given else None
    grows = kind in ("join", "merge") and row and not before.sets_teams
    if grows and not before.row_of(given["account"]) and len(row.team) > before.max_team_size:
        yield f"The team {written(row.team)} is too large"
    if kind == "override" and (given["points"] or 0) > before.possible and "confirmed" not in given:
        yield f"An override of {given['points']} out of {before.possible} took no confirmation"
    if kind == "delete_account" and not given["by_admin"]:
        row = before.row_of(given["account"])
        if row and row.status not in OUT and (needed := row.holds & NEED_THE_ACCOUNT):
            yield f"{given['account']} deleted their account with the holds {written(needed)}"


def history(term, played):
    """Each change of final points has its line. A matched account's go on under the roster's."""
    if played.done and played.step.kind in ("match", "link"):
        matched = played.before.row_of(played.step.given["account"])
        if matched and not matched.line:
            term.last_final.pop(matched.key, None)
    for key, row in played.after.rows.items():
        if row.final_points is None:
            continue
        who = row.key
        then, old = term.last_final.get(who, (None, row.final_points))
        term.last_final[who] = term.now, row.final_points
        if old != row.final_points:
            lines = [both for at, *both in term.observer.history(row) if at >= then]
            # A student who was dropped in between has two lines.
            if old not in [line[0] for line in lines] or lines[-1][1] != row.final_points:
                yield f"{key} went from {old} to {row.final_points}, and their history has {lines}"


CHECKS = (previews, after_the_deadlines, privacy, holds, platform, guards, history)
