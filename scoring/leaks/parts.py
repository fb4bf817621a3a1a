"""Whether train and the test parts make a fair task: repeats, sizes and classes."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from statistics import fmean

import numpy as np
import pyarrow as pa

from scoring.leaks.findings import Finding
from scoring.leaks.order import holds_file_names
from scoring.leaks.sample import FEW_CLASSES
from scoring.leaks.sentinels import sentinels
from scoring.metrics import Array
from scoring.tables.cells import matches
from scoring.tables.messages import quoted, some
from scoring.tables.repeats import distinct_cells, equal_rows, record_number_columns, value_codes
from scoring.tasks.disclosure import free_text_targets
from scoring.tasks.id_names import is_id_name
from scoring.tasks.shapes import Shapes
from scoring.tasks.task import Task

SMALL_TEST = 100
SMALL_CLASS = 10
MOST_COPIES = 5
# One shuffle may by luck show no repeat, so a table is shuffled until this many rows have been.
SHUFFLED_ROWS = 200_000
_IMAGE = re.compile(r"(?i)(image|img|file|frame|photo|picture|scan|name|path)[ ._]?(id|name|path)?")


def repeated_rows(features: pa.Table, in_train: Array, remedy: str) -> list[Finding]:
    """A finding if more test rows are also in train than chance would put there."""
    ignored = record_number_columns(features)
    compared = features.drop_columns(ignored).columns

    def count(scramble: np.random.Generator | None) -> int:
        codes = equal_rows(compared, len(in_train), scramble=scramble)
        return int(np.isin(codes[~in_train], codes[in_train], kind="table").sum())

    repeats = count(None)
    if not repeats:
        return []
    # Shuffling cannot show chance for a single column, nor for a text beside a few categories: they
    # repeat just as often afterwards.
    shuffles = map(np.random.default_rng, range(np.clip(SHUFFLED_ROWS // len(in_train), 1, 20)))
    chance = fmean(map(count, shuffles)) if len(compared) > 1 else repeats
    copied_texts = repeats >= max(5, (~in_train).sum() / 100) and any(map(_is_free_text, compared))
    if not copied_texts and repeats <= 2 * chance + 3 * np.sqrt(chance):
        return []
    verb = "stands" if repeats == 1 else "stand"
    but = f" but {some(ignored)}" if ignored else ""
    text = (
        f"{repeats:,} of the {(~in_train).sum():,} test rows also {verb} in train, with the same "
        f"value in every feature{but}. A model that memorizes train can look their answers up."
    )
    return [Finding("repeated_rows", text, remedy)]


def _is_free_text(column: pa.Array) -> bool:
    """Whether a column is free text. Numbers, dates and categories repeat without being copies."""
    texts, codes = distinct_cells(column)
    # Use the median: a few texts, such as “Thanks”, may fill many rows, but in a categorical column
    # most values do.
    are_rare = len(texts) > FEW_CLASSES and np.median(np.bincount(codes)) <= MOST_COPIES
    return bool(are_rare and matches(texts, r"\pL").mean() > 0.5)


def repeated_images(task: Task, cells: pa.Table, in_train: Array, *, by_id: bool) -> list[Finding]:
    """A finding if one image's masks or boxes are spread over several rows.

    With `by_id`, rows are already identified by image, so other id columns do not name images.
    """
    if not isinstance(task.kind, Shapes):
        return []
    others = (task.id_column, *task.hidden_columns)
    features = cells.select([name for name in cells.column_names if name not in others])
    for name, column in zip(features.column_names, features.columns, strict=True):
        named = _IMAGE.fullmatch(name) or (is_id_name(name) and not by_id)
        if not (named or holds_file_names(column)):
            continue
        images, asked = value_codes(column), equal_rows(features.columns, len(cells))
        answered = equal_rows([*features.columns, *cells.select(task.targets).columns], len(cells))
        if answered.max() > asked.max():
            harm = "Each row is scored as a whole image, so its other rows count against a model."
        elif np.isin(images[~in_train], images[in_train]).any():
            harm = "Some images stand both in train and in the test set."
        else:
            continue
        remedy = (
            f"Give each image one row, with all its {task.kind.noun} in one cell. If its rows ask "
            f"different things, split by group on “{name}”."
        )
        text = f"Several rows have the same “{name}”. {harm}"
        return [Finding("repeated_images", text, remedy, name)]
    return []


def label_findings(task: Task, truths: Mapping[str, Array]) -> Iterator[Finding]:
    """The findings about the labels alone. `truths` has public, private and, if known, train."""
    if "train" in truths:
        yield from _unseen_classes(task, truths["train"])
    yield from _similar_classes(task)
    yield from _free_text(task, truths)
    yield from sentinels(task, truths)
    if small := _small_test(task, {name: truths[name] for name in ("public", "private")}):
        yield small


def _small_test(task: Task, truths: Mapping[str, Array]) -> Finding | None:
    """A finding if a test part is so small that luck outweighs skill."""
    remedy = "Give the test parts a larger share, or use a larger table."
    outcome = "so luck will decide many places: teams with similar models cannot be told apart."
    if small := [f"{name} part has {len(t)}" for name, t in truths.items() if len(t) < SMALL_TEST]:
        return Finding("small_test", f"The {' and the '.join(small)} rows, {outcome}", remedy)
    for place, target in enumerate(task.targets if task.positives else ()):
        for name, truth in truths.items():
            counts = np.bincount(truth[:, place], minlength=2)
            if counts.min() < SMALL_CLASS:
                rare = task.classes[place][counts.argmin()]
                text = f"The class “{rare}” has {counts.min()} of the {name} rows, {outcome}"
                return Finding("small_test", text, remedy, target)
    return None


def _unseen_classes(task: Task, train: Array) -> Iterator[Finding]:
    """Classes that teams must predict without a single example."""
    for place, (target, names) in enumerate(zip(task.targets, task.classes, strict=True)):
        if names and len(unseen := np.setdiff1d(np.arange(len(names)), train[:, place])):
            example = "" if task.withholds(place) else f", such as “{names[unseen[0]]}”"
            text = (
                f"Train has no example of {len(unseen):,} of the classes of “{target}”{example}. "
                "No model can learn them."
            )
            remedy = "Split another way, or remove or merge these classes in the table."
            yield Finding("unseen_class", text, remedy, target)


def _similar_classes(task: Task) -> Iterator[Finding]:
    """Classes that are probably one, typed in two ways."""
    for target, names, shown in zip(task.targets, task.classes, task.shown_classes, strict=True):
        if len(names) - len(shown) > FEW_CLASSES:  # Free text, where “Paris” and “paris” are usual.
            continue
        spellings: dict[str, list[str]] = {}
        for name in names:
            plain = " ".join(unicodedata.normalize("NFKC", name).casefold().split())
            spellings.setdefault(plain.rstrip("."), []).append(name)
        if alike := next((same for same in spellings.values() if len(same) > 1), None):
            which = some(alike) if set(alike) <= set(shown) else "Spellings of one word"
            text = f"{which} count as different classes of “{target}”."
            remedy = "If they are one class, spell it in one way and upload the table again."
            yield Finding("similar_classes", text, remedy, target)


def _free_text(task: Task, truths: Mapping[str, Array]) -> Iterator[Finding]:
    for place in sorted(free_text_targets(task, truths)):
        target = task.targets[place]
        yield Finding(
            "free_text",
            f"{quoted(target)} is free text: {len(task.withheld[place]):,} of its answers stand "
            "only in hidden rows. They are never listed, and any answer is accepted. It counts "
            "only if it is spelt exactly like the true one.",
            "Say in the overview how answers are spelt. If they are meant to be classes, release "
            "a train table that has each.",
            target,
        )
