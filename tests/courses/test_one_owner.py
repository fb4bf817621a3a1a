"""Only `owner_of` and `Course.visible` ask whether a course is hidden."""

import ast
import re
from pathlib import Path

import pytest

import competition

ROOT = Path(competition.__file__).parent.parent
LOOKUP = re.compile(r"(\w+__)?hidden(__\w+)?")
QUERIES = {"Q", "F", "When", "filter", "exclude", "get", "values", "values_list", "getattr"}


def reads_in_code(source):
    """The attribute, and the column in a query. `vault.hidden(...)` is a function."""
    nodes = list(ast.walk(ast.parse(source)))
    calls = [node for node in nodes if isinstance(node, ast.Call)]
    called = {call.func for call in calls}
    names = [n.attr for n in nodes if isinstance(n, ast.Attribute) and n not in called]
    for call in calls:
        if getattr(call.func, "attr", getattr(call.func, "id", "")) in QUERIES:
            names += [keyword.arg or "" for keyword in call.keywords]
            names += [str(arg.value) for arg in call.args if isinstance(arg, ast.Constant)]
    return sum(bool(LOOKUP.fullmatch(name)) for name in names)


def reads_in_template(source):
    return sum(
        bool(re.search(r"\.hidden\b", tag)) for tag in re.findall(r"(?s){[{%].*?[%}]}", source)
    )


def counted(paths, count):
    found = {str(path.relative_to(ROOT)): count(path.read_text()) for path in paths}
    assert found
    return {path: reads for path, reads in found.items() if reads}


def test_only_the_owner_and_the_manager_read_the_flag():
    paths = (p for p in (ROOT / "competition").rglob("*.py") if "migrations" not in p.parts)
    assert counted(paths, reads_in_code) == {
        "competition/models/courses.py": 1,
        "competition/owners.py": 1,
    }


def test_no_template_reads_the_flag():
    paths = (path for path in (ROOT / "templates").rglob("*") if path.is_file())
    assert counted(paths, reads_in_template) == {}


@pytest.mark.parametrize(
    ("count", "line"),
    [
        (reads_in_code, "kind = 'a' if seat.course.hidden else 'b'"),
        (reads_in_code, "Course.objects.exclude(hidden=True)"),
        (reads_in_code, "Q(competition__course__hidden=False)"),
        (reads_in_code, "entries.values_list('course__hidden')"),
        (reads_in_template, "{% if not course.hidden %}"),
        (reads_in_template, '{{ seat.course.hidden|yesno:"a,b" }}'),
    ],
)
def test_the_search_finds_each_way_to_read(count, line):
    assert count(line) == 1
