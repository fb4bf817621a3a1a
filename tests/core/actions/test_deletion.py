import pytest
from django.core.files.storage import storages
from django.utils import timezone

from competition import access
from competition.accounts.actions import erasure
from competition.core.actions import deletion, teams
from competition.errors import Conflict, NotFound, OverLimit, Refused
from competition.infra import files
from competition.models import Competition, Submission, User
from tests.world import Contest, person, work


def test_a_competition_goes_with_all_its_files_after_confirmation(contest):
    other = Contest("other")
    contest.join("student")
    contest.submit("student")
    contest.reveal()
    folder = contest.competition.folder
    with pytest.raises(Refused, match="to confirm"):
        deletion.delete_competition(contest.staff, confirm="yes")

    old_tab = contest.staff
    deletion.delete_competition(old_tab, confirm=contest.slug)
    for name in (contest.slug, folder):  # It is out of reach before any worker has run.
        with pytest.raises(NotFound):
            access.seat(person("student"), name)
    with pytest.raises(NotFound):
        deletion.delete_competition(old_tab, confirm=contest.slug)
    work()

    assert list(Competition.objects.all()) == [other.competition]
    assert [list(files.walk(storages[name], folder)) for name in ("default", "vault")] == [[], []]
    assert len(other.solution()) == 80


def test_an_account_goes_and_its_predictions_stay_without_a_name(db):
    contest = Contest(max_team_size=2)
    contest.join("alone", "host", "guest")
    contest.merge("host", "guest")
    own = contest.send("alone", description="By Al Alone")
    shared = contest.submit("guest", private_wrong=4, description="Ours")
    contest.reveal()

    for name in ("alone", "guest"):
        erasure.delete_own_account(person(name), confirm=name)
    work()

    assert not User.objects.filter(username__in=["alone", "guest"]).exists()
    assert files.store().exists(own.path)
    kept = Submission.objects.filter(pk__in=[own.pk, shared.id]).order_by("pk")
    assert list(kept.values_list("author", "file_name", "description")) == [
        (None, "submission", ""),
        (None, "file.csv", "Ours"),
    ]
    (rank, name, score), second = contest.board("private")
    assert (rank, name.split()[0], score, second) == (1, "Team", 1, (2, "host", 0.9))
    assert not contest.competition.events.exclude(correction="").exists()


def test_the_only_organizer_cannot_leave_a_competition_behind(contest):
    with pytest.raises(Conflict, match="only organizer"):
        erasure.delete_own_account(person("organizer"), confirm="organizer")


def test_deleting_an_account_refunds_nothing_to_a_former_teammate(db, noon):
    contest = Contest(max_team_size=2, daily_limit=1)
    contest.join("stays", "leaves")
    contest.merge("stays", "leaves")
    contest.submit("leaves")
    teams.leave(contest.seat("leaves"), now=timezone.now())

    erasure.delete_own_account(person("stays"), confirm="stays")

    with pytest.raises(OverLimit):
        contest.send("leaves")
