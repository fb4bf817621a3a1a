"""A class in each cell, encoded as its index in the task's `classes`.

If some classes are withheld, a prediction that is no class gets a code above all the classes.
"""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from scoring.metrics import Accepts, Array, Metric
from scoring.metrics.class_names import all_numbers, find_class, positive_per_target
from scoring.tables import Table
from scoring.tables.cells import hashes, numbers, positions
from scoring.tables.errors import InvalidFile
from scoring.tables.messages import cells_on_lines, quoted, some
from scoring.tasks.class_codes import canonical_classes, class_codes
from scoring.tasks.kind import MOST_OUTPUTS, Kind, Learning, are_measurements, side_by_side
from scoring.tasks.kinds.numbers import beyond_bounds
from scoring.tasks.reader import Reader

CLASSES_SHOWN = 10
_MOST_CLASS_COLUMNS = 10_000
_OTHER_ANSWERS = 2**30


class ClassTarget(Kind):
    """The base of all kinds whose labels are classes."""

    answer = "Classes"
    has_classes = True

    @classmethod
    def fields_from_labels(cls, metric: Metric, cells: pa.Table) -> dict[str, Any]:
        columns = zip(cells.column_names, cells.columns, strict=True)
        return {"classes": [_distinct_classes(name, column, metric) for name, column in columns]}

    def problems(self) -> Iterator[str]:
        spec = self.spec
        typed = positive_per_target(spec.params.positive, spec.classes)
        for target, names, positive in zip(spec.targets, spec.classes, typed, strict=True):
            alone = len(spec.targets) == 1
            yield from _class_problems(self.metric, target, names, positive, alone=alone)

    def read_labels(self, reader: Reader, place: int, column: Any) -> Array:
        return _read_classes(reader, self.spec.targets[place], column, self.spec.classes[place])

    def truths(self, truth: Array) -> list[Array]:
        return super().truths(self.spec.positive_cells(truth) if self.spec.positives else truth)

    def checked_labels(self, table: Table, filled: Array) -> pa.Table:
        columns = {}
        for target, classes in zip(self.spec.targets, self.spec.classes, strict=True):
            codes = class_codes(table.cells[target], classes)
            if len(rows := np.flatnonzero((codes < 0) & filled)):
                raise InvalidFile(
                    f"“{target}” holds classes that this competition does not have: "
                    f"{cells_on_lines(table.cells[target], rows, table.line)}. Use the classes "
                    "of train.csv: teams could not have predicted any other."
                )
            columns[target] = pa.array(classes).take(codes.clip(min=0))
        return pa.table(columns)

    def learning(self, truth: Array) -> Learning | None:
        sizes = [len(names) for names in self.spec.classes]
        if sum(sizes) > MOST_OUTPUTS:
            return None

        def readings(fit: Array) -> list[Array]:
            parts = np.hsplit(fit.clip(0.002, 1), np.cumsum(sizes)[:-1])
            return self.readings([part / part.sum(axis=1, keepdims=True) for part in parts])

        outputs = np.hstack([np.eye(size)[truth[:, j]] for j, size in enumerate(sizes)])
        return Learning(outputs, True, readings)

    @abstractmethod
    def readings(self, shares: list[Array]) -> list[Array]:
        """Predictions made from each target's class probabilities, in each plausible way."""

    def example_truth(self, train: pa.Table | None) -> Array:
        """The labels of `train`; without it, neutral labels that hold each class once."""
        if train is not None:
            return self.truth_of(train)
        counts = np.array([len(names) for names in self.spec.classes])
        return np.asarray(np.arange(counts.max())[:, None] % counts)


class Classes(ClassTarget):
    accepts = Accepts.CLASS
    noun = "classes"
    example = "cat"
    widens_to = (Accepts.NUMBER,)
    stand_in = "accuracy"

    def cell(self) -> str:
        spec = self.spec
        if spec.withheld:
            shown = spec.shown_classes[0] if len(spec.targets) == 1 else ()
            such_as = f" such as {_or_list(shown)}" if shown else ""
            return f"an answer{such_as}, spelt exactly; some possible answers are not listed"
        if len(set(spec.classes)) == 1:
            return f"one of the classes {_or_list(spec.classes[0])}"
        return "one of the classes of its column"

    def read_column(self, reader: Reader, place: int, column: Any) -> Array:
        spec, name = self.spec, self.columns[place]
        classes, shown = spec.classes[place], spec.shown_classes[place]
        if spec.withholds(place) and not (shown and _are_numbers_for_word_classes(column, classes)):
            return _read_answers(reader, name, column, classes)
        return _read_classes(reader, name, column, shown)

    def parsed_as(self) -> pa.DataType | None:
        # With withheld classes, even the time taken must not depend on whether answers are known.
        return None if self.spec.withheld else pa.dictionary(pa.int32(), pa.string())

    def pairs(self, truth: Array, predicted: Array) -> list[tuple[Array, Array]]:
        if self.spec.withheld:
            columns = zip(predicted.T, self.spec.classes, strict=True)
            predicted = side_by_side(
                [_renumbered(pred, known=len(names)) for pred, names in columns]
            )
        return list(zip(self.truths(truth), self.truths(predicted), strict=True))

    def constant(self, truth: Array) -> Array:
        spec, given = self.spec, self.metric.constant
        columns = (spec.positive_cells(truth) if spec.positives else truth).T
        best = np.array(
            [given(one, spec.params) if given else np.bincount(one).argmax() for one in columns],
            np.int64,
        )
        if codes := spec.positive_codes:
            return np.where(best == 1, codes, 1 - np.array(codes))
        return best

    def sample(self, train: pa.Table | None) -> list[str]:
        spec = self.spec
        if train is None and spec.withheld:
            return [names[0] if names else "answer" for names in spec.shown_classes]
        best = self.constant(self.example_truth(train))
        return [names[code] for names, code in zip(spec.classes, best, strict=True)]

    def why_incompatible(self, new: Kind) -> str | None:
        if self.spec.withheld and not new.spec.withheld:
            return "they may hold answers that are none of the classes"
        if new.has_classes:
            return None
        names = [name for classes in self.spec.classes for name in classes]
        if not all_numbers(names):
            return "they hold classes that are not numbers"
        if {0, 1} & (values := set(map(float, names))):
            return "they may spell the classes 0 and 1 as FALSE and TRUE"
        return beyond_bounds(new.metric, min(values), max(values))

    def readings(self, shares: list[Array]) -> list[Array]:
        # Dividing by each class's frequency suits the metrics that care about rare classes.
        return [
            np.column_stack([(part / part.mean(axis=0) ** power).argmax(axis=1) for part in shares])
            for power in (0, 0.5, 1)
        ]


