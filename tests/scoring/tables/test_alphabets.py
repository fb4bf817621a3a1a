import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scoring.tables.alphabets import Alphabet
from scoring.tables.cells import matches


@pytest.mark.parametrize("character_class", [r"\pL", r"[^\pL\pM\pN]", r"[\p{Han}\p{Hiragana}]"])
@settings(derandomize=True, deadline=None, database=None, max_examples=30)
@given(st.lists(st.text(st.characters(codec="utf-8") | st.sampled_from("aé3 惠ひ"), max_size=2)))
def test_a_narrowed_class_matches_the_same_cells(character_class, cells):
    column = pa.array(cells, pa.string())

    narrowed = Alphabet(column).narrow(character_class)

    assert list(matches(column, narrowed)) == list(matches(column, character_class))
