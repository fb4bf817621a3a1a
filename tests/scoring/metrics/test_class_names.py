import pytest

from scoring.metrics.class_names import default_positive, find_class, in_order


@pytest.mark.parametrize(
    ("negative", "positive"),
    [
        ("0", "1"),
        ("-1", "1"),
        ("0.0", "1.0"),
        ("1", "2"),
        ("9", "10"),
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
        ("ham", "spam"),
        ("benign", "malignant"),
        ("<=50K", ">50K"),
        ("female", "male"),
        ("F", "M"),
        ("east", "north"),
    ],
)
def test_the_default_positive_class(negative, positive):
    assert default_positive(in_order([positive, negative])) == positive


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
