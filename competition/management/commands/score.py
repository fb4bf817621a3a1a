"""Score a submission against a solution file, as the boards would. It needs no server."""

import json
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError, CommandParser

from competition.management import metric_options
from scoring import InvalidFile, load_solution, metrics
from scoring.metrics.ranking import round_score

# The options of a plan that `load_solution` takes.
READING = (
    "id_column",
    "encoding",
    "missing",
    "runs",
    "pixel_order",
    "any_form",
    "query",
    "weight",
    "lines",
    "terms",
    "offset",
)


class Command(BaseCommand):
    help = __doc__
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("submission", type=Path)
        parser.add_argument("--solution", type=Path, required=True)
        metric_options.add_arguments(parser, READING)
        parser.add_argument("--target", action="append", help="by default, all other columns")

    def handle(self, *, submission: Path, solution: Path, **options: Any) -> None:
        train = solution.with_name("train.csv")
        try:
            key = load_solution(
                solution,
                options["metric"],
                targets=options["target"],
                train=train if train.exists() else None,
                **metric_options.given_values(options, [*READING, *metrics.all_parameters()]),
            )
            predicted = key.checker.read(submission, max_bytes=settings.MAX_SUBMISSION_BYTES)
            scores = {part: key.part(part).score(predicted) for part in ("public", "private")}
        except (InvalidFile, OSError) as error:
            raise CommandError(error) from error
        self.stdout.write(json.dumps({part: round_score(x) for part, x in scores.items()}))
