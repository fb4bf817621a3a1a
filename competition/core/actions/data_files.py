"""Withdrawing a competition's downloads, and approvals of held files."""

from django.db.models import QuerySet

from competition.infra import dispatch
from competition.models import Competition, DataFile


def withdraw(data_files: QuerySet[DataFile]) -> None:
    """Stop offering the files now, and have them deleted."""
    dispatch.purge(*data_files.values_list("path", flat=True))
    data_files.delete()


def withdraw_archive(competition: Competition) -> None:
    withdraw(competition.files.filter(kind=DataFile.Kind.ARCHIVE))


def forget_approvals(competition: Competition) -> None:
    """Call it when the labels change. The next check holds again what an organizer had released."""
    competition.files.filter(status=DataFile.Status.RELEASED).update(
        problems=[], check_failed=False
    )
