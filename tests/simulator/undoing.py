"""Which step undoes another."""

from tests.simulator import schemes
from tests.simulator.steps import Step

# Those with an undo, the richest several times.
KINDS = (
    *["roster"] * 6,
    *["extend"] * 3,
    *("disqualify", "mark", "override", "waive", "select", "submit", "match", "set_staff"),
    *("set_deadline", "set_late_window", "set_max_finals", "rescore", "save_scheme"),
)


def undo_of(term, step):
    """For a step that is about to be taken. None if no one step would bring today back."""
    view, given = term.view, step.given
    row = view.row_of(given.get("account", ""))
    mates = [view.rows[key] for key in row.team] if row else []
    match step.kind:
        case "roster" if term.cells:
            back = {"cells": term.cells}
        case "extend" if not row.extension:
            back = {"until": None}
        case "disqualify" if given["disqualified"]:
            back = {"disqualified": False}
        case "mark" if all(mate.marks == row.marks for mate in mates):
            points, comment = row.marks.get(given["part"], (None, ""))
            absent = any(other.status == "not joined" for other in view.rows.values())
            if absent or (points is None and comment):
                return None
            back = {"points": points, "comment": comment}
        case "override":
            back = {"points": view.rows[given["student"]].override, "confirmed": True}
        case "waive" if given["waived"] and not term.waived:
            back = {"waived": False}
        case "select":
            back = {"chosen": [name for name in sorted(row.files) if view.files[name].selected]}
        case "set_deadline":
            back = {"deadline": view.deadline}
        case "set_late_window":
            back = {"until": view.late_until, "penalty": view.late_penalty}
        case "set_max_finals":
            back = {"max_finals": view.max_finals}
        case "set_staff":
            back = {"on_staff": not given["on_staff"]}
        case "rescore" if not term.setup.ladder:
            back = {"corrected": term.corrected}
        case "save_scheme" if term.scheme:
            back = {"parts": schemes.restored(term.scheme, given["parts"])}
        case "match":
            return Step(step.at, "release", {"line": given["line"]})
        case "submit" if not term.setup.ladder and step.at < (row.extension or view.deadline):
            return Step(step.at, "take_back", {"account": row.account, "file": given["file"]})
        case _:
            return None
    return Step(step.at, step.kind, given | back)
