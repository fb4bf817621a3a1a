"""The probability of the positive class; with more than two classes, a column for each class."""

from collections.abc import Callable, Iterator
from typing import ClassVar

import numpy as np
import pyarrow as pa

from scoring.metrics import Accepts, Array
from scoring.tables.errors import InvalidFile
from scoring.tables.messages import SHOWN, counted, on_lines
from scoring.tasks.kind import Kind
from scoring.tasks.kinds.classes import ClassTarget
from scoring.tasks.kinds.numbers import NumberCells, number_row


class Probabilities(ClassTarget, NumberCells):
    accepts = Accepts.PROBABILITY
    noun = "probabilities"
    example = "0.83"
    widens_to: ClassVar[tuple[Accepts, ...]] = (Accepts.SCORE, Accepts.NUMBER)
    stand_in = "log_loss"
    from_probabilities = True

    @property
    def columns(self) -> tuple[str, ...]:
        return self.spec.classes[0] if self.spec.per_class else self.spec.targets

    def problems(self) -> Iterator[str]:
        yield from super().problems()
        id_column = self.spec.id_column
        if self.spec.per_class and id_column.casefold() in map(str.casefold, self.columns):
            yield (
                f"Each class gets a column, and one is named “{id_column}” like the id column. "
                "Rename one of them."
            )

    def cell(self) -> str:
        if self.spec.multiclass:
            return (
                "the probability, from 0 to 1, of the class that its column is named after; "
                "a row is rescaled to add up to 1"
            )
        return f"the probability of {self._positive()}, from 0 to 1"

    def row_problems(self, predicted: Array, line: Callable[[int], int]) -> Iterator[str]:
        if self.spec.multiclass and len(rows := np.flatnonzero(~predicted.any(axis=1))):
            where = on_lines([line(row) for row in rows[:SHOWN]], len(rows))
            yield (
                f"Every probability is 0 in {counted(len(rows), 'row')}: {where}. "
                "Give at least one class a probability above 0."
            )

    def pairs(self, truth: Array, predicted: Array) -> list[tuple[Array, Array]]:
        if self.spec.per_class:
            return [(truth[:, 0], predicted)]
        if self.spec.multiclass:
            return [(self.spec.positive_cells(truth).argmax(axis=1), predicted)]
        return super().pairs(truth, predicted)

    def constant(self, truth: Array) -> Array:
        if self.spec.per_class:
            return np.bincount(truth[:, 0], minlength=len(self.columns)) / len(truth)
        return super().constant(self.spec.positive_cells(truth))

    def sample(self, train: pa.Table | None) -> list[str]:
        return number_row(self.constant(self.example_truth(train)))

    def why_incompatible(self, new: Kind) -> str | None:
        old = self.spec
        if not new.has_classes:
            if set(old.classes) != {("0", "1")} or set(old.positives) != {"1"}:
                return "it needs the classes 0 and 1, with 1 as the positive"
        elif new.spec.positives != old.positives:
            raise InvalidFile(
                "The positive class cannot change: the files already submitted predict "
                f"“{old.positives[0]}”."
            )
        return super().why_incompatible(new)

    def readings(self, shares: list[Array]) -> list[Array]:
        if self.spec.per_class:
            return shares
        targets = zip(shares, self.spec.positive_codes, strict=True)
        return [np.column_stack([part[:, code] for part, code in targets])]

    def perfect_predictions(self, truth: Array) -> Array:
        if self.spec.per_class:
            return np.asarray(truth == np.arange(len(self.columns)), dtype=float)
        return self.spec.positive_cells(truth).astype(float)

    def _positive(self) -> str:
        positives = self.spec.positives
        return f"“{positives[0]}”" if len(set(positives)) == 1 else "the positive class"


class Scores(Probabilities):
    """Any numbers, of which only the order counts."""

    accepts = Accepts.SCORE
    noun = "scores of any size"
    # Ranks detect a rescaled copy. Values detect a copy whose added noise reorders tied rows.
    measures = ("values", "ranks")
    widens_to = (Accepts.NUMBER,)
    stand_in = "roc_auc"

    def cell(self) -> str:
        of = "the class of its column" if self.spec.per_class else self._positive()
        return f"a number, such as a probability, that is higher the likelier {of} is"

    def stated(self) -> list[str]:
        if not self.spec.per_class:
            return super().stated()
        return [
            "The score is the mean over the classes, each against all the others. A class without "
            "a row in the part is left out."
        ]


KINDS = (Probabilities, Scores)
