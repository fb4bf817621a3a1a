import django.db.models.deletion
from django.db import migrations, models

import competition.models.fields
import competition.models.package_list


class Migration(migrations.Migration):
    dependencies = [
        ("competition", "0004_new_tables"),
    ]

    operations = [
        migrations.AddField(
            model_name="competition",
            name="packages",
            field=models.TextField(
                blank=True,
                default="scipy, scikit-learn, pillow, matplotlib",
                max_length=10000,
                validators=[competition.models.package_list.validate],
            ),
        ),
        migrations.AddField(
            model_name="datafile",
            name="holds_test",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="datafile",
            name="inventory",
            field=models.JSONField(default=list, encoder=competition.models.fields.StorableJSON),
        ),
        migrations.AddField(
            model_name="job",
            name="question",
            field=models.JSONField(encoder=competition.models.fields.StorableJSON, null=True),
        ),
        migrations.AddField(
            model_name="revision",
            name="undefined_metrics",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="runner",
            name="builds",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="split",
            name="disclosed_by_deleted",
            field=models.JSONField(default=list, encoder=competition.models.fields.StorableJSON),
        ),
        migrations.AddField(
            model_name="split",
            name="family",
            field=models.CharField(blank=True, db_index=True, max_length=24),
        ),
        migrations.AlterField(
            model_name="datafile",
            name="status",
            field=models.CharField(
                choices=[
                    ("checking", "Checking"),
                    ("released", "Released"),
                    ("held", "Held"),
                    ("refused", "Refused"),
                ],
                default="checking",
                max_length=10,
            ),
        ),
        migrations.CreateModel(
            name="Environment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("requirements", models.JSONField()),
                ("versions", models.JSONField(default=dict)),
                ("progress", models.FloatField(default=0)),
                ("step", models.CharField(blank=True, max_length=200)),
                (
                    "problems",
                    models.JSONField(default=list, encoder=competition.models.fields.StorableJSON),
                ),
                (
                    "competition",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="competition.competition",
                    ),
                ),
            ],
        ),
    ]
