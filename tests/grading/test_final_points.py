import pytest
from django.utils import timezone

from competition.core.actions import repairs
from competition.courses.actions import staff
from competition.errors import Forbidden
from competition.infra import files
from competition.models import Role
from tests.world import person


def test_after_the_reveal_an_assistant_changes_no_points(contest):
    invitation = staff.invite(contest.staff, Role.ASSISTANT)
    staff.accept(person("assistant"), invitation.token, now=timezone.now())
    contest.join("student")
    bar, final = contest.submit("assistant", baseline="Bar"), contest.submit("student")
    failed = contest.send("student")
    files.store().delete(failed.path)
    contest.reveal()
    seat = contest.seat("assistant")

    for change in (
        lambda: contest.send("assistant", baseline="Higher"),
        lambda: repairs.withdraw(seat, bar.id, reason="x"),
        lambda: repairs.withdraw(seat, final.id, reason="x"),
        lambda: repairs.score_again(seat, failed.id, reason="x"),
    ):
        with pytest.raises(Forbidden, match="only an organizer"):
            change()
    for harmless in (contest.submit("student"), contest.submit("assistant")):
        repairs.withdraw(seat, harmless.id, reason="x")

    assert not contest.competition.events.exclude(correction="").exists()
