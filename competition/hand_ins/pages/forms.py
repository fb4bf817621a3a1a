"""Handing in, and entering marks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from django import forms
from pydantic import TypeAdapter, ValidationError

from competition.errors import Refused
from competition.grading.reads.marks import Change, Given
from competition.grading.rules.schemes import SchemePart
from competition.hand_ins.reads import marking as hand_ins_marking
from competition.hand_ins.reads.marking import Marking, TeamWork
from competition.http import previews
from competition.http.forms import MultipleUploadField, UploadField

CHANGES = TypeAdapter(list[Change])


class HandInForm(forms.Form):
    files = MultipleUploadField(label="Your files", allow_empty_file=True)  # type: ignore[assignment]


class SheetForm(forms.Form):
    file = UploadField(label="The filled-in sheet")
    encoding = forms.CharField(
        label="Encoding (optional)",
        max_length=40,
        required=False,
        help_text="Only for a CSV that is not Unicode, such as cp1251 or gbk.",
    )


class PreviewedForm(forms.Form):
    changes = forms.CharField(widget=forms.HiddenInput)

    @classmethod
    def carrying(cls, changes: list[Change]) -> "PreviewedForm":
        return cls(initial={"changes": previews.save(CHANGES.dump_json(changes))})

    def clean_changes(self) -> list[Change]:
        try:
            return CHANGES.validate_json(previews.load(self.cleaned_data["changes"]) or b"")
        except ValidationError:
            raise forms.ValidationError(
                "This preview has expired. Upload the sheet again."
            ) from None


@dataclass(frozen=True)
class Cells:
    """One team's inputs for one part."""

    key: str
    part: SchemePart
    points: str
    comment: str
    change: Change | None = None
    problem: str = ""
    # As in `Given`.
    differing: str = ""


@dataclass(frozen=True)
class Line:
    team: TeamWork
    cells: list[Cells]


def _key(team_id: int | str, part: str) -> str:
    """By the part's name, so that an old tab cannot mark another part in its place."""
    return f"{team_id}-{hand_ins_marking.digests(part, Given())[0]}"


def lines(work: Marking, teams: Sequence[TeamWork], sent: Mapping[str, str]) -> list[Line]:
    """The marks as they are stored now, with what was typed over them."""
    return [Line(team, [_cells(team, part, sent) for part in work.parts]) for team in teams]


def _cells(team: TeamWork, part: SchemePart, sent: Mapping[str, str]) -> Cells:
    key, stored = _key(team.due.team_id, part.name), team.marks[part.name]
    points, comment = sent.get(f"points-{key}", ""), sent.get(f"comment-{key}")
    stamp = sent.get(f"stamp-{team.due.team_id}", "")
    try:
        change = hand_ins_marking.change(team, part, points=points, comment=comment, stamp=stamp)
    except Refused as refusal:
        untouched = hand_ins_marking.digests(part.name, Given(comment=comment or ""))[1] in stamp
        return Cells(
            key,
            part,
            points,
            stored.comment if untouched else comment or "",
            problem=refusal.detail,
        )
    if change is None:
        return Cells(key, part, stored.written, stored.comment, differing=stored.differing)
    problem = ""
    if team.had_other_students(stamp):
        problem = (
            f"This team has changed since you opened the page. Save again to mark {team.names}."
        )
    elif change.unseen:
        problem = (
            "Somebody has changed this since you opened the page. Save again to replace their "
            f"mark, which is: {stored.told}. {stored.comment}"
        )
    new = change.new
    typed = new.written or (hand_ins_marking.REMOVE if change.sets_points else "")
    return Cells(key, part, typed, new.comment, change, problem)


def stray(shown: Sequence[Line], sent: Mapping[str, str]) -> int:
    """How many marks were sent for a team or a part that is gone."""
    known = {f"points-{cells.key}" for line in shown for cells in line.cells}
    return sum(
        name.startswith("points-") and name not in known and bool(sent[name]) for name in sent
    )
