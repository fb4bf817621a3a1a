"""Decides which facts about the labels a task may publish without giving away hidden labels.

`truths` maps "public", "private" and, where there is a train table, "train" to their labels.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from scoring.metrics import Array
from scoring.metrics.class_names import all_numbers
from scoring.tables.errors import InvalidFile
from scoring.tables.messages import quoted
from scoring.tasks.kinds.classes import Classes
from scoring.tasks.labels import is_one_hot
from scoring.tasks.questions import Choice, OpenQuestion, Question
from scoring.tasks.task import Task

# Naming a class that train lacks, and that at most this many hidden rows have, gives away the
# labels of those rows.
_RARE_ROWS = 2
_FEWEST_RARE = 5
# So does naming any of many classes that train lacks, if they mostly have few rows.
_MANY_CLASSES, _FEW_ROWS = 20, 10

Truths = Mapping[str, Array]


def apply_disclosure_rules(task: Task, truths: Truths) -> Task:
    """The task with `train_form` set, and with the classes that give away answers withheld."""
    if not _hidden_form_problems(with_form := _with_train_form(task, truths), truths):
        task = with_form
    _require_consistent_one_hot(task, truths)
    _require_listable_classes(task, truths)
    if not can_withhold(task):
        return task
    secrets = [
        _secret_classes(names, *_class_counts(task, truths, place))
        for place, names in enumerate(task.classes)
    ]
    return _with_withheld(task, secrets)


def for_release(task: Task, truths: Truths) -> Task:
    """`apply_disclosure_rules`, with the further checks for a task that teams will see.

    InvalidFile if the format of a submission would have to list hidden answers as classes.
    """
    if task.per_class or task.metric.ordinal:
        for place, target in enumerate(task.targets):
            in_train, hidden = _class_counts(task, truths, place)
            if (rare := _rare(in_train, hidden).sum()) >= max(_FEWEST_RARE, len(in_train) / 2):
                raise InvalidFile(
                    f"{quoted(target)} looks like free text: {rare:,} of its values stand only in "
                    f"one or two hidden rows. “{task.metric.title}” would have to list these "
                    "answers as classes. Choose “Accuracy”, or release a train table that has "
                    "every class."
                )
    task.kind.require_conventions()
    _require_form_of_train(task, truths)
    return apply_disclosure_rules(task, truths)


def _with_train_form(task: Task, truths: Truths) -> Task:
    if task.any_form or "train" not in truths:
        return task
    return replace(task, train_form=task.kind.form_of(truths["train"]))


def _hidden_form_problems(task: Task, truths: Truths) -> list[str]:
    """The problems that the form check would find in a perfect submission."""
    if task.train_form is None:
        return []
    return list(task.train_form.problems(np.vstack([truths["public"], truths["private"]])))


def _require_form_of_train(task: Task, truths: Truths) -> None:
    """Ask the organizer if the hidden labels differ in form from train's.

    Dropping the form check silently would tell teams something about the hidden rows.
    """
    if problems := _hidden_form_problems(_with_train_form(task, truths), truths):
        text = (
            "The hidden labels differ in form from those of train, so a perfect submission would "
            f"be told: “{problems[0]}” Correct the labels, unless they are meant to differ."
        )
        choice = Choice(True, "They are meant to: accept files of any form")
        raise OpenQuestion(Question("any_form", text, (choice,)))


def withhold_by_totals(task: Task, balances: Mapping[str, Mapping[str, int]]) -> Task:
    """Withhold classes in a task that 0.1.0 stored, given each part's row count per class."""
    if not can_withhold(task):
        return task
    first, *others = task.classes
    in_train, hidden = np.zeros((2, len(first)), np.int64)
    for part, balance in balances.items():
        counts = in_train if part == "train" else hidden
        counts += [balance.get(name, 0) for name in first]
    # The report counts the first target only.
    secrets = [names if len(names) > _MANY_CLASSES else () for names in others]
    return _with_withheld(task, [_secret_classes(first, in_train, hidden), *secrets])


def can_withhold(task: Task) -> bool:
    """Whether the metric can score a prediction that is none of the classes."""
    metric = task.metric
    return isinstance(task.kind, Classes) and not metric.ordinal and not task.positives


def free_text_targets(task: Task, truths: Truths) -> list[int]:
    """The indices of the targets that have so many withheld classes that they are free text."""
    withholding = filter(task.withholds, range(len(task.targets)))
    return [place for place in withholding if _is_free_text(*_class_counts(task, truths, place))]


def _require_consistent_one_hot(task: Task, truths: Truths) -> None:
    """Refuse targets that are one-hot in train (or, without train, in public) but not elsewhere.

    One-hot targets are scored by another loss, and hidden rows alone must not decide which is used.
    """
    if task.one_hot or len(task.targets) < 2 or not replace(task, one_hot=True).multiclass:
        return
    part = "train" if "train" in truths else "public"
    if len(truths[part]) and is_one_hot(task, truths[part]):
        raise InvalidFile(
            f"Each {part} row is positive in exactly one target column, as if the columns were "
            "the classes, but some other rows are positive in none or several. Correct those "
            "rows. If a row can have several labels, choose “Brier score” or “Area under the "
            "ROC curve”."
        )


def _require_listable_classes(task: Task, truths: Truths) -> None:
    """A combined score lists the classes of its columns, so none may be a hidden answer."""
    for place, names in enumerate(task.classes if task.terms else ()):
        if names and _secret_classes(names, *_class_counts(task, truths, place)):
            raise InvalidFile(
                f"Some classes of {quoted(task.targets[place])} stand only in hidden rows, and a "
                "combined score would have to list them. Merge the rare classes, or release a "
                "train table that has every class."
            )


def _with_withheld(task: Task, secrets: Sequence[tuple[str, ...]]) -> Task:
    return replace(task, withheld=tuple(secrets) if any(secrets) else ())


def _class_counts(task: Task, truths: Truths, place: int) -> tuple[Array, Array]:
    """The number of rows of each class in train, and in the hidden parts together."""
    in_train, hidden = np.zeros((2, len(task.classes[place])), np.int64)
    for name, truth in truths.items():
        counts = in_train if name == "train" else hidden
        counts += np.bincount(truth[:, place].astype(np.int64), minlength=len(counts))
    return in_train, hidden


def _rare(in_train: Array, hidden: Array) -> Array:
    return np.asarray((in_train == 0) & (hidden <= _RARE_ROWS))


def _is_free_text(in_train: Array, hidden: Array) -> bool:
    unseen = hidden[in_train == 0]
    if len(unseen) > max(_MANY_CLASSES, len(in_train) / 10) and np.median(unseen) < _FEW_ROWS:
        return True
    return bool(_rare(in_train, hidden).sum() >= max(_FEWEST_RARE, len(in_train) / 10))


def _secret_classes(names: tuple[str, ...], in_train: Array, hidden: Array) -> tuple[str, ...]:
    """The classes to withhold: those that train lacks, unless naming them gives nothing away."""
    secret = in_train == 0
    if not _is_free_text(in_train, hidden):
        if len(names) == 2 or all_numbers(names):
            return ()
        if not in_train.any():  # Without train, teams need the format to list the common classes.
            secret = _rare(in_train, hidden) & (hidden.max() >= _FEW_ROWS)
    return tuple(compress(names, secret))
