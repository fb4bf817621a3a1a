"""`TaskSpec`: the data of a task, which is what a `Kind` is given to work with."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from scoring import metrics
from scoring.metrics import Accepts, Array, Metric, Params
from scoring.metrics.class_names import find_class, named_positive, positive_per_target
from scoring.tables.cells import MISSING
from scoring.tasks.forms import Form
from scoring.tasks.terms import Term


@dataclass(frozen=True)
class TaskSpec:
    """What is predicted and how it is scored. All of it is released but the `withheld` classes."""

    metric_name: str
    id_column: str
    targets: tuple[str, ...]
    classes: tuple[tuple[str, ...], ...]
    params: Params
    missing: tuple[str, ...] = MISSING
    """The spellings of a missing target, besides the empty cell."""
    separators: str = " "
    """The characters between the items of a list."""
    decimal_items: bool = False
    """Whether a list `0,5` in an organizer's TSV is the one item 0.5."""
    one_hot: bool = False
    """Whether the targets are the classes of one variable: one is positive in each row."""
    withheld: tuple[tuple[str, ...], ...] = ()
    """Each target's classes that are hidden answers, and must not be named; () if none has any."""
    runs: str = "pairs"
    """How a mask is written: "pairs" or "alternating"."""
    key: tuple[str, ...] = ()
    """The columns of a composite id, whose joined name is `id_column`: see `composite_ids`."""
    query: str | None = None
    """The column that groups a ranking's rows into queries."""
    weight: str | None = None
    """The column of row weights, which are as hidden as the labels."""
    lines: bool = False
    """Whether a file may also hold one prediction a line, in released order."""
    terms: tuple[Term, ...] = ()
    offset: float = 0.0
    true_lists: Literal["answers", "words"] | None = None
    """What a list in a text target holds: several true answers, or the words of one."""
    unwraps: bool = True
    """Whether a list or quotation marks around a predicted text are removed."""
    unlisted_last: bool = False
    """Whether the rows that a ranking leaves out share the last places, and so earn something."""
    pixel_order: str | None = None
    """How a mask's pixels are numbered, which teams are told. No score is computed from it."""
    train_form: Form | None = None
    """A summary of the form of train's labels. A file in another form is refused."""
    any_form: bool = False
    """Whether the organizer has said that the hidden labels may have another form than train's."""

    @property
    def metric(self) -> Metric:
        metric = metrics.get(self.metric_name)
        if self.terms and not self.terms[0].higher_is_better:
            return replace(metric, higher_is_better=False)
        return metric

    @property
    def id_columns(self) -> tuple[str, ...]:
        """The id columns as they appear in files."""
        return self.key or (self.id_column,)

    @property
    def hidden_columns(self) -> tuple[str, ...]:
        """The columns that are never released for a test row."""
        return (*self.targets, *filter(None, [self.weight]))

    @property
    def scored_columns(self) -> tuple[str, ...]:
        """The columns that `scored_truth` reads."""
        return (*filter(None, [self.query]), *self.hidden_columns)

    @property
    def solution_columns(self) -> tuple[str, ...]:
        """The columns of solution.csv, besides Usage."""
        return tuple(dict.fromkeys([*self.id_columns, *self.scored_columns]))

    @property
    def per_class(self) -> bool:
        """Whether a submission has a column of probabilities or scores for each class."""
        return self.metric.per_class and len(self.classes[0]) > 2

    @property
    def multiclass(self) -> bool:
        """Whether a row of predictions is one distribution over classes, a column for each."""
        has_distributions = self.metric.per_class and self.metric.accepts is not Accepts.SCORE
        return has_distributions and (self.per_class or self.one_hot)

    @property
    def shown_classes(self) -> tuple[tuple[str, ...], ...]:
        """The classes that a message, a page or a released file may name."""
        hidden = map(set, self.withheld or [()] * len(self.classes))
        return tuple(
            tuple(name for name in names if name not in secret)
            for names, secret in zip(self.classes, hidden, strict=True)
        )

    def withholds(self, place: int) -> bool:
        """Whether this target accepts any answer, since refusals would reveal its classes."""
        return bool(self.withheld and self.withheld[place])

    @property
    def positives(self) -> tuple[str, ...]:
        """Each target's positive class, or () where there is none."""
        if "positive" not in self.metric.params or self.per_class:
            return ()
        typed = positive_per_target(self.params.positive, self.classes)
        # The last class is the fallback only in a task that 0.2.0 or earlier stored.
        return tuple(
            (name and find_class(name, names)) or named_positive(names) or names[-1]
            for name, names in zip(typed, self.classes, strict=True)
        )

    def positive_cells(self, truth: Array) -> Array:
        """A mask of the labels that are their target's positive class."""
        return np.asarray(truth == self.positive_codes)

    @property
    def positive_codes(self) -> list[int]:
        return [self.classes[place].index(name) for place, name in enumerate(self.positives)]
