"""Chooses the positive one of two classes, if their names do not settle it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from scoring import metrics
from scoring.metrics import Array
from scoring.metrics.class_names import named_positive, positive_per_target
from scoring.tables.messages import quoted
from scoring.tasks.questions import Choice, OpenQuestion, Question
from scoring.tasks.task import Task

# A class with a larger share of the rows than this is not clearly the rarer.
RARE_SHARE = 0.4

# Takes the indices of the targets that share a pair of classes. Returns the positive class, or None
# if it cannot tell.
Rule = Callable[[list[int]], str | None]


def with_positives(task: Task, truth: Array) -> Task:
    """Make the rarer class positive if the names leave it open. OpenQuestion if neither is rare."""

    def rarer(places: list[int]) -> str | None:
        counts = np.bincount(truth[:, places].astype(np.int64).ravel(), minlength=2)
        is_clear = counts.min() < RARE_SHARE * counts.sum()
        return task.classes[places[0]][counts.argmin()] if is_clear else None

    return _with_rule_applied(task, rarer)


def require_positive_named(task: Task) -> None:
    """OpenQuestion unless the organizer or the class names have settled the positive class."""
    _with_rule_applied(task, lambda places: None)


def with_last_as_positive(task: Task) -> Task:
    """Make the last class positive if the names leave it open, as 0.2.0 did."""
    return _with_rule_applied(task, lambda places: task.classes[places[0]][-1])


def _with_rule_applied(task: Task, rule: Rule) -> Task:
    if task.positives:
        return _for_targets(task, None, task.targets, rule)
    for number, term in enumerate(task.terms):
        if "positive" in metrics.get(term.metric).params:
            task = _for_targets(task, number, term.columns, rule)
    return task


def _for_targets(task: Task, term: int | None, targets: Sequence[str], rule: Rule) -> Task:
    """Set the parameter `positive` of the task, or of its term with the index `term`."""
    places = [task.targets.index(name) for name in targets]
    pairs = [task.classes[place] for place in places]
    params = task.params if term is None else task.terms[term].params
    named = positive_per_target(params.positive, pairs)
    for pair in dict.fromkeys(pairs):
        unnamed = [at for at, own in enumerate(pairs) if own == pair and not named[at]]
        if not unnamed or named_positive(pair):
            continue
        filled = partial(_filled, named, unnamed)
        if (positive := rule([places[at] for at in unnamed])) is None:
            answers = {name: _with_positive_param(task, term, filled(name)) for name in pair}
            raise OpenQuestion(_question(targets[unnamed[0]], answers))
        named = filled(positive)
        task = _with_positive_param(task, term, named)
    return task


def _filled(named: list[str], places: list[int], name: str) -> list[str]:
    return [name if at in places else own for at, own in enumerate(named)]


def _with_positive_param(task: Task, term: int | None, named: list[str]) -> Task:
    positive = named[0] if len(set(named)) == 1 else ",".join(named)
    if term is None:
        return replace(task, params=task.params.changed(positive=positive))
    terms = list(task.terms)
    terms[term] = replace(terms[term], params=terms[term].params.changed(positive=positive))
    return replace(task, terms=tuple(terms))


def _question(target: str, answers: dict[str, Task]) -> Question:
    choices = []
    for name, task in answers.items():
        field = "terms" if task.terms else "positive"
        value = [term.to_json() for term in task.terms] or task.params.positive
        choices.append(Choice(value, f"{quoted(name)} is positive"))
    text = (
        f"Which class of {quoted(target)} is the positive one, which teams are to detect or give "
        "the probability of?"
    )
    return Question(field, text, tuple(choices))
