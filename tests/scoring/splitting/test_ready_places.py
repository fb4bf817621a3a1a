"""A ready split whose test data has no ids, and is in the order of the solution file."""

import numpy as np
import pandas as pd
import pytest

from scoring import InvalidFile, load_solution
from scoring.splitting import Plan, adopt
from tests.scoring.test_gate import csv, saved, zipped

RNG, ROWS = np.random.default_rng(0), 120
SOLUTION = pd.DataFrame({"Id": range(ROWS), "y": RNG.choice(["cat", "dog"], ROWS)})
SOLUTION["Usage"] = RNG.choice(["Public", "Private"], ROWS)
NAMES = sorted(f"clip-{number}" for number in RNG.permutation(9000)[:ROWS])
X = RNG.normal(size=(ROWS, 3))
TRAIN = pd.DataFrame({"x": RNG.normal(size=50), "y": ["cat", "dog"] * 25})
TABLES = {"train.csv": csv(TRAIN), "test.csv": csv(pd.DataFrame({"x": X[:, 0]}))}


def folder(path, names=NAMES):
    """In another order than by name."""
    rng = np.random.default_rng(list(path.encode()))
    return {f"{path}/{n}.npy": saved(np.save, rng.random((5, 2))) for n in rng.permutation(names)}


@pytest.fixture
def adopted(tmp_path):
    def adopted(files, solution=SOLUTION):
        for name, content in {"solution": csv(solution), **files}.items():
            (tmp_path / name).write_bytes(content)
        paths = {name: tmp_path / name for name in files}
        return adopt(tmp_path / "solution", paths, Plan(("y",), "accuracy"), out=tmp_path / "out")

    return adopted


def findings(made):
    return {found.kind: found.text for found in made.report.findings if found.kind != "small_test"}


@pytest.mark.parametrize("first", [0, 1])
def test_ids_may_be_places_among_the_sorted_names_of_a_folder(adopted, first):
    files = folder("data/test/mfcc") | {"data/test/mfcc/README.md": "Features."}
    made = adopted({"data.zip": zipped(files)}, SOLUTION.assign(Id=SOLUTION.Id + first))

    assert (made.verdicts["data.zip"].status, findings(made)) == ("released", {})
    assert made.verdicts["data.zip"].holds_test


def test_padded_numbers_name_their_own_places(adopted):
    made = adopted({"test.zip": zipped(folder("test", [f"{n:04}" for n in range(ROWS)]))})

    assert made.verdicts["test.zip"].status == "released"


def test_a_second_file_for_each_place_is_held(adopted):
    made = adopted({"data.zip": zipped(folder("test/mfcc") | folder("test/transcript"))})

    assert made.verdicts["data.zip"].status == "held"


def test_names_that_tell_the_labels_do_not_get_out(adopted):
    names = [f"{place:03}_{y}" for place, y in enumerate(SOLUTION.y)]
    made = adopted({"test.zip": zipped(folder("test", names))})

    assert findings(made) == {"id_leak": "The names of the test files predict their labels."}


def test_labels_by_file_name_are_not_released(adopted):
    labels = pd.DataFrame({"name": [f"{name}.npy" for name in NAMES], "kind": SOLUTION.y})
    notes = csv(labels.sample(100, random_state=0))

    made = adopted({"test.zip": zipped(folder("test")), "notes.csv": notes})

    assert made.verdicts["notes.csv"].status != "released"


def test_copies_in_train_are_found(adopted):
    test = folder("test")
    train = {f"train/{n}x.npy": content for n, content in enumerate(test.values())}

    assert "repeated_files" in findings(adopted({"data.zip": zipped(test | train)}))


@pytest.mark.parametrize(
    ("files", "solution", "problem"),
    [
        ({"t.zip": zipped(folder("test", NAMES[1:]))}, SOLUTION, "The test folder has 119 files"),
        ({"t.zip": zipped(folder("test"))}, SOLUTION.assign(Id=SOLUTION.Id + 7), "No file holds"),
        ({"t.zip": zipped(folder("test", range(1, ROWS + 1)))}, SOLUTION, "lacks 1 id"),
        (TABLES, SOLUTION[:-1], "“test.csv” has 120 rows, and the solution file has 119"),
    ],
)
def test_data_that_does_not_fit_the_places_is_refused(adopted, files, solution, problem):
    with pytest.raises(InvalidFile, match=problem):
        adopted(files, solution)


WITHOUT_IDS = [{"t.zip": zipped(folder("test"))}, {"test.npy": saved(np.save, X)}, TABLES]


@pytest.mark.parametrize("files", WITHOUT_IDS)
def test_places_in_another_order_than_the_rows_are_refused(adopted, files):
    with pytest.raises(InvalidFile, match="“Id” numbers the rows in another order"):
        adopted(files, SOLUTION.sample(frac=1, random_state=0))


def test_a_test_table_may_have_the_ids_under_another_name(adopted):
    solution = SOLUTION.sample(frac=1, random_state=0)
    test = pd.DataFrame({"number": solution.Id, "x": X[:, 0]})

    assert not findings(adopted({"test.csv": csv(test)}, solution))


@pytest.mark.parametrize("files", WITHOUT_IDS)
def test_a_telling_order_is_a_finding_and_is_not_shuffled_away(adopted, files, tmp_path):
    made = adopted(files, SOLUTION.assign(y=sorted(SOLUTION.y)))

    assert "order_leak" in findings(made)
    assert list(pd.read_csv(tmp_path / "out/sample_submission.csv").Id) == list(range(ROWS))


def test_a_solution_without_ids_gets_row_numbers(adopted, tmp_path):
    assert adopted(TABLES, SOLUTION[["y", "Usage"]]).task.id_column == "row"
    SOLUTION.rename(columns={"Id": "row"}).to_csv(tmp_path / "sent.csv")

    for path in ("solution", "out/solution.csv"):
        assert load_solution(tmp_path / path, "accuracy").score(tmp_path / "sent.csv") == 1


def test_the_sample_follows_a_test_table_with_ids(adopted, tmp_path):
    test = SOLUTION[["Id"]].assign(x=X[:, 0]).sample(frac=1, random_state=0)
    adopted({"test.csv": csv(test)})

    assert list(pd.read_csv(tmp_path / "out/sample_submission.csv").Id) == list(test.Id)


def test_each_example_may_be_an_array_with_fields(adopted):
    events = (np.rec.fromarrays(RNG.random((2, 5)), names="t,x") for _ in range(ROWS))
    files = {f"test/{n}.npy": saved(np.save, one) for n, one in enumerate(events)}

    assert adopted({"test.zip": zipped(files)}).verdicts["test.zip"].status == "released"


@pytest.mark.parametrize("codes", [["cat", "dog"], [0, 1], [[1.0, 0.0], [0.0, 1.0]]])
def test_a_folder_of_arrays_with_a_label_for_each_place_is_refused(adopted, codes):
    arrays = [saved(np.save, np.array(codes[label == "dog"])) for label in SOLUTION.y]
    files = {f"test/{NAMES[row]}.npy": arrays[row] for row in RNG.permutation(ROWS)}

    with pytest.raises(InvalidFile, match="holds the labels"):
        adopted({"data.zip": zipped(files | {"README": "Our data."})})
