"""The starter notebook of a competition. It is made from released facts, and holds no token."""

import csv
import re
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from django.template.loader import render_to_string

from competition.access import Seat
from competition.core import hooks
from competition.core.rules import downloads, schedule
from competition.infra import files
from competition.models import Competition, DataFile
from scoring import metrics
from scoring.formats.annotated import HEIGHT, WIDTH
from scoring.metrics import Accepts
from scoring.tasks.task import Task

TEST, FOLDS = "test.csv", "folds.csv"
NUMPY_ORDERS = {"row": "C", "column": "F"}
KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}

# Each built-in metric as scikit-learn spells it, for the truth `y` and the predictions `p`.
FORMULAS = {
    "accuracy": "metrics.accuracy_score(y, p)",
    "balanced_accuracy": "metrics.balanced_accuracy_score(y, p)",
    "f1": "metrics.f1_score(y, p, pos_label=POSITIVE[target], zero_division=0)",
    "fbeta": (
        "metrics.fbeta_score(y, p, beta={beta!r}, pos_label=POSITIVE[target], zero_division=0)"
    ),
    "f1_micro": 'metrics.f1_score(y, p, average="micro")',
    "f1_macro": 'metrics.f1_score(y, p, average="macro", zero_division=0)',
    "f1_weighted": 'metrics.f1_score(y, p, average="weighted", zero_division=0)',
    "mcc": "metrics.matthews_corrcoef(y, p)",
    "cohen_kappa": "metrics.cohen_kappa_score(y, p)",
    "quadratic_kappa": (
        'metrics.cohen_kappa_score(y, p, weights="quadratic", labels=range(len(CLASSES[target])))'
    ),
    "roc_auc": (
        "metrics.roc_auc_score(y == POSITIVE[target], p[:, POSITIVE[target]]) if POSITIVE"
        " else np.mean([metrics.roc_auc_score(y == c, p[:, c]) for c in np.unique(y)])"
    ),
    "gini": "2 * metrics.roc_auc_score(y == POSITIVE[target], p[:, POSITIVE[target]]) - 1",
    "average_precision": (
        "metrics.average_precision_score(y == POSITIVE[target], p[:, POSITIVE[target]])"
    ),
    "eer": (
        "(lambda alarms, hits, _: np.interp(1, alarms + hits, alarms))"
        "(*metrics.roc_curve(y == POSITIVE[target], p[:, POSITIVE[target]]))"
    ),
    "f1_probabilistic": (
        "2 * p[y == POSITIVE[target], POSITIVE[target]].sum()"
        " / (np.sum(y == POSITIVE[target]) + p[:, POSITIVE[target]].sum())"
    ),
    "kendall": "pd.Series(y).corr(pd.Series(p), method='kendall') if np.ptp(p) else 0.0",
    "brier": "np.mean(((y == POSITIVE[target]) - p[:, POSITIVE[target]]) ** 2)",
    "log_loss": "metrics.log_loss(y, p, labels=range(len(CLASSES[target])))",
    "rmse": "metrics.mean_squared_error(y, p) ** 0.5",
    "mse": "metrics.mean_squared_error(y, p)",
    "mae": "metrics.mean_absolute_error(y, p)",
    "median_ae": "metrics.median_absolute_error(y, p)",
    "rmsle": "metrics.mean_squared_log_error(y, p) ** 0.5",
    "mape": "metrics.mean_absolute_percentage_error(y, p)",
    "smape": "np.mean(2 * abs(y - p) / np.maximum(abs(y) + abs(p), 1e-300))",
    "pinball": "metrics.mean_pinball_loss(y, p, alpha={quantile!r})",
    "r2": "metrics.r2_score(y, p)",
    "pearson": "np.corrcoef(y, p)[0, 1] if np.ptp(p) else 0.0",
    "spearman": "pd.Series(y).corr(pd.Series(p), method='spearman') if np.ptp(p) else 0.0",
}


def starter(seat: Seat, *, server: str, now: datetime) -> str:
    """The text of the notebook's file."""
    offered = {file.name.lower(): file for file in downloads.released(seat, now=now)}
    source = render_to_string("debrief/starter.txt", _context(seat.competition, offered, server))
    _, *parts = re.split(r"^# %% (markdown|code)\n", source, flags=re.MULTILINE)
    import nbformat  # Slow to load, and seldom needed.

    v4: Any = nbformat.v4  # It has no annotations.
    new_cell = {"code": v4.new_code_cell, "markdown": v4.new_markdown_cell}
    cells = [
        new_cell[kind](text.strip(), id=f"cell-{place}")
        for place, (kind, text) in enumerate(zip(parts[::2], parts[1::2], strict=True))
    ]
    return str(v4.writes(v4.new_notebook(cells=cells, metadata={"kernelspec": KERNEL})))


