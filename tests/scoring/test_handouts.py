"""What a course publishes goes out by itself, and an answer key does not, however small."""

import io
import textwrap
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest

from scoring.leaks.gate import Hidden, judge
from scoring.splitting import Plan, adopt
from scoring.tables.errors import InvalidFile
from tests.scoring.test_accounting import HANDOUT, word
from tests.scoring.test_gate import FEATURES, PNG, TEST, TRAIN, USAGE, cells, csv, verdict

RNG = np.random.default_rng(2)
ROWS = TEST.assign(y=(TEST.y == "cat").astype(int), Usage=USAGE)
SMALL = ROWS[:24]


def key(rows, **known):
    solution, scored = cells(rows[["id", "y", "Usage"]]), np.ones(len(rows), bool)
    return Hidden(solution, "id", ["y"], scored, **{"test": cells(rows[FEATURES]), **known})


def status(folder, content, hidden, name="notes.txt"):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return judge(name, folder / name, hidden).status


SAMPLES = {
    "a rule": ("y", np.where(TEST.c == "p", "cat", "dog")),
    "random classes": ("y", RNG.choice(["cat", "dog", "eel"], 240)),
    "a line": ("price", (3 + 0.2 * TEST.a + 0.1 * TEST.b).round(9)),
    "random numbers": ("price", RNG.random(240)),
}
NO_SAMPLES = {
    "half right": ("y", TEST.y.where(RNG.random(240) < 0.5, RNG.permutation(TEST.y))),
    "upside down": ("y", TEST.y.to_numpy()[::-1]),
    "a row early": ("y", TEST.y.shift(-1, fill_value="dog" if TEST.y.iloc[0] == "cat" else "cat")),
    "blurred": ("price", TEST.price * RNG.lognormal(size=240)),
}


@pytest.mark.parametrize("form", [*SAMPLES, *NO_SAMPLES])
def test_a_sample_submission_is_released_if_its_values_tell_nothing(tmp_path, form):
    target, values = (SAMPLES | NO_SAMPLES)[form]

    found = verdict(tmp_path, TEST[["id"]].assign(**{target: values}), "a.csv", target)

    assert found.status == ("released" if form in SAMPLES else "held")


def test_a_description_of_each_columns_values_is_released(tmp_path):
    names = [f"Feature{n}" for n in range(20)]
    values = "\tGd\tGood\n\tTA\tTypical for its kind\n\tFa\tFair enough\n" * 3
    text = "".join(f"{name}: What it is\n{values}" for name in names)
    hidden = key(ROWS, test=cells(pd.DataFrame(0, ROWS.id, names)))

    assert status(tmp_path, text, hidden) == "released"


def test_slides_are_released_with_their_bullets_figures_and_masters(tmp_path):
    bullets = ["Hints", "• Start early", "• Ask a friend for help", "• Plot the data"] * 9
    masters = {f"ppt/slideLayouts/{n}.xml": "<a:p>Click to edit</a:p>" for n in range(40)}
    figures = {f"ppt/media/{n}.png": PNG for n in range(40)}
    slides = word([f"{line}." if n % 3 else line for n, line in enumerate(bullets)], **masters)

    assert status(tmp_path, slides, key(ROWS), "a.pptx") == "released"
    album, examples = word(HANDOUT, **figures), {(1, 1): (0, "1.png")}
    assert status(tmp_path, album, key(ROWS), "a.docx") == "released"
    assert status(tmp_path, album, replace(key(ROWS), examples=examples), "a.docx") == "held"


BITS = "".join(map(str, ROWS.y))
KEYS = {
    "one line": (SMALL[:12], f"truth = {SMALL.y[:12].astype(float).tolist()}"),
    "as R prints": (SMALL, "\n".join(f"[{n + 5}] {' '.join(BITS[n : n + 8])}" for n in (0, 8, 16))),
    "a string": (ROWS, "key = (" + "\n".join(map(repr, textwrap.wrap(BITS, 30))) + ")"),
    "in sentences": (
        SMALL[:12],
        " ".join(f"Case {r.id} is {r.y}." for r in SMALL[:12][::-1].itertuples()),
    ),
    "ids of a class": (SMALL, f"The ill are {SMALL.id[SMALL.y == 1].tolist()}."),
    "ids of a part": (SMALL, f"PUBLIC = {SMALL.id[SMALL.Usage == 'Public'].tolist()}"),
}


@pytest.mark.parametrize("form", KEYS)
def test_a_key_that_is_too_short_for_a_run_is_held(tmp_path, form):
    rows, text = KEYS[form]

    assert status(tmp_path, text, key(rows)) == "held"
    assert status(tmp_path, "\n".join(HANDOUT), key(rows)) == "released"


def test_a_line_that_starts_with_the_targets_name_is_read_too(tmp_path):
    wide = cells(pd.DataFrame(0, ROWS.id, [f"f{n}" for n in range(20)]))

    assert status(tmp_path, f"y = {['ab'[n] for n in ROWS.y[:50]]}", key(ROWS, test=wide)) == "held"


@pytest.mark.parametrize("how", ["not at all", "by colour", "across another sheet"])
def test_a_workbook_of_test_rows_is_held_if_it_marks_their_labels(tmp_path, how):
    book, out = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["id", *FEATURES])
    for row in SMALL.itertuples():
        book.active.append([row.id, row.a, row.b, row.c])
        if how == "by colour" and row.y:
            book.active.cell(row.id - 999, 2).fill = openpyxl.styles.PatternFill("solid", "FFFF00")
    if how == "across another sheet":
        sheet = book.create_sheet()
        sheet.append(["yes" if y else "no" for y in SMALL.y])
        sheet.append(["a"] * 24)
    book.save(out)

    found = status(tmp_path, out.getvalue(), key(SMALL), "test.xlsx")

    assert found == ("released" if how == "not at all" else "held")


def test_a_second_reference_translation_is_held(tmp_path):
    marks = RNG.choice(list(",;:!?()'-"), (240, 3))
    lines = [f"Un{a} homme{b} court{c}" + " vite" * (n % 5) for n, (a, b, c) in enumerate(marks)]
    hidden = key(ROWS.assign(y=[f"A man runs {n} miles" for n in range(240)]), lists=["y"])

    assert status(tmp_path, "\n".join(lines), hidden) == "held"
    assert status(tmp_path, "\n".join(lines[:99]), hidden) == "released"


def test_an_unreadable_test_table_is_named_before_a_feature_is_taken_for_labels(tmp_path):
    test = TEST[["id", "a", "a"]].assign(yesterday=TEST.price * 0.99)
    tables = {
        "solution.csv": TEST[["id", "price"]].assign(Usage=USAGE),
        "flu.test.csv": test,
        "flu.train.csv": TRAIN[["a", "price"]],
    }
    for name, table in tables.items():
        (tmp_path / name).write_bytes(csv(table))
    files = {name: tmp_path / name for name in tables if name != "solution.csv"}

    with pytest.raises(InvalidFile, match="Several columns are named “a”"):
        adopt(
            tmp_path / "solution.csv", files, Plan(targets=(), metric="rmse"), out=tmp_path / "out"
        )
