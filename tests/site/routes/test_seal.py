"""Before the reveal, changing the private labels changes no response to anybody.

On SQLite it also fails where a response depends on the order of a query that has none.
"""

import pytest

pytestmark = pytest.mark.xdist_group("walks")


def difference(*answers):
    texts = [str(answer) for answer in answers]
    parting = next((at for at, (a, b) in enumerate(zip(*texts, strict=False)) if a != b), 0)
    start = max(0, parting - 60)
    return [text[start : start + 120] for text in texts]


@pytest.mark.parametrize("state", ["open", "closed"])
def test_the_private_labels_change_no_response(db, lives, state):
    first, second = (getattr(life, state) for life in lives)

    assert lives[0].private_board != lives[1].private_board
    assert first
    assert first.keys() == second.keys()
    differing = {k[1:]: difference(first[k], second[k]) for k in first if first[k] != second[k]}
    assert not differing, str(differing)[:2000]
