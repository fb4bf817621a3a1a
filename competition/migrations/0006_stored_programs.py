"""Competitions that already take programs keep the server's Python, so they have no list."""

from typing import Any

from django.db import migrations


def _clear_lists(apps: Any, editor: Any) -> None:
    stored = apps.get_model("competition", "Competition").objects.using(editor.connection.alias)
    stored.filter(takes="code").update(packages="")


class Migration(migrations.Migration):
    dependencies = [("competition", "0005_packages")]

    operations = [migrations.RunPython(_clear_lists, migrations.RunPython.noop)]
