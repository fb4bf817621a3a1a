"""Turns a tar into a zip, whose files can be read in any order."""

import zipfile
from typing import IO

from scoring.formats.paths import is_file, normal_path, quoted_path
from scoring.tables.errors import InvalidFile
from scoring.tables.tar_members import Tar


def repack(tar: Tar, target: IO[bytes], *, most_members: int) -> None:
    seen: set[str] = set()
    with zipfile.ZipFile(target, "w") as copy:
        for count, member in enumerate(tar.members(), start=1):
            if count > most_members:
                raise InvalidFile(
                    f"The tar holds over {most_members:,} files and folders. Use fewer."
                )
            if member.isdir() or not is_file(name := normal_path(member.name)):
                continue
            if not member.isfile() or name in seen:
                raise InvalidFile(
                    f"{quoted_path(name)} in the tar is a link, or is there twice. Put the files "
                    "themselves in one folder, and pack that."
                )
            seen.add(name)
            entry = zipfile.ZipInfo(name)
            entry.file_size = member.size
            with copy.open(entry, "w") as written:
                written.writelines(tar.blocks())
    target.flush()
