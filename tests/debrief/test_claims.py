"""Whatever the class, every sentence is true."""

import io
import re
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from competition.core.actions import repairs, submissions
from competition.debrief.jobs import charts
from competition.debrief.reads import debriefs, hindsight
from competition.debrief.rules import lessons
from competition.infra import files
from scoring.gap import chance_gaps
from scoring.metrics import Params
from scoring.tasks.task import make_task
from tests.debrief.claims import Class, File, shows
from tests.debrief.classes import facts
from tests.world import Contest, work

ROWS = 20  # in each part: so few that ties abound


def random_class(seed):
    """Facts, and the same class in exact numbers. Some teams have learnt the public rows."""
    rng, sign = np.random.default_rng(seed), (1, -1)[seed % 2]
    metric, classes = ("accuracy", "01") if sign > 0 else ("mae", "")
    task = make_task(metric, id_column="id", targets=["y"], classes=[classes])
    truth = np.arange(2 * ROWS)[:, None] % 2
    scores, best = {}, []
    for team in range(rng.choice([1, 2, 3, 5, 12, 45])):
        rates = np.repeat((0, 0.6) if rng.random() < 0.1 else (0.15, 0.15), ROWS)
        wrong = rng.random((rng.integers(1, 5), 2 * ROWS)) < rates
        counts = wrong.reshape(-1, 2, ROWS).sum(axis=2)
        scores[f"Team {team}"] = ((ROWS - counts if sign > 0 else counts) / ROWS).tolist()
        best.append((team, truth ^ wrong[counts[:, 0].argmin(), :, None]))
    chance = chance_gaps(
        task,
        best,
        public_truth=truth[:ROWS],
        public_rows=np.arange(ROWS),
        private_truth=truth[ROWS:],
        private_rows=np.arange(ROWS, 2 * ROWS),
        seed=seed,
        deals=60,
    )
    told = facts(scores, higher_is_better=sign > 0, chance=chance)
    exact = [
        File(sent.team, Fraction(str(sent.public)), Fraction(str(sent.private)), sent.final)
        for sent in told.submissions
    ]
    return told, Class(exact, sign)


def test_the_sentences_hold_for_random_classes():
    said = ""
    for seed in range(120):
        told, exact = random_class(seed)

        *others, chance = lessons.lessons(told)

        exact.check([lesson.sentence for lesson in others])
        exact.luck(chance.sentence, chance.rows)
        said += " ".join(lesson.sentence for lesson in (*others, chance))
    for case in ("only team", "tie for first", "other teams", "is more than", "is no more than"):
        assert case in said


def test_a_leader_whose_files_are_lost_is_not_spoken_of():
    told = facts({"lost": [(0.9, 0.5)], "a": [(0.8, 0.8)], "b": [(0.7, 0.7)]})

    sentence = lessons.shake_up(replace(told, teams=told.teams[:2])).sentence

    assert sentence == "2 of 2 teams changed rank. “a” rose from rank 2 to the top."


def play(contest, rng, teams):
    """Reveal a random class. Return each entry, its rows wrong in each part, and its fate."""
    contest.join(*teams)
    sent = []

    def submit(team, fate):
        public, private = rng.integers(4, size=2).tolist() if fate == "ranks" else (0, 0)
        entry = contest.submit(
            team, public_wrong=public, private_wrong=private, validation_score=rng.random()
        )
        if fate == "withdrawn":
            submissions.withdraw(contest.seat(team), entry.id, now=entry.received_at)
        sent.append((entry, public, private, fate))

    for team in rng.permutation([*teams, *rng.choice(teams, len(teams))]).tolist():
        submit(team, "ranks")
    submit(teams[0], "withdrawn")
    contest.reveal()
    submit(teams[-1], "sent for practice")
    return sent


def check_team(look, own, exact, *, changed):
    """`own` maps each of the team's submissions to its entry, private merit and fate."""
    ranking = {pk: merit for pk, (_, merit, fate) in own.items() if fate == "ranks"}
    counted = exact.counted[look.team]
    cost = max(ranking.values()) - counted
    rivals = [merit for team, merit in exact.counted.items() if team != look.team]
    choices = {choice.rule: choice for choice in look.choices}
    for choice in look.choices:
        assert choice.rank == 1 + sum(merit > ranking[choice.submission_id] for merit in rivals)
    validated = min(ranking, key=lambda pk: own[pk][0].validation_score)
    by_validation = choices.get("By validation score")
    assert by_validation is None if changed else by_validation.submission_id == validated
    named = re.search(r"Submission (\d+)", look.sentence)
    if cost:
        assert shows(re.search(r"cost ([\d.]+\d)", look.sentence)[1], cost)
        assert ranking[int(named[1])] == counted + cost
        rank, had = 1 + sum(merit > counted + cost for merit in rivals), exact.private[look.team]
        assert (f"ranked {rank} instead of {had}" if rank < had else "same rank") in look.sentence
    elif any(merit > counted for _, merit, _ in own.values()):
        _, merit, fate = own[int(named[1])]
        assert merit > counted
        assert f"but it was {fate}" in look.sentence
    else:
        assert "no other submission did better" in look.sentence


@pytest.mark.django_db
@pytest.mark.parametrize(("seed", "size", "changed"), [(0, 1, False), (1, 4, False), (2, 3, True)])
def test_they_hold_with_withdrawals_late_files_and_a_new_metric(monkeypatch, seed, size, changed):
    monkeypatch.setattr(charts, "images", lambda lesson, facts: [])
    contest = Contest(metric="mae", max_finals=1, daily_limit=20)
    teams = [f"team{n}" for n in range(size)]
    sent = play(contest, np.random.default_rng(seed), teams)
    if changed:
        repairs.rescore(contest.staff, metric="r2", params=Params(), labels=None, reason="Why")

    work(skip=())

    variance = contest.solution().groupby("Usage").label.var(ddof=0)

    def score(wrong, part="Private"):
        return Fraction(f"{1 - wrong / 40 / variance[part] if changed else wrong / 40:.6g}")

    sign, ranking = 1 if changed else -1, [row for row in sent if row[3] == "ranks"]
    finals = {min((p, e.id) for e, p, *_ in ranking if e.team == team)[1] for team in teams}
    kept = [File(e.team, score(p, "Public"), score(q), e.id in finals) for e, p, q, _ in ranking]
    exact = Class(kept, sign)
    overview = debriefs.overview(contest.staff)
    assert (overview.teams, overview.submissions) == (size, len(ranking))
    exact.check([chart.sentence for chart in overview.charts])
    with files.store().open(debriefs.path_of(contest.staff, "chance.csv")) as file:
        exact.luck(overview.charts[-1].sentence, pd.read_csv(io.BytesIO(file.read())).to_numpy())
    for team in teams:
        own = {e.id: (e, sign * score(q), fate) for e, _, q, fate in sent if e.team == team}
        look = hindsight.look_back(contest.staff, contest.seat(team).team.pk)
        check_team(look, own, exact, changed=changed)


@pytest.mark.django_db
def test_a_lost_file_does_not_keep_its_team_waiting():
    contest = Contest(max_finals=1)
    seat = contest.join("student")
    lost = contest.send("student", public_wrong=4)
    contest.submit("student", private_wrong=2)
    files.store().delete(lost.path)

    contest.reveal()

    look = hindsight.look_back(contest.staff, seat.team.pk)
    assert not look.waiting
    assert "no other readable submission did better" in look.sentence
