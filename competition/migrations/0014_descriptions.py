"""Organizers' descriptions of files and columns."""

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("competition", "0013_split_outline"),
    ]

    operations = [
        migrations.CreateModel(
            name="Description",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "subject",
                    models.CharField(
                        choices=[("file", "File"), ("column", "Column")], max_length=6
                    ),
                ),
                ("name", models.TextField()),
                ("text", models.TextField(max_length=1000)),
                (
                    "competition",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="descriptions",
                        to="competition.competition",
                    ),
                ),
            ],
        ),
    ]
