"""An organizer's descriptions of files and columns."""

from collections.abc import Mapping

from django.db import transaction

from competition.access import Seat
from competition.core.actions import audit, locks
from competition.core.reads import descriptions
from competition.core.reads.descriptions import COLUMN, FILE, Entry
from competition.errors import Refused
from competition.models import Competition, Description, Role
from scoring.tables.messages import quoted, some


@transaction.atomic
def describe(seat: Seat, *, files: Mapping[str, str], columns: Mapping[str, str]) -> None:
    """Set the texts of the named files and columns. An empty one brings back the default."""
    seat.require(Role.ORGANIZER)
    seat = locks.own_competition(seat)
    competition, told = seat.competition, []
    known = descriptions.entries(competition, withheld=True)
    for subject, given in ((FILE, files), (COLUMN, columns)):
        entries = {entry.name: entry for entry in known if entry.subject == subject}
        if changed := _changes(subject, entries, given):
            _replace(competition, subject, changed)
            told.append(f"the {subject}{'s' * (len(changed) > 1)} {some(list(changed))}")
    if told:
        audit.record(seat, f"Changed the description of {', and of '.join(told)}.")


def _changes(subject: str, entries: dict[str, Entry], given: Mapping[str, str]) -> dict[str, str]:
    field = f"{subject}s"
    if unknown := [name for name in given if name not in entries]:
        others = f" The {field} are {some(list(entries), 10)}." if entries else ""
        raise Refused(f"There is no {subject} named {some(unknown)}.{others}", field=field)
    changed = {}
    for name, typed in given.items():
        text = "\n".join(typed.strip().splitlines())
        if len(text) > Description.LONGEST:
            raise Refused(
                f"The description of {quoted(name)} has {len(text):,} characters, and the limit "
                f"is {Description.LONGEST:,}. Put the rest into the overview.",
                field=field,
            )
        if (own := "" if text == entries[name].default else text) != entries[name].own:
            changed[name] = own
    return changed


def _replace(competition: Competition, subject: str, texts: Mapping[str, str]) -> None:
    competition.descriptions.filter(subject=subject, name__in=list(texts)).delete()
    Description.objects.bulk_create(
        Description(competition=competition, subject=subject, name=name, text=text)
        for name, text in texts.items()
        if text
    )


def copy(*, original: Competition, to: Competition) -> None:
    Description.objects.bulk_create(
        Description(competition=to, subject=one.subject, name=one.name, text=one.text)
        for one in original.descriptions.order_by("pk")
    )
