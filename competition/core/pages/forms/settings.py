"""A competition's settings."""

from collections.abc import Collection
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from django import forms
from django.core.validators import MinValueValidator
from django.db.models import TextField
from django.utils import timezone

from competition import access
from competition.core import hooks
from competition.core.actions import drafts
from competition.core.rules import settings
from competition.http.forms import EditForm, LocalDateTimeField
from competition.models import Competition, User
from competition.models.fields import time_zones
from competition.models.settings import SETTINGS, Setting


def _field(setting: Setting) -> forms.Field:
    stored = setting.field
    words: dict[str, Any] = {"label": setting.label, "help_text": setting.help_text}
    if setting.options:
        return forms.ChoiceField(choices=[(text, text) for text in setting.options()], **words)
    if setting.is_time:
        return LocalDateTimeField(required=not stored.blank, **words)
    if isinstance(stored, TextField):
        words["widget"] = forms.Textarea({"rows": 6})
    for limit in stored.validators:
        if isinstance(limit, MinValueValidator):
            words.setdefault("min_value", limit.limit_value)
    field = stored.formfield(**words)
    assert field is not None
    return field


class _Settings(forms.Form):
    """A form for some or all settings. Times are read in the time zone that the form names."""

    def __init__(
        self, competition: Competition, *, only: Collection[str] | None = None, **options: Any
    ) -> None:
        super().__init__(**options)
        fixed = settings.fixed_settings(competition, now=timezone.now())
        for setting in SETTINGS:
            name = setting.name
            # An old tab may still offer what is fixed by now. Its user is told why it stays.
            offered = name not in fixed or self.add_initial_prefix(name) in self.data
            if not offered or (only is not None and name not in only):
                continue
            self.fields[name] = _field(setting)
            value = getattr(competition, name)
            # The form shows minutes. A time that was left alone must not count as changed.
            is_time = isinstance(value, datetime)
            self.initial.setdefault(
                name, value.replace(second=0, microsecond=0) if is_time else value
            )
        for subject in hooks.subjects():
            subject.adapt_settings_form(self, competition)
        self.order_fields([setting.name for setting in SETTINGS])

    def full_clean(self) -> None:
        zone = self.data.get("time_zone")
        with timezone.override(zone if zone in time_zones() else timezone.get_current_timezone()):
            super().full_clean()

    def _among(self, given: Collection[str]) -> dict[str, Any]:
        return {s.name: self.cleaned_data[s.name] for s in SETTINGS if s.name in given}

    def choices(self) -> dict[str, Any]:
        return self._among(self.cleaned_data)


class SettingsForm(EditForm, _Settings):
    def __init__(self, competition: Competition, **options: Any) -> None:
        super().__init__(competition, **options)
        self.stored_zone = competition.zone
        if zone := self.fields.get("time_zone"):
            zone.help_text = (
                "The times in this form that lie ahead are read in it. "
                "Past times, extensions and checkpoints stay the same moments."
            )

    def choices(self) -> dict[str, Any]:
        changed = self._among(self.changed_data)
        if "time_zone" not in changed:
            return changed
        zone, now = ZoneInfo(changed["time_zone"]), timezone.now()
        as_shown = {
            name: moment.astimezone(self.stored_zone).replace(tzinfo=zone)
            for name, moment in self.cleaned_data.items()
            if isinstance(moment, datetime) and moment > now
        }
        return as_shown | changed


class NewCompetitionForm(_Settings):
    slug = forms.SlugField(
        label="Short name",
        max_length=50,
        required=False,
        help_text="For links and commands. Leave it empty to use the title.",
    )

    def offer_courses(self, organizer: User, *, chosen: str) -> None:
        """Add a choice of course, unless the organizer has none."""
        if courses := organized_courses(organizer):
            self.fields["course"] = forms.ChoiceField(
                choices=[("", "None: it stands alone"), *courses],
                initial=chosen,
                required=False,
                help_text="It shares the course's roster and staff.",
            )

    def clean_slug(self) -> str:
        return str(
            self.cleaned_data["slug"] or drafts.free_slug(self.cleaned_data.get("title", ""))
        )


def organized_courses(user: User) -> list[tuple[str, str]]:
    seats = access.course_seats(user)
    return [(seat.course.slug, seat.course.title) for seat in seats if seat.is_organizer]
