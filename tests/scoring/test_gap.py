import numpy as np
import pytest

from scoring.gap import chance_gaps
from tests.scoring.simulated import METRIC_NAMES, plain_json, simulated


def gaps(task, truth, files, **changes):
    """Even rows are public."""
    rows = np.arange(len(truth))
    parts = {
        "public_truth": truth[::2],
        "public_rows": rows[::2],
        "private_truth": truth[1::2],
        "private_rows": rows[1::2],
    }
    return chance_gaps(task, enumerate(files), seed=0, deals=200, **parts | changes)


@pytest.mark.parametrize("metric", METRIC_NAMES)
def test_a_team_that_fits_only_the_public_rows_is_beyond_chance(metric):
    task, truth, (sharp, prober, *honest) = simulated(metric, 600, [0, 4, 1, 1, 1, 1])
    prober[::2] = sharp[::2]
    result = gaps(task, truth, [prober, *honest])

    plain_json(result)
    team = result.teams[0]
    assert team.public == task.score(truth[::2], prober[::2])
    assert team.gap.observed == pytest.approx(abs(team.public - team.private))
    assert team.gap.flattered
    assert team.own_gap.flattered
    assert team.gap.p_value < 0.02


@pytest.mark.parametrize("metric", ["accuracy", "roc_auc", "rmse"])
def test_honest_gaps_stay_in_the_range_of_chance(metric):
    results = [gaps(*simulated(metric, 160, [0.3] * 3, seed)) for seed in range(120)]

    for found in ([one.mean for one in results], [one.teams[0].gap for one in results]):
        inside = [gap.chance_low <= gap.observed <= gap.chance_high for gap in found]
        assert 0.9 <= np.mean(inside) < 1


def test_shared_luck_does_not_average_out():
    task, truth, (predicted,) = simulated("mae", 200, [0.5])
    result = gaps(task, truth, [predicted] * 20)

    assert result.mean.chance_high == pytest.approx(result.teams[0].gap.chance_high)
    assert result.teams[0].own_gap.chance_size == 0
    assert not result.teams[0].own_gap.flattered


def test_chance_explains_little_when_every_team_overfits():
    task, truth, files = simulated("mae", 1000, [1] * 4)
    for predicted in files:
        predicted[::2] = truth[::2]
    result = gaps(task, truth, files)

    assert result.mean.flattered
    assert result.chance_share < 0.15


def test_a_constant_has_no_gap_to_explain():
    task, truth, _ = simulated("log_loss", 200, [])
    (team,) = gaps(task, truth, [np.full((200, 1), 0.3)]).teams

    assert not team.gap.flattered
    assert team.gap.p_value == 1


def test_the_parts_may_hold_lists_of_different_lengths():
    task, truth, files = simulated("map_at_k", 100, [1])
    (team,) = gaps(task, truth, files, private_truth=truth[1::2, :1]).teams

    assert team.private == task.score(truth[1::2, :1], files[0][1::2])


def test_no_teams():
    result = gaps(*simulated("rmse", 20, []))

    assert (result.teams, result.mean, result.chance_share) == ([], None, None)
