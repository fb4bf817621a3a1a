from collections import defaultdict

import pytest

from tests.site.routes.table import EVERYBODY, WHO, allowed
from tests.site.routes.walk import Scene, routes


def test_the_table_lists_exactly_the_routes_that_exist():
    assert {name.partition(".")[0] for name in WHO} == {r.name for r in routes() if not r.borrowed}


@pytest.mark.xdist_group("walks")
def test_each_route_admits_its_roles_and_no_other(db, noon, lives):
    without_ladder = Scene()  # Under the Ladder, no participant may withdraw.
    without_ladder.play()
    life = lives[-1]
    walks = life.open, life.closed, life.revealed, without_ladder.walk(named="withdraw")
    answers = [item for walk in walks for item in walk.items()]

    admitted = defaultdict(set)
    for (route, method, address, role), answer in answers:
        assert answer.status < 500, (method, address, role)
        if not route.borrowed and answer.status != 405:
            admitted[route.key(method)].update([] if answer.refused else [role])
    wrong = {
        key: {role for role in EVERYBODY if (role in roles) != (role in allowed(*key))}
        for key, roles in admitted.items()
        if roles != allowed(*key)
    }
    assert not wrong, str(wrong)
