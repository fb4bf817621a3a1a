"""Writes the released zips, which keep only each file's bytes and extension from the upload."""

import zipfile
from collections.abc import Iterable

from scoring.formats.archive import Archive
from scoring.leaks import tags

ZIPS = ("train.zip", "test.zip")


def whole(archive: Archive, number: int) -> bytes:
    """A file's bytes, cut off at `tags.MOST_BYTES`."""
    return next(archive.blocks(number, tags.MOST_BYTES), b"")


def as_released(archive: Archive, number: int, *, strip_tags: bool) -> tuple[int, Iterable[bytes]]:
    """The size and bytes of a file as it is released. A very large file keeps its tags."""
    stated = archive.members[number].file_size
    if not strip_tags or stated > tags.MOST_BYTES:
        return stated, archive.blocks(number)
    content = tags.without_tags(whole(archive, number))
    return len(content), [content]


def add(packed: zipfile.ZipFile, name: str, length: int, blocks: Iterable[bytes]) -> None:
    # Pictures and sound are compressed already, and packing them again takes most of the time.
    member = zipfile.ZipInfo(name)  # Stored, and dated 1 January 1980.
    member.external_attr, member.file_size = 0o100644 << 16, length
    with packed.open(member, "w") as copy:
        for block in blocks:
            copy.write(block)
