"""The organizer's choices about a split."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

from scoring import metrics
from scoring.metrics import Accepts, Parameter, Params
from scoring.tables.cells import MISSING
from scoring.tables.decoding import WESTERN, encoding_named
from scoring.tables.errors import InvalidFile
from scoring.tables.table import folded
from scoring.tasks.kinds import kind_of
from scoring.tasks.kinds.masks import PIXEL_ORDERS, RUNS
from scoring.tasks.positives import with_last_as_positive
from scoring.tasks.questions import Choice, Question
from scoring.tasks.task import Task
from scoring.tasks.terms import Term, columns_of, read_terms

METHODS = ("auto", "random", "stratified", "group", "time")
MAX_FOLDS = 100


@dataclass(frozen=True)
class Option(Parameter):
    """A field of the plan, as the form, the API and the command offer it."""

    several: bool = False  # Whether it is a list of such values.
    column: bool = False  # Whether it names columns of the table.
    for_ready: bool = True  # Whether it applies to a ready split too.
    only_for: Accepts | None = None  # The form shows it only for metrics of this kind.


def _option(kind: type[str | int | float | bool], default: Any, label: str, **more: Any) -> Any:
    return field(default=default, metadata={"option": Option("", kind, default, label, **more)})


@dataclass(frozen=True)
class Plan:
    """The options of a split. Raises InvalidFile for choices that no table could satisfy."""

    targets: tuple[str, ...]
    metric: str
    params: Params = field(default_factory=Params)
    id_column: str | tuple[str, ...] | None = _option(
        str,
        None,
        "Id column",
        help="Several columns are the id together, and are released as they are.",
        several=True,
        column=True,
    )
    keep_ids: bool = _option(
        bool,
        False,
        "Release these ids",
        help="Otherwise rows get fresh ids, which can give nothing away.",
        for_ready=False,
    )
    shares: tuple[float, float, float] = (60, 20, 20)  # percent: train, public, private
    method: str = _option(str, "auto", "How to split", choices=METHODS)
    by: str | None = _option(str, None, "Group or time column", column=True)
    drop: tuple[str, ...] = _option(
        str, (), "Columns not to release", several=True, column=True, for_ready=False
    )
    repeats_together: bool = _option(bool, False, "Keep repeated rows together", for_ready=False)
    folds: int = _option(int, 5, "Folds in folds.csv")
    encoding: str | None = _option(
        str, None, "Encoding", help="Only for text that is not Unicode: gbk, shift_jis, cp1251, …"
    )
    missing: tuple[str, ...] | None = _option(
        str,
        None,
        "What stands for a missing target",
        help='Replaces NA and the other usual spellings. Give "" for empty cells only.',
        several=True,
    )
    file_column: str | None = _option(
        str, None, "Column of file paths", column=True, for_ready=False
    )
    part_folders: str | None = _option(
        str,
        None,
        "What the train and test folders mean",
        help="keep: the test folder is dealt into public and private. pool: all files are split "
        "afresh.",
        choices=("keep", "pool"),
        for_ready=False,
    )
    strip_tags: bool = _option(
        bool,
        False,
        "Remove the files' tags",
        help="EXIF, XMP, ID3, comments and the like. Pictures and sound stay as they are.",
    )
    runs: str = _option(
        str,
        "pairs",
        "How masks are written",
        help="pairs: start and length, counted from 1. alternating: the lengths of background "
        "and mask in turn.",
        choices=RUNS,
        only_for=Accepts.MASK,
    )
    pixel_order: str | None = _option(
        str,
        None,
        "How pixels are numbered",
        help="column: top to bottom first, as on Kaggle. row: left to right first. other: as the "
        "overview says. Teams are told.",
        choices=tuple(PIXEL_ORDERS),
        only_for=Accepts.MASK,
    )
    any_form: bool = _option(
        bool,
        False,
        "Accept masks and boxes in any form",
        help="Otherwise a file is refused whose classes, unit or image size are unlike train’s.",
    )
    query: str | None = _option(
        str,
        None,
        "Query column",
        help="Rows with the same value are ranked against each other, and stay in one part. "
        "Name the item’s column as the id column.",
        column=True,
        only_for=Accepts.RANKING,
    )
    weight: str | None = _option(
        str, None, "Column of row weights", help="It is hidden, like a label.", column=True
    )
    lines: bool = _option(
        bool,
        False,
        "Also accept one prediction a line",
        help="With no header or ids, in the order of test.csv.",
    )
    terms: tuple[Term, ...] = _option(
        str,
        (),
        "Terms of the combined score",
        help='JSON, as in [{"metric": "r2", "columns": ["a"], "weight": 0.5, "floor": 0}].',
        only_for=Accepts.COMBINED,
    )
    offset: float = _option(
        float, 0.0, "Offset", help="Added to the sum of the terms.", only_for=Accepts.COMBINED
    )

    def __post_init__(self) -> None:
        ids = self.id_columns
        object.__setattr__(self, "offset", self.offset or 0.0)
        object.__setattr__(self, "terms", read_terms(self.terms))
        # A target that no term scores stays a target, so that it is refused and not released.
        if self.terms:
            scored = {folded(name): name for name in (*columns_of(self.terms), *self.targets)}
            object.__setattr__(self, "targets", scored.values())
        for name in ("targets", "shares", *(name for name in OPTIONS if OPTIONS[name].several)):
            if (values := getattr(self, name)) is not None:
                object.__setattr__(self, name, tuple(values))
        object.__setattr__(self, "id_column", ids if len(ids) > 1 else next(iter(ids), None))
        if problems := list(self._problems()):
            raise InvalidFile(*problems)

    @property
    def id_columns(self) -> tuple[str, ...]:
        named = self.id_column or ()
        return (named,) if isinstance(named, str) else tuple(named)

    def task_fields(self) -> dict[str, Any]:
        """The arguments for `task_for`. The plan must spell its columns as the table does."""
        names = ["metric", "params", "missing", "runs", "query", "weight", "lines", "terms"]
        key = self.id_columns if len(self.id_columns) > 1 else ()
        names += ["offset", "pixel_order", "any_form"]
        return {name: getattr(self, name) for name in names} | {"key": key}

    def answered(self, question: Question, choice: Choice) -> Self:
        answer = {question.field: choice.value}
        if question.field in OPTIONS:
            return replace(self, **answer)
        return replace(self, params=self.params.changed(**answer))

    def repeating(self, task: Task, *, left_out: int) -> Self:
        """The plan that reproduces this task, with the same metric and conventions."""
        task = with_last_as_positive(task)
        plan = replace(self, metric=task.metric_name, params=task.params, terms=task.terms)
        # Keep the task's spellings of missing, so that a class such as “?” stays a class and rows
        # that were left out stay out.
        has_such_class = any(set(names) & set(MISSING) for names in task.classes)
        if self.missing is None and (has_such_class or (left_out and not task.kind.numeric)):
            plan = replace(plan, missing=task.missing)
        return plan

    @property
    def accepts(self) -> Accepts:
        return metrics.get(self.metric).accepts

    @property
    def missing_spellings(self) -> tuple[str, ...]:
        return kind_of(self.metric).missing_spellings(self.missing)

    @property
    def chosen_method(self) -> str:
        """The method, with “auto” resolved."""
        if self.method != "auto":
            return self.method
        if self.query:
            return "group"
        return "stratified" if kind_of(self.metric).has_classes else "random"

    @staticmethod
    def unused_by(metric: str) -> dict[str, Any]:
        """The defaults of the options that belong to other kinds of prediction."""
        others = [
            o for o in OPTIONS.values() if o.only_for not in (None, metrics.get(metric).accepts)
        ]
        return {option.name: option.default for option in others}

    def with_encoding(self, encoding: str | None) -> Self:
        """The plan with another encoding, and its column names decoded again in that encoding."""
        before, after = (encoding_named(name or WESTERN) for name in (self.encoding, encoding))

        def reread(name: str) -> str:
            try:
                return name if name.isascii() else name.encode(before).decode(after)
            except UnicodeError:
                return name

        columns: dict[str, Any] = {
            name: reread(value) if isinstance(value, str) else tuple(map(reread, value))
            for name, option in OPTIONS.items()
            if option.column and (value := getattr(self, name))
        }
        columns["terms"] = [replace(t, columns=tuple(map(reread, t.columns))) for t in self.terms]
        targets = tuple(map(reread, self.targets))
        return replace(self, encoding=encoding or None, targets=targets, **columns)

    def to_json(self) -> dict[str, Any]:
        values = vars(self) | {"params": self.params.to_json()}
        values["terms"] = [term.to_json() for term in self.terms]
        return {name: list(v) if isinstance(v, tuple) else v for name, v in values.items()}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        return cls(**{**data, "params": Params(**data.get("params", {}))})

    def _misplaced(self, metric: str, accepts: Accepts) -> Iterator[str]:
        # A source may settle the query, so it is the task that finds it missing.
        if accepts is Accepts.COMBINED and not self.terms:
            yield f"“{metric}” needs its terms: fill in “{OPTIONS['terms'].label}”."
        for name, kind in (("query", Accepts.RANKING), ("terms", Accepts.COMBINED)):
            if accepts is not kind and getattr(self, name):
                yield f"“{metric}” has no {name}. Leave that out, or choose another metric."

    def _problems(self) -> Iterator[str]:
        try:
            metric = metrics.get(self.metric)
        except InvalidFile as error:
            yield from error.problems
        else:
            yield from self.params.problems(metric.parameters)
            kind = kind_of(self.metric)
            yield from self._misplaced(metric.title, metric.accepts)
            if self.method == "stratified" and not (kind.has_classes or kind.numeric):
                yield (f"{kind.answer} cannot be stratified. Split at random, by group or by time.")
        if len(self.shares) != 3 or not all(share > 0 for share in self.shares):
            yield "Give train, public and private each a share above 0, such as 60, 20 and 20."
        elif not math.isclose(sum(self.shares), 100, abs_tol=0.11):
            yield f"The shares add up to {sum(self.shares):g}%. Make them add up to 100%."
        if self.method not in METHODS:
            yield f"There is no split “{self.method}”. Choose one of: {', '.join(METHODS)}."
        elif self.method in ("group", "time") and not self.by:
            yield f"To split by {self.method}, name the column that holds each row's {self.method}."
        elif self.method not in ("group", "time") and self.by:
            yield f"To split by “{self.by}”, choose whether it is a group or a time."
        if problem := OPTIONS["runs"].problem(self.runs):
            yield problem
        if not 2 <= self.folds <= MAX_FOLDS:
            yield f"The number of folds must be from 2 to {MAX_FOLDS}."
        if self.encoding:
            try:
                encoding_named(self.encoding)
            except InvalidFile as error:
                yield from error.problems


# The form, API and command handle `targets`, `metric`, `params` and `shares` separately.
OPTIONS: dict[str, Option] = {
    declared.name: replace(declared.metadata["option"], name=declared.name)
    for declared in fields(Plan)
    if declared.metadata
}
