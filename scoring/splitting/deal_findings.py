"""The findings about a fresh split: leaks in its columns, and shares that miss the plan."""

import numpy as np
import pyarrow as pa

from scoring.leaks.columns import column_leaks
from scoring.leaks.findings import Finding
from scoring.leaks.order import id_leak, names_predict
from scoring.leaks.parts import label_findings, repeated_rows
from scoring.leaks.sample import SAMPLE_ROWS, Answer, sample_rows
from scoring.metrics import Array
from scoring.splitting import ids
from scoring.splitting.deal import Deal
from scoring.splitting.dealing import TRAIN
from scoring.splitting.layout import rarest_classes
from scoring.tables import Table
from scoring.tables.messages import some
from scoring.tasks.id_names import is_id_name

TRAIN_SHARE_SLACK = 2  # percentage points
FAR_OFF = 1.5  # The factor by which a part's share may miss the planned one.
FAR_OFF_POINTS = 10
TIED = "has a copy or another version in train, or its group or time ties it to train"
AFRESH = "put all files together, and split them afresh."


def in_cells(deal: Deal, cells: pa.Table) -> list[Finding]:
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


def leaks_shown_earlier(deal: Deal, table: Table, shown: tuple[str, ...]) -> list[Finding]:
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


def train_share(deal: Deal) -> list[Finding]:
    """A finding if a copy's train set does not have the share that the plan asks for."""
    share, wanted = 100 * len(deal.folds) / len(deal.parts), deal.roles.plan.shares[TRAIN]
    if abs(share - wanted) <= TRAIN_SHARE_SLACK or deal.roles.plan.part_folders == "keep":
        return []
    text = f"Train has {share:.0f}% of the rows, not {wanted:g}%: in a copy, train stays train."
    return [Finding("train_kept", text, "For other shares, start a new competition.")]


def moved_to_train(deal: Deal, tested: Array) -> list[Finding]:
    """A finding if rows of the zip's test folder had to move to train."""
    in_folder = tested[deal.source_rows]
    if not (joined := in_folder[deal.parts == TRAIN].sum()):
        return []
    text = (
        f"Train gets {joined:,} of the {in_folder.sum():,} rows of the zip's test folder, since "
        f"each {TIED}."
    )
    return [Finding("train_kept", text, f"For larger test parts, {AFRESH}")]


def uneven_shares(deal: Deal) -> list[Finding]:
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