def _read_classes(
    reader: Reader, name: str, column: Any, classes: Sequence[str]
) -> NDArray[np.int64]:
    codes = class_codes(column, classes)
    if (codes >= 0).all():
        return codes
    column = column.cast(pa.string())
    unknown = (codes < 0) & ~reader.absent(name, column, codes < 0)
    fix = f"The classes are {some(classes, CLASSES_SHOWN)}."
    values = numbers(column.filter(unknown))
    if (values % 1 > 0).any():
        fix += (
            " These look like probabilities: apply a threshold, such as 0.5, to get classes."
            if ((values >= 0) & (values <= 1)).all()
            else " Round each prediction to a class."
        )
    reader.report(name, column, unknown, "with an unknown class", fix)
    return codes


def _read_answers(
    reader: Reader, name: str, column: Any, classes: Sequence[str]
) -> NDArray[np.int64]:
    """Encode answers, counting an unknown one as wrong: a refusal would reveal the classes."""
    codes = class_codes(column, classes)
    other = codes < 0
    reader.absent(name, column, other)
    codes[other] = len(classes) + hashes(column.filter(other)) % _OTHER_ANSWERS
    return codes


def _distinct_classes(name: str, column: Any, metric: Metric) -> tuple[str, ...]:
    """The column's classes, each in its shortest spelling, whatever the order of the rows."""
    spellings = pc.unique(column)
    spellings = pa.array(sorted(spellings.to_pylist(), key=lambda s: (len(s), s)), pa.string())
    meanings = canonical_classes(spellings)
    classes = spellings.filter(positions(meanings, meanings) == np.arange(len(meanings)))
    has = f"The column {quoted(name)} has {len(classes):,} different values"
    if are_measurements(numbers(classes)):
        raise InvalidFile(
            f"{has} that look like measurements, but “{metric.title}” needs classes. "
            "Choose a metric for numbers."
        )
    if metric.per_class and len(classes) > _MOST_CLASS_COLUMNS:
        raise InvalidFile(
            f"{has}, and “{metric.title}” needs a column for each. Choose “Accuracy”."
        )
    return tuple(classes.to_pylist())


def _are_numbers_for_word_classes(column: Any, classes: Sequence[str]) -> bool:
    """Whether the classes are words but all cells are numbers, such as codes or probabilities."""
    words = np.isnan(numbers(canonical_classes(pa.array(classes, pa.string())))).all()
    return bool(words and np.isfinite(numbers(column)).all())


def _renumbered(codes: Array, *, known: int) -> Array:
    """Renumber the unknown answers consecutively from `known`, since metrics tally by code."""
    codes, other = codes.copy(), codes >= known
    codes[other] = known + np.unique(codes[other], return_inverse=True)[1]
    return codes


def _class_problems(
    metric: Metric, target: str, names: Sequence[str], positive: str, *, alone: bool
) -> Iterator[str]:
    has = f"“{target}” has {len(names):,}: {_or_list(names)}"
    if len(names) < 2:
        yield f"“{target}” has {'only one' if names else 'no'} class: there is nothing to predict."
    elif len(names) == 2:
        if positive and find_class(positive, names) is None:
            yield (
                f"The positive class “{positive}” is not a class of “{target}”. "
                f"Choose {_or_list(names)}."
            )
    elif metric.per_class:
        if not alone:
            yield f"With several targets, “{metric.title}” needs two classes in each, but {has}."
    elif "positive" in metric.params:
        others = "“Macro F1 score”" if metric.accepts is Accepts.CLASS else "“Log loss”"
        yield f"“{metric.title}” needs two classes, but {has}. For more classes, choose {others}."
    elif metric.ordinal and not all_numbers(names):
        yield (
            f"“{metric.title}” needs to know the order of the classes, and those of “{target}” "
            "are not all numbers. Number them in order (1, 2, 3), or choose “Cohen’s kappa”."
        )


def _or_list(names: Sequence[str]) -> str:
    shown = [f"“{name}”" for name in names[:CLASSES_SHOWN]]
    if len(names) > CLASSES_SHOWN:
        shown.append(f"{len(names) - CLASSES_SHOWN:,} more")
    return f"{', '.join(shown[:-1])} or {shown[-1]}" if len(shown) > 1 else "".join(shown)


KINDS = (Classes,)
