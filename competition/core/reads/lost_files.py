"""Stored files that are missing or damaged, with the effect and the remedy of each loss."""

from dataclasses import dataclass

from django.db.models import Q, QuerySet

from competition.access import Seat
from competition.core import hooks
from competition.core.reads import submission_history
from competition.core.reads.submission_history import SubmissionEntry
from competition.core.rules import downloads, finals, schedule
from competition.models import Cause, Competition, DataFile, Role, Status, Submission
from competition.models.lost_files import LostFile
from scoring.splitting import split_groups

UNSCORED = (
    "The server has lost a file that it needs to score this. It has not cost you an attempt, "
    "and the staff have been told."
)
# `noun` is that of the kind of submission.
NOT_RUN = (
    "The server could not run {noun}s, so the staff have set this one aside until it can. "
    "It has not cost you an attempt."
)
SET_ASIDE = (Cause.NOT_RUN, Cause.STARVED)
FROM_BACKUP = "Copy it from a backup to the same place, then have the server look again."
RUN_AGAIN = (
    "Have the server look again. Unless you have copied them back from a backup, it runs the "
    "{noun} again, whose scores may then differ. If that keeps failing, withdraw the submission."
)
NO_SCORES = "Nothing can be scored or revealed. Submissions fail and cost no attempt."
HAS_RUN = "Nobody can download it. Its predictions are kept, so no rank and no points change."


@dataclass(frozen=True)
class Loss:
    name: str
    # Under the data folder, and under a backup.
    location: str
    state: str  # missing or damaged
    effect: str
    remedy: str
    submission: SubmissionEntry | None = None

    @property
    def in_vault(self) -> bool:
        return self.location.startswith("vault/")


def unscorable_submissions(competition_id: int) -> QuerySet[Submission]:
    """The submissions whose file is lost or, if they have been run, whose predictions are."""
    lost = LostFile.objects.filter(competition=competition_id)
    return Submission.objects.filter(
        Q(path__in=lost.filter(area="vault").values("path"))
        | Q(path__in=lost.values("path")) & ~Q(run__status=Status.DONE),
        competition=competition_id,
    )


def failed_submissions(competition: Competition) -> QuerySet[Submission]:
    """The submissions that have failed because a file is lost, or their run was set aside."""
    return competition.submissions.filter(
        Q(evaluations__cause__in=(Cause.LOST_FILE, *SET_ASIDE))
        | Q(pk__in=unscorable_submissions(competition.pk)),
        evaluations__revision=competition.revision_id,
        evaluations__status=Status.FAILED,
        withdrawn=False,
    )


def set_aside_count(competition: Competition) -> int:
    """How many runs the server could not do, and the reveal does not wait for."""
    runs = competition.jobs.filter(status=Status.FAILED, submission__withdrawn=False)
    return runs.filter(cause__in=SET_ASIDE).count()


def why_erased(competition: Competition) -> str:
    return f"This {hooks.kind_of(competition).wording.noun} was deleted with its author's account."


def still_needed(seat: Seat) -> list[Loss]:
    """The lost files, except those that nothing refers to any more."""
    seat.require(Role.ASSISTANT)
    competition = seat.competition
    lost = list(competition.lost_files.order_by("pk"))
    if not lost:
        return []
    sent = competition.submissions.filter(path__in=[file.path for file in lost], withdrawn=False)
    entries = {entry.id: entry for entry in submission_history.entries(competition, sent)}
    entry_at = {submission.path: entries.get(submission.pk) for submission in sent}
    unusable = set(unscorable_submissions(competition.pk).values_list("path", flat=True))
    erased = {submission.path for submission in sent if submission.erased}
    in_vault = {file.path for file in lost if file.area == "vault"}
    others, found = _loss_texts(competition), []
    noun = hooks.kind_of(competition).wording.noun
    for file in lost:
        location, state = f"{file.area}/{file.path}", "damaged" if file.damaged else "missing"
        if entry := entry_at.get(file.path):
            name, remedy = entry.file_name, _remedy(entry)
            if file.area == "vault":
                name, remedy = f"What {name} predicted", RUN_AGAIN.format(noun=noun)
            if file.path in erased and file.area == "vault":
                remedy = f"{FROM_BACKUP} Or withdraw it: the {noun} went with its author's account."
            elif file.path in erased:
                if file.path in in_vault or file.path not in unusable:
                    continue
                remedy = f"{why_erased(competition)} Withdraw it."
            effect = _effect(competition, entry) if file.path in unusable else HAS_RUN
            found.append(Loss(name, location, state, effect, remedy, entry))
        elif location in others:
            name, effect, remedy = others[location]
            found.append(Loss(name, location, state, effect, remedy))
    return found


