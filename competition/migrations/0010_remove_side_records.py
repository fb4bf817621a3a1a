"""What the facts have replaced."""

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("competition", "0009_convert_to_facts"),
    ]

    operations = [
        migrations.RemoveField(
            model_name="submission",
            name="origin",
        ),
        migrations.RemoveField(
            model_name="handin",
            name="origin",
        ),
        migrations.RemoveField(
            model_name="participant",
            name="belongings",
        ),
        migrations.RemoveField(
            model_name="participant",
            name="former_team",
        ),
        migrations.RemoveField(
            model_name="participant",
            name="formerly_active",
        ),
        migrations.RemoveField(
            model_name="pointschange",
            name="students",
        ),
        migrations.RemoveField(
            model_name="rosterentry",
            name="before_match",
        ),
        migrations.RemoveField(
            model_name="team",
            name="carried",
        ),
        migrations.RemoveField(
            model_name="team",
            name="carried_deleted",
        ),
        migrations.RemoveField(
            model_name="team",
            name="merged_on",
        ),
        migrations.AlterField(
            model_name="handin",
            name="sent_in",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="+",
                to="competition.team",
            ),
        ),
        migrations.AlterField(
            model_name="submission",
            name="sent_in",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="competition.team"
            ),
        ),
        migrations.DeleteModel(
            name="KeptGrade",
        ),
        migrations.DeleteModel(
            name="KeptTeam",
        ),
        migrations.DeleteModel(
            name="Mark",
        ),
        migrations.DeleteModel(
            name="Origin",
        ),
        migrations.DeleteModel(
            name="Override",
        ),
        migrations.DeleteModel(
            name="TeamSnapshot",
        ),
    ]
