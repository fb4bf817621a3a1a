"""Columns of different kinds, scored by a weighted sum of metrics. Classes are held as floats."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from scoring import metrics
from scoring.metrics import Accepts, Array, Metric, Resampler
from scoring.metrics.class_names import all_numbers, in_order, positive_per_target
from scoring.tables import Table
from scoring.tasks.kind import Kind, Learning
from scoring.tasks.kinds.classes import Classes
from scoring.tasks.kinds.numbers import Numbers
from scoring.tasks.kinds.probabilities import Probabilities, Scores
from scoring.tasks.reader import Reader
from scoring.tasks.spec import TaskSpec
from scoring.tasks.terms import LARGEST_FACTOR, Term, is_factor

_TERM_KINDS: dict[Accepts, type[Kind]] = {
    kind.accepts: kind for kind in (Classes, Scores, Probabilities, Numbers)
}


def is_combinable(metric: Metric) -> bool:
    return metric.accepts in _TERM_KINDS and not metric.named_columns


@dataclass(frozen=True)
class _Piece:
    """One term applied to one of its columns."""

    term: Term
    place: int
    kind: Kind

    def truth(self, truth: Array) -> Array:
        return truth[:, [self.place]].astype(np.int64 if self.kind.has_classes else float)

    def pair(self, truth: Array, predicted: Array) -> tuple[Array, Array]:
        are_classes = self.kind.accepts is Accepts.CLASS
        column = predicted[:, [self.place]].astype(np.int64 if are_classes else float)
        return self.truth(truth), column

    def contribution(self, scores: Any) -> Any:
        """This column's contribution to the combined score."""
        floor = -np.inf if self.term.floor is None else self.term.floor
        return self.term.weight * np.maximum(scores, floor) / len(self.term.columns)


