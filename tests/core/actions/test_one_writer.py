"""Only the ledger writes moves and decisions, and the columns that are derived from them."""

import ast
from pathlib import Path

import pytest

import competition
from competition.core.actions.derived_columns import TEAM_COLUMNS

SOURCE = Path(competition.__file__).parent
DERIVED = {*TEAM_COLUMNS, "retired", "team", "team_id", "active", "late", "in_late_window"}
WRITING = {"create", "get_or_create", "update_or_create", "bulk_create", "bulk_update"}
WRITING |= {"update", "delete"}
OF_FACTS = {"Move", "Decision", "moves", "decisions"}


def _names(node):
    for one in ast.walk(node):
        yield getattr(one, "id", None) or getattr(one, "attr", None)


def _calls(tree, methods):
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and getattr(node.func, "attr", "") in methods:
            yield node


def changed_columns(tree):
    """A new row is born with its first values, which the ledger then rebuilds."""
    found = set()
    for call in _calls(tree, {"update", "bulk_update", "update_or_create", "save"}):
        found |= {keyword.arg for keyword in call.keywords}
        found |= {node.value for node in ast.walk(call) if isinstance(node, ast.Constant)}
    for node in ast.walk(tree):
        is_set = isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
        if is_set and getattr(node.value, "id", "") != "self":
            found.add(node.attr)
    return found & DERIVED


def written_facts(tree):
    return {name for call in _calls(tree, WRITING) for name in _names(call.func)} & OF_FACTS


def in_source(find):
    paths = (path for path in SOURCE.rglob("*.py") if "migrations" not in path.parts)
    found = {str(path.relative_to(SOURCE)): find(ast.parse(path.read_bytes())) for path in paths}
    return {path: names for path, names in found.items() if names}


def test_only_the_ledger_and_an_upload_set_a_derived_column():
    found = in_source(changed_columns)
    del found["core/actions/derived_columns.py"]
    assert found == {
        "core/actions/submissions.py": {"late", "in_late_window"},
        "hand_ins/actions/hand_ins.py": {"team"},
        # This is the field of a `Bundle`.
        "core/rules/placement.py": {"team"},
    }


def test_only_the_ledger_writes_moves_and_decisions():
    assert in_source(written_facts) == {"core/actions/ledger.py": {"Move", "Decision"}}


@pytest.mark.parametrize(
    ("find", "line"),
    [
        (changed_columns, "team.submissions.update(late=False)"),
        (changed_columns, "place.team = other"),
        (changed_columns, "bulk.update(Team, ['disqualified'], rows)"),
        (written_facts, "place.moves.create(kind=kind)"),
        (written_facts, "Decision.objects.filter(pk=1).delete()"),
    ],
)
def test_the_search_finds_each_way_to_write(find, line):
    assert find(ast.parse(line))
