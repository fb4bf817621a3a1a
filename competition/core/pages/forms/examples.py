"""The extra fields of the split form for a zip of examples."""

from collections.abc import Sequence

from django import forms

from competition.core.pages.forms.plans import PlanForm
from scoring.tables.messages import some

PART_FOLDERS = {
    "keep": "My own split: release the train files, and hide the labels of the test files",
    "pool": "Nothing: put all files together, and split them afresh",
}


def ask_about_files(
    form: PlanForm, *, from_folders: bool, part_folders: Sequence[str] | None
) -> list[forms.BoundField]:
    """Change the form's fields, and return those that the page has to place.

    `part_folders` are the zip's train and test folders, or None where they are not known.
    """
    changed: dict[str, forms.Field] = {}
    if from_folders:
        changed["target"] = forms.CharField(label="Name of the column to predict", max_length=100)
        changed["id_column"] = forms.CharField(
            label="Name of the id column", max_length=100, required=False
        )
    if part_folders is None:
        changed["part_folders"] = forms.ChoiceField(
            label="What do train and test folders mean, if the zip has them?",
            choices={"": "It has none", **PART_FOLDERS},
            required=False,
        )
    elif part_folders:
        changed["part_folders"] = forms.ChoiceField(
            label=f"What do the folders {some(part_folders)} mean?",
            choices=PART_FOLDERS,
            widget=forms.RadioSelect,
        )
    for field in changed.values():
        field.show_hidden_initial = form.fields["metric"].show_hidden_initial
    form.fields |= changed
    asked = {"file_column": not from_folders, "part_folders": "part_folders" in changed}
    return [*(form[name] for name in asked if asked[name]), form["strip_tags"]]
