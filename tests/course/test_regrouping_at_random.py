"""The three rules of regrouping, over random terms of rosters, joins, merges and deletions."""

import random
from contextlib import suppress
from datetime import timedelta

import pytest
from django.utils import timezone

from competition.actions import enrolment, erasure, repairs, standings, submissions, teams
from competition.errors import Conflict, Refused
from competition.models import Participant, Role, Standing, Submission, User
from competition.rules import attempts, finals
from tests.course.classes import apply, class_list, entry, preview
from tests.world import Contest, person, work

NUMBERS = range(1, 7)
STEPS = {"upload": 4, "detour": 3, "join": 3, "submit": 8, "merge": 3, "mark": 2, "delete": 1}


class Term:
    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.contest = Contest(max_team_size=3, daily_limit=40, max_finals=1)
        self.files = [self.contest.predictions(public_wrong=rows) for rows in range(12)]
        self.root = User.objects.create(username="root", is_superuser=True)
        self.fixed = seed % 2 == 0
        self.roster = class_list(*NUMBERS, teams="AABB  ")
        self.load(self.roster)
        for number in NUMBERS[:5]:
            self.join(number)

    def places(self):
        found = Participant.objects.filter(active=True, role=Role.PARTICIPANT)
        return {
            p.user.username: p.team for p in found.select_related("user", "team").order_by("pk")
        }

    def somebody(self):
        return self.contest.seat(self.rng.choice(list(self.places()) or ["organizer"]))

    def counting(self):
        """Each student's score, finals, extension and disqualification."""
        competition = self.contest.competition
        board = dict(Standing.objects.values_list("team", "score"))
        ranked = finals.ranked_teams(competition.pk)
        chosen = finals.of_teams(competition, competition.revision, ranked)
        return {
            name: (
                board.get(team.pk),
                [final.submission_id for final in chosen.get(team.pk, [])],
                team.extended_until,
                team.disqualified,
            )
            for name, team in self.places().items()
        }

    def grouping(self):
        places = self.places()
        return {
            name: (
                team.roster_name and team.name,
                [mate for mate in places if places[mate] == team],
                set(team.submissions.values_list("pk", "selected")),
            )
            for name, team in places.items()
        }

    def used(self):
        competition, now = self.contest.competition, timezone.now()
        return {
            name: attempts.attempts(competition, team, now=now).used_today
            for name, team in self.places().items()
        }

    def random_roster(self):
        numbers = [n for n in NUMBERS if self.rng.random() > 0.2] or [1]
        return class_list(*numbers, teams=self.rng.choices("AABBCD ", k=len(numbers)))

    def load(self, roster):
        """Upload it, and hold the result against the second rule."""
        before, used = self.counting(), self.used()
        options = {"allow_drops": True, "teams_fixed": self.fixed}
        shown = preview(self.contest, roster, teams_fixed=self.fixed)
        if shown.losses:
            with pytest.raises(Conflict, match="changes what counts"):
                apply(self.contest, roster, **options)
        apply(self.contest, roster, allow_losses=bool(shown.losses), basis=shown.basis, **options)
        after = self.counting()
        changed = {name for name in before.keys() & after.keys() if before[name] != after[name]}
        assert changed == {loss.name for loss in shown.losses}
        assert all(now >= used.get(name, 0) for name, now in self.used().items())
        self.check()

    def check(self):
        """The first rule, and that the stored board is the true one."""
        places = self.places()
        for submission in Submission.objects.filter(author__username__in=places):
            assert submission.team in places.values()
        stored = set(Standing.objects.values_list("team", "submission", "entries"))
        standings.refresh(self.contest.competition.revision)
        assert stored == set(Standing.objects.values_list("team", "submission", "entries"))

    def upload(self):
        self.fixed ^= self.rng.random() < 0.3
        self.roster = self.random_roster()
        self.load(self.roster)

    def detour(self):
        """The third rule."""
        self.load(self.roster)
        earlier = self.counting(), self.grouping()
        for _ in range(self.rng.randint(1, 3)):
            self.load(self.random_roster())
        self.load(self.roster)
        assert (self.counting(), self.grouping()) == earlier

    def join(self, number=None):
        number = number or self.rng.choice(NUMBERS)
        enrolment.claim(person(f"student{number}"), entry(self.contest, number).token)

    def submit(self):
        name = self.somebody().user.username
        sent = self.contest.submit(name, self.rng.choice(self.files))
        if self.rng.random() < 0.3:
            submissions.select_finals(self.contest.seat(name), [sent.id], now=timezone.now())

    def merge(self):
        if self.rng.random() < 0.3:
            teams.leave(self.somebody(), now=timezone.now())
        else:
            self.contest.merge(self.somebody().user.username, self.somebody().user.username)

    def mark(self):
        staff, team = self.contest.staff, self.somebody().team
        if team.disqualified or self.rng.random() < 0.4:
            repairs.set_disqualified(staff, team.pk, disqualified=not team.disqualified, reason="x")
        else:
            until = staff.competition.closes_at + timedelta(days=self.rng.randint(1, 3))
            repairs.extend_deadline(staff, team.pk, until=until, reason="x", now=timezone.now())

    def delete(self):
        user, used = self.somebody().user, self.used()
        erasure.delete_account(self.root, user.pk, confirm=user.username)
        work()
        assert all(now >= used[name] for name, now in self.used().items())


@pytest.mark.parametrize("seed", range(2))
def test_no_work_is_stranded_and_the_earlier_roster_restores_the_earlier_scores(db, noon, seed):
    term = Term(seed)
    for step in ["submit"] * 3 + term.rng.choices(list(STEPS), list(STEPS.values()), k=20):
        if step in ("upload", "detour"):
            getattr(term, step)()
        else:
            with suppress(Refused):
                getattr(term, step)()
            term.check()
    term.detour()
