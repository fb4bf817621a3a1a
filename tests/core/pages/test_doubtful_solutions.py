"""A solution file that could be misread is asked about on the way from upload to draft."""

import numpy as np

from competition.models import Competition
from tests.core.pages.test_new_competition import create
from tests.world import browser, person, table, upload

DATA = table().assign(Usage=np.random.default_rng(0).permutation(["Public", "Private"] * 100))


def test_a_mistyped_usage_is_named(db):
    data = DATA.assign(id=DATA.row, Usage=DATA.Usage.mask(DATA.index == 7, "Privat"))
    own = [upload(data[["id", "x"]], "test.csv")]

    organizer = browser(person("organizer", organizer=True))
    create(organizer, data[["id", "label", "Usage"]], attached=own, shares="", method="")

    assert "“Privat” on line 9" in " ".join(Competition.objects.get().problems)


def test_the_form_proposes_neither_of_two_ids(db):
    data = DATA.assign(userID=DATA.index // 4, bookID=DATA.row)
    solution = upload(data[["userID", "bookID", "label", "Usage"]])

    organizer = browser(person("organizer", organizer=True))
    page = organizer.post("/new/", {"table": solution}, follow=True)

    assert not page.context["plan"]["id_column"].value()
