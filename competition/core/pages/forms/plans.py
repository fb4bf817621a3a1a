"""Choosing a metric and a split."""

import csv
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from django import forms

from competition.core.actions import inputs
from competition.core.pages.forms.columns import ColumnBoxes, ColumnSelect, offering
from competition.core.pages.forms.terms import TermFields
from competition.http.forms import EditForm, MultipleUploadField, ReasonForm, UploadField
from scoring import metrics
from scoring.metrics import Parameter, Params
from scoring.splitting import Plan
from scoring.splitting.plan import OPTIONS, Option
from scoring.tables.decoding import encoding_named
from scoring.tables.errors import InvalidFile
from scoring.tasks.kinds import kind_of

PLACED = (
    *("method", "by", "id_column", "folds", "missing", "encoding", "weight", "terms", "offset"),
    *("file_column", "part_folders", "strip_tags"),
)
PRESETS = ("60/20/20", "70/15/15", "80/10/10")
METHODS = {
    "auto": "Automatic: stratified for classes, else random",
    "random": "At random",
    "stratified": "Stratified by the target",
    "group": "By group: no group on two sides",
    "time": "By time: train, then public, then private",
}
READY_METHODS = {
    "auto": "No: they are independent",
    "group": "In groups, such as patients",
    "time": "In time",
}


def _metric_choices() -> list[tuple[str, str]]:
    return [(metric.name, metric.title) for metric in metrics.available()]


def _answer_choices() -> list[tuple[str, str]]:
    answers = dict.fromkeys(kind_of(metric.name).answer for metric in metrics.available())
    return [(answer, answer) for answer in answers]


def _field(declared: Parameter, columns: Sequence[str] | None = None) -> forms.Field:
    """The field for a parameter or an option. Left empty, it means the default."""
    shown: dict[str, Any] = {"label": declared.label, "help_text": declared.help, "required": False}
    if columns is None and not declared.choices:
        plain: dict[type, type[forms.Field]] = {
            str: forms.CharField,
            int: forms.IntegerField,
            float: forms.FloatField,
            bool: forms.BooleanField,
        }
        return plain[declared.type](**shown)
    names = declared.choices or columns or ()
    if isinstance(declared, Option) and declared.several and declared.name != "id_column":
        return forms.MultipleChoiceField(choices=offering(names), widget=ColumnBoxes, **shown)
    blank = "None" if not declared.choices else "Default" if declared.default else "Not chosen"
    return forms.ChoiceField(choices=offering(names, ("", blank)), widget=ColumnSelect, **shown)


class Encoding(forms.CharField):
    def __init__(self) -> None:
        super().__init__(
            required=False,
            help_text=OPTIONS["encoding"].help,
        )

    def validate(self, value: str) -> None:
        try:
            encoding_named(value or "utf-8")
        except InvalidFile as error:
            raise forms.ValidationError(error.problems) from None


def _parse_spellings(typed: str) -> tuple[str, ...] | None:
    """Parse a comma-separated list. Empty text gives None, which means the usual spellings."""
    if not typed:
        return None
    cells = next(csv.reader([" ".join(typed.splitlines())], skipinitialspace=True))
    return tuple(filter(None, map(str.strip, cells)))


def _format_spellings(spellings: Sequence[str] | None) -> str:
    if spellings is None:
        return ""
    quoted = (
        '"' + text.replace('"', '""') + '"' if {*text} & {*',"'} else text for text in spellings
    )
    return ", ".join(quoted) or '""'


class MetricForm(forms.Form):
    # It only narrows the list of metrics. The page's script first sets it to match the chosen
    # metric.
    answer = forms.ChoiceField(
        label="The target holds", choices=_answer_choices, required=False, help_text=" "
    )
    metric = forms.ChoiceField(choices=_metric_choices, help_text=" ")

    def __init__(
        self, *arguments: Any, misfits: Mapping[str, list[str]] | None = None, **options: Any
    ) -> None:
        """`misfits` are the metrics not to offer for a column."""
        super().__init__(*arguments, **options)
        self.misfits = dict(misfits or {})
        self.fields |= {name: _field(one) for name, one in metrics.all_parameters().items()}

    def parameter_fields(self) -> list[forms.BoundField]:
        return self._asked(metrics.all_parameters())

    def _asked(self, names: Iterable[str]) -> list[forms.BoundField]:
        """These fields, but for those whose value is settled."""
        return [self[name] for name in names if not self.fields[name].disabled]

    def params(self) -> Params:
        return Params(**self._filled(metrics.get(self.cleaned_data["metric"]).params))

    def metric_facts(self) -> dict[str, Any]:
        """For the script that offers the metrics that fit, and explains the chosen one."""
        return {
            metric.name: {
                "text": metric.explanation,
                "answer": kind_of(metric.name).answer,
                "example": kind_of(metric.name).example,
                "params": {parameter.name: parameter.default for parameter in metric.parameters},
                "options": {
                    name: option.only_for is metric.accepts
                    for name, option in OPTIONS.items()
                    if option.only_for
                },
            }
            for metric in metrics.available()
        }

    def _filled(self, names: Iterable[str]) -> dict[str, Any]:
        typed = {name: self.cleaned_data.get(name) for name in names}
        return {name: value for name, value in typed.items() if value not in (None, "")}


