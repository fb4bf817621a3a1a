from django.db import migrations, models

import competition.models.fields


class Migration(migrations.Migration):
    dependencies = [("competition", "0012_undefined_metrics")]

    operations = [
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
    ]
