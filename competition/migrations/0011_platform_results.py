"""What a platform's columns hold is read back."""

from typing import Any

import django.utils.timezone
from django.db import migrations, models

import competition.models.fields


def await_confirmation(apps: Any, editor: Any) -> None:
    rows = apps.get_model("competition", "Delivery").objects.using(editor.connection.alias)
    rows.filter(state="sent").update(state="unchecked", sent_possible=models.F("possible"))


class Migration(migrations.Migration):
    dependencies = [
        ("competition", "0010_remove_side_records"),
    ]

    operations = [
        migrations.RemoveField(
            model_name="courselink",
            name="busy_rounds",
        ),
        migrations.RemoveField(
            model_name="courselink",
            name="grades_checked_at",
        ),
        migrations.RemoveField(
            model_name="delivery",
            name="answer",
        ),
        migrations.AddField(
            model_name="courselink",
            name="changes_seen",
            field=models.PositiveBigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="courselink",
            name="paused_until",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="courselink",
            name="staff_among_learners",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="delivery",
            name="found_points",
            field=models.FloatField(null=True),
        ),
        migrations.AddField(
            model_name="delivery",
            name="found_possible",
            field=models.FloatField(null=True),
        ),
        migrations.AddField(
            model_name="delivery",
            name="may_replace",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="delivery",
            name="sent_possible",
            field=models.FloatField(null=True),
        ),
        migrations.AddField(
            model_name="lineitem",
            name="busy_rounds",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="lineitem",
            name="due_at",
            field=models.DateTimeField(default=django.utils.timezone.now),
        ),
        migrations.AddField(
            model_name="lineitem",
            name="gone",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="lineitem",
            name="graded_before_rescale",
            field=models.JSONField(encoder=competition.models.fields.StorableJSON, null=True),
        ),
        migrations.AddField(
            model_name="lineitem",
            name="maximum",
            field=models.FloatField(null=True),
        ),
        migrations.AddField(
            model_name="lineitem",
            name="may_rescale",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="lineitem",
            name="shows_results",
            field=models.BooleanField(default=True),
        ),
        migrations.AddField(
            model_name="lineitem",
            name="twins",
            field=models.JSONField(default=dict, encoder=competition.models.fields.StorableJSON),
        ),
        migrations.AlterField(
            model_name="delivery",
            name="state",
            field=models.CharField(
                choices=[
                    ("edited", "edited there"),
                    ("failed", "refused"),
                    ("differs", "different there"),
                    ("held", "held"),
                    ("waiting", "waiting"),
                    ("unchecked", "not confirmed"),
                    ("sent", "sent"),
                ],
                default="waiting",
                max_length=10,
            ),
        ),
        migrations.RunPython(await_confirmation),
    ]
