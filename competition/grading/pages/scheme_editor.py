"""The forms that edit a scheme, and the presets that they start from."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any, NamedTuple

from django import forms
from django.http import QueryDict

from competition.errors import Refused
from competition.grading.rules import schemes, wording
from competition.grading.rules.schemes import (
    BEST,
    BoardChoice,
    Kind,
    RefusedPart,
    Scheme,
    SchemePart,
    Target,
)
from competition.http.forms import LocalDateTimeField
from competition.models.fields import LARGEST_ID

KINDS = {
    Kind.STEPS: "Points at given scores",
    Kind.BASELINES: "Points for each baseline beaten",
    Kind.LINEAR: "Evenly between two scores",
    Kind.RANK: "By rank",
    Kind.MARKED: "Marked by staff",
    Kind.ANY_SCORE: "For having any score",
}
POINTS_LABELS = {
    Kind.BASELINES: "Points for each",
    Kind.LINEAR: "Full points",
    Kind.RANK: "Points for the first team",
    Kind.MARKED: "Best mark",
}
BOARDS = {
    BoardChoice.PRIVATE: "The private board",
    BoardChoice.PUBLIC: "The public board at the close",
    BoardChoice.MEAN: "The mean of both",
}
# The initial or the typed values of a part's form.
Values = dict[str, Any]


class Preset(NamedTuple):
    label: str
    parts: list[Values]


PRESETS = {
    "baselines": Preset(KINDS[Kind.BASELINES], [{"kind": Kind.BASELINES, "points": 1}]),
    "cutoffs": Preset("A grade for each cutoff reached", [{"kind": Kind.STEPS}]),
    "both": Preset(
        "Cutoffs on both boards",
        [
            {"kind": Kind.STEPS, "name": "Public", "board": BoardChoice.PUBLIC},
            {"kind": Kind.STEPS, "name": "Private"},
        ],
    ),
    "line": Preset(
        "Evenly from a baseline up to the winner",
        [{"kind": Kind.LINEAR, "points": 10, "full_score": BEST}],
    ),
    "rank": Preset(
        "A pass mark, and more by rank",
        [
            {"kind": Kind.STEPS, "name": "Pass mark"},
            {"kind": Kind.RANK, "name": "Rank", "points": 5},
        ],
    ),
    "checkpoint": Preset(
        "A checkpoint, cutoffs, and a bonus up to the class's best",
        [
            {"kind": Kind.STEPS, "name": "Checkpoint", "board": BoardChoice.PUBLIC, "timed": True},
            {"kind": Kind.STEPS, "name": "Cutoffs", "interpolate": True},
            {"kind": Kind.LINEAR, "name": "Bonus", "points": 5, "full_score": BEST},
        ],
    ),
    "report": Preset("A report, marked by staff", [{"kind": Kind.MARKED, "name": "Report"}]),
}


def _as_typed(value: Any) -> Any:
    return wording.number(value) if type(value) in (int, float) else value


def values_of(part: SchemePart) -> Values:
    values = {name: _as_typed(value) for name, value in asdict(part).items()}
    for row, (score, points) in enumerate(values.pop("steps")):
        values |= {f"score_{row}": _as_typed(score), f"points_{row}": _as_typed(points)}
    return values | {"id": part.id, "every": part.baselines is None}


class _Score(forms.CharField):
    """A number, a baseline's name, or “best”. The page offers the names as a list."""

    def __init__(self, names: Sequence[str], **options: Any) -> None:
        widget = forms.TextInput({"list": "score-names", "autocomplete": "off"})
        super().__init__(widget=widget, **options)
        self.names = names

    def clean(self, value: Any) -> Target:
        text = str(super().clean(value))
        try:
            return text if text in self.names else float(text)
        except ValueError:
            return text


