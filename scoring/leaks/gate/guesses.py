"""Tests whether the values of a sample submission are mere guesses that reveal no answer."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from scoring.leaks.ranks import ranks
from scoring.leaks.sample import FEW_CLASSES, Answer
from scoring.metrics import Array
from scoring.tables.cells import canonical, numbers
from scoring.tables.repeats import value_codes

# With fewer rows, true labels with some errors could pass for guesses.
FEWEST_ROWS, MOST_ROWS = 150, 20_000
MOST_TERMS, ROWS_PER_TERM = 200, 4
# For two classes, that is three standard errors.
MARGIN = 2
# A column counts as fully explained by the features if less than this share of its spread is left.
_ROUNDING = 1e-4


def are_guesses(values: pa.Array, answers: Sequence[Answer], features: Sequence[pa.Array]) -> bool:
    """Whether the values are unrelated to every answer, after regressing out the features.

    So random values pass, and so does a benchmark that is a simple rule or a linear model.
    """
    rows = np.random.default_rng(0).permutation(len(values))[:MOST_ROWS]
    if len(rows) < FEWEST_ROWS or (guessed := _terms(values.take(rows))) is None:
        return False
    known = _basis(np.column_stack([np.ones(len(rows)), *_feature_terms(features, rows)]))
    residual = _residual_basis(guessed, known)
    if not residual.size:
        return True
    # The values may be the answers beside the wrong ids: in another order, or one row off.
    if any(canonical(values).sort().equals(canonical(one.cells).sort()) for one in answers):
        return False
    shifted = (one.take((rows + shift) % len(values)) for one in answers for shift in (0, 1, -1))
    return not any(_are_related(residual, answer, known) for answer in shifted)


def _are_related(residual: Array, answer: Answer, known: Array) -> bool:
    """Test for a relation by Pillai's trace, which is chi-squared if there is none."""
    if (truth := _terms(answer.cells)) is None:
        return True
    secret = _residual_basis(truth if answer.values is None else ranks(truth[:, 0])[:, None], known)
    trace = (len(residual) - known.shape[1]) * np.square(residual.T @ secret).sum()
    return bool(np.sqrt(trace) > np.sqrt(residual.shape[1] * secret.shape[1]) + MARGIN)


def _terms(column: pa.Array) -> Array | None:
    """A column as regression terms: indicators for a few classes, or numbers; None for texts."""
    codes = np.unique(value_codes(column), return_inverse=True)[1]
    if codes.max() < FEW_CLASSES:
        return np.eye(codes.max() + 1)[codes]
    values = numbers(column)
    return values[:, None] if np.isfinite(values).all() else None


def _feature_terms(features: Sequence[pa.Array], rows: Array) -> Iterator[Array]:
    """The features' terms, the narrowest first. Omitting one can only cause a file to be held."""
    columns = [column.take(rows) for column in features[:MOST_TERMS]]
    lines = [values[:, None] for values in map(numbers, columns) if np.isfinite(values).all()]
    classes = [t for t in map(_terms, columns) if t is not None and t.shape[1] > 1]
    room = min(MOST_TERMS, len(rows) // ROWS_PER_TERM)
    for terms in [*lines, *sorted(classes, key=lambda terms: terms.shape[1])]:
        if (room := room - terms.shape[1]) >= 0:
            yield terms


def _basis(terms: Array) -> Array:
    lengths = np.linalg.norm(terms, axis=0)
    return _directions(terms / np.where(lengths > 0, lengths, 1), least=1e-9)


def _residual_basis(terms: Array, known: Array) -> Array:
    """A basis of what the known terms leave unexplained."""
    terms = _basis(terms - terms.mean(axis=0))
    return _directions(terms - known @ (known.T @ terms), least=_ROUNDING)


def _directions(terms: Array, *, least: float) -> Array:
    directions, sizes, _ = np.linalg.svd(terms, full_matrices=False)
    return np.asarray(directions[:, sizes > least])
