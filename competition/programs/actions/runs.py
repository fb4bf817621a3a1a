"""Programs that wait or run while teams change."""

from django.db.models import OuterRef

from competition.models import WAITING, Competition, Job, Participant, Status, Submission


def follow_teams(competition: Competition) -> None:
    """A run takes the turn of the team that has its submission now, a check that of its sender."""
    if not competition.takes_programs:
        return
    # A run that has failed may be queued again.
    runs = competition.jobs.filter(status__in=(*WAITING, Status.FAILED))
    sent = Submission.objects.filter(pk=OuterRef("submission"))
    runs.filter(kind=Job.Kind.RUN).update(team=sent.values("team")[:1])
    sender = Participant.objects.filter(competition=competition, user=OuterRef("requested_by"))
    runs.filter(kind=Job.Kind.TRIAL).update(team=sender.values("team")[:1])
