"""A copy for next term: what it takes over from the competition that it was made from."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from competition.core import hooks
from competition.core.jobs import vault
from competition.core.rules import copies, schedule
from competition.models import Competition
from scoring.splitting.earlier import EarlierSplit


def inherit(*, original: Competition, copy: Competition) -> None:
    """Give the copy the table, test rows and corrections, so that it outlives the original."""
    revision = schedule.revision(original)
    with ExitStack() as stack:

        def hidden(folder: str, name: str) -> Path:
            return stack.enter_context(vault.opened_in(folder, name))

        # A copy's first answer key already holds corrections, so all its labels are handed on.
        is_copy, first = vault.has_file(original, vault.EARLIER), revision.released_folder
        made = Path(stack.enter_context(TemporaryDirectory())) / vault.EARLIER
        EarlierSplit.from_key(
            revision.task,
            solution=hidden(revision.folder, vault.SOLUTION),
            uncorrected=None if is_copy else hidden(first, vault.SOLUTION),
            origin=None if original.split.ready else hidden(first, vault.ORIGIN),
        ).write(made)
        vault.put(f"{copy.folder}/{vault.EARLIER}", made)
    hides_test = hooks.kind_of(original).hides_test
    if hides_test and not was_test_released(original):
        vault.mark_unseen(copy)
    if hides_test and original.split.ready:
        vault.copy_file(vault.TEST, original=original, copy=copy)
    # Last, so that no crash leaves a table that could be split without regard to the earlier split.
    vault.copy_file(vault.SOURCE, original=original, copy=copy)


def inherited(competition: Competition) -> EarlierSplit | None:
    """The original's split, which every split of a copy must respect. None for an original."""
    if not vault.has_file(competition, vault.EARLIER):
        return None
    with vault.opened_in(competition.folder, vault.EARLIER) as path:
        earlier = EarlierSplit.read(path)
    shown = tuple({name for one in copies.disclosed_before(competition) for name in one.shown})
    return replace(earlier, shown=shown, tags_shown=copies.tags_were_shown(competition))


def was_test_released(competition: Competition) -> bool:
    """Whether a copy's original, or any competition before that one, released the test rows."""
    return vault.has_file(competition, vault.EARLIER) and not vault.has_file(
        competition, vault.UNSEEN
    )
