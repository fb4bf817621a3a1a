"""What 0.2.0 stored, in today's form."""

import hashlib
from typing import Any

from django.db import migrations
from django.utils import timezone

UNREADABLE = ("so it cannot be checked for the answers.", "could not be checked for the answers.")


def _rows(apps: Any, editor: Any, model: str, app: str = "competition") -> Any:
    # A backup migrates a second database, so the default one is not always meant.
    return apps.get_model(app, model).objects.using(editor.connection.alias)


def keep_server_python(apps: Any, editor: Any) -> None:
    """Competitions that already take programs keep the server's Python, so they have no list."""
    _rows(apps, editor, "Competition").filter(takes="code").update(packages="")


def tie_logins_to_issuers(apps: Any, editor: Any) -> None:
    """A campus login was known by its subject alone."""
    logins = _rows(apps, editor, "SocialAccount", "socialaccount")
    for pk, subject, answer in list(logins.values_list("pk", "uid", "extra_data")):
        issuer = answer.get("id_token", {}).get("iss", "")
        logins.filter(pk=pk).update(uid=hashlib.sha256(f"{issuer} {subject}".encode()).hexdigest())


def join_families(apps: Any, editor: Any) -> None:
    """Stored copies join the family of their original."""
    splits = _rows(apps, editor, "Split")
    made = _rows(apps, editor, "AuditEvent").filter(text__startswith="Copied the competition from ")
    for copy_id in sorted(set(made.values_list("competition", flat=True))):
        split = splits.get(competition=copy_id)
        jobs = _rows(apps, editor, "Job").filter(competition=copy_id, kind="prepare")
        named = [job.payload["copy_of"] for job in jobs if job.payload.get("copy_of")]
        same_table = splits.filter(source_sha256=split.source_sha256)
        earlier = same_table.filter(competition__lt=copy_id)
        if earlier.filter(competition__in=named).exists():
            earlier = earlier.filter(competition__in=named)
        else:  # Its original is gone, so any earlier one of the same table may be a relative.
            secret = [*split.plan["targets"], *split.plan.get("drop", ())]
            split.disclosed_by_deleted = [{"shown": [], "kept_secret": secret, "tags_shown": True}]
        split.family = split.competition.folder
        split.save(update_fields=["family", "disclosed_by_deleted"])
        families = list(earlier.exclude(family="").values_list("family", flat=True))
        same_table.filter(family__in=families).update(family=split.family)
        earlier.update(family=split.family)


def name_positive_classes(apps: Any, editor: Any) -> None:
    """A draft keeps its positive class in a new split, where the rarer one would now be it."""
    splits = _rows(apps, editor, "Split")
    drafts = splits.exclude(competition__phase="launched").exclude(competition__revision=None)
    for split in drafts.select_related("competition__revision"):
        task, params = split.competition.revision.task_json, split.plan.get("params", {})
        positive = task["params"].get("positive")
        is_plain = not positive or positive.casefold() in ("1", "true", "yes")
        if not (is_plain or params.get("positive")) and split.plan["targets"] == task["targets"]:
            split.plan["params"] = {**params, "positive": positive}
            split.save(update_fields=["plan"])


def check_unreadable_files(apps: Any, editor: Any) -> None:
    """Files that were refused only as unreadable are checked again. Released ones stay released.

    They are not simply held: the check stopped at the first unreadable member, and answers may
    stand behind it.
    """
    files, jobs = _rows(apps, editor, "DataFile"), _rows(apps, editor, "Job")
    refused = files.filter(status="refused").exclude(problems=[])
    unread = [file.pk for file in refused if file.problems[0].endswith(UNREADABLE)]
    files.filter(pk__in=unread).update(status="checking", problems=[])
    for competition in _rows(apps, editor, "Competition").filter(files__in=unread).distinct():
        is_stuck = competition.phase == "invalid" and competition.split.ready
        if is_stuck:
            competition.phase, competition.problems = "preparing", []
            competition.save(update_fields=["phase", "problems"])
        kind = "prepare" if is_stuck else "gate"
        jobs.create(kind=kind, competition=competition, due_at=timezone.now())


def note_test_files(apps: Any, editor: Any) -> None:
    """Only a worker can open the files, so their names must do until they are next checked."""
    own = _rows(apps, editor, "DataFile").filter(kind="attached", competition__split__ready=True)
    own.filter(name__regex=r"^(.*[^a-z])?test").update(holds_test=True)


class Migration(migrations.Migration):
    dependencies = [
        ("competition", "0005_packages_and_held_files"),
        ("socialaccount", "0006_alter_socialaccount_extra_data"),
    ]

    operations = [
        migrations.RunPython(keep_server_python),
        migrations.RunPython(tie_logins_to_issuers),
        migrations.RunPython(join_families),
        migrations.RunPython(name_positive_classes),
        migrations.RunPython(check_unreadable_files),
        migrations.RunPython(note_test_files),
    ]
