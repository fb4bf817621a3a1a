from django.db import migrations, models

import competition.models.fields


class Migration(migrations.Migration):
    dependencies = [
        ("competition", "0009_stored_copies"),
    ]

    operations = [
        migrations.AddField(
            model_name="job",
            name="question",
            field=models.JSONField(encoder=competition.models.fields.StorableJSON, null=True),
        ),
    ]