class PartForm(forms.Form):
    use_required_attribute = False

    id = forms.IntegerField(
        required=False, min_value=1, max_value=LARGEST_ID, widget=forms.HiddenInput
    )
    kind = forms.ChoiceField(choices=list(KINDS.items()), widget=forms.HiddenInput)
    name = forms.CharField(
        required=False, max_length=schemes.NAME_LENGTH, label="Name of this part"
    )

    def __init__(self, values: Values, *, names: Sequence[str], **options: Any) -> None:
        """`values` decide which fields there are, also where the form is bound."""
        self.of_kind = kind = Kind(values["kind"])
        super().__init__(initial={"baselines": names, **values}, **options)
        self.title, self.values, self.rows = KINDS[kind], values, 0
        if kind in POINTS_LABELS:
            self.fields["points"] = forms.FloatField(label=POINTS_LABELS[kind])
        self._add_own_fields(names)
        if kind == Kind.MARKED and values.get("base_points") in (None, "", "0"):
            return
        self.fields["base_points"] = forms.FloatField(
            label="Points for any score at all", required=kind == Kind.ANY_SCORE
        )
        self.fields["board"] = forms.ChoiceField(label="Scores from", choices=list(BOARDS.items()))
        self.fields["at"] = LocalDateTimeField(
            label="Or from a checkpoint",
            required=bool(values.get("timed")),
            help_text="The public board as it stood at this time.",
        )
        # A preset's checkpoint without its time would be taken for the board at the close.
        self.fields["timed"] = forms.BooleanField(required=False, widget=forms.HiddenInput)

    def _add_own_fields(self, names: Sequence[str]) -> None:
        fields, kind = self.fields, self.of_kind
        if kind == Kind.STEPS:
            rows = range(schemes.MOST_STEPS)
            typed = self.values.get
            filled = [row for row in rows if typed(f"score_{row}") or typed(f"points_{row}")]
            self.rows = min(max(4, max(filled, default=0) + 2), schemes.MOST_STEPS)
            for row in range(self.rows):
                fields[f"score_{row}"] = _Score(names, required=False)
                fields[f"points_{row}"] = forms.FloatField(required=False)
                for name in ("score", "points"):
                    fields[f"{name}_{row}"].widget.attrs["aria-label"] = f"Step {row + 1}: {name}"
            fields["interpolate"] = forms.BooleanField(
                required=False, label="Rise evenly between the steps"
            )
        elif kind == Kind.BASELINES:
            offered = dict.fromkeys([*names, *(self.values.get("baselines") or ())])
            fields["baselines"] = forms.MultipleChoiceField(
                choices=[(name, name) for name in offered],
                widget=forms.CheckboxSelectMultiple,
                required=False,
            )
            if self.values.get("every"):
                fields["every"] = forms.BooleanField(
                    required=False, label="Instead, every baseline, also those added later"
                )
            fields["ties"] = forms.BooleanField(required=False, label="An equal score counts")
        elif kind == Kind.LINEAR:
            fields["zero_score"] = _Score(
                names, label="Score for no points", help_text="Or a baseline's name."
            )
            fields["full_score"] = _Score(
                names,
                label="Score for full points",
                help_text="Or a name, or best for the winner's.",
            )
        elif kind == Kind.RANK:
            fields["last_points"] = forms.FloatField(label="Points for the last", required=False)

    def step_rows(self) -> list[tuple[forms.BoundField, forms.BoundField]]:
        return [(self[f"score_{row}"], self[f"points_{row}"]) for row in range(self.rows)]

    def plain_fields(self) -> list[forms.BoundField]:
        in_rows = {field.name for row in self.step_rows() for field in row}
        return [field for field in self.visible_fields() if field.name not in in_rows]

    def clean(self) -> None:
        given, steps = self.cleaned_data, []
        for row in range(self.rows):
            score, points = given.pop(f"score_{row}", ""), given.pop(f"points_{row}", None)
            if (score == "") != (points is None):
                self.add_error(None, f"Step {row + 1} needs both a score and its points.")
            elif points is not None:
                steps.append((score, points))
        given.pop("timed", None)
        given["steps"] = tuple(steps)
        if self.of_kind == Kind.BASELINES:
            given["baselines"] = (
                None if given.pop("every", False) else (*given.get("baselines", ()),)
            )

    def part(self) -> SchemePart:
        given = {name: value for name, value in self.cleaned_data.items() if value is not None}
        given["kind"] = self.of_kind
        part = SchemePart(**given)
        return replace(part, board=BoardChoice(part.board))


class SchemeEditor:
    """One form for each part. A preview is a GET, so the input survives paging through it."""

    def __init__(self, sent: QueryDict, *, saved: Scheme | None, names: Sequence[str]) -> None:
        self.names, self.sent, self.errors = names, sent, list[str]()
        self.checkpoints = {part.id: part.at for part in saved.parts} if saved else {}
        parts = self._sent_parts()
        rearranged = "add" in sent or "remove" in sent
        self.is_bound = "opened_on" in sent and not rearranged
        self.is_open = "opened_on" in sent or "preset" in sent or saved is None
        if rearranged:
            parts = [one for index, one in enumerate(parts) if str(index) != sent.get("remove")]
            if sent.get("add") in KINDS and len(parts) < schemes.MOST_PARTS:
                parts.append({"kind": sent["add"]})
        elif preset := PRESETS.get(sent.get("preset", "")):
            parts = preset.parts
        elif not self.is_bound:
            parts = [values_of(part) for part in saved.parts] if saved else []
        data = sent if self.is_bound else None
        self.forms = [
            PartForm(values, names=names, prefix=f"p{index}", data=data)
            for index, values in enumerate(parts)
        ]

    def _sent_parts(self) -> list[Values]:
        parts = []
        for prefix in (f"p{index}-" for index in range(schemes.MOST_PARTS)):
            if self.sent.get(f"{prefix}kind") not in KINDS:
                break
            own = [name for name in self.sent if name.startswith(prefix)]
            values: Values = {name.removeprefix(prefix): self.sent[name] for name in own}
            parts.append(values | {"baselines": self.sent.getlist(f"{prefix}baselines")})
        return parts

    def scheme(self) -> Scheme | None:
        """The scheme as it was typed, or None if nothing was sent or a field is invalid."""
        if self.is_bound and all(form.is_valid() for form in self.forms):
            return Scheme(tuple(self._with_seconds(form.part()) for form in self.forms))
        return None

    def _with_seconds(self, part: SchemePart) -> SchemePart:
        """Keep the seconds of a checkpoint set by the API: the page shows only minutes."""
        saved = self.checkpoints.get(part.id)
        is_kept = saved and saved.replace(second=0, microsecond=0) == part.at
        return replace(part, at=saved) if is_kept else part

    def show_refusal(self, refusal: Refused) -> None:
        if isinstance(refusal, RefusedPart):
            form = self.forms[refusal.index]
            form.add_error(refusal.field if refusal.field in form.fields else None, refusal.detail)
        else:
            self.errors.append(refusal.detail)

    def sent_fields(self) -> list[tuple[str, str]]:
        """The editor's input, as hidden fields for other forms that keep this preview."""
        names = [field.html_name for form in self.forms for field in form]
        return [(name, value) for name in names for value in self.sent.getlist(name)]
