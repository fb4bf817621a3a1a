"""A debrief keeps its statistics apart from its charts, which a job of their own draws."""

from django.db import migrations, models

import competition.models.fields


class Migration(migrations.Migration):
    dependencies = [
        ("competition", "0011_platform_results"),
    ]

    operations = [
        migrations.AddField(
            model_name="debrief",
            name="statistics",
            field=models.JSONField(encoder=competition.models.fields.StorableJSON, null=True),
        ),
        migrations.AlterField(
            model_name="debrief",
            name="data",
            field=models.JSONField(encoder=competition.models.fields.StorableJSON, null=True),
        ),
        migrations.AlterField(
            model_name="job",
            name="kind",
            field=models.CharField(
                choices=[
                    ("prepare", "Prepare"),
                    ("gate", "Gate"),
                    ("pack", "Pack"),
                    ("check", "Check"),
                    ("rescore", "Rescore"),
                    ("reveal", "Reveal"),
                    ("private_scores", "Private Scores"),
                    ("debrief", "Debrief"),
                    ("charts", "Charts"),
                    ("invite", "Invite"),
                    ("purge", "Purge"),
                    ("members", "Members"),
                    ("grades", "Grades"),
                    ("run", "Run"),
                    ("trial", "Trial"),
                    ("points", "Points"),
                    ("upgrade", "Upgrade"),
                ],
                max_length=20,
            ),
        ),
    ]
