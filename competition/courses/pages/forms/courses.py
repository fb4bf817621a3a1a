"""Forms to create, edit and copy a course."""

from collections.abc import Iterable

from django import forms

from competition.courses.actions import courses
from competition.http.forms import EditForm


class _About(forms.Form):
    title = forms.CharField(max_length=120)
    forum_url = forms.URLField(
        label="Link to the course's forum",
        max_length=500,
        required=False,
        assume_scheme="https",
        help_text="Such as Ed, Piazza or Moodle. You can leave it empty.",
    )


class CourseForm(EditForm, _About):
    def choices(self) -> dict[str, str]:
        return {name: self.cleaned_data[name] for name in self.changed_data}


class NewCourseForm(_About):
    slug = forms.SlugField(
        label="Short name",
        max_length=50,
        required=False,
        help_text="For links and commands. Leave it empty to use the title.",
    )

    field_order: Iterable[str] = ("title", "slug")

    def clean_slug(self) -> str:
        return str(
            self.cleaned_data["slug"] or courses.free_slug(self.cleaned_data.get("title", ""))
        )


class CopyForm(NewCourseForm):
    first_deadline = forms.DateField(
        label="Day of the first deadline",
        widget=forms.DateInput({"type": "date"}, format="%Y-%m-%d"),
        help_text="Every other date moves by as many days, and keeps its time of day.",
    )

    field_order = ("title", "slug", "first_deadline")
