"""A split notes the form in which its data set came."""

from typing import Any

from django.db import migrations, models

import competition.models.fields


def outline_zips(apps: Any, schema_editor: Any) -> None:
    splits = apps.get_model("competition", "Split").objects.using(schema_editor.connection.alias)
    for split in splits.only("plan", "columns"):
        if column := split.plan.get("file_column"):
            from_folders = len(split.columns) == 2
            split.outline = {
                "form": "a zip of examples",
                "file_column": column,
                "names_target": from_folders,
            }
            split.save(update_fields=["outline"])


class Migration(migrations.Migration):
    dependencies = [
        ("competition", "0012_debrief_statistics"),
    ]

    operations = [
        migrations.AddField(
            model_name="split",
            name="outline",
            field=models.JSONField(default=dict, encoder=competition.models.fields.StorableJSON),
        ),
        migrations.RunPython(outline_zips, migrations.RunPython.noop),
    ]
