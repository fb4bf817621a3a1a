"""A competition that ranks by the AUC of each of three classes, through the pages."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from tests.real_courses.course import Course

pytestmark = pytest.mark.usefixtures("db", "noon")
ROWS = 300


def test_roc_auc_of_three_classes_takes_a_column_for_each():
    rng = np.random.default_rng(0)
    x = rng.normal(size=ROWS)
    grade = np.array(["low", "mid", "top"])[np.digitize(x + rng.normal(size=ROWS), [-0.5, 1])]
    course = Course(pd.DataFrame({"x": x, "grade": grade}), metric="roc_auc")
    test = course.released("test.csv")
    said = test.assign(low=-test.x, mid=-test.x.abs(), top=100 * test.x)

    rows, classes = course.public(said), ["low", "mid", "top"]
    expected = np.mean([roc_auc_score(rows.grade == name, rows[name]) for name in classes])
    assert list(course.released("sample_submission.csv")) == ["id", *classes]
    assert course.hand_in(said) == pytest.approx(expected, abs=1e-6)
    course.ends_with_a_debrief()
