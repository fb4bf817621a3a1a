"""What hand-ins add to the core's settings, lists, lost files and account exports."""

from collections.abc import Collection, Iterator
from datetime import datetime
from typing import Any

from competition.access import Seat
from competition.core.hooks import AttentionItem, Hooks, LossText
from competition.core.reads.lost_files import FROM_BACKUP
from competition.core.rules import schedule
from competition.errors import Refused
from competition.hand_ins.reads import receipts
from competition.infra.archives import Member
from competition.models import Competition, HandIn, Phase, User


class HandInHooks(Hooks):
    team_file_model = HandIn

    def check_settings(
        self, competition: Competition, *, changed: Collection[str], now: datetime
    ) -> None:
        until = competition.hand_in_until
        if "hand_in_until" in changed and until and until < (competition.opens_at or now):
            raise Refused("Hand-ins cannot be due before the opening.", field="hand_in_until")

    def settings_of_copy(self, source: Competition, *, closes_at: datetime) -> dict[str, object]:
        until = source.hand_in_until
        return {"hand_in_until": until and closes_at + (until - source.closes_at)}

    def closing_early(self, competition: Competition) -> None:
        """Hand-ins stay due as announced."""
        if competition.hand_in_files and not competition.hand_in_until:
            competition.hand_in_until = competition.closes_at
            competition.save(update_fields=["hand_in_until"])

    def note_on_closing(self, competition: Competition, *, now: datetime) -> str:
        due = competition.hand_in_until or competition.closes_at
        if not (competition.hand_in_files and now < due):
            return ""
        return f"Closing now leaves the hand-ins due on {schedule.format_time(competition, due)}."

    def attention(self, seat: Seat, *, now: datetime) -> Iterator[AttentionItem]:
        if overdue := receipts.count_overdue(seat, now=now):
            yield AttentionItem(f"Teams whose hand-in is overdue: {overdue}.", "hand_ins")

    def loss_texts(self, competition: Competition) -> dict[str, LossText]:
        lost = competition.hand_ins.filter(path__in=competition.lost_files.values("path"))
        return {
            f"files/{file.path}": LossText(
                name=f"{file.name} of “{file.team.name}”",
                effect="It was handed in on "
                f"{schedule.format_time(competition, file.received_at)}. "
                "Nobody can download it. Its receipt and the team's marks stay.",
                remedy=f"{FROM_BACKUP} Or, if it is the version that counts, have the team hand in "
                "the very same file, which works after the deadline too.",
            )
            for file in lost.select_related("team")
        }

    def export_account(self, user: User) -> dict[str, list[dict[str, Any]]]:
        own = user.hand_ins.filter(by_staff=False).exclude(competition__phase=Phase.DELETED)
        sent = [
            {
                "competition": file.competition.slug,
                "path": Member(file, f"hand-ins/{file.competition.slug}/{file.pk}-{file.name}"),
                "name": file.name,
                "received_at": file.received_at,
                "sha256": file.sha256,
            }
            for file in own.select_related("competition").order_by("pk")
        ]
        return {"hand_ins": sent}
