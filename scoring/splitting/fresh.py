"""Splits what the organizer uploaded: a labelled table, or a zip of examples."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.formats.archive import Archive
from scoring.formats.files import Files
from scoring.leaks.columns import column_leaks
from scoring.leaks.findings import Finding
from scoring.leaks.order import id_leak, names_predict
from scoring.leaks.parts import label_findings, repeated_images, repeated_rows
from scoring.leaks.sample import SAMPLE_ROWS, Answer, sample_rows
from scoring.metrics import Array
from scoring.resampling import Groups
from scoring.splitting import files, ids, own_form, report
from scoring.splitting.dealing import PRIVATE, PUBLIC, TRAIN
from scoring.splitting.earlier import EarlierSplit
from scoring.splitting.examples import ZIPS, ExampleSteps
from scoring.splitting.layout import Layout, lay_out, rarest_classes
from scoring.splitting.origin import Origin, witnesses
from scoring.splitting.plan import Plan
from scoring.splitting.roles import Roles, assign_roles, read_source
from scoring.splitting.sources.forms import recognised
from scoring.splitting.sources.settling import no_files, settle, tested_rows
from scoring.splitting.sources.source import Reading, Source
from scoring.splitting.split_groups import SplitGroups
from scoring.tables import MAX_TABLE_BYTES, Table, write_csv
from scoring.tables.cells import numbers, unchunked
from scoring.tables.errors import InvalidFile
from scoring.tables.messages import some
from scoring.tasks.disclosure import for_release
from scoring.tasks.id_names import is_id_name
from scoring.tasks.labels import labelled, scored_truth, task_for
from scoring.tasks.task import Task

Progress = Callable[[float], None]
TRAIN_SHARE_SLACK = 2  # percentage points
FAR_OFF = 1.5  # The factor by which a part's share may miss the planned one.
FAR_OFF_POINTS = 10
LARGE_COLUMN_BYTES = 2**19

_TIED = "has a copy or another version in train, or its group or time ties it to train"
_AFRESH = "put all files together, and split them afresh."
_TOO_FEW_IN_ZIP = (
    f"The zip's own split cannot be kept: nearly every test file {_TIED}. Instead, {_AFRESH}"
)
_TOO_FEW_IN_COPY = (
    "In a copy, train stays train, and split in this way the table has too few other rows. "
    "Split it as the original was split, or start a new competition."
)


@dataclass(frozen=True)
class _Deal:
    """The assignment of labelled rows to parts. Arrays are in released order: train, then test."""

    roles: Roles
    task: Task
    left_out: int
    source_rows: Array
    parts: Array
    truth: Array
    strata: Array
    units: Array | None
    folds: Array  # For the train rows only.

    def truths(self) -> dict[str, Array]:
        parts = {"train": TRAIN, "public": PUBLIC, "private": PRIVATE}
        return {name: self.truth[self.parts == part] for name, part in parts.items()}

    def together(self) -> SplitGroups | None:
        if self.units is None:
            return None
        train, test = np.split(self.units, [len(self.folds)])
        in_time = self.roles.plan.method == "time"
        return SplitGroups(Groups(test, in_time), Groups(train, in_time))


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
    deal = _deal(table, plan, tested, np.random.default_rng(seed), examples, too_few=too_few)
    plan, task, trained = deal.roles.plan, deal.task, len(deal.folds)
    cuts = _cuts(deal, table)
    old_leaks = _leaks_shown_earlier(deal, table, earlier.shown) if earlier else []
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
    findings = [*old_leaks, *_findings(deal, cells), *(source.findings if source else ())]
    if earlier:
        findings += _train_share_findings(deal)
    else:
        findings += (
            _uneven_shares(deal) if tested is None else _moved_to_train_findings(deal, tested)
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


def _deal(
    table: Table,
    plan: Plan,
    tested: Array | None,
    rng: np.random.Generator,
    examples: ExampleSteps | None,
    *,
    too_few: str,
) -> _Deal:
    roles = assign_roles(table, plan)
    plan, among = roles.plan, labelled(table, roles.plan.targets, plan.missing_spellings)
    if plan.keep_ids and (problems := ids.id_problems(table, roles.released_id, among)):
        raise InvalidFile(*problems)
    if among.sum() < 3:
        raise InvalidFile(
            f"A split needs at least 3 rows with a target, and the table has {among.sum()}."
        )
    task = task_for(table, id_column=roles.released_id, targets=plan.targets, **plan.task_fields())
    rows = np.flatnonzero(among)
    scored = scored_truth(
        task,
        table.cells.select(task.scored_columns).filter(among),
        line=lambda n: table.line(rows[n]),
    )
    truth = task.labels(scored)
    layout = lay_out(table, among, plan, task, truth, roles.features)
    layout = examples.copies_together(layout, among, task) if examples else layout
    _require_units(layout, plan)
    if tested is None:
        parts = layout.parts(plan.shares, rng)
    else:
        parts = layout.parts_again(tested[among], plan.shares, rng, too_few=too_few)
    train, test = (rng.permutation(np.flatnonzero(side)) for side in (parts == 0, parts > 0))
    if task.query:  # Tools for ranking need a query's rows together, and the queries rising.
        train, test = (
            _by_query(side, table.cells[plan.query].take(rows)) for side in (train, test)
        )
    order = np.concatenate([train, test])
    deal = _Deal(
        roles=roles,
        task=task,
        left_out=int((~among).sum()),
        source_rows=rows[order],
        parts=parts[order],
        truth=truth[order],
        strata=layout.strata[order],
        units=None if layout.units is None else layout.units[order],
        folds=layout.folds(train, plan.folds, rng),
    )
    remedy = "Give the test parts a larger share, split another way, or choose another metric."
    tests = {"public": scored[parts == PUBLIC], "private": scored[parts == PRIVATE]}
    files.require_defined(task, tests, remedy)
    return replace(deal, task=for_release(task, deal.truths()))


def _by_query(rows: Array, queries: pa.ChunkedArray) -> Array:
    queries = queries.take(rows)
    keys = pa.table({"number": np.nan_to_num(numbers(queries)), "text": queries})
    order = pc.sort_indices(keys, [("number", "ascending"), ("text", "ascending")])
    return np.asarray(rows[order.to_numpy()])


def _require_units(layout: Layout, plan: Plan) -> None:
    if layout.units is None or (count := layout.units.max() + 1) >= 3:
        return
    need = "and train, public and private need one each"
    if plan.repeats_together and layout.method != "time":
        raise InvalidFile(
            f"With repeated rows kept together the rows form only {count} of the 3 groups, {need}. "
            "Let repeated rows be separated."
        )
    raise InvalidFile(
        f"“{plan.by or plan.query}” has only {count} distinct value{'s' * int(count > 1)}, {need}. "
        "Split by a finer column."
    )


def _findings(deal: _Deal, cells: pa.Table) -> list[Finding]:
    task, plan, trained = deal.task, deal.roles.plan, len(deal.folds)
    strata = rarest_classes(deal.truth) if task.kind.has_classes else deal.strata
    own_id = [task.id_column] * (plan.keep_ids and not task.key)
    names = own_id + list(filter(is_id_name, deal.roles.features))
    findings = column_leaks(
        task,
        cells.select([*own_id, *deal.roles.features, *task.targets]),
        ids=[name for name in names if ids.identifies(cells[name][:SAMPLE_ROWS])],
        strata=strata,
        groups=None if plan.method == "time" else deal.units,
    )
    # If the time column is released, it already shows which rows are private.
    if plan.keep_ids and plan.method == "time" and plan.by not in deal.roles.features:
        rows = trained + sample_rows(deal.parts[trained:])
        usage = Answer.from_column("", pa.array(deal.parts[rows]).cast(pa.string()))
        if names_predict(cells[task.id_column].take(rows), usage):
            findings.append(id_leak(task, task.id_column, "which test rows are public"))
    if plan.method != "time" and not (plan.repeats_together or plan.file_column):
        features = cells.select(deal.roles.features)
        findings += repeated_rows(features, deal.parts == TRAIN, "Keep repeated rows together.")
    return [*findings, *label_findings(task, deal.truths()), *deal.roles.findings]


def _leaks_shown_earlier(deal: _Deal, table: Table, shown: tuple[str, ...]) -> list[Finding]:
    """Leaks in columns that a copy leaves out, but that earlier students were given."""
    task, checked = deal.task, [*deal.roles.features, *deal.task.targets]
    gone = [n for n in table.cells.column_names if n in shown and n not in checked]
    if not gone:
        return []
    cells = table.cells.select([*gone, *checked]).take(deal.source_rows)
    names = [name for name in filter(is_id_name, gone) if ids.identifies(cells[name][:SAMPLE_ROWS])]
    groups = None if deal.roles.plan.method == "time" else deal.units
    return [
        Finding(
            "target_released",
            f"{found.text} An earlier class has had {some(left_out)} for these test rows.",
            "Start a new competition, from rows that no class has had.",
        )
        for found in column_leaks(task, cells, ids=names, strata=deal.strata, groups=groups)
        if (left_out := [name for name in gone if name in (found.column, found.other_column)])
    ]


def _train_share_findings(deal: _Deal) -> list[Finding]:
    """A finding if a copy's train set does not have the share that the plan asks for."""
    share, wanted = 100 * len(deal.folds) / len(deal.parts), deal.roles.plan.shares[TRAIN]
    if abs(share - wanted) <= TRAIN_SHARE_SLACK or deal.roles.plan.part_folders == "keep":
        return []
    text = f"Train has {share:.0f}% of the rows, not {wanted:g}%: in a copy, train stays train."
    return [Finding("train_kept", text, "For other shares, start a new competition.")]


