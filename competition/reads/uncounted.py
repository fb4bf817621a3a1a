"""Files that were sent, and yet leave a student without a submission."""

from enum import StrEnum
from typing import Literal

from django.db.models import F, QuerySet

from competition.models import Status, Submission
from competition.rules import attempts


class Uncounted(StrEnum):
    REJECTED = "all files rejected"
    FAILED = "scoring failed"
    LATE = "submitted late"


def why_uncounted(
    sent: QuerySet[Submission], *, by: Literal["team", "author"]
) -> dict[int, Uncounted]:
    """The reason to give for each team or author, should none of their files have counted.

    Practice is no reason.
    """
    current = sent.annotate(revision=F("evaluations__revision"), status=F("evaluations__status"))
    current = current.filter(revision=F("competition__revision"))
    for_points = current.exclude(late=True, in_late_window=False)
    files = {
        Uncounted.REJECTED: for_points.filter(status=Status.REJECTED),
        Uncounted.FAILED: for_points.filter(status=Status.FAILED),
        Uncounted.LATE: for_points.filter(status__in=attempts.COUNTED, late=True),
    }
    # A later reason replaces an earlier one.
    return {
        sender: reason
        for reason, found in files.items()
        for sender in found.values_list(by, flat=True).distinct()
    }
