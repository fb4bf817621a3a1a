"""Three small reference models, which stand in for the ones that students will fit.

Each takes standardised features and targets of shape (rows, outputs) and predicts the targets'
mean on new rows. With `shares`, the targets are 0 or 1 and the predictions lie between.
"""

from dataclasses import dataclass

import numpy as np

from scoring.metrics import Array

_PENALTIES = (0.1, 1.0, 10.0, 100.0, 1000.0)
_LOGISTIC_STEPS = 30
_HIDDEN_UNITS = 150
_TREES, _DEPTH, _CUTS, _LEAF = 16, 11, 6, 3


@dataclass(frozen=True)
class Problem:
    features: Array
    targets: Array
    new: Array
    shares: bool


def linear(problem: Problem, rng: np.random.Generator) -> Array:
    """Ridge regression, or ridge logistic regression for shares."""
    return _ridge(problem.features, problem.new, problem)


def network(problem: Problem, rng: np.random.Generator) -> Array:
    """The linear model with a layer of random rectified units, each fed by a few features."""
    width = problem.features.shape[1]
    weights = rng.normal(size=(width, _HIDDEN_UNITS))
    weights *= rng.random(weights.shape) < 2 / width
    bias = rng.normal(size=_HIDDEN_UNITS)
    old, new = (
        np.hstack([x, np.maximum(x @ weights + bias, 0) / 2])
        for x in (problem.features, problem.new)
    )
    return _ridge(old, new, problem)


def forest(problem: Problem, rng: np.random.Generator) -> Array:
    """Trees that take the best of a few random cuts at each node.

    All trees grow together, one level at a time, and pass the new rows down with the old.
    `node` has an entry for each row in each tree, and no two trees share a node.
    """
    features = np.vstack([problem.features, problem.new])
    targets = problem.targets
    node = np.tile(np.arange(_TREES), len(features))
    for _ in range(_DEPTH):
        # A tree judges cuts on one random blend of the targets, so many outputs cost no more.
        blend = targets @ rng.normal(size=(targets.shape[1], _TREES))
        right = _best_cuts(features, node, blend.ravel(), rng)
        node = np.unique(2 * node + right, return_inverse=True)[1]
    old, new = np.split(node.reshape(-1, _TREES), [len(targets)])
    sizes = np.bincount(old.ravel())
    means = (np.bincount(old.ravel(), target.repeat(_TREES)) / sizes for target in targets.T)
    return np.column_stack([mean[new].mean(axis=1) for mean in means])


MODELS = (linear, network, forest)


def _ridge(old: Array, new: Array, problem: Problem) -> Array:
    centre, mean = old.mean(axis=0), problem.targets.mean(axis=0)
    old, new, centred = old - centre, new - centre, problem.targets - mean
    values, vectors = np.linalg.eigh(old.T @ old)
    old, new = old @ vectors, new @ vectors
    moments = old.T @ centred

    def cross_validated(penalty: float) -> float:
        residuals = centred - old @ (moments / (values + penalty)[:, None])
        used = (values / (values + penalty)).sum() + 1
        return float((residuals**2).sum() / max(len(old) - used, 1e-3) ** 2)

    penalty = min(_PENALTIES, key=cross_validated)
    if not problem.shares:
        return np.asarray(mean + new @ (moments / (values + penalty)[:, None]))
    # The logistic loss never curves by more than 1/4, so these fixed steps cannot overshoot.
    mean = mean.clip(1e-3, 1 - 1e-3)
    weights, intercept = np.zeros_like(moments), np.log(mean / (1 - mean))
    for _ in range(_LOGISTIC_STEPS):
        residuals = problem.targets - _logistic(old @ weights + intercept)
        weights += (4 * old.T @ residuals - penalty * weights / 2) / (values + penalty)[:, None]
        intercept += 4 * residuals.mean(axis=0)
    return _logistic(new @ weights + intercept)


def _logistic(values: Array) -> Array:
    return np.asarray((1 + np.tanh(values / 2)) / 2)


def _best_cuts(features: Array, node: Array, target: Array, rng: np.random.Generator) -> Array:
    """Which entries of `node` go right. The entries of training rows come first."""
    old, rows = len(target), np.arange(len(node)) // _TREES
    sizes, totals = np.bincount(node[:old]), np.bincount(node[:old], target)
    members, starts = np.argsort(node[:old]), np.cumsum(sizes) - sizes
    best, right = np.zeros(len(sizes)), np.zeros(len(node), dtype=bool)
    for _ in range(_CUTS):
        column = rng.integers(features.shape[1], size=len(sizes))
        cut = features[rows[members[starts + rng.integers(sizes)]], column]
        above = features[rows, column[node]] > cut[node]
        count = np.bincount(node[:old], above[:old])
        excess = np.bincount(node[:old], target * above[:old]) - totals * count / sizes
        gain = excess**2 / np.maximum(count * (sizes - count), 1)
        better = (gain > best) & (np.minimum(count, sizes - count) >= _LEAF)
        best = np.where(better, gain, best)
        right = np.where(better[node], above, right)
    return right
