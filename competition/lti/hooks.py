"""What LTI adds to the core's sweeper, “Needs attention” and account exports."""

from datetime import datetime
from typing import Any

from competition.access import Seat
from competition.core.hooks import AttentionItem, Hooks
from competition.lti.actions import schedule
from competition.lti.reads import columns
from competition.models import User


class LtiHooks(Hooks):
    def start_due_jobs(self, *, now: datetime) -> None:
        schedule.start_due(now=now)

    def attention(self, seat: Seat, *, now: datetime) -> list[AttentionItem]:
        return [
            AttentionItem(text, "gradebook") for text in columns.attention_texts(seat.competition)
        ]

    def export_account(self, user: User) -> dict[str, list[dict[str, Any]]]:
        identities = user.platform_identities.order_by("pk")
        return {"platforms": [{"issuer": one.issuer, "subject": one.subject} for one in identities]}
