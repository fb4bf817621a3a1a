"""The vault: the storage for a competition's secrets, which only workers open.

It holds the hidden labels, features and groups, the assignment of test rows to the public and
private parts, and the seed. All access goes through this module.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Literal

from django.core.files.base import ContentFile, File
from django.core.files.storage import Storage, storages

from competition.core.jobs import leases
from competition.infra import files
from competition.models import Competition, Revision
from scoring.resampling import Groups
from scoring.splitting import split_groups
from scoring.tasks.solution import KeyPart, load_part
from scoring.tasks.task import Task

SOURCE = "source"
SOLUTION = "solution.csv"
ORIGIN = "origin.csv"
TEST = "test.csv"
EARLIER = "earlier.arrow"
# An empty file: no competition that this one was copied from has released its test rows.
UNSEEN = "unseen"
DIGEST = ".sha256"  # after the name of the file whose hash it holds


def _vault() -> Storage:
    return storages["vault"]


def _store_digest(name: str, digest: str) -> None:
    # Not in the database: the labels of a small solution could be guessed from its hash.
    _vault().save(name + DIGEST, ContentFile(digest.encode()))


def _digest(path: Path) -> str:
    with path.open("rb") as content:
        return files.sha256(File(content))


def put(name: str, made: Path) -> None:
    _store_digest(name, _digest(made))
    files.put(_vault(), name, made)


@contextmanager
def opened(name: str) -> Iterator[Path]:
    """A local path to the verified file, or Lost. A file from 0.1.0 gets its hash on first use."""
    digest = None
    if _vault().exists(name + DIGEST):
        with files.open_checked(_vault(), name + DIGEST) as noted:
            digest = noted.read().decode(errors="replace")
    with files.local_path(_vault(), name, digest=digest) as path:
        yield path
        if digest is None:
            _store_digest(name, _digest(path))


def _take_from_inbox(inbox_path: str, name: str, digest: str | None = None) -> None:
    """Move a file into the vault. Repeating this after a crash is harmless."""
    if files.inbox().exists(inbox_path):
        with files.local_path(files.inbox(), inbox_path) as upload:
            _store_digest(name, digest or _digest(upload))
            files.link_or_put(_vault(), name, upload)
        files.inbox().delete(inbox_path)


def take_source(competition: Competition, inbox_path: str) -> None:
    _take_from_inbox(inbox_path, f"{competition.folder}/{SOURCE}", competition.split.source_sha256)


def copy_file(name: str, *, original: Competition, copy: Competition) -> None:
    with opened_in(original.folder, name) as file:
        put(f"{copy.folder}/{name}", file)


def has_file(competition: Competition, name: str) -> bool:
    return _vault().exists(f"{competition.folder}/{name}")


def mark_unseen(copy: Competition) -> None:
    _vault().save(f"{copy.folder}/{UNSEEN}", ContentFile(b""))


def source(competition: Competition) -> AbstractContextManager[Path]:
    return opened_in(competition.folder, SOURCE)


def corrections(inbox_path: str) -> AbstractContextManager[Path]:
    _take_from_inbox(inbox_path, inbox_path)
    return opened(inbox_path)


def store_hidden_files(folder: str, made: Path, *, seed: int | None = None) -> None:
    """Store the hidden files among those that a split or a correction has made."""
    for name in (SOLUTION, ORIGIN, split_groups.FILE):
        if (made / name).exists():
            put(f"{folder}/{name}", made / name)
    if seed is not None:
        _vault().save(f"{folder}/seed", ContentFile(str(seed).encode()))


def opened_in(folder: str, name: str) -> AbstractContextManager[Path]:
    return opened(f"{folder}/{name}")


def is_intact(name: str) -> bool:
    try:
        with opened(name):
            return True
    except files.Lost:
        return False


def missing(name: str) -> files.Lost:
    return files.Lost(_vault(), name, damaged=False)


def remove(name: str) -> None:
    files.remove(_vault(), name)
    _vault().delete(name + DIGEST)


def public_part(revision: Revision) -> KeyPart:
    return _part(revision.folder, revision.task, "public")


def private_part(revision: Revision) -> KeyPart:
    """The private rows of the answer key. Only the reveal and later work may call this."""
    return _part(revision.folder, revision.task, "private")


def groups(revision: Revision) -> Groups | None:
    """The group or time of every released test row, unless the rows are taken as independent."""
    if revision.competition.split.totals.drawn_by == "rows":
        return None
    return load_groups(revision.released_folder).test


@lru_cache(maxsize=2)
def load_groups(released_folder: str) -> split_groups.SplitGroups:
    with leases.reading_server_files(), opened_in(released_folder, split_groups.FILE) as path:
        return split_groups.SplitGroups.read(path)


@lru_cache(maxsize=8)
def _part(folder: str, task: Task, name: Literal["public", "private"]) -> KeyPart:
    # A folder's solution never changes: a correction gets a new one.
    with leases.reading_server_files(), opened_in(folder, SOLUTION) as path:
        return load_part(path, task, name)
