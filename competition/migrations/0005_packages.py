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
            model_name="runner",
            name="builds",
            field=models.BooleanField(default=False),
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
