"""What each chart of the debrief shows in this competition: a sentence, and the data behind it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from statistics import median

from competition.debrief.rules.facts import Facts, Finisher
from scoring.gap import Gap
from scoring.metrics.ranking import format_score, round_score
from scoring.resampling.levels import TAIL
from scoring.tables.messages import counted, listed

MOST_NAMES = 4


@dataclass(frozen=True)
class Lesson:
    name: str
    title: str
    sentence: str
    reading: str  # how to read the chart
    columns: Sequence[str]
    rows: Sequence[Sequence[str | float]]


def lessons(facts: Facts) -> list[Lesson]:
    return [lesson(facts) for lesson in (shake_up, scores, timeline, effort, chance)]


def format_difference(value: float) -> str:
    """A difference of scores, to three digits."""
    return format_score(float(f"{value:.3g}"))


def format_signed(value: float) -> str:
    return (
        format_difference(value).replace("-", "−", 1)
        if value < 0
        else f"+{format_difference(value)}"
        if value
        else "0"
    )


def _team_names(teams: Sequence[Finisher]) -> str:
    names = [f"“{team.name}”" for team in teams]
    if len(names) > MOST_NAMES:
        names[MOST_NAMES - 1 :] = [counted(len(names) - MOST_NAMES + 1, "other team")]
    return listed(names, len(names))


def shake_up(facts: Facts) -> Lesson:
    return Lesson(
        "shake-up",
        "The shake-up",
        _shake_up_sentence(facts.teams),
        "Each line is a team, from its public rank to its private rank. Of the named teams, "
        "green ones rose and red ones fell.",
        ("team", "public_rank", "private_rank", "places_gained"),
        [
            (team.name, team.public_rank, team.private_rank, team.public_rank - team.private_rank)
            for team in facts.teams
        ],
    )


def _shake_up_sentence(teams: Sequence[Finisher]) -> str:
    moved = sum(team.public_rank != team.private_rank for team in teams)
    if len(teams) == 1 and not moved:
        return f"{_team_names(teams)} was the only team, so there was no rank to gain or lose."
    if not moved:
        return "No team changed rank: the private rows gave the same order as the public ones."
    text = f"{moved:,} of {counted(len(teams), 'team')} changed rank."
    # A leader is missing where the files of its finals are lost.
    if leaders := [team for team in teams if team.public_rank == 1]:
        place = _ranks([team.private_rank for team in leaders])
        text += f" {_team_names(leaders)} led the public board and finished at {place}."
    winners = [team for team in teams if team.private_rank == 1]
    if risers := [team for team in winners if team.public_rank > 1]:
        risers.sort(key=lambda team: team.public_rank)
        start = _ranks([team.public_rank for team in risers])
        end = "a tie for first" if len(winners) > 1 else "the top"
        text += f" {_team_names(risers)} rose from {start} to {end}."
    return text


def _ranks(ranks: Sequence[int]) -> str:
    """The ranks of one or more teams in words, such as “ranks 2 and 5”."""
    if min(ranks) == max(ranks):
        return f"rank {min(ranks)}"
    return f"ranks {'between ' if len(ranks) > 2 else ''}{min(ranks)} and {max(ranks)}"


def scores(facts: Facts) -> Lesson:
    gaps = [facts.gap(sent) for sent in facts.submissions]
    better, worse = sum(gap > 0 for gap in gaps), sum(gap < 0 for gap in gaps)
    if len(gaps) == 1:
        only = facts.submissions[0]
        sentence = (
            f"The only submission scored {format_score(only.public)} on the public rows "
            f"and {format_score(only.private)} on the private rows."
        )
    else:
        sentence = (
            f"Of {len(gaps):,} submissions, {better:,} scored better on the public rows and "
            f"{worse:,} on the private rows. The two scores of a submission typically differ by "
            f"{format_difference(median(map(abs, gaps)))}."
        )
    side = "below" if facts.higher_is_better else "above"
    return Lesson(
        "scores",
        "Public against private score",
        sentence,
        f"Each dot is a submission. The public score flattered those {side} the diagonal.",
        ("public_score", "private_score", "gap", "final"),
        # No team names, and sorted by score: only a team and the staff may know its history.
        sorted(
            (sent.public, sent.private, round_score(gap), int(sent.final))
            for sent, gap in zip(facts.submissions, gaps, strict=True)
        ),
    )


def timeline(facts: Facts) -> Lesson:
    return Lesson(
        "timeline",
        "The best public score over time",
        _timeline_sentence(facts),
        "Blue is the best score on the public board so far, leaving out entries that could not "
        "rank in the end. Amber is the private score of the same submission, which nobody could "
        "see.",
        ("received_at", "team", "public_score", "private_score"),
        [
            (sent.received_at.isoformat(timespec="seconds"), sent.team, sent.public, sent.private)
            for sent in facts.records
        ],
    )


def _timeline_sentence(facts: Facts) -> str:
    first, last = facts.records[0], facts.records[-1]
    if first is last:
        return (
            f"The first submission’s public score, {format_score(first.public)}, was never beaten "
            "on the board by one that could rank. "
            f"Its private score is {format_score(first.private)}."
        )
    real = facts.lead(last.private, first.private)
    change = f"{'improved' if real > 0 else 'got worse'} by {format_difference(abs(real))}"
    text = (
        f"From the first submission to the last record, the best public score improved by "
        f"{format_difference(facts.lead(last.public, first.public))}, and the private score of "
        f"the same submissions {change if real else 'did not change'}."
    )
    peak = max(reversed(facts.records), key=lambda sent: facts.lead(sent.private, last.private))
    if peak is not last and peak is not first:
        text += (
            f" The private score was at its best on {peak.received_at.day} {peak.received_at:%b}, "
            f"and ended {format_difference(facts.lead(peak.private, last.private))} worse."
        )
    return text


def effort(facts: Facts) -> Lesson:
    return Lesson(
        "effort",
        "The gap against the number of submissions",
        _effort_sentence(facts),
        "Each dot is a team. Its gap is by how much its best public score was better than the "
        "same submission’s private score: above zero, the public board flattered it.",
        ("team", "submissions", "public_score", "private_score", "gap"),
        [
            (team.name, team.entries, best.public, best.private, round_score(facts.gap(best)))
            for team in facts.teams
            for best in [team.best_public]
        ],
    )


def _effort_sentence(facts: Facts) -> str:
    def gap(teams: Sequence[Finisher]) -> str:
        return format_signed(median(facts.gap(team.best_public) for team in teams))

    teams = sorted(facts.teams, key=lambda team: team.entries)
    most = teams[-1].entries
    if len(teams) == 1:
        return (
            f"{_team_names(teams)} had a gap of {gap(teams)} after {counted(most, 'submission')}."
        )
    if teams[0].entries == most:
        return (
            f"Every team made {counted(most, 'submission')}, so their number explains nothing "
            f"here. The median gap is {gap(teams)}."
        )
    middle = teams[(len(teams) - 1) // 2].entries
    cut = max(team.entries for team in teams if team.entries <= middle and team.entries < most)
    busy = [team for team in teams if team.entries > cut]
    text = (
        f"Teams with more than {counted(cut, 'submission')} had a median gap of {gap(busy)}, "
        f"and the others of {gap(teams[: -len(busy)])}."
    )
    if len(busy) > 1 and teams[-2].entries < most:
        text += f" The busiest, {_team_names(teams[-1:])}, made {most:,} and had {gap(teams[-1:])}."
    return text


def chance(facts: Facts) -> Lesson:
    def cells(gap: Gap) -> list[float]:
        return [round_score(value) for value in _gap_and_chance_range(facts, gap)]

    names = {team.id: team.name for team in facts.teams}
    rows: list[Sequence[str | float]] = [
        ("team", names[int(team.team)], *cells(team.gap), *cells(team.own_gap))
        for team in facts.chance.teams
    ]
    if facts.chance.mean:
        rows.insert(0, ("class mean", "", *cells(facts.chance.mean), "", "", ""))
    reading = (
        "The test rows were dealt into two parts again and again, and a bar holds 95% of the gaps "
        "that resulted; a red dot lies to its right. All teams share the same two samples, so "
        "their luck does not average out. A team’s own gap is what remains once the class’s median "
        "gap is taken away."
    )
    if not facts.dealt_at_random:
        reading += (
            " This split was not dealt row by row, so a gap beyond chance may also be a real "
            "difference between its parts."
        )
    columns = ("gap", "chance_low", "chance_high", "own_gap", "own_chance_low", "own_chance_high")
    title = "How much of the gap is chance?"
    return Lesson(
        "chance", title, _chance_sentence(facts), reading, ("kind", "team", *columns), rows
    )


def _gap_and_chance_range(facts: Facts, gap: Gap) -> list[float]:
    return [
        facts.zero_if_negligible(value) for value in (gap.observed, gap.chance_low, gap.chance_high)
    ]


def _chance_sentence(facts: Facts) -> str:
    mean, share, teams = facts.chance.mean, facts.chance.chance_share, facts.chance.teams
    if mean is None or share is None:
        cause = "too few readable files or test rows" if facts.lost_files else "too few test rows"
        return f"There are {cause} to say how large a gap chance gives."
    missing = len(facts.teams) - len(teams)
    note = f"A lost file leaves out {counted(missing, 'team')}. " if missing else ""
    if not any(facts.zero_if_negligible(abs(t.gap.observed) + t.gap.chance_size) for t in teams):
        return f"{note}The scores are the same however the test rows are dealt, so there is no gap."
    observed, low, high = _gap_and_chance_range(facts, mean)
    verdict = "above" if observed > high else "below" if observed < low else "within"
    if format_signed(observed) in (format_signed(low), format_signed(high)):
        verdict = "at the edge of"
    text = (
        f"{note}{'The class’s mean gap' if len(teams) > 1 else 'The team’s gap'} is "
        f"{format_signed(observed)}, {verdict} what chance alone gives "
        f"({format_signed(low)} to {format_signed(high)})."
    )
    if len(teams) == 1:
        return text
    size = f"about {share:.0%} of the size of" if share < 1 else "at least as large as"
    text += f" Luck alone would give teams gaps {size} those that they had."
    return (
        f"{text} {_flattered_sentence(sum(team.own_gap.flattered for team in teams), len(teams))}"
    )


def _flattered_sentence(count: int, teams: int) -> str:
    if not count:
        return "No team stands out from the class as flattered."
    most = _most_by_chance(teams)
    return (
        f"{count:,} of {teams:,} teams {'stand' if count > 1 else 'stands'} out from the class as "
        f"flattered, which is {'more' if count > most else 'no more'} than chance gives: it marks "
        f"one honest team in forty, and seldom more than {most:,} of {teams:,} independent ones."
    )


def _most_by_chance(teams: int) -> int:
    """The number of flattered teams that chance exceeds in at most one class in forty."""
    # Binomial probabilities, each from the one before.
    chances = accumulate(
        range(teams),
        lambda chance, count: chance * (teams - count) / (count + 1) * TAIL / (1 - TAIL),
        initial=(1 - TAIL) ** teams,
    )
    return next((n for n, total in enumerate(accumulate(chances)) if total >= 1 - TAIL), teams)
