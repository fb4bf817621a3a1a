"""How a submission becomes a score. `hooks.kind_of` gives the kind that a competition takes."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from competition.models import Competition, payloads


@dataclass(frozen=True)
class Wording:
    """The words in which the core's pages and messages speak of a kind of submission."""

    # As in “This submission was deleted”. An “s” makes the plural.
    noun: str = "submission"
    # As in “Submit predictions”.
    to_submit: str = "predictions"
    example_file: str = "submission.csv"
    drop_prompt: str = "Drop your predictions here, or choose a file"
    formats: str = "CSV, TSV, Parquet, xlsx or your field’s own form; plain, gzipped or zipped"
    check_passed: str = "This file can be scored."
    # In the rules, after the number of attempts a day.
    cost_of_failure: str = "A rejected file costs none."


@dataclass(frozen=True)
class DraftWait:
    """Why a draft that has been split cannot be launched yet."""

    reason: str
    # It will not end by itself, so the draft counts as invalid and not as preparing.
    has_failed: bool = False


class SubmissionKind:
    """A file of predictions. A subject subclasses it, and names that in `Hooks.submission_kinds`.

    A kind's steps around a split, and the handlers of its runs, are in `core.jobs.hooks`.
    """

    wording = Wording()
    # The test rows stay in the vault. The subject's steps around the split put them there.
    hides_test = False
    # What the kind's own downloads are for, by file name.
    file_purposes: Mapping[str, str] = {}
    # Each submission has a job, its `run`, which puts its predictions into the vault under the
    # submission's path. The evaluation waits for that. A check is a run that is not scored.
    has_runs = False
    # The template of the page about one submission's run.
    run_page = ""

    def run_payload(self, *, path: str, sha256: str, file_name: str) -> payloads.Run:
        """Only for a kind that has runs. Raise `Refused` for a file that it cannot run."""
        raise NotImplementedError

    def unavailable(self) -> str:
        """Why this server cannot score the kind, with the remedy. Empty if it can."""
        return ""

    def draft_wait(self, competition: Competition) -> DraftWait | None:
        return None

    def stalled(self, competition: Competition, *, now: datetime) -> str:
        """For staff: why the competition's waiting runs cannot start. Empty if they can."""
        return ""

    def can_import(self, competition: Competition, library: str) -> bool:
        """Whether the code that makes the predictions can count on this Python library."""
        return True
