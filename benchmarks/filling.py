"""Large classes, stored in bulk: their students, teams and scores, without any file."""

import random
from datetime import timedelta


def enrol(course, students):
    """New accounts, each with its line on the course's roster."""
    from competition.models import RosterEntry, User

    names = (f"{course.slug}-student{n}" for n in range(students))
    users = User.objects.bulk_create(User(username=name) for name in names)
    RosterEntry.objects.bulk_create(
        RosterEntry(course=course, user=user, name=f"Student {user.pk}", student_id=str(user.pk))
        for user in users
    )
    return users


def fill(competition, teams, submissions, *, by_roster=False):
    """`teams` has each team's accounts by its name. Each team gets so many scored submissions."""
    from competition.core.actions import standings
    from competition.models import Evaluation, Move, Participant, Status, Submission, Team

    own, opening = {"competition": competition}, competition.opens_at
    made = (Team(name=name, roster_name=name if by_roster else "", **own) for name in teams)
    members = {
        team: [Participant(user=user, team=team, **own) for user in teams[team.name]]
        for team in Team.objects.bulk_create(made)
    }
    places = Participant.objects.bulk_create(one for each in members.values() for one in each)
    joined = {"kind": Move.Kind.LISTED if by_roster else Move.Kind.JOINED, "edition": 0}
    Move.objects.bulk_create(
        Move(participant=place, team=place.team, at=opening, **joined, **own) for place in places
    )
    span = (competition.closes_at - opening) / 2
    senders = (random.choice(each) for each in members.values() for _ in range(submissions))
    sent = Submission.objects.bulk_create(
        Submission(
            sender=place,
            author=place.user,
            sent_in=place.team,
            team=place.team,
            received_at=opening + random.random() * span,
            size=0,
            **own,
        )
        for place in senders
    )
    scored = {"revision": competition.revision, "status": Status.DONE, "due_at": None}
    Evaluation.objects.bulk_create(
        Evaluation(submission=one, public_score=round(random.random(), 5), **scored) for one in sent
    )
    standings.refresh(competition.revision)


def score_privately(competition):
    """Give a filled competition that has been revealed its private board."""
    from competition.models import PrivateScore, Result, Standing

    reveal = competition.revision.reveal
    scored = competition.revision.evaluations.filter(submission__team__is_staff=False)
    private = {
        pk: PrivateScore(
            reveal=reveal, submission_id=pk, public_score=public, score=round(random.random(), 5)
        )
        for pk, public in scored.values_list("submission", "public_score")
    }
    PrivateScore.objects.bulk_create(private.values())
    lines = Standing.objects.filter(revision=competition.revision).order_by("sort_key")
    Result.objects.bulk_create(
        Result(
            reveal=reveal,
            team_id=line.team_id,
            submission_id=line.submission_id,
            score=private[line.submission_id].score,
            sort_key=-private[line.submission_id].score,
            received_at=line.received_at,
            entries=line.entries,
            public_rank=rank,
            public_score=line.score,
        )
        for rank, line in enumerate(lines, start=1)
    )


def grade(contest, *, checkpoint=False):
    """Save a scheme of three parts, one of them by rank, and if asked a checkpoint too."""
    from competition.grading.actions import scheme_edits
    from competition.grading.rules.schemes import BoardChoice, Kind, Scheme, SchemePart

    parts = [
        SchemePart(Kind.STEPS, steps=((0.3, 1), (0.6, 2), (0.9, 3)), board=BoardChoice.PUBLIC),
        SchemePart(Kind.LINEAR, points=5, zero_score=0.2, full_score=0.9),
        SchemePart(Kind.RANK, points=2),
    ]
    if checkpoint:
        at = contest.competition.opens_at + timedelta(days=1)
        parts.append(SchemePart(Kind.STEPS, steps=((0.5, 1),), at=at))
    scheme_edits.save_scheme(contest.staff, Scheme(tuple(parts)))
