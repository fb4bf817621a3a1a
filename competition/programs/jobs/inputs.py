"""A program's folder `input/`: with rows held out of train, or with the hidden ones."""

import shutil
import zipfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from competition.core.jobs import vault
from competition.core.rules import downloads
from competition.infra import files
from competition.models import Competition, DataFile, Revision
from competition.programs.jobs import ready_split
from competition.programs.rules.file_names import TRIAL_ZIP
from scoring.splitting import Split
from scoring.splitting.examples import FILE, ZIPS
from scoring.tables import read_written, write_csv
from scoring.tables.errors import InvalidFile
from scoring.tasks import lines
from scoring.tasks.composite_ids import joined_ids
from scoring.tasks.task import Task

TEST, FOLDS = vault.TEST, "folds.csv"
TRAIN_ZIP, TEST_ZIP = ZIPS
HIDDEN = (TEST, TEST_ZIP)


def withhold_test_rows(
    competition: Competition, made: Split, *, out: Path, folder: str
) -> dict[str, str]:
    """Turn a split's files in `out` into those that a competition for programs releases.

    Its report gets a finding where students may have the test rows all the same. Return the
    downloads that it adds or replaces.
    """
    if downloads.attached(competition).filter(name=TRIAL_ZIP).exists():
        raise InvalidFile(f"The split needs the name {TRIAL_ZIP}. Remove the attached file.")
    if competition.split.ready:
        made.report.findings.extend(ready_split.findings(competition))
        ready_split.write_tables(competition, made.task, out)
    trial = out / "trial"
    _write_trial_tables(made.task, out, trial)
    with zipfile.ZipFile(out / TRIAL_ZIP, "w", zipfile.ZIP_DEFLATED, True, 1) as packed:
        for path in sorted(trial.iterdir()):
            packed.write(path, path.name, zipfile.ZIP_STORED if path.suffix == ".zip" else None)
    for name in HIDDEN:
        if (out / name).exists():
            vault.put(f"{folder}/{name}", out / name)
            (out / name).unlink()
    for name in (lines.SAMPLE, *made.test_files):
        (out / name).unlink(missing_ok=True)
    # Scoring reads the test ids from the real sample, so students download the trial's instead.
    files.put(files.store(), f"{folder}/{downloads.SAMPLE}", out / downloads.SAMPLE)
    return {downloads.SAMPLE: f"{trial.name}/{downloads.SAMPLE}", TRIAL_ZIP: TRIAL_ZIP}


def _write_trial_tables(task: Task, out: Path, trial: Path) -> None:
    """The last fold stands in for the test rows, since it was cut in the same way."""

    def ids(table: pa.Table) -> pa.ChunkedArray:
        return joined_ids(table.select(task.id_columns).columns)

    train, folds = read_written(out / downloads.TRAIN), read_written(out / FOLDS)
    sample = read_written(out / downloads.SAMPLE)
    fold = np.asarray(pc.cast(folds.columns[-1], pa.int64()))
    last = fold == fold.max()
    # By id, since the train table of a ready split may have rows without a label or a fold.
    held = np.asarray(pc.is_in(ids(train), ids(folds.filter(last))))
    if held.sum() != last.sum():
        raise InvalidFile("To take programs, train.csv must be the one table of labelled rows.")
    test = train.filter(held).select(read_written(out / TEST).column_names)
    sample = sample.take(np.zeros(len(test), int))
    for name in task.id_columns:
        sample = sample.set_column(sample.column_names.index(name), name, test[name])
    trial.mkdir()
    if (out / TEST_ZIP).exists():
        test = _write_trial_zip(test, out / TRAIN_ZIP, trial / TEST_ZIP)
    write_csv(train.filter(~held), trial / downloads.TRAIN)
    write_csv(folds.filter(~last), trial / FOLDS)
    write_csv(test, trial / TEST)
    write_csv(sample, trial / downloads.SAMPLE)


def _write_trial_zip(test: pa.Table, source: Path, target: Path) -> pa.Table:
    paths = test[FILE].to_pylist()
    renamed = {path: f"test/{path.partition('/')[2]}" for path in paths}
    with zipfile.ZipFile(source) as train, zipfile.ZipFile(target, "w") as packed:
        for old, new in renamed.items():
            member = zipfile.ZipInfo(new)
            member.file_size = train.getinfo(old).file_size
            with train.open(old) as content, packed.open(member, "w") as copy:
                shutil.copyfileobj(content, copy)
    column = pa.array([renamed[path] for path in paths])
    return test.set_column(test.column_names.index(FILE), FILE, column)


def lay_out_trial(competition: Competition, folder: Path) -> None:
    """The released files, and over them the contents of trial.zip. The client does the same."""
    folder.mkdir()
    for file in downloads.offered(competition).exclude(kind=DataFile.Kind.ARCHIVE):
        with (
            files.open_checked(files.store(), file.path, size=file.size) as stored,
            (folder / file.name).open("wb") as copy,
        ):
            shutil.copyfileobj(stored, copy)
    shutil.unpack_archive(folder / TRIAL_ZIP, folder)
    (folder / TRIAL_ZIP).unlink()
    # A program runs as another user. The folder above keeps this machine's users out.
    for path in (folder, *folder.iterdir()):
        path.chmod(0o755)


def switch_to_hidden_rows(revision: Revision, folder: Path) -> None:
    """Put all of train, and the real test rows, in the places of the trial's files."""
    for name in (downloads.TRAIN, FOLDS, downloads.SAMPLE):
        with files.local_path(files.store(), f"{revision.released_folder}/{name}") as stored:
            shutil.copyfile(stored, folder / name)
    for name in HIDDEN if revision.competition.split.plan.get("file_column") else (TEST,):
        with vault.opened_in(revision.released_folder, name) as stored:
            shutil.copyfile(stored, folder / name)
