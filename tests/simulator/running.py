"""Playing whole terms, and trimming one that has failed to the steps that matter."""

import traceback
from contextlib import contextmanager
from dataclasses import replace

from tests.simulator.choosing import Chooser
from tests.simulator.term import Finding, Term

LENGTH = 90


@contextmanager
def new_term(product, setup):
    with product.launched(setup):
        yield Term(product, setup)


def findings_of(term, step):
    try:
        return term.take(step)
    except Exception as error:
        return [Finding(type(error).__name__, traceback.format_exc(limit=-6))]


def play(product, seed):
    """Return the term, and the findings of the step that has ended it early."""
    chooser, found = Chooser(seed, LENGTH), []
    with new_term(product, chooser.setup) as term:
        while not found and len(term.log) < LENGTH:
            found = findings_of(term, chooser.next(term))
    return term, found


def replay(product, setup, steps, like):
    """The term up to the first finding that is `like` the one sought, and those findings."""
    with new_term(product, setup) as term:
        for step in steps:
            if any(map(like, found := findings_of(term, step))):
                return term, found
    return None


def _shorter(steps, index, size):
    yield steps[:index] + steps[index + size :]
    if size == 1 and (step := steps[index]).kind == "detour":
        do, between, undo = step.given.values()
        for instead in ([do, *between, undo], [replace(step, given=step.given | {"between": []})]):
            if instead != [step]:
                yield steps[:index] + instead + steps[index + 1 :]


def trimmed(product, term, found, like):
    """Leave out ever fewer steps at a time, for as long as such a finding stays."""
    size = len(term.steps)
    while size := size // 2:
        index = len(term.steps) - size
        while index >= 0:
            tries = _shorter(term.steps, index, size)
            results = (replay(product, term.setup, steps, like) for steps in tries)
            term, found = next(filter(None, results), (term, found))
            index = min(index, len(term.steps)) - size
    return term, found


def report(term, found):
    return "\n".join([str(term), *(f"  {one.check}: {one.text}" for one in found[:8])])
