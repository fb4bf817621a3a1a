import pytest

from scoring.metrics.class_names import find_class, in_order, named_positive


@pytest.mark.parametrize(
    ("negative", "positive"),
    [
        ("0", "1"),
        ("-1", "1"),
        ("0.0", "1.0"),
        ("FALSE", "TRUE"),
        ("no", "Yes"),
        ("N", "Y"),
        ("nein", "ja"),
        ("neg", "pos"),
        ("-", "+"),
        ("not_fraud", "fraud"),
        ("No Disease", "Disease"),
        ("nonclick", "click"),
        ("unpaid", "paid"),
        ("normal", "abnormal"),
        ("None", "Apnea"),
    ],
)
def test_the_names_say_which_class_is_positive(negative, positive):
    assert named_positive(in_order([positive, negative])) == positive


@pytest.mark.parametrize("classes", [("fraud", "legit"), ("ham", "spam"), ("east", "north")])
def test_the_alphabet_says_nothing(classes):
    assert named_positive(classes) is None


def test_classes_sort_by_value_only_if_all_are_numbers():
    assert in_order(["10", "9", "-1.5"]) == ("-1.5", "9", "10")
    assert in_order(["10", "9", "inf"]) == ("10", "9", "inf")


@pytest.mark.parametrize(
    ("typed", "classes", "found"),
    [
        (" YES ", ["no", "yes"], "yes"),
        ("1.0", ["0", "1"], "1"),
        ("1", ["False", "True"], "True"),
        ("a", ["A", "a"], "a"),
        ("7", ["007", "07"], None),
        ("maybe", ["no", "yes"], None),
    ],
)
def test_a_typed_class_is_found_unless_it_is_ambiguous(typed, classes, found):
    assert find_class(typed, classes) == found