def _moved_to_train_findings(deal: _Deal, tested: Array) -> list[Finding]:
    """A finding if rows of the zip's test folder had to move to train."""
    in_folder = tested[deal.source_rows]
    if not (joined := in_folder[deal.parts == TRAIN].sum()):
        return []
    text = (
        f"Train gets {joined:,} of the {in_folder.sum():,} rows of the zip's test folder, since "
        f"each {_TIED}."
    )
    return [Finding("train_kept", text, f"For larger test parts, {_AFRESH}")]


def _uneven_shares(deal: _Deal) -> list[Finding]:
    """A finding if large groups or times, which stay whole, put the shares far off the plan."""
    plan = deal.roles.plan
    shares, asked = 100 * np.bincount(deal.parts) / len(deal.parts), np.array(plan.shares)
    far = np.maximum(shares / asked, asked / shares) > FAR_OFF
    if deal.units is None or not (far | (abs(shares - asked) > FAR_OFF_POINTS)).any():
        return []
    by = plan.by or plan.query
    together = f"rows with the same “{by}”" if by else "repeated rows"
    text = (
        f"The shares came out {'/'.join(f'{share:.0f}' for share in shares)}, "
        f"not {'/'.join(f'{share:g}' for share in asked)}, because {together} stay together."
    )
    return [Finding("uneven_shares", text, "Split by a finer column, or accept these.", plan.by)]


def _cuts(deal: _Deal, table: Table) -> tuple[str, ...]:
    """Under a time split, the first time of the public part and of the private part."""
    plan = deal.roles.plan
    if plan.method != "time" or deal.units is None:
        return ()
    parts = (np.flatnonzero(deal.parts == part) for part in (PUBLIC, PRIVATE))
    firsts = [deal.source_rows[rows[deal.units[rows].argmin()]] for rows in parts]
    return tuple(table.cells[plan.by].take(firsts).to_pylist())


def _write(deal: _Deal, cells: pa.Table, source_ids: pa.Array | None, out: Path) -> None:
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
