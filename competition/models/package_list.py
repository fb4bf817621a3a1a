"""Programs: parsing and validating the names and versions in the setting `packages`."""

import re
import sys
from collections.abc import Iterator

from django.core.exceptions import ValidationError
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

DEFAULT = "scipy, scikit-learn, pillow, matplotlib"
MAX_PACKAGES = 300
# Import names that people list by mistake, with the package that they mean.
IMPORTED_AS = {
    "cv2": "opencv-python-headless",
    "pil": "pillow",
    "pytorch": "torch",
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
    "yaml": "pyyaml",
}
# Programs have these anyway, and a package of that name on the index would be somebody else's.
BUILT_IN = {"scoring", "python", *map(canonicalize_name, sys.stdlib_module_names)}
PIP_COMMAND = re.compile(r"^[!%]?(python3? -m )?pip3? install ")
# Spaces that do not separate two packages: around an operator, and within brackets.
INNER_SPACE = re.compile(r" (?=[<>=!~\[,])|(?<=[<>=~]) | (?=[^\[\]]*\])")
BARE_VERSION = re.compile(r"(?<=\w) (?=\d+(\.|$|[ ,]))")
SEPARATOR = re.compile(r"(?: |,(?![<>=!~]))(?![^\[\]]*\])")


def parse(text: str) -> list[Requirement]:
    """Accept names separated by commas, spaces or lines, a requirements.txt, or a `pip install`."""
    found = [_requirement(entry) for entry in _entries(text)]
    if len(found) > MAX_PACKAGES:
        raise ValidationError(
            f"Ask for at most {MAX_PACKAGES} packages. What they need comes with them."
        )
    return [requirement for requirement in found if requirement.name not in BUILT_IN]


def validate(text: str) -> None:
    parse(text)


def _entries(text: str) -> Iterator[str]:
    for line in text.replace("\ufeff", "").splitlines():
        line = PIP_COMMAND.sub("", " ".join(line.partition("#")[0].split()))
        if len(line) > 1000:
            raise ValidationError("A line is too long. Give one package a line.")
        if re.search(r";.*['\"]", line):  # A condition, such as `; python_version < "3.12"`.
            yield line
        else:
            line = BARE_VERSION.sub("==", INNER_SPACE.sub("", line.replace(";", ",")))
            yield from filter(None, (entry.strip("'\"") for entry in SEPARATOR.split(line)))


def _requirement(entry: str) -> Requirement:
    try:
        found = Requirement(entry)
    except (InvalidRequirement, RecursionError):
        found = None
    is_file = found and found.name.lower().endswith((".whl", ".zip", ".gz", ".txt"))
    # `===` takes any text for a version.
    if not found or found.url or is_file or "===" in entry or not entry.isprintable():
        raise ValidationError(
            f"“{''.join(filter(str.isprintable, entry[:80]))}” will not do. Give names with or "
            "without versions, such as xgboost or lightgbm==4.6.0, and no address, file or option."
        )
    name = canonicalize_name(found.name)
    found.name = IMPORTED_AS.get(name, name)
    return found
