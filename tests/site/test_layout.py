"""Templates keep to the subjects' order, as imports do, and the map of the code is true."""

import re
import tomllib

from tests.live import ROOT

CONTRACTS = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"][
    "contracts"
]
LAYERS = next(one["layers"] for one in CONTRACTS if one.get("containers") == ["competition"])
HEIGHT = {name: -row for row, names in enumerate(LAYERS) for name in names.split(" | ")}
TEMPLATES = {
    path.relative_to(ROOT / "templates"): path.read_text()
    for path in (ROOT / "templates").rglob("*.html")
}


def test_a_template_includes_nothing_of_a_subject_that_its_own_may_not_import():
    included = {
        (path, other)
        for path, text in TEMPLATES.items()
        for other in re.findall(r"""{% include ["'](\w+)/""", text)
        if path.parts[0] in HEIGHT and other in HEIGHT and other != path.parts[0]
    }

    assert included
    assert [pair for pair in included if HEIGHT[pair[1]] >= HEIGHT[pair[0].parts[0]]] == []


def test_every_slot_is_filled_and_every_filling_has_its_slot():
    slots = {name for text in TEMPLATES.values() for name in re.findall(r'{% slot "(\w+)"', text)}

    assert slots == {path.stem for path in TEMPLATES if path.parent.name == "slots"}


def test_the_core_names_no_model_or_setting_of_hand_ins_lti_or_programs():
    theirs = re.compile(
        r"HandIn|hand_in|CourseLink|LineItem|Platform|\.link\b|\blti\b"
        r"|Environment|takes_programs|Takes\.CODE|(competition|form)\.packages\b"
    )
    paths = [*ROOT.glob("competition/core/**/*.py"), *ROOT.glob("templates/core/**/*.html")]

    assert paths
    assert {path.name: found for path in paths if (found := theirs.search(path.read_text()))} == {}


def test_every_path_in_the_architecture_exists():
    missing = []
    for line in (ROOT / "docs/architecture.md").read_text().splitlines():
        subject = "".join(re.findall(r"^\| `(\w+)` \|", line))
        starts = (ROOT, ROOT / "competition", ROOT / "competition" / subject, ROOT / subject)
        missing += [
            path
            for path in re.findall(r"`((?:[a-z_]+/)+(?:\w+\.py)?|\w+\.py)`", line)
            if path not in ("input/", "hooks.py") and not any((s / path).exists() for s in starts)
        ]

    assert missing == []
