"""Splits what the organizer uploaded: a labelled table, or a data set in another form."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from scoring.formats.archive import Archive
from scoring.formats.files import Files
from scoring.leaks.parts import repeated_images
from scoring.metrics import Array
from scoring.splitting import deal_findings, files, ids, own_form, report
from scoring.splitting.deal import Deal, make_deal
from scoring.splitting.deal_findings import AFRESH, TIED
from scoring.splitting.dealing import PRIVATE, PUBLIC, TRAIN
from scoring.splitting.earlier import EarlierSplit
from scoring.splitting.examples import ZIPS, ExampleSteps
from scoring.splitting.origin import Origin, witnesses
from scoring.splitting.plan import Plan
from scoring.splitting.roles import read_source
from scoring.splitting.sources.forms import recognised
from scoring.splitting.sources.settling import no_files, settle, tested_rows
from scoring.splitting.sources.source import Reading, Source
from scoring.tables import MAX_TABLE_BYTES, Table, write_csv
from scoring.tables.cells import unchunked

Progress = Callable[[float], None]
LARGE_COLUMN_BYTES = 2**19

_TOO_FEW_IN_ZIP = (
    f"The zip's own split cannot be kept: nearly every test file {TIED}. Instead, {AFRESH}"
)
_TOO_FEW_IN_COPY = (
    "In a copy, train stays train, and split in this way the table has too few other rows. "
    "Split it as the original was split, or start a new competition."
)


def split(
    path: Path | str,
    plan: Plan,
    *,
    out: Path,
    seed: int,
    max_bytes: int = MAX_TABLE_BYTES,
    earlier: EarlierSplit | None = None,
    progress: Progress = lambda done: None,
) -> report.Split:
    """Write the RELEASED files, solution.csv, origin.csv and any groups.npz into `out`.

    For a zip of examples, it also writes the ZIPS and the previews. The same seed gives the same
    bytes. `progress` is called with fractions that rise to 1. Given `earlier`, only its test rows
    can become test rows. InvalidFile is raised before anything is written.
    """
    progress(0.0)
    with recognised(path, Reading(plan), max_bytes=max_bytes, encoding=plan.encoding) as found:
        if found:
            made = _split_source(*found, plan, Path(out), seed, earlier, progress)
        elif plan.file_column:
            raise no_files(plan)
        else:  # No variable holds the table here, so that `_split` can free it column by column.
            made = _split(
                read_source(path, plan, max_bytes=max_bytes),
                plan,
                Path(out),
                seed,
                earlier,
                progress=progress,
            )
    progress(1.0)
    return made


def _split_source(
    source: Source,
    upload: Files,
    plan: Plan,
    out: Path,
    seed: int,
    earlier: EarlierSplit | None,
    progress: Progress,
) -> report.Split:
    source, plan = settle(source, plan)
    tested, examples = tested_rows(source, plan), None
    if source.examples and isinstance(upload, Archive):
        examples, progress = ExampleSteps(upload, source, plan, progress), lambda done: None
    return _split(
        source.table,
        plan,
        out,
        seed,
        earlier,
        progress=progress,
        source=source,
        tested=tested,
        examples=examples,
    )


def _split(
    table: Table,
    plan: Plan,
    out: Path,
    seed: int,
    earlier: EarlierSplit | None,
    *,
    progress: Progress,
    source: Source | None = None,
    tested: Array | None = None,
    examples: ExampleSteps | None = None,
) -> report.Split:
    pa.default_memory_pool().release_unused()
    progress(0.3)
    if earlier:
        table, tested = earlier.apply(table)
    too_few = _TOO_FEW_IN_COPY if earlier else _TOO_FEW_IN_ZIP
    deal = make_deal(table, plan, tested, np.random.default_rng(seed), examples, too_few=too_few)
    plan, task, trained = deal.roles.plan, deal.task, len(deal.folds)
    cuts = _cuts(deal, table)
    old_leaks = deal_findings.leaks_shown_earlier(deal, table, earlier.shown) if earlier else []
    wanted = {*deal.roles.features, *task.hidden_columns, deal.roles.source_id}
    columns = {name: table.cells[name] for name in table.cells.column_names if name in wanted}
    del table
    # Replace one column at a time and release its memory, so that the table is never held twice.
    source_rows = pa.array(deal.source_rows)
    for done, name in enumerate(columns):
        progress(0.35 + 0.15 * done / len(columns))
        columns[name] = unchunked(columns[name])  # `take` would do this, and keep the chunks too.
        if columns[name].nbytes > LARGE_COLUMN_BYTES:
            pa.default_memory_pool().release_unused()
        columns[name] = columns[name].take(source_rows)
    source_ids = columns.pop(deal.roles.source_id, None)
    row_ids = source_ids if plan.keep_ids else ids.fresh_ids(len(deal.parts), source_ids)
    cells = pa.table({task.id_column: row_ids, **columns})
    findings = [
        *old_leaks,
        *deal_findings.in_cells(deal, cells),
        *(source.findings if source else ()),
    ]
    if earlier:
        findings += deal_findings.train_share(deal)
    else:
        findings += (
            deal_findings.uneven_shares(deal)
            if tested is None
            else deal_findings.moved_to_train(deal, tested)
        )
    previews = []
    if examples:
        tagged = bool(earlier and earlier.tags_shown)
        findings += examples.findings(task, cells, deal.source_rows, tags_were_released=tagged)
        cells = examples.release(cells, deal.source_rows, trained, out)
        previews = examples.previews(task, cells[:trained], deal.source_rows, out)
    by_id = plan.keep_ids or bool(examples)
    if images := repeated_images(task, cells, deal.parts == TRAIN, by_id=by_id):
        findings = [*(found for found in findings if found.kind != "repeated_rows"), *images]
    progress(0.55)
    _write(deal, cells, source_ids, out)
    made = report.describe(
        task,
        cells[:trained],
        deal.truths(),
        deal.together(),
        method=plan.chosen_method,
        left_out=deal.left_out,
        progress=lambda done: progress(0.75 + 0.25 * done),
    )
    result = report.Split(task, replace(made, findings=findings, cuts=cuts, previews=previews))
    if not source:
        return result
    train = files.without_joined_id(task, cells[:trained])
    test = files.without_joined_id(task, cells[trained:]).drop_columns(list(task.hidden_columns))
    rows = deal.source_rows[:trained]
    return replace(
        result,
        summary=source.summary,
        train_files=own_form.write(source.train_files(train, rows), ZIPS[0], out),
        test_files=own_form.write(source.test_files(test), ZIPS[1], out),
    )


def _cuts(deal: Deal, table: Table) -> tuple[str, ...]:
    """Under a time split, the first time of the public part and of the private part."""
    plan = deal.roles.plan
    if plan.method != "time" or deal.units is None:
        return ()
    parts = (np.flatnonzero(deal.parts == part) for part in (PUBLIC, PRIVATE))
    firsts = [deal.source_rows[rows[deal.units[rows].argmin()]] for rows in parts]
    return tuple(table.cells[plan.by].take(firsts).to_pylist())


def _write(deal: Deal, cells: pa.Table, source_ids: pa.Array | None, out: Path) -> None:
    task, trained = deal.task, len(deal.folds)
    train, test = cells[:trained], cells[trained:]
    out.mkdir(parents=True, exist_ok=True)
    write_csv(files.without_joined_id(task, train), out / "train.csv")
    write_csv(
        files.without_joined_id(task, test).drop_columns(list(task.hidden_columns)),
        out / "test.csv",
    )
    files.write_folds(train.select(task.id_columns), deal.folds, out)
    files.write_sample(task, test, train, out)
    usage = pa.array(["Public", "Private"]).take(deal.parts[trained:] - PUBLIC)
    files.write_solution(task, test, usage, out)
    if together := deal.together():
        together.write(out)
    usable = source_ids is not None and ids.identifies(source_ids)
    Origin(
        rows=deal.source_rows[trained:],
        id_column=deal.roles.source_id if usable else None,
        ids=None if source_ids is None else source_ids[trained:],
        witnesses=witnesses(test, deal.roles.features),
    ).write(test[task.id_column], out / "origin.csv")
