"""Messages name things as the pages do. What only a script can type is in `for_scripts`."""

import ast
import re
from pathlib import Path

import competition
import scoring
from scoring import metrics
from scoring.leaks.findings import BLOCKING
from scoring.splitting.plan import OPTIONS

# These speak to programmers and operators, or write code.
EXEMPT = re.compile(r"/(api|config|demo|management|migrations|operations|runner)/|/notebook\.py")
NAMES = {*(m.name for m in metrics.available()), *metrics.all_parameters(), *OPTIONS, *BLOCKING}
INTERNAL = re.compile(rf"\b({'|'.join(name for name in NAMES if '_' in name)})\b(?!\.\w)")


def sentences(node):
    """Texts of several words, with their fields in braces."""
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    is_error = isinstance(node, ast.Raise) and "Error(" in ast.unparse(node)
    if is_docstring or is_error or getattr(node, "arg", None) == "for_scripts":
        return
    if isinstance(node, ast.JoinedStr | ast.Constant):
        parts = node.values if isinstance(node, ast.JoinedStr) else [node]
        words = "".join(str(part.value) for part in parts if isinstance(part, ast.Constant))
        if words.count(" ") > 1:
            yield words, ast.unparse(node)
    else:
        for child in ast.iter_child_nodes(node):
            yield from sentences(child)


def test_no_message_has_the_internal_name_of_a_metric_an_option_or_a_finding():
    roots = [Path(package.__file__).parent for package in (competition, scoring)]
    found = [
        f"{path.name}: {source}"
        for root in roots
        for path in root.rglob("*.py")
        if not EXEMPT.search(f"/{path.relative_to(root).as_posix()}")
        for words, source in sentences(ast.parse(path.read_text()))
        # The title of a plug-in's metric goes with the plug-in.
        if "plug-in" not in words
        if INTERNAL.search(words) or re.search(r"metric[._]name\}", source)
    ]

    assert found == []
