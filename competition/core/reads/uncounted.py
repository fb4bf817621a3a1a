"""Why a student who uploaded files has no submission that counts."""

from enum import StrEnum
from typing import Literal

from django.db.models import F, QuerySet

from competition.core.rules import attempts
from competition.models import Status, Submission


class Uncounted(StrEnum):
    REJECTED = "all files rejected"
    FAILED = "scoring failed"
    LATE = "submitted late"


def why_uncounted(
    sent: QuerySet[Submission], *, by: Literal["team", "author"]
) -> dict[int, Uncounted]:
    """The reason to show for each team or author if none of their files has counted.

    Practice files give no reason.
    """
    current = sent.filter(evaluations__revision=F("competition__revision"))
    kinds = current.values_list(by, "evaluations__status", "late", "in_late_window").distinct()
    found = [
        (reason, sender)
        for sender, status, late, in_window in kinds
        if (in_window or not late) and (reason := _reason(status, late=late))
    ]
    # Of several reasons, the one that comes last in `Uncounted` is given.
    order = list(Uncounted)
    return {sender: reason for reason, sender in sorted(found, key=lambda f: order.index(f[0]))}


def _reason(status: str, *, late: bool) -> Uncounted | None:
    if status in attempts.COUNTED:
        return Uncounted.LATE if late else None
    return Uncounted.REJECTED if status == Status.REJECTED else Uncounted.FAILED