class RescoreForm(EditForm, MetricForm, ReasonForm):
    """An old tab that only uploads labels does not change the metric back."""

    labels = UploadField(
        label="Corrected labels (optional)",
        required=False,
        help_text="Your whole table or data set, corrected; or test ids with their right labels.",
    )

    def leave_out(self, refused: Collection[str]) -> None:
        """Hide these metrics. A request that still sends one is told why it is refused."""
        widget = self.fields["metric"].widget
        widget.choices = [choice for choice in _metric_choices() if choice[0] not in refused]


class PlanForm(MetricForm):
    target = forms.ChoiceField(label="Column to predict", widget=ColumnSelect)
    shares = forms.ChoiceField(
        label="Train / public / private, in %",
        choices=[*((preset, preset) for preset in PRESETS), ("own", "My own")],
        initial=PRESETS[0],
        widget=forms.RadioSelect,
    )
    own_shares = forms.CharField(
        label="Your shares", required=False, widget=forms.TextInput({"placeholder": "50/20/30"})
    )
    method = forms.ChoiceField(label=OPTIONS["method"].label, choices=METHODS)
    more_targets = forms.MultipleChoiceField(
        label="Further columns to predict", required=False, widget=ColumnBoxes
    )
    more_ids = forms.MultipleChoiceField(
        label="Further id columns",
        required=False,
        widget=ColumnBoxes,
        help_text="Where only several columns together tell the rows apart. They are released.",
    )
    encoding = Encoding()
    missing = forms.CharField(
        label=OPTIONS["missing"].label,
        required=False,
        widget=forms.TextInput({"placeholder": "NA, N/A, NaN, null, ? and the like"}),
        help_text='Replaces the usual spellings, as in -999, n/a. Type "" for empty cells only, '
        "so that NA can be a class.",
    )

    def __init__(self, columns: Sequence[str], *, ready: bool, **options: Any) -> None:
        super().__init__(**options)
        self.ready = ready
        for name in ("target", "more_targets", "more_ids"):
            field = self.fields[name]
            assert isinstance(field, forms.ChoiceField)
            field.choices = offering(columns)
        self.terms = TermFields(self, columns)
        for name, option in OPTIONS.items():
            if name not in (*self.fields, "terms"):
                self.fields[name] = _field(option, columns if option.column else None)
                self.fields[name].initial = option.default
        if ready:
            self._ask_only_for_groups(columns)

    def further_fields(self) -> list[forms.BoundField]:
        """The options that the page does not place itself."""
        offered = [name for name, option in OPTIONS.items() if option.for_ready or not self.ready]
        return self._asked(n for n in offered if n not in PLACED and not OPTIONS[n].only_for)

    def fields_of_kinds(self) -> list[forms.BoundField]:
        """The options that only one kind of prediction has."""
        return self._asked(n for n, one in OPTIONS.items() if one.only_for and n not in PLACED)

    def _ask_only_for_groups(self, columns: Sequence[str]) -> None:
        """A ready split stays as it is, but its statistics need to know how rows are grouped."""
        self.fields["shares"].required = False
        self.fields["method"] = forms.ChoiceField(
            label="Do rows belong together?",
            choices=READY_METHODS,
            required=False,
            help_text="Intervals and the noise level allow for it.",
        )
        by, earlier = self.fields["by"], self.initial.get("by")
        assert isinstance(by, forms.ChoiceField)
        by.help_text = "A column of the solution file. It stays hidden."
        if earlier and earlier not in columns:  # That column is in a released table.
            by.choices = offering([*columns, earlier], ("", "None"))

    @staticmethod
    def initial_for(plan: Plan) -> dict[str, Any]:
        shares = "/".join(f"{share:g}" for share in plan.shares)
        return {
            **plan.to_json(),
            **plan.params.to_json(),
            "target": next(iter(plan.targets), None),
            "more_targets": plan.targets[1:],
            "id_column": next(iter(plan.id_columns), None),
            "more_ids": plan.id_columns[1:],
            **TermFields.initial_for(plan.terms),
            "shares": shares if shares in PRESETS else "own",
            "own_shares": shares,
            "missing": _format_spellings(plan.missing),
        }

    def clean(self) -> None:
        chosen = self.cleaned_data.get("shares") or PRESETS[0]
        text = self.cleaned_data.get("own_shares", "") if chosen == "own" else chosen
        numbers = re.findall(r"-?\d*\.?\d+", text)
        if len(numbers) != 3:
            self.add_error("own_shares", "Give three numbers, such as 50/20/30.")
        self.cleaned_data["shares"] = tuple(map(float, numbers))

    def plan(self) -> Plan:
        chosen = self.cleaned_data
        options: dict[str, Any] = self._filled(OPTIONS) | {
            "by": chosen["by"] if chosen["method"] in ("group", "time") else None,
            "encoding": self.initial.get("encoding"),  # The one in which the columns were offered.
            "missing": _parse_spellings(chosen["missing"]),
            "id_column": [*dict.fromkeys(filter(None, [chosen["id_column"], *chosen["more_ids"]]))],
            "terms": self.terms.chosen(),
        }
        with inputs.as_refusal():
            options |= Plan.unused_by(chosen["metric"])
            targets = [] if options["terms"] else [chosen["target"], *chosen["more_targets"]]
            shown = Plan(
                targets=tuple(dict.fromkeys(targets)),
                metric=chosen["metric"],
                params=self.params(),
                shares=chosen["shares"],
                **options,
            )
            return shown.with_encoding(chosen["encoding"])


class SplitAgainForm(EditForm, PlanForm):
    pass


class EncodingForm(forms.Form):
    encoding = Encoding()


class TableForm(EncodingForm):
    table = UploadField()


class FilesForm(forms.Form):
    attached = MultipleUploadField(label="Files to release")
