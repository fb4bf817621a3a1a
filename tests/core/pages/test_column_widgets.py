import pytest
from bs4 import BeautifulSoup
from django import forms

from competition.core.pages.forms.columns import ColumnBoxes, ColumnSelect

NAMES = ["age", '"><script>&amp;', "it's", "1"]


def elements(widget, value):
    """Without the ids of single boxes, which each label encloses anyway."""
    attrs = {"id": "id_drop", "aria-invalid": "true"}
    html = widget(choices=[(name, name) for name in NAMES]).render("drop", value, attrs)
    found = BeautifulSoup(html, "html.parser").find_all()
    for tag in found[1:]:
        del tag["id"], tag["for"]
    return [(tag.name, tag.attrs, tag.get_text(strip=True)) for tag in found]


@pytest.mark.parametrize(
    ("quick", "usual", "chosen"),
    [
        (ColumnSelect, forms.Select, NAMES[1]),
        (ColumnBoxes, forms.CheckboxSelectMultiple, NAMES[1:3]),
    ],
)
def test_columns_are_offered_as_django_would_offer_them(quick, usual, chosen):
    for value in (None, chosen):
        assert elements(quick, value) == elements(usual, value)
