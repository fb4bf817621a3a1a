"""Stored files. A competition keeps all of its own under its folder, in each storage."""

import hashlib
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from django.core.files.base import File
from django.core.files.storage import FileSystemStorage, Storage, storages

from competition.errors import Refused
from competition.models import Competition
from competition.models.fields import new_folder


def store() -> Storage:
    """Released files and submissions."""
    return storages["default"]


def inbox() -> Storage:
    """Labelled uploads, until a worker moves them into the vault."""
    return storages["inbox"]


def new_path(competition: Competition, subject: str) -> str:
    """A name that nothing has had, so that no writer ever replaces another's file."""
    return f"{competition.folder}/{subject}/{new_folder()}"


def sha256(file: "File[Any]") -> str:
    digest = hashlib.sha256()
    for chunk in file.chunks():
        digest.update(chunk)
    return digest.hexdigest()


def put(storage: Storage, name: str, source: Path) -> None:
    with source.open("rb") as content:
        storage.save(name, File(content))


@contextmanager
def kept_if_committed(storage: Storage, name: str, file: "File[Any]") -> Iterator[None]:
    """Store a file before the row that names it, and take it back if that row is refused.

    After any other error the row may have been committed all the same, so the file stays.
    """
    storage.save(name, file)
    try:
        yield
    except Refused:
        storage.delete(name)
        raise


@contextmanager
def local(storage: Storage, name: str) -> Iterator[Path]:
    """The stored file as a path on this machine, to read from."""
    if isinstance(storage, FileSystemStorage):
        path = Path(storage.path(name))
        path.stat()  # A missing file is the server's fault, not a fault in the file.
        yield path
        return
    with tempfile.NamedTemporaryFile() as copy, storage.open(name) as stored:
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
