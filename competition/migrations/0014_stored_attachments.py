"""Released files stay released. Those refused only as unreadable are checked again."""

from typing import Any

from django.db import migrations
from django.utils import timezone

_UNREADABLE = ("so it cannot be checked for the answers.", "could not be checked for the answers.")


def _stored(apps: Any, editor: Any, model: str) -> Any:
    return apps.get_model("competition", model).objects.using(editor.connection.alias)


def check_unreadable_files(apps: Any, editor: Any) -> None:
    """The old check stopped at the first unreadable member, so answers may stand behind it."""
    files, jobs = _stored(apps, editor, "DataFile"), _stored(apps, editor, "Job")
    refused = files.filter(status="refused").exclude(problems=[])
    unread = [file.pk for file in refused if file.problems[0].endswith(_UNREADABLE)]
    files.filter(pk__in=unread).update(status="checking", problems=[])
    for competition in _stored(apps, editor, "Competition").filter(files__in=unread).distinct():
        is_stuck = competition.phase == "invalid" and competition.split.ready
        if is_stuck:
            competition.phase, competition.problems = "preparing", []
            competition.save(update_fields=["phase", "problems"])
        kind = "prepare" if is_stuck else "gate"
        jobs.create(kind=kind, competition=competition, due_at=timezone.now())


def note_test_files(apps: Any, editor: Any) -> None:
    """Only a worker can open the files, so their names must do until they are next checked."""
    own = _stored(apps, editor, "DataFile").filter(kind="attached", competition__split__ready=True)
    own.filter(name__regex=r"^(.*[^a-z])?test").update(holds_test=True)


class Migration(migrations.Migration):
    dependencies = [("competition", "0013_held_files")]

    operations = [
        migrations.RunPython(check_unreadable_files, migrations.RunPython.noop),
        migrations.RunPython(note_test_files, migrations.RunPython.noop),
    ]
