"""The tables and columns of the recorded facts, which the next migration fills."""

import django.db.models.deletion
import django.db.models.functions.text
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import competition.models.fields


class Migration(migrations.Migration):
    dependencies = [
        ("competition", "0007_causes_and_times"),
    ]

    operations = [
        migrations.RenameModel(
            old_name="Membership",
            new_name="Participant",
        ),
        migrations.CreateModel(
            name="Decision",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("mark", "Mark"),
                            ("comment", "Comment"),
                            ("override", "Override"),
                            ("extension", "Extension"),
                            ("disqualified", "Disqualified"),
                            ("waiver", "Waiver"),
                            ("attempts", "Attempts"),
                        ],
                        max_length=12,
                    ),
                ),
                ("subject", models.CharField(blank=True, max_length=60)),
                ("value", models.JSONField(null=True)),
                ("reason", models.TextField(blank=True)),
                ("edition", models.PositiveIntegerField()),
                ("at", models.DateTimeField()),
                (
                    "actor",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "competition",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="decisions",
                        to="competition.competition",
                    ),
                ),
                (
                    "entry",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="competition.rosterentry",
                    ),
                ),
                (
                    "participant",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="competition.participant",
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="competition.team",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Move",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("joined", "Joined"),
                            ("merged", "Merged"),
                            ("left", "Left"),
                            ("listed", "Listed"),
                            ("dropped", "Dropped"),
                            ("restored", "Restored"),
                            ("to_staff", "To Staff"),
                            ("from_staff", "From Staff"),
                            ("unmatched", "Unmatched"),
                        ],
                        max_length=10,
                    ),
                ),
                ("edition", models.PositiveIntegerField()),
                ("at", models.DateTimeField()),
                (
                    "competition",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="moves",
                        to="competition.competition",
                    ),
                ),
                (
                    "participant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="moves",
                        to="competition.participant",
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="moves",
                        to="competition.team",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Opening",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("earlier_team", models.JSONField(null=True)),
                ("deleted_team", models.JSONField(null=True)),
                ("own_submissions", models.PositiveIntegerField(default=0)),
                ("seen", models.JSONField(default=list)),
                (
                    "competition",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="openings",
                        to="competition.competition",
                    ),
                ),
                (
                    "participant",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="opening",
                        to="competition.participant",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="PointsEdition",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("changes", models.PositiveBigIntegerField(default=1)),
                ("recorded", models.PositiveBigIntegerField(default=0)),
                ("edition", models.PositiveIntegerField(default=0)),
                ("read_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("true_until", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "cause",
                    models.JSONField(encoder=competition.models.fields.StorableJSON, null=True),
                ),
                ("due_at", models.DateTimeField(null=True)),
                ("students", models.PositiveIntegerField(default=0)),
                (
                    "summary",
                    models.JSONField(default=dict, encoder=competition.models.fields.StorableJSON),
                ),
                (
                    "competition",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="points_edition",
                        to="competition.competition",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="RosterVersion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("teams", models.JSONField(default=dict)),
                (
                    "competition",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="roster_version",
                        to="competition.competition",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="StoredPoints",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("student", models.CharField(max_length=30)),
                ("line", models.JSONField(encoder=competition.models.fields.StorableJSON)),
                ("was_final", models.BooleanField(default=False)),
                ("final_points", models.FloatField(null=True)),
                (
                    "causes",
                    models.JSONField(default=list, encoder=competition.models.fields.StorableJSON),
                ),
                (
                    "competition",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="stored_points",
                        to="competition.competition",
                    ),
                ),
            ],
        ),
        migrations.RemoveConstraint(
            model_name="team",
            name="one_team_per_name",
        ),
        migrations.AddField(
            model_name="competition",
            name="edition",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="handin",
            name="edition",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="handin",
            name="sender",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="competition.participant",
            ),
        ),
        migrations.AddField(
            model_name="handin",
            name="sent_in",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="+",
                to="competition.team",
            ),
        ),
        migrations.AddField(
            model_name="participant",
            name="entry",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="participants",
                to="competition.rosterentry",
            ),
        ),
        migrations.AddField(
            model_name="pointschange",
            name="after",
            field=models.FloatField(null=True),
        ),
        migrations.AddField(
            model_name="pointschange",
            name="before",
            field=models.FloatField(null=True),
        ),
        migrations.AddField(
            model_name="pointschange",
            name="student",
            field=models.CharField(blank=True, max_length=30),
        ),
        migrations.AddField(
            model_name="pointschange",
            name="unnamed",
            field=models.CharField(default="a deleted account", max_length=30),
        ),
        migrations.AddField(
            model_name="rosterentry",
            name="matched_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="rosterentry",
            name="replaces",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="competition.rosterentry",
            ),
        ),
        migrations.AddField(
            model_name="submission",
            name="edition",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="submission",
            name="erased",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="submission",
            name="sender",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="competition.participant",
            ),
        ),
        migrations.AddField(
            model_name="submission",
            name="sent_in",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="competition.team",
            ),
        ),
        migrations.AddField(
            model_name="submission",
            name="taken_as",
            field=models.CharField(
                choices=[("on_time", "On Time"), ("late", "Late"), ("practice", "Practice")],
                default="on_time",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="submission",
            name="timing_kept",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="team",
            name="changed_in",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="team",
            name="is_spare",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="team",
            name="merged_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="team",
            name="retired",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="team",
            name="seen_elsewhere",
            field=models.JSONField(default=list),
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
        migrations.AlterField(
            model_name="participant",
            name="competition",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="participants",
                to="competition.competition",
            ),
        ),
        migrations.AlterField(
            model_name="participant",
            name="team",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="participants",
                to="competition.team",
            ),
        ),
        migrations.AlterField(
            model_name="participant",
            name="user",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="participants",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddIndex(
            model_name="pointschange",
            index=models.Index(
                fields=["competition", "student"], name="competition_competi_a46add_idx"
            ),
        ),
        migrations.AddConstraint(
            model_name="team",
            constraint=models.UniqueConstraint(
                django.db.models.functions.text.Lower("name"),
                models.F("competition"),
                condition=models.Q(("retired", False)),
                name="one_team_per_name",
            ),
        ),
        migrations.AddConstraint(
            model_name="storedpoints",
            constraint=models.UniqueConstraint(
                fields=("competition", "student"), name="one_line_of_points"
            ),
        ),
    ]
