"""The names of YOLO's classes: reading them from data.yaml or a list, and writing data.yaml."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from posixpath import basename
from typing import Any

from scoring.formats.archive import Archive
from scoring.splitting.sources.boxes.detection import FOLDER, MOST_CLASSES, own_text
from scoring.tables.errors import InvalidFile, refusing_damage

_LIST = re.compile(r"(?i).*\.names|_darknet\.labels|_?(classes|labels|names)\.txt")
_NAMES_KEY = re.compile(r"""(?m)(^ *|[{,]\s*)["']?names["']?\s*:""")
_POSE_KEYS = ("kpt_shape", "flip_idx")
_MOST_YAML_CHARACTERS = 2**18
_MOST_YAML_FILES = 20


@dataclass(frozen=True)
class Declared:
    names: Sequence[str] = ()
    """() if the classes have only their numbers."""
    where: str = ""
    """The file of the names, for messages."""
    files: Sequence[int] = ()
    keypoints: dict[str, list[int]] = field(default_factory=dict)
    """The settings of a data set for poses, whose lines have points after the box."""


def declared(files: Archive) -> Declared:
    """What the YAML files say, or else the lists. One may go on where another ends."""
    yamls = sorted(files.ending_in(".yaml", ".yml"), key=lambda n: files.paths[n].count("/"))
    found = [one for number in yamls[:_MOST_YAML_FILES] if (one := _from_yaml(files, number))]
    if not found:
        lists = (n for n, path in enumerate(files.paths) if _LIST.fullmatch(basename(path)))
        found = [one for number in lists if (one := _from_list(files, number)).names]
    longest = max(found, key=lambda one: len(one.names), default=Declared())
    for other in found:
        if other.names != longest.names[: len(other.names)]:
            raise InvalidFile(
                f"{longest.where} and {other.where} name the classes differently. Keep only the "
                "one that fits the numbers in the texts."
            )
    if len(longest.names) > MOST_CLASSES:
        raise InvalidFile(f"{longest.where} has over {MOST_CLASSES:,} classes. Use fewer.")
    return replace(longest, files=[number for one in found for number in one.files])


def _from_list(files: Archive, number: int) -> Declared:
    names = [line.strip() for line in own_text(files, number).strip().splitlines()]
    return Declared(list(filter(None, names)), files.named(number), [number])


def _from_yaml(files: Archive, number: int) -> Declared | None:
    import yaml

    text, where = own_text(files, number), files.named(number)
    if not _NAMES_KEY.search(text):
        return None
    remedy = "Give “names” as a list, or by their numbers from 0."
    if len(text) > _MOST_YAML_CHARACTERS:
        raise InvalidFile(f"{where} is too long. Keep only its “names”.")
    with refusing_damage(f"The names of the classes in {where} cannot be read. {remedy}"):
        try:
            # This loader makes only texts, lists and mappings: a class “no” stays a word.
            settings = yaml.load(text, yaml.BaseLoader)
        except yaml.MarkedYAMLError as error:
            line = f" on line {error.problem_mark.line + 1:,}" if error.problem_mark else ""
            raise InvalidFile(f"{where} is not valid YAML{line}. {remedy}") from None
        if not isinstance(settings, dict) or "names" not in settings:
            return None
        pose = {key: list(map(int, settings[key])) for key in _POSE_KEYS if key in settings}
        return Declared(_names(settings["names"]), where, [number], pose)


def _names(names: Any) -> list[str]:
    if isinstance(names, dict):
        by_number = {int(number): name for number, name in names.items()}
        if min(by_number) < 0 or max(by_number) >= MOST_CLASSES:
            raise ValueError
        names = [by_number.get(number, str(number)) for number in range(max(by_number) + 1)]
    if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
        raise ValueError
    # An alias repeats a text at no cost to the file.
    if sum(map(len, names)) > 4 * _MOST_YAML_CHARACTERS:
        raise ValueError
    return [name.strip().encode().decode() for name in names]


def data_yaml(names: Sequence[str], came: Declared) -> bytes:
    """Ultralytics finds the pictures from the folder of this file, and requires “val”."""
    import yaml

    folder = FOLDER.rstrip("/")
    settings = {"train": folder, "val": folder, "nc": len(names), "names": dict(enumerate(names))}
    text = yaml.safe_dump(settings | came.keypoints, allow_unicode=True, sort_keys=False)
    return f"# “val” is train here. Set pictures aside for it with folds.csv.\n{text}".encode()
