"""Forms to apply a class list, to match an account, and to move a competition into a course."""

from collections.abc import Mapping, Sequence
from typing import Any

from django import forms

from competition.core.pages.forms.settings import organized_courses
from competition.core.reads.students import Student
from competition.core.rules import schedule
from competition.courses.rules.roster_changes import Changes
from competition.http.forms import EditForm
from competition.models import Competition, Course, User
from competition.owners import owner_of
from scoring.tables.messages import some


def _as_choice(competition: Competition) -> tuple[str, str]:
    teams = f"teams so far by {'the roster' if competition.teams_fixed else 'the students'}"
    if schedule.is_revealed(competition):
        teams = "revealed, so final points can change"
    return competition.slug, f"{competition.title} ({teams})"


class ApplyForm(EditForm):
    SETTINGS = ("roster_only", "teams_fixed")

    competitions = forms.MultipleChoiceField(
        required=False,
        widget=forms.CheckboxSelectMultiple,
        label="The list's teams and the settings below apply to",
        help_text="And to competitions that you add later. The others keep their teams.",
    )
    roster_only = forms.BooleanField(
        required=False,
        label="Admit only students on the roster",
        help_text="The join code stops working. Whoever has joined with it stays.",
    )
    teams_fixed = forms.BooleanField(
        required=False,
        label="The roster sets the teams",
        help_text="Students cannot merge or leave. A file counts for the team that has the most "
        "of the students whose work it is.",
    )
    allow_drops = forms.BooleanField(required=False)
    allow_losses = forms.BooleanField(
        required=False, label="Yes, change what counts for these students"
    )

    def __init__(self, course: Course, plan: Changes, **options: Any) -> None:
        initial = {"roster_only": plan.roster_only, "teams_fixed": plan.teams_fixed}
        scope = {"competitions": [competition.slug for competition in plan.applies_to]}
        super().__init__(initial={**initial, **scope}, **options)
        choosable = owner_of(course).choosable(course.competitions.order_by("closes_at", "pk"))
        offered = [_as_choice(one) for one in choosable]
        self.fields["competitions"].choices = offered  # type: ignore[attr-defined]
        if not offered:
            del self.fields["competitions"]
        for name in self.SETTINGS:
            on = [one.slug for one in plan.applies_to if getattr(one, name)]
            if on and not initial[name]:
                field = self.fields[name]
                field.help_text = f"{field.help_text} Unticked, it stays on in {some(on)}."
        self.fields["allow_drops"].label = f"Yes, drop {len(plan.dropped):,} students"
        if not plan.drops_most:
            del self.fields["allow_drops"]
        if not plan.team_sizes:
            del self.fields["teams_fixed"]
        if not plan.losses:
            self.fields["allow_losses"].widget = forms.HiddenInput()

    def choices(self) -> dict[str, Any]:
        """A setting that was left alone stays as each competition has it."""
        kept = {*self.changed_data, "allow_drops", "allow_losses"}
        return {name: value for name, value in self.cleaned_data.items() if name in kept}

    def ask_again(self, plan: Changes) -> None:
        """Clear `allow_losses`: it confirmed the losses of the previous preview only."""
        self.data = self.data.copy()  # type: ignore[attr-defined]
        self.data.pop("allow_losses", None)
        widget = forms.CheckboxInput if plan.losses else forms.HiddenInput
        self.fields["allow_losses"].widget = widget()

    @classmethod
    def carried_over(cls, course: Course, plan: Changes, data: Mapping[str, Any]) -> "ApplyForm":
        """The form after the file is read anew. Settings stay as ticked; confirmations do not."""
        scope = [competition.slug for competition in plan.applies_to]
        kept: dict[str, Any] = {"competitions": scope, "initial-competitions": scope}
        for name in cls.SETTINGS:
            shown = data.get(f"initial-{name}")
            kept[f"initial-{name}"] = shown or str(getattr(plan, name))
            kept[name] = data.get(name, "") if shown else getattr(plan, name)
        return cls(course, plan, data=kept)


class MoveForm(forms.Form):
    def __init__(self, user: User, **options: Any) -> None:
        super().__init__(**options)
        self.has_courses = bool(choices := organized_courses(user))
        self.fields["course"] = forms.ChoiceField(choices=choices)


class AssignForm(forms.Form):
    user_id = forms.TypedChoiceField(label="Account", coerce=int)

    def __init__(self, accounts: Sequence[Student], **options: Any) -> None:
        super().__init__(**options)
        choices = [
            (one.user_id, f"{one.username} ({one.team})".removesuffix(" ()")) for one in accounts
        ]
        self.fields["user_id"].choices = [("", "Choose…"), *choices]  # type: ignore[attr-defined]
