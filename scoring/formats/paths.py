"""The paths of files in an archive."""

import re
import unicodedata

from scoring.tables.messages import listed

TABLES = (".csv", ".tsv", ".parquet", ".xlsx", ".jsonl")
_SYSTEM_FILE = re.compile(
    r"(?i)/(\.(?!\.?/)|__MACOSX/|\$RECYCLE\.BIN/|((eh)?thumbs\.db|desktop\.ini|Icon\r)$)"
)
_ABSOLUTE = re.compile(r"/|[A-Za-z]:/")
_REDUNDANT_STEPS = re.compile(r"(?<![^/])\./|(?<=/)/")
_EXTENSION = re.compile(r"(\.nii|\.tar)?\.(?=\d*[a-z])[a-z0-9]{1,7}$")
_SPELLINGS = {".jpeg": ".jpg", ".jpe": ".jpg", ".jfif": ".jpg", ".tiff": ".tif"}
_LONGEST_SHOWN = 100


def normal_path(path: str) -> str:
    """The path in one normal form, whether it was written on Windows, macOS or Linux."""
    path = unicodedata.normalize("NFC", path).replace("\\", "/")
    return _REDUNDANT_STEPS.sub("", path) if "./" in path or "//" in path else path


def points_outside(path: str) -> bool:
    return bool(_ABSOLUTE.match(path)) or "/../" in f"/{path}/"


def is_file(path: str) -> bool:
    """Whether a member is a real file: no folder, and no hidden or system file."""
    return not path.endswith("/") and (not _SYSTEM_FILE.search(f"/{path}") or points_outside(path))


def quoted_path(path: str) -> str:
    """A path in quotation marks, for a message. A long one keeps its end, which identifies it."""
    if not (end := path[-_LONGEST_SHOWN:]).isprintable():
        end = "".join(c if c.isprintable() else " " for c in end)
    return f"“{'…' * (len(path) > _LONGEST_SHOWN)}{end}”"


def some_paths(paths: list[str]) -> str:
    return listed([quoted_path(path) for path in paths[:5]], len(paths))


def is_table(path: str) -> bool:
    return path.lower().endswith(TABLES)


def is_data_table(path: str) -> bool:
    """Whether it is a table, and not a sample submission."""
    return is_table(path) and "submission" not in path.rpartition("/")[2].lower()


def extension(path: str) -> str:
    """The normalised extension: .JPG beside .jpeg would show where a file came from."""
    found = _EXTENSION.search(path[-16:].lower())
    return _SPELLINGS.get(found[0], found[0]) if found else ""


def stem(path: str) -> str:
    """The file's name without its folders and its last extension."""
    name = path.rpartition("/")[2]
    return name.rpartition(".")[0] or name
