"""Courses whose own files, and whose students' own, go through the pages unchanged."""

import gzip
import json

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from competition.models import Competition
from tests.real_courses.course import Course
from tests.scoring import r_files
from tests.scoring.test_gate import csv, saved, zipped
from tests.tabs import Tab
from tests.world import api, person, upload, work

pytestmark = pytest.mark.usefixtures("db", "noon")
ROWS = 120


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def ready(solution, files, **choices):
    """A ready split, whose students get each file as it was attached."""
    usage = np.random.default_rng(1).choice(["Public", "Private"], len(solution))
    attached = [upload(content, name) for name, content in files.items()]
    course = Course(solution.assign(Usage=usage), attached=attached, **choices)
    assert {name: course.download(name) for name in files} == files
    return course


def test_cmu_numbers_recordings_by_their_sorted_names(rng):
    def names():
        return [f"{rng.integers(20, 9000)}-{rng.integers(99999)}-{n:04}.npy" for n in range(ROWS)]

    def phonemes():
        return rng.choice(list("abdefghiklmn"), 12)

    train, test = names(), names()
    folders = {"train/mfcc": train, "test/mfcc": test}
    arrays = {
        f"{f}/{n}": rng.random((rng.integers(5, 20), 13)) for f in folders for n in folders[f]
    }
    arrays |= {f"train/transcript/{name}": phonemes() for name in train}
    packed = zipped({name: saved(np.save, array) for name, array in arrays.items()})
    truth = pd.DataFrame({"Id": range(ROWS), "Predicted": ["".join(phonemes()) for _ in test]})
    # No table lists the train files, so the organizer vouches for them.
    course = ready(truth, {"hw3p2.zip": packed}, metric="levenshtein", held=["hw3p2.zip"])

    assert course.hand_in(truth.assign(Predicted=truth.Predicted + ".")) == 1
    assert course.competition.files.get(name="hw3p2.zip").holds_test


def test_ucsd_hands_out_pairs_whose_last_column_is_to_be_filled_in(rng):
    users, books = rng.integers(40, size=3 * ROWS), rng.permutation(3 * ROWS)
    pairs = pd.DataFrame({"userID": [f"u{n}" for n in users], "bookID": [f"b{n}" for n in books]})
    truth = pairs[:ROWS].assign(prediction=rng.integers(2, size=ROWS))
    train = pairs[ROWS:].assign(rating=rng.integers(6, size=2 * ROWS))
    files = {
        "pairs_Read.csv": csv(pairs[:ROWS]).replace(b"bookID", b"bookID,prediction"),
        "train_Interactions.csv.gz": gzip.compress(csv(train)),
    }
    choices = {"id_column": "userID", "more_ids": "bookID", "target": "prediction"}
    course = ready(truth, files, held=["train_Interactions.csv.gz"], **choices)
    texts = {"columns": {"prediction": "1 if the user has read the book"}}
    api(person("organizer")).patch(
        "/api/v1/competitions/course/descriptions/", texts, "application/json"
    )

    assert course.hand_in(truth, called="predictions_Read.csv") == 1
    assert "prediction : 1 if the user has read the book" in course.page("data/")


@pytest.fixture
def recipes(rng):
    pantry = ["soy sauce", "salt, coarse", "crème fraîche", 'a 9" crust', "egg", "rice", "leek"]
    return [
        {
            "id": int(number),
            "cuisine": str(rng.choice(["greek", "thai", "southern_us"])),
            "ingredients": rng.choice(pantry, rng.integers(6, 10)).tolist(),
        }
        for number in rng.permutation(3 * ROWS)
    ]


def test_comp_3132_keeps_each_recipes_list_of_ingredients(recipes):
    course = Course(json.dumps(recipes, indent=2), target="cuisine", metric="accuracy")
    cells = pd.concat([course.released("train.csv"), course.released("test.csv")]).ingredients

    assert sorted(map(json.loads, cells)) == sorted(recipe["ingredients"] for recipe in recipes)


def test_comp_3132_hands_out_its_own_json(recipes):
    test = [{key: recipe[key] for key in ("id", "ingredients")} for recipe in recipes[:ROWS]]
    parts = {"train.json": recipes[ROWS:], "test.json": test}
    truth = pd.DataFrame(recipes[:ROWS])[["id", "cuisine"]]
    course = ready(
        truth, {name: json.dumps(rows, indent=2).encode() for name, rows in parts.items()}
    )

    assert course.hand_in(truth) == 1


