"""A convention that decides the score is settled by the labels, or else asked."""

import json

import numpy as np
import pandas as pd
import pytest

from scoring import OpenQuestion, Params, Task, load_solution
from scoring.corrections import revise
from scoring.splitting import Plan, adopt, split
from tests.scoring.splitting.tables import make, save

ROWS = 200


def table(**targets):
    """Each target repeats its values, in a shuffled order."""
    rng = np.random.default_rng(0)
    columns = {name: rng.permutation(np.resize(values, ROWS)) for name, values in targets.items()}
    return pd.DataFrame({"x": rng.random(ROWS).round(6), **columns})


def asked(function, *arguments, **options):
    with pytest.raises(OpenQuestion) as caught:
        function(*arguments, **options)
    return caught.value.question


def answering(folder, frame, plan, *labels):
    """Split, and answer each question in turn with the choice whose label starts so."""
    source = save(frame, folder / "table.csv")
    for label in labels:
        question = asked(split, source, plan, out=folder / "out", seed=1)
        assert not (folder / "out").exists()
        choice = next(one for one in question.choices if one.label.startswith(label))
        plan = Plan.from_json(json.loads(json.dumps(plan.answered(question, choice).to_json())))
    return split(source, plan, out=folder / "out", seed=1)


def solution(folder, frame):
    key = frame.drop(columns="x").assign(Usage=np.resize(["Public", "Private"], len(frame)))
    return save(key.rename_axis("id"), folder / "key.csv", index=True)


FRAUD = table(y=["fraud"] + ["legit"] * 19)


def test_of_the_codes_1_and_2_the_rarer_is_positive(tmp_path):
    plan = Plan(("y",), "f1")
    surveyed = answering(tmp_path, table(y=[1] + [2] * 9), plan)
    (tmp_path / "other").mkdir()
    credit = answering(tmp_path / "other", table(y=[1, 1, 2]), plan)

    assert (surveyed.task.positives, credit.task.positives) == (("1",), ("2",))


def test_a_constant_does_not_beat_a_detector_of_the_rarer_class(tmp_path):
    made = make(tmp_path, FRAUD, metric="f1")
    key = load_solution(made.out / "solution.csv", "f1")

    assert made.split.task.stated_params() == ["The positive class is “fraud”."]
    assert key.task.positives == ("fraud",)
    assert key.score(save(made["solution"].assign(y="legit"), tmp_path / "sent.csv")) == 0


@pytest.mark.parametrize(
    ("classes", "positive"),
    [(["0", "1", "1", "1"], "1"), (["no", "yes"], "yes"), (["True", "False", "NA"], "True")],
)
def test_an_ordinary_target_needs_no_answer(tmp_path, classes, positive):
    assert make(tmp_path, table(y=classes), metric="roc_auc").split.task.positives == (positive,)


def test_two_words_of_like_frequency_are_asked_about(tmp_path):
    pets = table(y=["cat", "dog"])

    question = asked(load_solution, solution(tmp_path, pets), "roc_auc")
    task = answering(tmp_path, pets, Plan(("y",), "roc_auc"), "“cat”").task

    assert question.for_scripts().startswith('Set positive to "cat" (“cat” is positive) or "dog"')
    assert "the likelier “cat” is" in task.expects()
    assert make(tmp_path, pets, metric="accuracy", out="plain").split.task.positives == ()


def test_each_of_several_targets_gets_its_own_answer(tmp_path):
    frame = table(a=["cat", "dog"], b=[0, 1], c=["east", "west"], d=["bad", "good", "good"])

    task = answering(tmp_path, frame, Plan(tuple("abcd"), "f1"), "“cat”", "“west”").task

    assert Task.from_json(task.to_json()).positives == ("cat", "1", "west", "bad")


def test_a_term_of_a_combined_score_gets_its_own_answer(tmp_path):
    frame = table(a=["cat", "dog"], b=["bad", "good", "good"], c=range(50))
    terms = [{"metric": "r2", "columns": ["c"]}, {"metric": "roc_auc", "columns": ["a", "b"]}]

    task = answering(tmp_path, frame, Plan((), "combined", terms=terms), "“cat”").task

    assert "likelier “cat” is" in task.expects()
    assert "likelier “bad” is" in task.expects()


def test_train_and_the_solution_decide_together(tmp_path):
    key, train = solution(tmp_path, table(y=["fraud", "legit"])), save(FRAUD, tmp_path / "t.csv")

    assert load_solution(key, "f1", train=train).task.positives == ("fraud",)


def test_a_new_metric_that_needs_a_positive_class_asks_for_it(tmp_path):
    made = make(tmp_path, FRAUD)
    files = {"corrections": None, "origin": None, "train": None, "out": tmp_path / "new"}

    def revised(**params):
        key = made.out / "solution.csv"
        return revise(key, made.split.task, metric="f1", params=Params(**params), **files).task

    assert asked(revised).field == "positive"
    assert revised(positive="fraud").positives == ("fraud",)


CONTINENTS = table(y=["AF", "AS", "EU", "NA", "SA"])


@pytest.mark.parametrize(("answer", "left_out"), [("Keep “NA”", 0), ("Leave", 40)])
def test_na_among_continents_is_asked_about(tmp_path, answer, left_out):
    made = answering(tmp_path, CONTINENTS, Plan(("y",), "accuracy"), answer)

    assert made.report.left_out == left_out
    assert ("“NA”" in made.task.expects()) == (not left_out)


