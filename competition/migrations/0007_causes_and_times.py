"""Facts that were read from stored sentences get columns of their own."""

from typing import Any

from django.db import migrations, models

CAUSES = {
    "The server has lost a file that it needs": "lost_file",
    "Copy it from a backup to the same place": "lost_file",
    "The server could not run programs": "not_run",
    "too busy or out of memory": "starved",
    "The server could not score this file": "gave_up",
    "The server could not finish this": "gave_up",
    "The server's disk has no room": "gave_up",
}
TIMES = {"launched_at": "Launched the competition.", "reveal_released_at": "Released the reveal."}
UNCHECKED = "It could not be checked for the answers."


def _rows(apps: Any, editor: Any, model: str) -> Any:
    # A backup migrates a second database, so the default one is not always meant.
    return apps.get_model("competition", model).objects.using(editor.connection.alias)


def name_causes(apps: Any, editor: Any) -> None:
    for model in ("Evaluation", "Job"):
        failed = _rows(apps, editor, model).filter(status="failed")
        for pk, problems in list(failed.values_list("pk", "problems")):
            said = problems[0] if problems else ""
            cause = next((cause for words, cause in CAUSES.items() if words in said), "")
            failed.filter(pk=pk).update(cause=cause)
    _rows(apps, editor, "DataFile").filter(problems__0=UNCHECKED).update(check_failed=True)


def note_times(apps: Any, editor: Any) -> None:
    events = _rows(apps, editor, "AuditEvent").filter(competition=models.OuterRef("pk"))
    first = {
        field: models.Subquery(events.filter(text=text).order_by("pk").values("created_at")[:1])
        for field, text in TIMES.items()
    }
    _rows(apps, editor, "Competition").update(**first)


class Migration(migrations.Migration):
    dependencies = [
        ("competition", "0006_convert_data"),
    ]

    operations = [
        migrations.AddField(
            model_name="competition",
            name="launched_at",
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="competition",
            name="reveal_released_at",
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="datafile",
            name="check_failed",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="evaluation",
            name="cause",
            field=models.CharField(
                blank=True,
                choices=[
                    ("lost_file", "Lost File"),
                    ("not_run", "Not Run"),
                    ("starved", "Starved"),
                    ("gave_up", "Gave Up"),
                ],
                default="",
                max_length=20,
            ),
        ),
        migrations.AddField(
            model_name="job",
            name="cause",
            field=models.CharField(
                blank=True,
                choices=[
                    ("lost_file", "Lost File"),
                    ("not_run", "Not Run"),
                    ("starved", "Starved"),
                    ("gave_up", "Gave Up"),
                ],
                default="",
                max_length=20,
            ),
        ),
        migrations.RunPython(name_causes),
        migrations.RunPython(note_times),
    ]