def test_stanford_writes_a_header_with_a_tab_over_rows_with_commas(rng):
    ids = [rng.bytes(12).hex() for _ in range(ROWS)]
    truth = pd.DataFrame({"id": ids, "Predicted_Sentiment": rng.integers(5, size=ROWS)})
    test = truth[["id"]].assign(sentence=[f"Film {n} , in short ." for n in rng.permutation(ROWS)])
    course = ready(truth, {"ids-sst-test-student.csv": test.to_csv(sep="\t").encode()})
    rows = "".join(f"{name} , {grade} \n" for name, grade in truth.itertuples(index=False))

    assert course.hand_in(f"id \t Predicted_Sentiment \n{rows}") == 1


def test_montreal_has_counts_in_arrays_and_a_pickled_vocabulary(rng):
    counts, labels = rng.poisson(0.5, size=(3 * ROWS, 40)), rng.integers(2, size=3 * ROWS)
    files = {
        "data_train.npy": saved(np.save, counts[ROWS:]),
        "data_test.npy": saved(np.save, counts[:ROWS]),
        "label_train.csv": csv(pd.DataFrame({"ID": range(2 * ROWS), "label": labels[ROWS:]})),
        "vocab_map.npy": saved(np.save, np.array([f"word{n}" for n in range(40)], object)),
    }
    truth = pd.DataFrame({"ID": range(ROWS), "label": labels[:ROWS]})
    course = ready(truth, files, metric="f1_macro", held=["vocab_map.npy"])
    sent = truth.assign(label=1 * (counts[:ROWS, 0] > 0))
    rows = course.public(sent)

    assert course.hand_in(sent) == pytest.approx(
        metrics.f1_score(rows.label, rows.label_said, average="macro"), 1e-5
    )


def test_utrecht_has_no_ids_and_takes_a_vector_saved_by_r(rng):
    data = pd.DataFrame(rng.normal(size=(395, 2)).round(3), columns=["absences", "score"])
    data.insert(0, "school", pd.Categorical(rng.choice(["GP", "MS"], 395)))
    test, truth = data[:79].drop(columns="score"), data[:79][["score"]]
    files = {"train.rds": r_files.rds(data[79:]), "test.rds": r_files.rds(test)}
    course = ready(truth, files, metric="mse")
    sent = r_files.saved(r_files.vector(truth.score + 2))

    assert course.hand_in(sent, called="predictions.rds") == 4
    assert "absences" in course.page("data/")


def test_cmu_takes_an_object_of_answers_to_numbered_questions(rng):
    answers = [[f"Hall {n}", f"Building {n}"] for n in rng.permutation(ROWS)]
    truth = pd.DataFrame({"id": range(1, ROWS + 1), "answer": map(json.dumps, answers)})
    questions = "".join(f"Where does club {n} meet?\n" for n in rng.permutation(ROWS)).encode()
    # A line for each row could as well be the answers, so the organizer vouches for it.
    course = ready(
        truth, {"questions.txt": questions}, metric="exact_match", held=["questions.txt"]
    )
    sent = {str(n): both[n % 2] for n, both in enumerate(answers, 1)}

    assert course.hand_in(json.dumps(sent, indent=2), called="system_output_1.json") == 1


def test_a_solution_without_ids_can_be_corrected_and_copied(rng):
    data = pd.DataFrame(rng.normal(size=(2 * ROWS, 2)).round(3), columns=["x", "score"])
    files = {"train.csv": csv(data[ROWS:]), "test.csv": csv(data[:ROWS][["x"]])}
    course = ready(data[:ROWS][["score"]], files, metric="mse")
    sent = pd.DataFrame({"row": range(ROWS), "score": data.score[:ROWS] + 1})
    assert course.hand_in(sent) == 1

    Tab(course.pages, "/c/course/manage/rescore/").send("metric", labels=upload(sent), reason="Off")
    work()
    assert course.board()[0][1:] == ("ada", 0)
    course.reveal()
    Tab(course.pages, "/c/course/manage/copy/").send("slug", slug="next")
    work()
    assert Competition.objects.get(slug="next").phase == "draft"
