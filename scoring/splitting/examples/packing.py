"""Writes the released zips, which keep only each file's bytes and extension from the upload."""

import re
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path

from scoring.splitting.examples.archive import Archive

ZIPS = ("train.zip", "test.zip")
_EXTENSION = re.compile(r"(\.nii|\.tar)?\.(?=\d*[a-z])[a-z0-9]{1,7}$")
_SPELLINGS = {".jpeg": ".jpg", ".jpe": ".jpg", ".jfif": ".jpg", ".tiff": ".tif"}


def extension(path: str) -> str:
    """The normalised extension: .JPG beside .jpeg would show where a file came from."""
    found = _EXTENSION.search(path[-16:].lower())
    return _SPELLINGS.get(found[0], found[0]) if found else ""


def pack(
    archive: Archive,
    names: Mapping[int, str],
    out: Path,
    advance: Callable[[], None],
    *,
    strip_tags: bool,
) -> None:
    """Write these files under their new names, in this order. Calls `advance` after each."""
    # Pictures and sound are compressed already, and packing them again takes most of the time.
    with zipfile.ZipFile(out, "w", zipfile.ZIP_STORED) as packed:
        for number, name in names.items():
            member = zipfile.ZipInfo(name)  # Dated 1 January 1980.
            member.external_attr = 0o100644 << 16
            member.file_size, blocks = archive.as_released(number, strip_tags=strip_tags)
            with packed.open(member, "w") as copy:
                for block in blocks:
                    copy.write(block)
            advance()
