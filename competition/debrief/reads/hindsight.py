"""One team's look back: its scores, and what its choice of finals cost."""

from dataclasses import dataclass

from competition import access
from competition.access import Seat
from competition.core.reads import lost_files, submission_history
from competition.core.reads.boards import Board, Part, Row
from competition.core.reads.submission_history import SubmissionEntry
from competition.core.rules import finals, schedule
from competition.debrief.reads import debriefs
from competition.debrief.rules.lessons import format_difference
from competition.models import Result, Team
from scoring.metrics.ranking import format_score, round_score


@dataclass(frozen=True)
class Choice:
    """A way to pick finals, and where it would have put the team, all others being unchanged."""

    rule: str
    submission_id: int
    private_score: float
    rank: int


@dataclass(frozen=True)
class Hindsight:
    team_id: int
    team: str
    row: Row | None  # None for a team that does not rank
    entries: list[SubmissionEntry]  # the scored ones, oldest first
    waiting: bool  # some private scores are still to come
    metric_changed: bool  # a validation score may then be in either metric
    # The team's own choice first, the best possible last. Empty if it waits or does not rank.
    choices: list[Choice]
    cost: float | None
    sentence: str


def look_back(seat: Seat, team_id: int) -> Hindsight:
    team = access.team(seat, team_id)
    competition = seat.competition
    debriefs.require_revealed(competition)
    board = Board(seat, Part.PRIVATE)
    row = board.row_of(team.pk)
    everything = submission_history.entries(
        competition, team.submissions.order_by("received_at", "pk")
    )
    entries = [entry for entry in everything if entry.status == "scored"]
    lost = set(lost_files.unscorable_submissions(competition.pk).values_list("pk", flat=True))
    waiting = any(entry.private_score is None and entry.id not in lost for entry in entries)
    changed = submission_history.metric_changed(competition)
    choices = [] if waiting or row is None else _choices(board, team, row, entries, changed=changed)
    cost, sentence = None, ""
    if choices:
        cost = round_score(abs(choices[0].private_score - choices[-1].private_score))
        sentence = (
            _cost_sentence(choices, cost) if cost else _no_cost_sentence(board, choices[0], entries)
        )
    return Hindsight(team.pk, team.name, row, entries, waiting, changed, choices, cost, sentence)


def _choices(
    board: Board, team: Team, row: Row, entries: list[SubmissionEntry], *, changed: bool
) -> list[Choice]:
    competition = board.competition
    revision, slots = schedule.revision(competition), competition.max_finals
    private = {e.id: e.private_score for e in entries if e.private_score is not None}
    validated = {e.id: e.validation_score for e in entries if e.validation_score is not None}
    candidates = finals.candidates(revision, Team.objects.filter(pk=team.pk)).get(team.pk, [])
    by_public = [entry.submission_id for entry in candidates if entry.submission_id in private]
    if row.submission_id not in by_public:
        return []  # A repair is on its way to the private board.
    by_validation = sorted(
        (pk for pk in by_public if pk in validated), key=lambda pk: board.key(validated[pk])
    )
    rivals = Result.objects.filter(reveal__revision=revision).exclude(team=team)

    def choice(rule: str, picked: list[int]) -> Choice:
        best = min(picked, key=lambda pk: (board.key(private[pk]), pk != row.submission_id))
        ahead = rivals.filter(sort_key__lt=board.key(private[best])).count()
        return Choice(rule, best, private[best], ahead + 1)

    rules = {
        "The finals that counted": [row.submission_id],
        "By public score": by_public[:slots],
        "By validation score": [] if changed else by_validation[:slots],
        "With hindsight": by_public,
    }
    return [choice(rule, picked) for rule, picked in rules.items() if picked]


def _no_cost_sentence(board: Board, own: Choice, entries: list[SubmissionEntry]) -> str:
    keys = {e.id: board.key(e.private_score) for e in entries if e.private_score is not None}
    best = min(keys, key=keys.__getitem__)
    others = "submission" if len(keys) == len(entries) else "readable submission"
    if keys[best] >= board.key(own.private_score):
        return f"The choice of finals cost nothing: no other {others} did better in private."
    [entry] = [entry for entry in entries if entry.id == best]
    fate = "sent for practice" if entry.is_practice else "late" if entry.late else "withdrawn"
    return (
        f"The choice of finals cost nothing. Submission {best} did better in private, but it was "
        f"{fate}, so it could not be a final."
    )


def _cost_sentence(choices: list[Choice], cost: float) -> str:
    own, best = choices[0], choices[-1]
    places = (
        f"would have ranked {best.rank} instead of {own.rank}"
        if best.rank < own.rank
        else "would have had the same rank"
    )
    return (
        f"The choice of finals cost {format_difference(cost)}. Submission {best.submission_id} "
        f"scored {format_score(best.private_score)} on the private rows, and {places}."
    )
