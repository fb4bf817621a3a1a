"""How the split form changes for a data set that is not a plain table."""

from django import forms

from competition.core.pages.forms.plans import METHODS, PLACED, PlanForm
from scoring import metrics
from scoring.splitting.sources.outline import Outline
from scoring.tables.messages import some

PART_FOLDERS = {
    "keep": "My own split: release the train files, and hide the labels of the test files",
    "pool": "Nothing: put all files together, and split them afresh",
}


def adapt_to_source(form: PlanForm, outline: Outline, *, at_first: bool) -> list[forms.BoundField]:
    """Change the form's fields, and return those that the page has to place."""
    changed: dict[str, forms.Field] = {}
    if outline.names_target:
        changed["target"] = forms.CharField(label="Name of the column to predict", max_length=100)
    if outline.names_target and outline.file_column:
        changed["id_column"] = forms.CharField(
            label="Name of the id column", max_length=100, required=False
        )
    if outline.part_folders:
        changed["part_folders"] = forms.ChoiceField(
            label=f"What do {some(outline.part_folders)} mean?",
            choices=PART_FOLDERS,
            widget=forms.RadioSelect,
            help_text="In your own split, the shares below only divide the test files.",
        )
    elif outline.file_column and not at_first:  # A first look can miss a small folder.
        changed["part_folders"] = forms.ChoiceField(
            label="What do train and test folders mean, if the zip has them?",
            choices={"": "It has none", **PART_FOLDERS},
            required=False,
        )
    if outline.group:
        automatic = {"auto": f"Automatic: by “{outline.group}”"}
        changed["method"] = forms.ChoiceField(
            label=form.fields["method"].label, choices=METHODS | automatic
        )
    for field in changed.values():
        field.show_hidden_initial = form.fields["metric"].show_hidden_initial
    form.fields |= changed
    _leave_out_settled(form, outline)
    asked = {
        "file_column": outline.file_column and not outline.names_target,
        "part_folders": "part_folders" in changed,
        "strip_tags": outline.file_column,
    }
    return [form[name] for name in asked if asked[name]]


def _leave_out_settled(form: PlanForm, outline: Outline) -> None:
    for name, value in outline.settled.items():
        if name in form.fields and name not in PLACED:
            form.initial[name], form.fields[name].disabled = value, True
    if outline.accepts:
        form.fields["metric"].widget.choices = [
            (one.name, one.title) for one in metrics.available() if one.accepts in outline.accepts
        ]
