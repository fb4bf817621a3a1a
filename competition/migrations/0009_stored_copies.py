"""Stored copies join the line of their original."""

from typing import Any

from django.db import migrations


def _join_lines(apps: Any, editor: Any) -> None:
    def stored(model: str) -> Any:
        return apps.get_model("competition", model).objects.using(editor.connection.alias)

    made = stored("AuditEvent").filter(text__startswith="Copied the competition from ")
    for copy_id in sorted(set(made.values_list("competition", flat=True))):
        split = stored("Split").get(competition=copy_id)
        jobs = stored("Job").filter(competition=copy_id, kind="prepare")
        named = [job.payload["copy_of"] for job in jobs if job.payload.get("copy_of")]
        same_table = stored("Split").filter(source_sha256=split.source_sha256)
        earlier = same_table.filter(competition__lt=copy_id)
        if earlier.filter(competition__in=named).exists():
            earlier = earlier.filter(competition__in=named)
        else:  # Its original is gone, so any earlier one of the same table may be a relative.
            secret = [*split.plan["targets"], *split.plan.get("drop", ())]
            split.disclosed_by_deleted = [{"shown": [], "kept_secret": secret, "tags_shown": True}]
        split.line = split.competition.folder
        split.save(update_fields=["line", "disclosed_by_deleted"])
        lines = list(earlier.exclude(line="").values_list("line", flat=True))
        same_table.filter(line__in=lines).update(line=split.line)
        earlier.update(line=split.line)


class Migration(migrations.Migration):
    dependencies = [("competition", "0008_lines_of_copies")]

    operations = [migrations.RunPython(_join_lines, migrations.RunPython.noop)]
