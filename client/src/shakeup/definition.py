"""Reads a competition's definition, or its descriptions, from a TOML file."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Any

from shakeup.errors import ShakeupError

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib


def read(path: Path) -> dict[str, Any]:
    """The arguments of `Client.create`. Paths are relative to the file's own folder."""
    settings = _toml(path)
    if "data" not in settings:
        raise ShakeupError(f'{path} must name the table, as in data = "table.csv".')
    for name, value in settings.items():
        values = value if isinstance(value, list) else [value]
        if any(isinstance(inner, (dict, list)) for inner in values):
            raise ShakeupError(f"{path}: “{name}” must be a value or a list of values.")

    def beside(name: object) -> Path:
        return path.parent / Path(str(name)).expanduser()

    files = settings.get("files", [])
    settings["files"] = [beside(name) for name in (files if isinstance(files, list) else [files])]
    settings["data"] = beside(settings["data"])
    if isinstance(names := settings.get("hand_in_files"), list):
        settings["hand_in_files"] = "\n".join(map(str, names))
    for name in ("overview", "rules"):
        if f"{name}_file" in settings:
            if name in settings:
                raise ShakeupError(f"{path}: give {name} or {name}_file, not both.")
            settings[name] = _text(beside(settings.pop(f"{name}_file")))
    return settings


def read_descriptions(path: Path) -> dict[str, dict[str, str]]:
    """The tables `files` and `columns`, each with a text for some names."""
    tables = _toml(path)
    for key, texts in tables.items():
        if key not in ("files", "columns") or not isinstance(texts, dict):
            raise ShakeupError(f"{path}: put “{key}” under [files] or [columns].")
        if wrong := [name for name, text in texts.items() if not isinstance(text, str)]:
            raise ShakeupError(
                f"{path}: “{wrong[0]}” needs a text. Put a name with a dot in quotation marks, "
                'as in "train.csv" = "…".'
            )
    return tables


def _toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(_text(path))
    except tomllib.TOMLDecodeError as error:
        raise ShakeupError(f"{path} is not valid TOML: {error}") from None


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise ShakeupError(f"Save {path} as UTF-8.") from None