def _effect(competition: Competition, entry: SubmissionEntry) -> str:
    failed, revealed = entry.status == "failed", schedule.is_revealed(competition)
    if entry.private_score is not None:
        return "Its scores are kept, so no rank and no points change, unless you rescore."
    if entry.baseline:
        return "This baseline cannot be scored, which holds the points of a scheme that uses it."
    if entry.in_late_window:
        return "It is late. If it could raise the team's points, they are held."
    if entry.late or not finals.ranked_teams(competition.pk).filter(pk=entry.team_id).exists():
        return "It does not rank, so no rank and no points change."
    if failed or (entry.counts and revealed):
        return (
            f"It has no {'' if failed else 'private '}score. The team ranks by its other "
            f"{'submissions' if failed else 'finals'}, if it has any, and its points are held."
        )
    if entry.counts:
        return (
            "It is one of the team's finals, and keeps its public score. At the reveal the team "
            "would rank by its other finals, if it has any, and its points would be held."
        )
    return "It is not a final, so as things stand no rank and no points change."


def _remedy(entry: SubmissionEntry) -> str:
    instead = "" if entry.baseline else ", and the team's next best takes its place"
    return (
        f"Upload the same file again, from its author or from a backup. If it is gone for good, "
        f"withdraw the submission{instead}."
    )


def _loss_texts(competition: Competition) -> dict[str, tuple[str, str, str]]:
    """The name, effect and remedy for each stored file other than submissions, by location."""
    kind = hooks.kind_of(competition)
    known = {
        f"vault/{competition.folder}/source": (
            "The table that was split",
            "The competition cannot be split again or copied. No rank and no points change.",
            FROM_BACKUP,
        )
    }
    known[f"vault/{competition.folder}/test.csv"] = (
        "The test.csv of the ready split",
        "No attached file can be checked, and the competition cannot be split again or copied. "
        "No rank and no points change.",
        FROM_BACKUP,
    )
    for file in competition.files.all():
        attached = file.kind == DataFile.Kind.ATTACHED
        remedy = FROM_BACKUP + (" Or remove it and attach it again." if attached else "")
        if file.kind == DataFile.Kind.ARCHIVE:
            remedy = "Have the server look again, and it packs a new one."
        effect = "Nobody can download it."
        if kind.has_runs and file.kind != DataFile.Kind.ARCHIVE:
            effect += f" {kind.wording.noun.capitalize()}s fail and cost no attempt."
        known[f"files/{file.path}"] = (file.name, effect, remedy)
    for subject in hooks.subjects():
        known |= subject.loss_texts(competition)
    if revision := competition.revision:
        for location, name, effect in (
            (f"files/{revision.released_folder}/{downloads.SAMPLE}", downloads.SAMPLE, NO_SCORES),
            (f"vault/{revision.folder}/{downloads.SOLUTION}", "The solution", NO_SCORES),
            (f"vault/{revision.released_folder}/test.csv", "The hidden test rows", NO_SCORES),
            (f"vault/{revision.released_folder}/test.zip", "The hidden test files", NO_SCORES),
            (
                f"vault/{revision.released_folder}/origin.csv",
                "The list of where each test row came from",
                "The competition cannot be rescored or copied. No rank and no points change.",
            ),
            (
                f"vault/{revision.released_folder}/{split_groups.FILE}",
                "The list of which rows belong together",
                "There can be no debrief and no change of metric. Under the Ladder, submissions "
                "fail and cost no attempt.",
            ),
        ):
            known[location] = (name, effect, FROM_BACKUP)
    return known
