"""Backup and restore. A backup is laid out like a data folder, with a list of checksums."""

import hashlib
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.core.files.storage import storages
from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.migrations.loader import MigrationLoader

from competition.errors import Refused
from competition.infra import files
from competition.infra.storage import DurableStorage
from competition.models import (
    Competition,
    DataFile,
    HandIn,
    Heartbeat,
    Job,
    Phase,
    Revision,
    Status,
    Submission,
    Upload,
    User,
)
from competition.operations import database_copy, secret_key

DATABASE = "shakeup.sqlite3"
CHECKSUMS = "SHA256SUMS"
TRIES = 3


def back_up(target: Path) -> list[files.Lost]:
    """Copy a running server into a new folder. Return the files that the server itself has lost."""
    up_to_date = _require_readable_schema()
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise Refused(f"{target} exists already. Name a new folder.")
    if any(target.is_relative_to(settings.DATA_DIR / name) for name in (*files.AREAS, "tmp")):
        raise Refused("Name a folder outside the data folder.")
    target.mkdir(parents=True, exist_ok=True)
    try:
        target.chmod(0o700)
        lost = _copy_rows_and_files(target)
        with database_copy.opened(target / DATABASE):
            secret_key.save_in_backup(target, using=database_copy.FILE)
        # Written last: a folder without it is not a finished backup.
        listed = [f"{_sha256(target / name)}  {name}\n" for name in _file_names(target)]
        (target / CHECKSUMS).write_text("".join(listed))
    except BaseException:
        shutil.rmtree(target, ignore_errors=True)
        raise
    if up_to_date:
        for file in lost:
            files.record_loss(file)
    return lost


def _require_readable_schema() -> bool:
    """Refuse a database that this version cannot copy in full. Return whether it is migrated."""
    loader = MigrationLoader(connection)
    if _is_newer(loader):
        raise Refused(
            "A newer version of Shakeup has changed this database, and no backup was made. "
            "Back up with the version that the server runs."
        )
    up_to_date = all(migration in loader.applied_migrations for migration in loader.graph.nodes)
    if not up_to_date and connection.vendor != "sqlite":
        raise Refused(
            "This database is of an older version of Shakeup, and no backup was made. "
            "Back up with the version that the server runs."
        )
    return up_to_date


def _copy_rows_and_files(target: Path) -> list[files.Lost]:
    """Copy the database and then the files. Return the files that are missing or damaged.

    This order works because a file is stored before its row and never changes. A file that is
    deleted in between shows as missing, and its row is gone from the next snapshot.
    """
    missing_before: set[str] = set()
    for _ in range(TRIES):
        database_copy.snapshot(target / DATABASE)
        for folder, alias in files.AREAS.items():
            _copy_new_files(alias, target / folder)
        with database_copy.opened(target / DATABASE):
            missing = {name for name in _required_files() if not (target / name).exists()}
            if missing <= missing_before:
                lost = [_lost(name, damaged=False) for name in sorted(missing)]
                return lost + [_lost(name, damaged=True) for name in _damaged_files(target)]
        missing_before = missing
    raise Refused("Files kept being deleted during the backup. Try again.")


def _copy_new_files(alias: str, folder: Path) -> None:
    storage, copies = storages[alias], DurableStorage(folder)
    for name in files.walk(storage, ""):
        if not Path(name).name.startswith(DurableStorage.DRAFT) and not copies.exists(name):
            with suppress(files.Lost), files.open_checked(storage, name) as stored:
                copies.save(name, stored)


def _required_files() -> Iterator[str]:
    for model, field, place in (
        (HandIn, "path", "files/{}"),
        (DataFile, "path", "files/{}"),
        (Upload, "path", "inbox/{}"),
        (Revision, "folder", "vault/{}/solution.csv"),
        (Revision, "released_folder", "files/{}/sample_submission.csv"),
    ):
        names = model._base_manager.using(database_copy.FILE).values_list(field, flat=True)
        yield from map(place.format, names.iterator())
    sent = Submission.objects.using(database_copy.FILE).filter(erased=False)
    yield from map("files/{}".format, sent.values_list("path", flat=True).iterator())
    yield from _required_files_of_programs()


