"""A copy for next term: what it takes over from the competition that it was made from."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from competition.core.jobs import vault
from competition.core.rules import copies, schedule
from competition.models import Competition
from scoring.splitting import Finding
from scoring.splitting.earlier import EarlierSplit


def inherit(*, original: Competition, copy: Competition) -> None:
    """Give the copy the table, test rows and corrections, so that it outlives the original."""
    revision = schedule.revision(original)
    with ExitStack() as stack:

        def hidden(folder: str, name: str) -> Path:
            return stack.enter_context(vault.hidden(folder, name))

        # A copy's first answer key already holds corrections, so all its labels are handed on.
        is_copy, first = vault.holds(original, vault.EARLIER), revision.released_folder
        made = Path(stack.enter_context(TemporaryDirectory())) / vault.EARLIER
        EarlierSplit.from_key(
            revision.task,
            solution=hidden(revision.folder, vault.SOLUTION),
            uncorrected=None if is_copy else hidden(first, vault.SOLUTION),
            origin=None if original.split.ready else hidden(first, vault.ORIGIN),
        ).write(made)
        vault.put(f"{copy.folder}/{vault.EARLIER}", made)
    if original.takes_programs and not _test_was_released(original):
        vault.mark_unseen(copy)
    if original.takes_programs and original.split.ready:
        vault.pass_on(vault.TEST, original=original, copy=copy)
    # Last, so that no crash leaves a table that could be split without regard to the earlier split.
    vault.pass_on(vault.SOURCE, original=original, copy=copy)


def inherited(competition: Competition) -> EarlierSplit | None:
    """What every split of a copy must respect."""
    if not vault.holds(competition, vault.EARLIER):
        return None
    with vault.hidden(competition.folder, vault.EARLIER) as path:
        earlier = EarlierSplit.read(path)
    shown = tuple({name for one in copies.disclosed_before(competition) for name in one.shown})
    return replace(earlier, shown=shown, tags_shown=copies.tags_were_shown(competition))


def _test_was_released(competition: Competition) -> bool:
    """By the competition that it was copied from, or by any before that one."""
    return vault.holds(competition, vault.EARLIER) and not vault.holds(competition, vault.UNSEEN)


def findings(competition: Competition) -> Iterator[Finding]:
    if not competition.takes_programs and vault.holds(competition, vault.UNSEEN):
        yield Finding(
            "test_released",
            "This copy would release test rows that only programs have seen. Its original and "
            "that one's other copies have the same rows, and would no longer hide them.",
            "Have students submit programs, unless none of those is to be used again.",
        )
    if competition.takes_programs and _test_was_released(competition):
        yield Finding(
            "test_released",
            "This copy has the test rows that an earlier class could download, so a program "
            "could bring their labels along.",
            "Start a new competition, from rows that no class has had.",
        )
