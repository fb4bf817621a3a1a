"""Where programs meet the core: the kind of submission, and the hooks for its settings."""

from collections.abc import Collection, Iterator
from datetime import datetime

from django import forms
from django.db.models import QuerySet

from competition.access import Seat
from competition.core.hooks import AttentionItem, Hooks, LossText
from competition.core.kinds import DraftWait, SubmissionKind, Wording
from competition.core.reads.lost_files import FROM_BACKUP, NO_SCORES
from competition.core.rules import downloads
from competition.models import Competition, Submission, User, package_list, payloads
from competition.models.competitions import Takes
from competition.programs.actions import erasure, installing
from competition.programs.rules import availability, environments, file_names

# The settings that matter only where students submit programs.
RUN_SETTINGS = ("run_seconds", "run_memory_mb", "packages")


class Program(SubmissionKind):
    wording = Wording(
        noun="program",
        to_submit="a program",
        example_file="main.py",
        drop_prompt="Drop your program here, or choose a file",
        formats="A .py file, a notebook, or a zip with main.py",
        check_passed="This program passes its trial.",
        cost_of_failure=(
            "A program that fails its trial costs none. "
            "One that fails on the hidden rows costs one."
        ),
    )
    hides_test = True
    file_purposes = {
        file_names.TRIAL_ZIP: (
            "What your program finds in input/ in its trial, with rows held out of train."
        )
    }
    has_runs = True
    run_page = "programs/run.html"

    def run_payload(self, *, path: str, sha256: str, file_name: str) -> payloads.Program:
        return payloads.Program(path=path, sha256=sha256, suffix=file_names.suffix(file_name))

    def unavailable(self) -> str:
        return availability.unavailable()

    def draft_wait(self, competition: Competition) -> DraftWait | None:
        stage = environments.stage(availability.environment(competition))
        if stage == environments.Stage.FAILED:
            return DraftWait(availability.packages_failure(competition), has_failed=True)
        if stage == environments.Stage.INSTALLING:
            return DraftWait("The packages for programs are being installed.")
        return None

    def stalled(self, competition: Competition, *, now: datetime) -> str:
        return availability.stalled(competition, now=now)

    def can_import(self, competition: Competition, library: str) -> bool:
        return environments.has_package(competition, library)


class ProgramHooks(Hooks):
    submission_kinds = {Takes.CODE.value: Program()}
    settings_at_creation = ("takes", *RUN_SETTINGS)

    def adapt_settings_form(self, form: forms.Form, competition: Competition) -> None:
        fields = form.fields
        for name in fields.keys() & {"takes", *RUN_SETTINGS}:
            if name != "takes" and "takes" not in fields and not competition.takes_programs:
                del fields[name]
            elif form.is_bound and form.add_prefix(name) not in form.data:
                fields[name].disabled = True  # It keeps its value.
        if packages := fields.get("packages"):
            packages.widget.attrs |= {"rows": 2, "spellcheck": "false", "autocapitalize": "none"}
            packages.help_text = environments.why_not_from_list(competition) or packages.help_text
        if "takes" not in fields or competition.takes_programs:
            return
        if reason := availability.unavailable():
            fields["takes"].disabled, fields["takes"].help_text = True, reason
            for name in RUN_SETTINGS:
                fields.pop(name, None)

    def competition_created(self, competition: Competition) -> None:
        installing.match_package_list(competition)

    def settings_changed(self, seat: Seat, *, changed: Collection[str]) -> None:
        if "packages" in changed or (
            "takes" in changed and not environments.keeps_server_python(seat.competition)
        ):
            installing.match_package_list(seat.competition)

    def settings_of_copy(self, source: Competition, *, closes_at: datetime) -> dict[str, object]:
        if environments.keeps_server_python(source):
            return {"packages": package_list.DEFAULT}
        return {}

    def attention(self, seat: Seat, *, now: datetime) -> Iterator[AttentionItem]:
        if not seat.competition.takes_programs:
            return
        if reason := availability.stalled(seat.competition, now=now):
            yield AttentionItem(f"Submitted programs wait. {reason}", "manage", is_urgent=True)
        elif reason := availability.packages_failure(seat.competition):
            yield AttentionItem(reason, "manage", is_urgent=True)

    def loss_texts(self, competition: Competition) -> dict[str, LossText]:
        """For the tables that only the programs of a ready split get. They are no downloads."""
        if competition.revision is None:
            return {}
        folder = competition.revision.released_folder
        return {
            f"files/{folder}/{name}": LossText(f"{name} for programs", NO_SCORES, FROM_BACKUP)
            for name in (downloads.TRAIN, "folds.csv")
            if not competition.files.filter(path=f"{folder}/{name}").exists()
        }

    def erase_account(self, user: User, *, submissions: QuerySet[Submission]) -> None:
        erasure.erase_programs(submissions)
