"""Split a labelled table, or a data set in another form, into released files and solution.csv."""

import secrets
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError, CommandParser

from competition.management import metric_options
from scoring import metrics, splitting
from scoring.metrics import Params
from scoring.splitting import Plan, split_groups
from scoring.splitting.examples import ZIPS
from scoring.splitting.plan import OPTIONS
from scoring.tables.errors import InvalidFile
from scoring.tasks import lines

HIDDEN = ("solution.csv", "origin.csv")


class Command(BaseCommand):
    help = __doc__
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("table", type=Path)
        parser.add_argument("--target", action="append", default=[], help="repeat for several")
        parser.add_argument("--out", type=Path, required=True)
        metric_options.add_arguments(parser, OPTIONS)
        parser.add_argument(
            "--shares",
            type=float,
            nargs=3,
            default=Plan.shares,
            metavar=("TRAIN", "PUBLIC", "PRIVATE"),
        )
        parser.add_argument("--seed", type=int, help="repeats a split; keep it secret")

    def handle(self, *, table: Path, out: Path, seed: int | None, **options: Any) -> None:
        _require_absent(out, (*splitting.RELEASED, *HIDDEN))
        try:
            plan = Plan(
                targets=options["target"],
                metric=options["metric"],
                params=Params(**metric_options.given_values(options, metrics.all_parameters())),
                shares=options["shares"],
                **metric_options.given_values(options, OPTIONS),
            )
            # Which files there will be is known only afterwards. Beside `out`, moving them is free.
            near = next(folder for folder in (out, *out.absolute().parents) if folder.is_dir())
            with TemporaryDirectory(dir=near, prefix=".split-") as scratch:
                made = splitting.split(
                    table,
                    plan,
                    out=Path(scratch),
                    seed=secrets.randbits(128) if seed is None else abs(seed),
                    max_bytes=settings.MAX_TABLE_BYTES,
                    progress=self._show_progress,
                )
                names = [path.name for path in Path(scratch).iterdir()]
                _require_absent(out, names)
                out.mkdir(parents=True, exist_ok=True)
                for name in names:
                    Path(scratch, name).rename(out / name)
        except (InvalidFile, OSError) as error:
            raise CommandError(error) from error
        self._describe(made, [name for name in ZIPS if name in names])

    def _show_progress(self, share: float) -> None:
        if self.stderr.isatty():
            self.stderr.write(f"\r{share:4.0%}", style_func=str, ending="\n" if share == 1 else "")

    def _describe(self, made: splitting.Split, zips: list[str]) -> None:
        report = made.report
        if made.summary:
            self.stdout.write(f"The upload has {made.summary}.")
        parts = ", ".join(f"{part.rows:,} {part.name}" for part in report.parts)
        self.stdout.write(f"Rows: {parts}; {report.left_out:,} left out for a missing target.")
        for sentence in made.task.stated_params():
            self.stdout.write(sentence)
        for finding in report.findings:
            self.stdout.write(f"Leak check: {finding.text} {finding.remedy}")
        hidden = HIDDEN if report.drawn_by == "rows" else (*HIDDEN, split_groups.FILE)
        released = [*splitting.RELEASED, *[lines.SAMPLE] * made.task.lines, *zips]
        released += [*made.train_files, *made.test_files]
        self.stdout.write(f"Release {', '.join(released)}. Keep {' and '.join(hidden)}.")


def _require_absent(out: Path, names: Iterable[str]) -> None:
    """Such a file may be the table itself, or the only key to files that students already have."""
    for name in names:
        if (out / name).exists():
            raise CommandError(f"{out / name} exists. Remove it, or choose another --out.")
