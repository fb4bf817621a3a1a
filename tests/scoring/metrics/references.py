"""What each metric must equal: scikit-learn, SciPy, or its definition written out."""

import math

import numpy as np
from scipy import optimize, stats
from sklearn import metrics as sk


def plain(function, **options):
    return lambda task, y, p: function(y[:, 0], p[:, 0], **options)


def for_positive(function):
    return lambda task, y, p: function(y[:, 0] == int(task.params.positive), p[:, 0])


def f_beta(task, y, p):
    positive, beta = int(task.params.positive), task.params.beta
    return sk.fbeta_score(y[:, 0], p[:, 0], beta=beta, pos_label=positive)


def quadratic_kappa(task, y, p):
    labels = np.arange(len(task.classes[0]))
    return sk.cohen_kappa_score(y[:, 0], p[:, 0], weights="quadratic", labels=labels)


def log_loss(task, y, p):
    if task.per_class:
        return sk.log_loss(y[:, 0], p, labels=np.arange(p.shape[1]))
    return sk.log_loss(y[:, 0] == int(task.params.positive), p[:, 0], labels=[False, True])


def roc_auc(task, y, p):
    if task.per_class:
        present = np.unique(y)
        return sk.roc_auc_score(y == present, p[:, present])
    return for_positive(sk.roc_auc_score)(task, y, p)


def smape(y, p):
    pairs = zip(y, p, strict=True)
    return np.mean([0 if a == b else abs(a - b) / ((abs(a) + abs(b)) / 2) for a, b in pairs])


def per_row(function):
    def mean(task, y, p):
        rows = [(set(a[a >= 0]), list(b[b >= 0])) for a, b in zip(y, p, strict=True)]
        return np.mean([function(true, said, task.params.k) if true else 0 for true, said in rows])

    return mean


def average_precision_at(true, said, k):
    places = [place for place, item in enumerate(said[:k], 1) if item in true]
    return sum(found / place for found, place in enumerate(places, 1)) / min(len(true), k)


def ndcg_at(true, said, k):
    gain = sum(1 / math.log2(place + 1) for place, item in enumerate(said[:k], 1) if item in true)
    return gain / sum(1 / math.log2(place + 1) for place in range(1, min(len(true), k) + 1))


def f1_of_labels(average):
    def f1(task, y, p):
        items = np.arange(8) * 2**59
        true, said = ((lists[:, :, None] == items).any(axis=1) for lists in (y, p))
        seen = np.flatnonzero((true | said).any(axis=0)) if average == "macro" else None
        return np.nan_to_num(sk.f1_score(true, said, average=average, labels=seen, zero_division=0))

    return f1


def top_k_accuracy(task, y, p):
    # Listed classes score by their place, and ten that are never true beat the unlisted.
    places = (p[:, :, None] == np.arange(8) * 2**59) * np.arange(20, 20 - p.shape[1], -1)[:, None]
    scores = np.hstack([places.max(axis=1), np.ones((len(y), 10))])
    return sk.top_k_accuracy_score(y[:, 0] // 2**59, scores, k=task.params.k, labels=range(18))


def equal_error_rate(y, p):
    alarms, hits, _ = sk.roc_curve(y, p)
    return optimize.brentq(lambda rate: 1 - rate - np.interp(rate, alarms, hits), -1e-12, 1)


def f1_probabilistic(y, p):
    said = np.repeat([True, False], len(y))
    return sk.f1_score(np.tile(y, 2), said, sample_weight=np.concatenate([p, 1 - p]))


REFERENCES = {
    "accuracy": plain(sk.accuracy_score),
    "balanced_accuracy": plain(sk.balanced_accuracy_score),
    "f1": lambda task, y, p: sk.f1_score(y[:, 0], p[:, 0], pos_label=int(task.params.positive)),
    "f1_macro": plain(sk.f1_score, average="macro"),
    "f1_micro": plain(sk.f1_score, average="micro"),
    "f1_weighted": plain(sk.f1_score, average="weighted"),
    "fbeta": f_beta,
    "mcc": plain(sk.matthews_corrcoef),
    "cohen_kappa": plain(sk.cohen_kappa_score),
    "quadratic_kappa": quadratic_kappa,
    "roc_auc": roc_auc,
    "average_precision": for_positive(sk.average_precision_score),
    "gini": for_positive(lambda y, p: 2 * sk.roc_auc_score(y, p) - 1),
    "brier": for_positive(sk.brier_score_loss),
    "log_loss": log_loss,
    "rmse": plain(sk.root_mean_squared_error),
    "mse": plain(sk.mean_squared_error),
    "mae": plain(sk.mean_absolute_error),
    "median_ae": plain(sk.median_absolute_error),
    "rmsle": plain(sk.root_mean_squared_log_error),
    "r2": plain(sk.r2_score),
    "mape": plain(sk.mean_absolute_percentage_error),
    "smape": plain(smape),
    "pinball": lambda task, y, p: sk.mean_pinball_loss(y, p, alpha=task.params.quantile),
    "pearson": plain(lambda y, p: stats.pearsonr(y, p).statistic),
    "spearman": plain(lambda y, p: stats.spearmanr(y, p).statistic),
    "map_at_k": per_row(average_precision_at),
    "ndcg_at_k": per_row(ndcg_at),
    "f1_samples": f1_of_labels("samples"),
    "f1_labels_micro": f1_of_labels("micro"),
    "f1_labels_macro": f1_of_labels("macro"),
    "top_k_accuracy": top_k_accuracy,
    "eer": for_positive(equal_error_rate),
    "f1_probabilistic": for_positive(f1_probabilistic),
    "kendall": plain(lambda y, p: np.nan_to_num(stats.kendalltau(y, p).statistic)),
}
