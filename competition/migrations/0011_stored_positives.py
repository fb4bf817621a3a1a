"""A stored draft keeps its positive class in a new split, where the rarer one would now be it."""

from typing import Any

from django.db import migrations


def _name_positives(apps: Any, editor: Any) -> None:
    splits = apps.get_model("competition", "Split").objects.using(editor.connection.alias)
    drafts = splits.exclude(competition__phase="launched").exclude(competition__revision=None)
    for split in drafts.select_related("competition__revision"):
        task, params = split.competition.revision.task_json, split.plan.get("params", {})
        positive = task["params"].get("positive")
        is_plain = not positive or positive.casefold() in ("1", "true", "yes")
        if not (is_plain or params.get("positive")) and split.plan["targets"] == task["targets"]:
            split.plan["params"] = {**params, "positive": positive}
            split.save(update_fields=["plan"])


class Migration(migrations.Migration):
    dependencies = [("competition", "0010_questions")]

    operations = [migrations.RunPython(_name_positives, migrations.RunPython.noop)]
