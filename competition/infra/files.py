"""Stored files. In each storage, a competition's files are under its own folder."""

import errno
import hashlib
import logging
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from django.core.files.base import File
from django.core.files.storage import FileSystemStorage, Storage, storages

from competition.errors import Refused
from competition.infra import stale_points
from competition.infra.storage import DurableStorage
from competition.models import Competition
from competition.models.fields import new_folder

logger = logging.getLogger(__name__)

# Each storage's folder, in a data folder and in a backup. The inbox comes before the vault, so that
# a backup finds a table on its way between them in one of the two.
AREAS = {"files": "default", "inbox": "inbox", "vault": "vault"}
UNREADABLE = (errno.EACCES, errno.EIO, errno.EISDIR)


class Lost(FileNotFoundError):
    """A stored file is missing or damaged."""

    def __init__(self, storage: Storage, path: str, *, damaged: bool) -> None:
        self.area = next(area for area, alias in AREAS.items() if storages[alias] is storage)
        self.path, self.damaged = path, damaged
        self.state = "damaged" if damaged else "missing"
        super().__init__(f"The stored file {self.area}/{path} is {self.state}.")


def record_loss(lost: Lost) -> None:
    """Log the loss, and record it for the staff of the competition that owns the file."""
    logger.error("%s", lost)
    for competition in Competition.objects.filter(folder=lost.path.partition("/")[0]):
        competition.lost_files.get_or_create(
            area=lost.area, path=lost.path, defaults={"damaged": lost.damaged}
        )
        stale_points.points_may_change(competition)


def store() -> Storage:
    """The storage for released files and submissions."""
    return storages["default"]


def inbox() -> Storage:
    """The storage for labelled uploads, until a worker moves them into the vault."""
    return storages["inbox"]


def new_path(competition: Competition, subject: str) -> str:
    """A new random path, so that no writer ever replaces another's file."""
    return f"{competition.folder}/{subject}/{new_folder()}"


def sha256(file: "File[Any]") -> str:
    digest = hashlib.sha256()
    for chunk in file.chunks():
        digest.update(chunk)
    return digest.hexdigest()


def put(storage: Storage, name: str, source: Path) -> None:
    with source.open("rb") as content:
        storage.save(name, File(content))


def link_or_put(storage: Storage, name: str, source: Path) -> None:
    """Store a file that will not change again. A hard link saves copying gigabytes."""
    if not (isinstance(storage, DurableStorage) and storage.link(name, source)):
        put(storage, name, source)


@contextmanager
def kept_if_committed(storage: Storage, name: str, file: "File[Any]") -> Iterator[None]:
    """Store a file before the row that names it, and delete it if that row is refused.

    After any other error the row may have been committed all the same, so the file stays.
    """
    storage.save(name, file)
    try:
        yield
    except Refused:
        storage.delete(name)
        raise


def open_checked(
    storage: Storage, name: str, *, digest: str | None = None, size: int | None = None
) -> "File[Any]":
    """Open a stored file. Raise Lost if it is unreadable, or its SHA-256 or size differs."""
    with ExitStack() as on_error:
        try:
            file = on_error.enter_context(storage.open(name))
            whole = size is None or size == file.size
            intact = whole and (digest is None or sha256(file) == digest)
        except FileNotFoundError:
            raise Lost(storage, name, damaged=False) from None
        except OSError as error:
            if error.errno not in UNREADABLE:
                raise
            intact = False
        if not intact:
            raise Lost(storage, name, damaged=True)
        if digest:
            file.seek(0)
        on_error.pop_all()
        return file


@contextmanager
def local_path(storage: Storage, name: str, *, digest: str | None = None) -> Iterator[Path]:
    """A local path from which to read a stored file. Raises Lost like `open_checked`."""
    with open_checked(storage, name, digest=digest) as stored:
        if isinstance(storage, FileSystemStorage):
            yield Path(storage.path(name))
            return
        with tempfile.NamedTemporaryFile() as copy:
            shutil.copyfileobj(stored, copy)
            copy.flush()
            yield Path(copy.name)


def walk(storage: Storage, folder: str) -> Iterator[str]:
    """The names of all files under a folder."""
    try:
        folders, names = storage.listdir(folder)
    except FileNotFoundError:
        return
    prefix = f"{folder}/" if folder else ""
    yield from (prefix + name for name in names)
    for inner in folders:
        yield from walk(storage, prefix + inner)


def remove(storage: Storage, name: str) -> None:
    """Delete a file, or a folder with all that it holds."""
    if isinstance(storage, FileSystemStorage):
        while Path(storage.path(name)).is_dir():
            with suppress(FileNotFoundError):  # Another purge is at work in the same folder.
                shutil.rmtree(storage.path(name))
    else:
        for inner in list(walk(storage, name)):
            storage.delete(inner)
    storage.delete(name)
