from dataclasses import replace

import pytest

from competition.debrief.rules import lessons
from scoring.gap import Gap, Gaps, TeamGap
from tests.debrief.classes import facts

CLASS = {
    "steady": [(0.6, 0.62), (0.8, 0.81)],
    "quiet": [(0.7, 0.73)],
    "busy": [(0.5, 0.5), (0.85, 0.6), (0.9, 0.55)],
}


@pytest.fixture(params=[True, False], ids=["accuracy", "error rate"])
def either_way(request):
    """The same class, by a metric of each direction."""
    errors = {name: [(1 - a, 1 - b) for a, b in scores] for name, scores in CLASS.items()}
    return facts(CLASS if request.param else errors, higher_is_better=request.param)


def test_the_sentences_are_the_same_for_either_direction(either_way):
    assert [lesson.sentence for lesson in lessons.lessons(either_way)] == [
        "3 of 3 teams changed rank. “busy” led the public board and finished at rank 3. "
        "“steady” rose from rank 2 to the top.",
        "Of 6 submissions, 2 scored better on the public rows and 3 on the private rows. "
        "The two scores of a submission typically differ by 0.025.",
        "From the first submission to the last record, the best public score improved by 0.3, "
        "and the private score of the same submissions got worse by 0.07. "
        "The private score was at its best on 1 Mar, and ended 0.26 worse.",
        "Teams with more than 2 submissions had a median gap of +0.35, and the others of −0.02.",
        "There are too few test rows to say how large a gap chance gives.",
    ]


def test_the_flattered_side_of_the_diagonal_follows_the_metric(either_way):
    side = "below" if either_way.higher_is_better else "above"

    assert f"flattered those {side} the diagonal" in lessons.scores(either_way).reading


def test_a_withheld_score_sets_no_record():
    told = facts({"team": [(0.6, 0.6), (0.61, 0.5)]})
    told = replace(
        told, submissions=[told.submissions[0], replace(told.submissions[1], withheld=True)]
    )

    assert "0.6, was never beaten" in lessons.timeline(told).sentence


def test_tied_leaders_are_all_spoken_for():
    told = facts({"a": [(0.9, 0.8)], "b": [(0.9, 0.6)], "c": [(0.7, 0.7)]})

    assert lessons.shake_up(told).sentence.endswith(
        "“a” and “b” led the public board and finished at ranks 1 and 3."
    )
    assert lessons.effort(told).sentence.startswith("Every team made 1 submission,")


@pytest.mark.parametrize(("observed", "word"), [(0.3, "above"), (0.05, "within"), (-0.3, "below")])
def test_the_mean_gap_is_placed_against_chance(observed, word):
    gap = Gap(observed, -0.1, 0.1, 0.04, 0.5, flattered=observed > 0.1)
    teams = [TeamGap(pk, 0.5, 0.5, gap, gap) for pk in range(3)]

    sentence = lessons.chance(facts(CLASS, chance=Gaps(teams, gap, 0.4, 1000))).sentence

    assert f"{word} what chance alone gives (−0.1 to +0.1)" in sentence
    assert "about 40% of the size" in sentence
    assert ("3 of 3 teams stand" if word == "above" else "No team stands") in sentence