def _required_files_of_programs() -> Iterator[str]:
    """The hidden test rows, and what each program has predicted for them."""
    runs = Job.objects.using(database_copy.FILE).filter(kind=Job.Kind.RUN, status=Status.DONE)
    yield from map("vault/{}".format, runs.values_list("submission__path", flat=True))
    # A draft that is being split again may not yet have the files for its new settings.
    made = Competition.objects.using(database_copy.FILE).filter(
        phase__in=(Phase.DRAFT, Phase.LAUNCHED)
    )
    for competition in made.select_related("split", "revision"):
        if competition.takes_programs and (revision := competition.revision):
            yield f"vault/{revision.released_folder}/test.csv"
            if competition.split.ready:
                yield f"vault/{competition.folder}/test.csv"
            elif competition.split.plan.get("file_column"):
                yield f"vault/{revision.released_folder}/test.zip"


def _damaged_files(target: Path) -> Iterator[str]:
    for model in (Submission, HandIn):
        for path, digest in model.objects.using(database_copy.FILE).values_list("path", "sha256"):
            copy = target / "files" / path
            if copy.is_file() and _sha256(copy) != digest:
                yield f"files/{path}"
    for path, size in DataFile.objects.using(database_copy.FILE).values_list("path", "size"):
        copy = target / "files" / path
        if copy.is_file() and copy.stat().st_size != size:
            yield f"files/{path}"
    for noted in (target / "vault").rglob("*.sha256"):
        copy = noted.with_suffix("")
        if copy.is_file() and _sha256(copy).encode() != noted.read_bytes():
            yield str(copy.relative_to(target))


def _lost(name: str, *, damaged: bool) -> files.Lost:
    area, _, path = name.partition("/")
    return files.Lost(storages[files.AREAS[area]], path, damaged=damaged)


def _file_names(folder: Path) -> list[str]:
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def _sha256(path: Path) -> str:
    with path.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def restore(source: Path) -> None:
    """Restore into an empty server. Rows come last and atomically, so a retry is safe."""
    if User.objects.exists():
        raise Refused(
            "This server has accounts already, and nothing was changed. "
            "Restore into a new data folder or an empty database."
        )
    names = _verified_file_names(source)
    with tempfile.TemporaryDirectory() as scratch:
        database = Path(shutil.copyfile(source / DATABASE, Path(scratch, DATABASE)))
        with database_copy.opened(database):
            _require_known_version()
            for name in names:
                folder, _, inner = name.partition("/")
                if folder in files.AREAS:
                    files.put(storages[files.AREAS[folder]], inner, source / name)
            secret_key.adopt_from_backup(source, using=database_copy.FILE)
            Heartbeat.objects.using(database_copy.FILE).all().delete()
            database_copy.replace(source=database_copy.FILE, target=DEFAULT_DB_ALIAS)


def _verified_file_names(source: Path) -> list[str]:
    if not (source / CHECKSUMS).is_file():
        raise Refused(f"{source} is no finished backup: it has no {CHECKSUMS}.")
    names = []
    for line in (source / CHECKSUMS).read_text().splitlines():
        digest, _, name = line.partition("  ")
        if not (source / name).is_file() or _sha256(source / name) != digest:
            raise Refused(f"The backup is damaged: {name} is missing or has changed.")
        names.append(name)
    if DATABASE not in names:
        raise Refused(f"The backup is damaged: {CHECKSUMS} is cut short.")
    return names


def _is_newer(loader: MigrationLoader) -> bool:
    unknown = loader.applied_migrations.keys() - loader.disk_migrations.keys()
    return any(app == "competition" for app, _ in unknown)


def _require_known_version() -> None:
    if _is_newer(MigrationLoader(connections[database_copy.FILE])):
        raise Refused("A newer version of Shakeup made this backup. Upgrade, then restore it.")
