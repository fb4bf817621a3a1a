"""Over random rosters, merges and deletions, no attempt comes back and the board stays true.

The simulator checks points and work.
"""

import random
from collections import defaultdict
from contextlib import suppress

import pytest
from django.utils import timezone

from competition.accounts.actions import erasure
from competition.core.actions import standings, teams
from competition.core.rules import attempts
from competition.errors import Refused
from competition.models import Participant, Role, Standing, User
from tests.courses.classes import apply, class_list, enrol
from tests.world import Contest

NUMBERS = range(1, 7)
STEPS = {"upload": 8, "join": 3, "submit": 8, "merge": 4, "leave": 3, "delete": 1}


class Term:
    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.contest = Contest(max_team_size=3, daily_limit=40)
        self.root = User.objects.create(username="root", is_superuser=True)
        self.fixed = seed % 2 == 0
        apply(self.contest, class_list(*NUMBERS), teams_fixed=False)
        enrol(self.contest, *NUMBERS[:5])

    def somebody(self):
        places = Participant.objects.filter(active=True, role=Role.PARTICIPANT).exclude(user=None)
        names = places.order_by("pk").values_list("user__username", flat=True)
        return self.contest.seat(self.rng.choice(names))

    def upload(self):
        self.fixed ^= self.rng.random() < 0.3
        numbers = [n for n in NUMBERS if self.rng.random() > 0.2]
        listed = class_list(*numbers, teams=self.rng.choices("AABBCD ", k=len(numbers)))
        apply(self.contest, listed, allow_drops=True, allow_losses=True, teams_fixed=self.fixed)

    def join(self):
        enrol(self.contest, self.rng.choice(NUMBERS))

    def submit(self):
        self.contest.submit(self.somebody().user.username, public_wrong=self.rng.randrange(12))

    def merge(self):
        self.contest.merge(self.somebody().user.username, self.somebody().user.username)

    def leave(self):
        teams.leave(self.somebody(), now=timezone.now())

    def delete(self):
        user = self.somebody().user
        erasure.delete_account(self.root, user.pk, confirm=user.username)


def stored_board():
    return set(Standing.objects.values_list("team", "submission", "entries"))


@pytest.mark.parametrize("seed", range(2))
def test_no_attempt_is_refunded_and_the_stored_board_is_the_true_one(db, noon, seed):
    term, seen = Term(seed), defaultdict(set)
    for step in ["submit"] * 3 + term.rng.choices(list(STEPS), list(STEPS.values()), k=25):
        with suppress(Refused):
            getattr(term, step)()
        for place in Participant.objects.filter(active=True, role=Role.PARTICIPANT):
            seen[place.pk].update(place.team.submissions.all())
            used = attempts.attempts(place.competition, place.team, now=timezone.now()).used_today
            assert used >= len(seen[place.pk]), step
        board = stored_board()
        standings.refresh(term.contest.competition.revision)
        assert board == stored_board(), step
    assert max(map(len, seen.values())) > 3