@pytest.mark.parametrize(
    ("values", "metric", "spelling"),
    [
        (["DE", "FR", "ZA"] * 30 + ["NA"], "accuracy", "NA"),
        (["EMEA", "APAC", "LATAM"] * 30 + ["NA"], "accuracy", "NA"),
        (["agree", "unsure", "disagree"] * 30 + ["N/A"], "accuracy", "N/A"),
        (["Gravel", "Paved", "NA"], "accuracy", "NA"),
        ([".", ",", "!"] * 10 + ["?"], "accuracy", "?"),
        (["EU AS", "AF", "EU", "SA AF"] * 5 + ["NA"], "f1_samples", "NA"),
    ],
)
def test_a_spelling_that_may_be_a_class_is_asked_about(tmp_path, values, metric, spelling):
    assert f"is “{spelling}” in" in asked(make, tmp_path, table(y=values), metric=metric).text


def test_other_spellings_stay_missing_when_one_is_kept(tmp_path):
    frame = table(y=["AF", "EU", "NA"] * 13 + ["#N/A"])

    assert answering(tmp_path, frame, Plan(("y",), "accuracy"), "Keep").report.left_out == 5


@pytest.mark.parametrize(
    ("values", "metric"),
    [
        (["male", "female"] * 12 + ["NA"], "accuracy"),
        (["cat", "dog", "eel"] * 12 + ["NaN", "?"], "accuracy"),
        (["Y", "N", "NA", "?"], "f1"),
        ([1, 2, 3, "NA"], "accuracy"),
        ([1.5, 20, 31, "NA"], "rmse"),
    ],
)
def test_plainly_missing_targets_need_no_answer(tmp_path, values, metric):
    frame = table(y=values)

    left_out = make(tmp_path, frame, metric=metric).split.report.left_out

    assert left_out == frame.y.isin(["NA", "NaN", "?"]).sum() > 0


def test_a_solution_is_asked_about_too_unless_the_rows_are_ignored(tmp_path):
    key, test = solution(tmp_path, CONTINENTS), tmp_path / "test.csv"
    save(CONTINENTS[["x"]].rename_axis("id"), test, index=True)

    def adopted():
        return adopt(key, {"test.csv": test}, Plan(("y",), "accuracy"), out=tmp_path / "out")

    assert asked(adopted) == asked(load_solution, key, "accuracy")
    assert len(load_solution(key, "accuracy", missing="").task.classes[0]) == 5

    rows = pd.read_csv(key, keep_default_na=False)
    save(rows.assign(Usage=rows.Usage.mask(rows.y == "NA", "Ignored")), key)
    assert adopted().task.classes == load_solution(key, "accuracy").task.classes


def test_the_order_of_pixels_is_asked_and_told(tmp_path):
    masks = table(y=["1 3 10 5", "4 2", ""])

    made = answering(tmp_path, masks, Plan(("y",), "dice"), "By column")

    assert "pixels are numbered by column: top to bottom" in made.task.expects()
    key = tmp_path / "out/solution.csv"
    assert load_solution(key, "dice").score(key) == 1


def boxes(form):
    rng = np.random.default_rng(0)
    size = rng.uniform(0.05, 0.6, (ROWS, 2))
    corner = rng.uniform(0, 1 - size)
    values = {"yolo": [corner + size / 2, size], "coco": [640 * corner, 640 * size]}
    values["voc"] = [640 * corner, 640 * (corner + size)]
    return [" ".join(map(str, box)) for box in np.hstack(values[form]).round(4)]


def test_centres_are_asked_about_and_corners_with_sizes_are_not(tmp_path):
    question = asked(make, tmp_path, table(y=boxes("yolo")), metric="map_boxes")
    settled = make(tmp_path, table(y=boxes("coco")), metric="map_boxes").split.task

    assert question.field == "box_format"
    assert [choice.value for choice in question.choices] == ["xywh", "cxcywh"]
    assert settled.params.box_format == "xywh"
    assert "the top left corner, the width and the height" in settled.expects()


def test_corners_are_asked_about_and_work_despite_a_box_of_no_size(tmp_path):
    frame = table(y=[*boxes("voc")[1:], "70 90 70 90"])
    path = solution(tmp_path, frame)

    assert "xyxy" in [choice.value for choice in asked(load_solution, path, "map_boxes").choices]

    key = load_solution(path, "map_boxes", box_format="xyxy")
    perfect = save(("0.9 " + frame.y).rename_axis("id"), tmp_path / "sent.csv", index=True)
    assert key.score(perfect, "public") == key.score(perfect, "private") == 1


def stored(metric, classes, **fields):
    """A task as 0.2.0 stored it."""
    named = {"id_column": "id", "targets": list("ab")[: len(classes)], "classes": classes}
    return Task.from_json({"metric_name": metric, "params": {}, **named, **fields})


def test_the_plan_that_repeats_a_stored_task_keeps_its_conventions(tmp_path):
    def again(task, left_out=0, **targets):
        plan = Plan(task.targets, task.metric_name, terms=task.terms)
        return answering(tmp_path, table(**targets), plan.repeating(task, left_out=left_out))

    words = {"a": ["fraud", "legit", "legit"], "b": ["cat", "dog"]}
    classes = [["fraud", "legit"], ["cat", "dog"]]
    term = {"metric": "roc_auc", "columns": ["a", "b"], "weight": 1, "floor": None}
    combined = stored("combined", classes, terms=[term])
    centres = stored("map_boxes", [[]], params={"box_format": None, "box_classes": False})
    continents = stored("accuracy", [["AF", "EU"]])

    assert stored("f1", classes).positives == ("legit", "dog")
    assert again(stored("f1", classes), **words).task.positives == ("legit", "dog")
    assert again(combined, **words).task.expects() == combined.expects()
    # It only assumed a format, and a copy must not hand that guess on.
    assert asked(again, centres, a=boxes("yolo")).field == "box_format"
    assert again(centres, a=boxes("coco")).task.params.box_format == "xywh"
    assert again(continents, left_out=50, a=["AF", "EU", "EU", "NA"]).report.left_out == 50