class Combined(Kind):
    accepts = Accepts.COMBINED
    answer = "A mix of columns"
    noun = "predictions for a combined score"
    example = "0.83,1234.5"
    measures = ("values", "ranks")

    def __init__(self, spec: TaskSpec) -> None:
        super().__init__(spec)
        self.numeric = all(all_numbers(names) for names in spec.classes if names)

    @staticmethod
    def classes_in(terms: tuple[Term, ...], cells: pa.Table) -> tuple[tuple[str, ...], ...]:
        found = dict.fromkeys(cells.column_names, tuple[str, ...]())
        for term in terms:
            metric = metrics.get(term.metric)
            if (kind := _TERM_KINDS.get(metric.accepts)) and kind.has_classes:
                survey = kind.fields_from_labels(metric, cells.select(list(term.columns)))
                found |= dict(zip(term.columns, map(in_order, survey["classes"]), strict=True))
        return tuple(found.values())

    @property
    def weighable(self) -> bool:
        return all(piece.kind.weighable for piece in self._pieces)

    def problems(self) -> Iterator[str]:
        terms = self.spec.terms
        if not is_factor(self.spec.offset):
            yield f"The offset must be a number of at most {LARGEST_FACTOR:g}."
        if not terms:
            yield "A combined score needs terms: for each, a metric and its columns."
        elif unfit := [t.metric for t in terms if not is_combinable(metrics.get(t.metric))]:
            yield f"{unfit[0]} cannot be a term. Choose a metric for one class or number a row."
        else:
            yield from dict.fromkeys(self._term_problems())

    def _term_problems(self) -> Iterator[str]:
        if len({term.higher_is_better for term in self.spec.terms}) > 1:
            yield (
                "Higher is better for some terms, and lower for others, so a better model could "
                "get a worse score. Give the terms of one sort negative weights."
            )
        for place, name in enumerate(self.spec.targets):
            kinds = self._kinds_of(place)
            if not kinds:
                yield f"“{name}” is a target, but no term scores it. Add it to a term."
            elif len({kind.accepts for kind in kinds}) > 1:
                yield f"The terms read “{name}” as different kinds of prediction. Keep one kind."
            for kind in kinds:
                yield from kind.problems()
                if kind.spec.per_class:
                    title = kind.metric.title
                    yield f"As a term, “{title}” needs two classes, but “{name}” has more."

    def cell(self) -> str:
        by_cell: dict[str, list[str]] = {}
        for name, piece in zip(self.columns, self._first_pieces, strict=True):
            by_cell.setdefault(piece.kind.cell(), []).append(f"“{name}”")
        parts = [f"in {', '.join(names)}, {cell}" for cell, names in by_cell.items()]
        return f"what its column asks for: {'; '.join(parts)}"

    def stated(self) -> list[str]:
        parts: list[str] = []
        for term in self.spec.terms:
            own = [piece.kind for piece in self._pieces if piece.term is term]
            of = "of" if len(own) == 1 else "averaged over"
            part = f"{term.weight:.6g} × {own[0].metric.title} {of} "
            part += ", ".join(f"“{name}”" for name in term.columns)
            notes = [*dict.fromkeys(sentence for kind in own for sentence in kind.stated_metric())]
            if term.floor is not None:
                notes.append(f"A column’s score counts as at least {term.floor:.6g}.")
            parts.append(f"({len(parts) + 1}) {' '.join([f'{part}.', *notes])}")
        offset = f"{self.spec.offset:.6g} plus " if self.spec.offset else ""
        return [f"The score is {offset}the sum of these terms.", *parts]

    def read_labels(self, reader: Reader, place: int, column: Any) -> Array:
        read = [kind.read_labels(reader, 0, column) for kind in self._kinds_of(place)]
        reader.problems[:] = dict.fromkeys(reader.problems)
        return read[0].astype(float)

    def read_column(self, reader: Reader, place: int, column: Any) -> Array:
        # Each term may have bounds of its own.
        read = [kind.read_column(reader, 0, column) for kind in self._kinds_of(place)]
        reader.problems[:] = dict.fromkeys(reader.problems)
        return read[0].astype(float)

    def score(self, truth: Array, predicted: Array) -> float:
        total = self.spec.offset
        for piece in self._pieces:
            total += piece.contribution(piece.kind.score(*piece.pair(truth, predicted)))
        return float(total)

    def resampler(self, truth: Array, predicted: Array) -> Resampler:
        terms = [piece.kind.resampler(*piece.pair(truth, predicted)) for piece in self._pieces]

        def scores(counts: Array) -> Array:
            total = np.full(len(counts), self.spec.offset, dtype=float)
            for piece, term in zip(self._pieces, terms, strict=True):
                total += piece.contribution(term(counts))
            return total

        return scores

    def undefined(self, truth: Array) -> str | None:
        for piece in self._pieces:
            if reason := piece.kind.undefined(piece.truth(truth)):
                return f"in “{piece.kind.spec.targets[0]}”, {reason}"
        return None

    def sample(self, train: pa.Table | None) -> list[str]:
        return [piece.kind.sample(train)[0] for piece in self._first_pieces]

    def checked_labels(self, table: Table, filled: Array) -> pa.Table:
        checked = {}
        for piece in self._pieces:
            (name,) = piece.kind.spec.targets
            checked[name] = piece.kind.checked_labels(table, filled)[name]
        return pa.table(checked)

    def learning(self, truth: Array) -> Learning | None:
        found = [piece.kind.learning(piece.truth(truth)) for piece in self._first_pieces]
        if len(each := [one for one in found if one]) < len(found):
            return None
        edges = np.cumsum([one.outputs.shape[1] for one in each])[:-1]

        def readings(fit: Array) -> list[Array]:
            parts = zip(each, np.hsplit(fit, edges), strict=True)
            return [np.hstack([one.readings(part)[0] for one, part in parts])]

        return Learning(np.hstack([one.outputs for one in each]), False, readings)

    def perfect_predictions(self, truth: Array) -> Array:
        return np.hstack(
            [piece.kind.perfect_predictions(piece.truth(truth)) for piece in self._first_pieces]
        )

    def _kinds_of(self, place: int) -> list[Kind]:
        return [piece.kind for piece in self._pieces if piece.place == place]

    @property
    def _first_pieces(self) -> list[_Piece]:
        """For each target, the first term that scores it."""
        firsts = {piece.place: piece for piece in reversed(self._pieces)}
        return [firsts[place] for place in sorted(firsts)]

    @cached_property
    def _pieces(self) -> list[_Piece]:
        combined, pieces = self.spec, []
        for term in combined.terms:
            params = term.params.resolved(metrics.get(term.metric).parameters)
            alone = replace(combined, metric_name=term.metric, params=params, terms=(), weight=None)
            places = list(map(combined.targets.index, term.columns))
            typed = positive_per_target(
                params.positive, [combined.classes[place] for place in places]
            )
            for place, positive in zip(places, typed, strict=True):
                one = slice(place, place + 1)
                spec = replace(alone, targets=combined.targets[one], classes=combined.classes[one])
                spec = replace(spec, params=params.changed(positive=positive or None))
                pieces.append(_Piece(term, place, _TERM_KINDS[alone.metric.accepts](spec)))
        return pieces


KINDS = (Combined,)
