"""Keeping the test rows secret among an original competition and its copies.

They form a family: an original, its copies, and their copies. All have the same test rows, so the
scores, solution or files of one could give away the hidden labels of another.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from django.db.models import Q, QuerySet

from competition.core import hooks
from competition.core.rules import schedule
from competition.errors import Forbidden
from competition.models import Competition, DataFile, Phase
from scoring.leaks.findings import Finding
from scoring.splitting.examples import FILE
from scoring.tables.messages import some
from scoring.tasks.task import Task


@dataclass(frozen=True)
class Disclosure:
    """What one class was given of the test rows. Columns are named as in the organizer's table."""

    shown: list[str]
    # Attached files were checked for the hidden columns only, so they may hold any other.
    kept_secret: list[str]
    tags_shown: bool


def others_in_family(competition: Competition) -> QuerySet[Competition]:
    if not competition.split.family:
        return Competition.objects.none()
    family = Competition.objects.filter(split__family=competition.split.family)
    return family.exclude(pk=competition.pk).exclude(phase=Phase.DELETED).order_by("pk")


def _unrevealed_copy(competition: Competition, *, for_staff: bool = False) -> str | None:
    """For a revealed competition: a sentence about its unrevealed copies, if it has any."""
    if not schedule.is_revealed(competition):
        return None
    copies = others_in_family(competition).filter(revealed_at=None)
    if slugs := list(copies.values_list("slug", flat=True)):
        which = f" ({', '.join(slugs)})" if for_staff else ""
        until = "revealed or deleted" if for_staff else "revealed"
    elif _is_uploaded_again(competition):
        which, until = "", "revealed"
    else:
        return None
    return f"A copy of this competition{which} has the same test rows, and is not {until} yet."


def _is_uploaded_again(competition: Competition) -> bool:
    """Whether an unrevealed competition has the same solution file, and so its private rows."""
    same = Q(split__ready=True, split__source_sha256=competition.split.source_sha256)
    running = Competition.objects.filter(same, phase=Phase.LAUNCHED, revealed_at=None)
    return competition.split.ready and running.exists()


def practice_refusal(competition: Competition, *, for_staff: bool = False) -> str | None:
    """Why practice after the reveal is closed, or None if it is open.

    From a file's two scores here and its public score in a copy, one can compute its private score
    in the copy.
    """
    reason = _unrevealed_copy(competition, for_staff=for_staff)
    return (
        reason and f"Practice is closed. {reason} A score here would give away its private scores."
    )


def require_solution_open(competition: Competition) -> None:
    if reason := _unrevealed_copy(competition, for_staff=True):
        raise Forbidden(f"The solution is sealed again. {reason}")


def disclosures(competition: Competition) -> list[Disclosure]:
    """The disclosures of the competition, if launched, and of its family's deleted competitions."""
    remembered = [Disclosure(**stored) for stored in competition.split.disclosed_by_deleted]
    if competition.phase != Phase.LAUNCHED:
        return remembered
    # Not `Revision.task`: one whose metric's plug-in is gone must still be deletable.
    split, task = competition.split, Task.from_json(schedule.revision(competition).task_json)
    is_zip, is_released = (
        bool(split.plan.get("file_column")),
        not hooks.kind_of(competition).hides_test,
    )
    fresh = {FILE} if is_zip else set()
    if not (task.key or split.plan.get("keep_ids")):
        fresh.add(task.id_column)
    released = {column.name for column in split.totals.columns} - {*task.hidden_columns, *fresh}
    shown = released if is_released else set()
    has_attached = competition.files.filter(kind=DataFile.Kind.ATTACHED).exists()
    secret = {*task.hidden_columns, *(set() if has_attached else set(split.columns) - shown)}
    tags_shown = (is_zip or split.ready) and is_released and not split.plan.get("strip_tags")
    return [*remembered, Disclosure(sorted(shown), sorted(secret), tags_shown)]


def disclosed_before(competition: Competition) -> list[Disclosure]:
    """The disclosures of the whole family, for a competition that has not been launched."""
    family = [competition, *others_in_family(competition)]
    return [disclosure for member in family for disclosure in disclosures(member)]


def tags_were_shown(competition: Competition) -> bool:
    return any(one.tags_shown for one in disclosed_before(competition))


def findings(draft: Competition) -> Iterator[Finding]:
    """The draft's findings that come from its family.

    They are computed each time, since another competition may be launched after the draft is made.
    """
    before, targets = disclosed_before(draft), schedule.revision(draft).task.targets
    if known := [name for name in targets if any(name not in one.kept_secret for one in before)]:
        is_sure = any(name in one.shown for name in known for one in before)
        how = "could download" if is_sure else "had files that were never checked for"
        yield Finding(
            "target_released",
            f"An earlier class {how} {some(known)} of these test rows, so its students may have "
            "every answer.",
            "Choose the earlier target, or start anew from rows that no class has had.",
        )
    running = others_in_family(draft).filter(phase=Phase.LAUNCHED, revealed_at=None)
    if not draft.split.ready and (slugs := list(running.values_list("slug", flat=True))):
        yield Finding(
            "test_in_use",
            f"The same test rows are in use in {some(slugs)}, split otherwise. Whoever takes part "
            "in both sees scores of private rows.",
            "Wait for its reveal, or let both classes join one competition.",
        )