def _context(
    competition: Competition, offered: Mapping[str, DataFile], server: str
) -> dict[str, Any]:
    task, plan = schedule.revision(competition).task, competition.split.plan
    metric = task.metric
    # Users' text reaches the notebook only through these, as Python literals on one line.
    values = {
        "title": competition.title,
        "server": server,
        "slug": competition.slug,
        "ids": list(task.id_columns),
        "targets": list(task.targets),
        "classes": dict(zip(task.targets, map(list, task.shown_classes), strict=True)),
        "positive": {
            target: names.index(name)
            for target, names, name in zip(task.targets, task.classes, task.positives, strict=False)
        },
        "unused": [*filter(None, [plan["method"] != "time" and competition.split.by, task.query])],
        "words": _words_column(competition, task),
        "expects": task.expects(),
        "tables": [offered[n].name if n in offered else n for n in (downloads.TRAIN, TEST, FOLDS)],
    }
    context = {
        "literal": {name: repr(value) for name, value in values.items()},
        "metric": metric,
        "program": hooks.kind_of(competition).has_runs,
        "masks": task.runs if task.pixel_order in NUMPY_ORDERS else None,
        "pixel_order": NUMPY_ORDERS.get(task.pixel_order or ""),
        "obstacle": _obstacle(competition, task, offered),
    }
    if context["obstacle"]:
        return context | _simple_rule(competition, task)
    own = metric.name in FORMULAS and not task.weight
    compared = metric if metric.name in FORMULAS else metrics.get(task.kind.stand_in or "")
    name, higher = compared.name, compared.higher_is_better
    return context | {
        "formula": FORMULAS[name].format(beta=task.params.beta, quantile=task.params.quantile),
        "stand_in": None if own else name,
        "weighted": bool(task.weight),
        "higher_is_better": higher,
        "classifies": task.kind.has_classes,
        "probabilities": task.kind.from_probabilities,
        "per_class": task.per_class,
        "one_hot": task.one_hot and task.multiclass and own,
        "bounds": f"{metric.lowest!r}, {metric.highest!r}",
        "plain": not hooks.kind_of(competition).can_import(competition, "scikit-learn"),
        "in_time": plan["method"] == "time",
        "media": _media(competition),
    }


def _simple_rule(competition: Competition, task: Task) -> dict[str, Any]:
    """Where no model is fitted: the cells that predict by a rule, if the data suits one."""
    if competition.split.ready or hooks.kind_of(competition).has_runs:
        return {}
    media, columns = _media(competition), {one.name for one in competition.split.totals.columns}
    rules = {
        Accepts.BOXES: media == "image" and "boxes",
        Accepts.MASK: media == "image" and task.pixel_order in NUMPY_ORDERS and "masks",
        Accepts.TAGS: _words_column(competition, task) and "tags",
        Accepts.TEXT: not media and task.true_lists != "words" and "texts",
    }
    if not (rule := rules.get(task.metric.accepts)):
        return {}
    return {
        "rule": f"debrief/starter_{rule}.txt",
        "media": media,
        "has_sizes": bool(competition.split.outline.get("names_target"))
        and {WIDTH, HEIGHT} <= columns,
        "params": task.params.to_json(),
        "answer_lists": task.true_lists == "answers",
    }


def _words_column(competition: Competition, task: Task) -> str | None:
    """The column that has a word for each tag, in the first rows of train."""
    if task.metric.accepts is not Accepts.TAGS:
        return None
    totals = competition.split.totals
    lengths = {
        column.name: [len(row[place].split()) for row in totals.head]
        for place, column in enumerate(totals.columns)
    }
    released = (name for name in lengths if name not in (*task.id_columns, *task.hidden_columns))
    return next((name for name in released if lengths[name] == lengths.get(task.targets[0])), None)


def _media(competition: Competition) -> str | None:
    """The type of the examples, if they are files: image, audio, text, or just bytes."""
    if not competition.split.plan.get("file_column"):
        return None
    return next((preview.media for preview in competition.split.totals.previews), "bytes")


def _obstacle(competition: Competition, task: Task, offered: Mapping[str, DataFile]) -> str | None:
    """Why the notebook can fit no model here, as a clause."""
    if task.kind.stand_in is None:
        return f"this competition asks for {task.kind.noun}"
    if (kind := hooks.kind_of(competition)).has_runs:
        needs = {"image": "pillow", "audio": "scipy"}.get(_media(competition) or "")
        lacks = needs and not kind.can_import(competition, needs)
        return f"{kind.wording.noun}s have no {needs} here" if lacks else None
    needed = {downloads.TRAIN: task.targets, TEST: task.id_columns, FOLDS: ("fold",)}
    for name, columns in needed.items():
        if name not in offered:
            return f"this competition has no `{name}`"
        # The server's own files are always alike, but an organizer's are handed out as they came.
        if offered[name].kind != DataFile.Kind.ATTACHED:
            continue
        try:
            if name == FOLDS or not set(columns) <= set(_header(offered[name])):
                return f"this competition’s `{name}` has a layout of its own"
        except files.Lost as lost:  # Downloading it tells the staff.
            return f"the server’s copy of `{name}` is {lost.state}"
    return None


def _header(file: DataFile) -> list[str]:
    with files.open_checked(files.store(), file.path) as content:
        start = content.read(csv.field_size_limit()).decode("utf-8-sig", errors="replace")
    return next(csv.reader(start.splitlines()[:1]), [])
