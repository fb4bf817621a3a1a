"""Small regression models for the simulated teams. Each maps (x, y, new x) to predictions."""

from collections.abc import Callable
from itertools import combinations_with_replacement

import numpy as np

from scoring.metrics import Array

Learner = Callable[[Array, Array, Array], Array]


def polynomial(degree: int, *, penalty: float = 1e-3, columns: slice = slice(None)) -> Learner:
    """Ridge regression on every product of up to `degree` of the columns."""

    def terms(x: Array) -> Array:
        padded = np.column_stack([np.ones(len(x)), x[:, columns]])
        products = list(combinations_with_replacement(range(padded.shape[1]), degree))
        return np.asarray(padded[:, products].prod(axis=2))

    def learn(x: Array, y: Array, new: Array) -> Array:
        known = terms(x)
        gram = known.T @ known + penalty * np.eye(known.shape[1])
        return np.asarray(y.mean() + terms(new) @ np.linalg.solve(gram, known.T @ (y - y.mean())))

    return learn


def _squared_distances(x: Array, new: Array) -> Array:
    return np.asarray((new**2).sum(axis=1)[:, None] - 2 * new @ x.T + (x**2).sum(axis=1))


def neighbours(k: int) -> Learner:
    def learn(x: Array, y: Array, new: Array) -> Array:
        nearest = np.argpartition(_squared_distances(x, new), k, axis=1)[:, :k]
        return np.asarray(y[nearest].mean(axis=1))

    return learn


def kernel(width: float, *, penalty: float) -> Learner:
    """Kernel ridge regression with a Gaussian kernel."""

    def likeness(x: Array, new: Array) -> Array:
        return np.asarray(np.exp(-_squared_distances(x, new) / (2 * width**2)))

    def learn(x: Array, y: Array, new: Array) -> Array:
        weights = np.linalg.solve(likeness(x, x) + penalty * np.eye(len(x)), y - y.mean())
        return np.asarray(y.mean() + likeness(x, new) @ weights)

    return learn


def cross_validated(learner: Learner, x: Array, y: Array, folds: Array) -> float:
    """The root mean squared error of predicting each fold from the others."""
    predicted = np.empty_like(y)
    for fold in np.unique(folds):
        held = folds == fold
        predicted[held] = learner(x[~held], y[~held], x[held])
    return float(np.sqrt(((predicted - y) ** 2).mean()))
