"""How the core calls the subjects without importing them.

A subject subclasses `Hooks` in its own `hooks.py`, overrides the methods that concern it, and is
named in `config/subjects.py`. What only workers need is in `core.jobs.hooks`.
"""

from collections.abc import Collection, Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple, Protocol

from django import forms
from django.conf import settings
from django.db.models import Model, QuerySet
from django.utils.module_loading import import_string

from competition.access import Seat
from competition.core.kinds import SubmissionKind
from competition.models import Competition, Submission, User
from competition.models.change_causes import ChangeCause
from competition.models.competitions import Takes


@dataclass(frozen=True)
class AttentionItem:
    """One line of the staff's list “Needs attention”, and the route of the page that it opens."""

    text: str
    route: str
    # For a hold on points: the button that clears it, and how many students have it.
    button: str = ""
    students: int = 0
    # The code of a hold. An item replaces those of earlier subjects that have the same code.
    hold: str = ""
    # It heads the list.
    is_urgent: bool = False


class LossText(NamedTuple):
    """The texts that staff are shown about a stored file if it is lost."""

    name: str
    effect: str
    remedy: str


class SubmissionFilter(Protocol):
    @property
    def submission_ids(self) -> Collection[int]: ...


@dataclass
class Write:
    """One write of `core.actions.ledger`. Its competition and all the teams are locked."""

    # The locked row. It is reloaded when the write has ended.
    competition: Competition
    cause: ChangeCause
    # Set when the write has ended: it changed only the roster, and moved nobody.
    is_idle: bool = False


class Hooks:
    """Every method does nothing until a subject overrides it."""

    # A model of files that move between teams with their students, as submissions do. It has
    # `competition`, `team`, `path`, `sha256` and the fields of `core.rules.facts.TeamFileFact`.
    team_file_model: type[Model] | None = None
    # By the value of `Competition.takes`.
    submission_kinds: Mapping[str, SubmissionKind] = {}

    # The forms with a competition's settings.

    # The subject's settings that the form for a new competition asks for.
    settings_at_creation: tuple[str, ...] = ()

    def adapt_settings_form(self, form: forms.Form, competition: Competition) -> None:
        """The form has a field for each setting that it offers. Change or remove some."""

    # A competition's settings. Each of these runs in the transaction that stores them.

    def check_settings(
        self, competition: Competition, *, changed: Collection[str], now: datetime
    ) -> None:
        """Raise `Refused` for settings that the subject cannot work with. Nothing is saved yet."""

    def competition_created(self, competition: Competition) -> None:
        """A new draft or a copy has been saved, with its course and its staff."""

    def settings_changed(self, seat: Seat, *, changed: Collection[str]) -> None:
        """These settings have been saved. Raising `Refused` takes the change back."""

    def settings_of_copy(self, source: Competition, *, closes_at: datetime) -> dict[str, object]:
        """The settings in which a copy with this deadline differs from its source."""
        return {}

    def closing_early(self, competition: Competition) -> None:
        """An organizer is about to move the deadline to now."""

    # Writes and background work.

    def around_write(self, write: Write) -> AbstractContextManager[None]:
        """Entered before any fact is added, and left after the derived columns are rebuilt."""
        return nullcontext()

    def start_due_jobs(self, *, now: datetime) -> None:
        """The sweeper calls it once a second."""

    # What staff are shown.

    def attention(self, seat: Seat, *, now: datetime) -> Iterable[AttentionItem]:
        return ()

    def note_on_closing(self, competition: Competition, *, now: datetime) -> str:
        """A sentence for the organizer who is about to close early."""
        return ""

    def loss_texts(self, competition: Competition) -> Mapping[str, LossText]:
        """The texts for the subject's stored files, by location under the data folder."""
        return {}

    def submission_filter(self, seat: Seat, query: Mapping[str, Any]) -> SubmissionFilter | None:
        """The filter that the page's query asks for, on the staff's list of all submissions."""
        return None

    # A person's account.

    def export_account(self, user: User) -> Mapping[str, list[dict[str, Any]]]:
        """Lists for `account.json`. A record's `path` may be an `infra.archives.Member`."""
        return {}

    def why_account_is_needed(self, user: User) -> str | None:
        """Why the account cannot be deleted yet, or None.

        The text ends with a clause such as “Until then,”, which the caller completes.
        """
        return None

    def erase_account(self, user: User, *, submissions: QuerySet[Submission]) -> None:
        """The account is about to be deleted. Nobody else has a share in these submissions."""


@cache
def subjects() -> tuple[Hooks, ...]:
    return tuple(import_string(name)() for name in settings.HOOKS)


def kind_of(competition: Competition) -> SubmissionKind:
    """The kind of submission that a competition takes. This makes no query."""
    return _kind(competition.takes)


@cache
def _kind(takes: str) -> SubmissionKind:
    added = {name: kind for one in subjects() for name, kind in one.submission_kinds.items()}
    return {Takes.PREDICTIONS.value: SubmissionKind(), **added}[takes]


def team_file_models() -> list[type[Model]]:
    return [one.team_file_model for one in subjects() if one.team_file_model]


def file_models() -> list[type[Model]]:
    """The models of all files that teams upload, with `Submission` last."""
    return [*team_file_models(), Submission]
