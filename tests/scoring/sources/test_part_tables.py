import io
import json

import pandas as pd
import pytest

from scoring.splitting.sources.outline import first_look
from scoring.tables.errors import InvalidFile
from scoring.tasks.questions import OpenQuestion
from tests.scoring.mask_zips import COUNT, numbers_of, photo, split_zip
from tests.zips import zipped

PARTS = {"train": 0, "valid": COUNT, "test": 2 * COUNT}
WRITERS = {
    "csv": lambda table: table.to_csv(index=False),
    "jsonl": lambda table: table.to_json(orient="records", lines=True),
    "parquet": lambda table: table.to_parquet(),
}
READERS = {
    "csv": pd.read_csv,
    "jsonl": lambda content: pd.DataFrame(map(json.loads, content)),
    "parquet": pd.read_parquet,
}


def label_of(number):
    return ["sea", "dry land"][number % 7 % 2]


def data_set(name="{}/metadata.csv", change=lambda part, table: table):
    """Every part has the names 0.png, 1.png and so on."""
    files = {}
    for part, first in PARTS.items():
        own = range(first, first + COUNT)
        files |= {f"{part}/{n - first}.png": photo(n) for n in own}
        cells = {"file_name": [f"{n - first}.png" for n in own], "label": map(label_of, own)}
        table = change(part, pd.DataFrame(cells).assign(depth=[n * 7 % 5 for n in own]))
        files[name.format(part)] = WRITERS[name.rpartition(".")[2]](table)
    return files


def one_hot(classes_of):
    files = {name: content for name, content in data_set().items() if name.endswith(".png")}
    for part, first in PARTS.items():
        names = sorted({name for n in range(COUNT) for name in classes_of(first + n)})
        rows = [
            [f"{n}.png", *(str(int(name in classes_of(first + n))) for name in names)]
            for n in range(COUNT)
        ]
        files[f"{part}/_classes.csv"] = "\n".join(map(", ".join, [["filename", *names], *rows]))
    return files


def made_of(tmp_path, files, targets=("label",), metric="accuracy", part_folders="keep", **plan):
    return split_zip(tmp_path, files, targets, metric, part_folders=part_folders, **plan)


def looked_at(tmp_path, files):
    (tmp_path / "upload").write_bytes(zipped(files))
    return first_look(tmp_path / "upload", max_bytes=2**30, encoding=None)


@pytest.mark.parametrize("name", ["{}/metadata.csv", "{}/metadata.jsonl", "{}.csv", "t/{}.parquet"])
def test_each_part_s_table_labels_its_own_files(tmp_path, name):
    files = data_set(name)
    if name.startswith("t/"):
        files = {f"t/{path.removeprefix('t/')}": content for path, content in files.items()}
    with pytest.raises(OpenQuestion):
        made_of(tmp_path, files, part_folders=None)

    made = made_of(tmp_path, files)

    assert list(made.rows.label) == [label_of(n) for n in numbers_of(made.rows)]
    assert sorted(numbers_of(made.rows[made.rows.Usage == "Train"])) == list(range(2 * COUNT))
    assert not made.findings


@pytest.mark.parametrize("ending", WRITERS)
def test_students_get_the_table_again_in_each_folder(tmp_path, ending):
    made = made_of(tmp_path, data_set(f"{{}}/metadata.{ending}"), part_folders="pool")

    train, test = (
        READERS[ending](io.BytesIO(made.packed[part][f"{part}/metadata.{ending}"]))
        for part in ("train", "test")
    )

    numbers = numbers_of(made.rows[made.rows.Usage == "Train"])
    assert [made.packed["train"][f"train/{n}"] for n in train.file_name] == [*map(photo, numbers)]
    assert list(train.label) == [label_of(n) for n in numbers]
    assert list(train.depth) == [n * 7 % 5 for n in numbers]
    assert list(test) == ["file_name", "depth"]
    assert list("test/" + test.file_name) == list(made.test.file)


def test_a_test_table_without_the_target_is_unlabelled(tmp_path):
    files = data_set("{}.csv", lambda part, t: t.drop(columns="label") if part == "test" else t)

    made = made_of(tmp_path, files)

    assert looked_at(tmp_path, files).target == "label"
    assert sorted(numbers_of(made.rows)) == list(range(2 * COUNT))
    assert "test/0.png" in made.findings["files_left_out"]


def test_a_list_of_classes_at_the_top_does_not_hide_the_tables(tmp_path):
    files = data_set() | {"classes.csv": "name\nsea\ndry land"}

    assert len(made_of(tmp_path, files, file_column="file_name").rows) == 3 * COUNT


def test_the_tables_own_numbering_is_not_released(tmp_path):
    files = data_set(change=lambda part, table: table.assign(id=range(COUNT)))

    assert list(made_of(tmp_path, files).test) == ["id", "file", "depth"]


def _without(files, *names):
    return {path: content for path, content in files.items() if not path.startswith(names)}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (_without(data_set(), "test/3.png"), "In “test/metadata.csv”.*“3.png” on line 5"),
        (data_set(change=lambda p, t: t.replace("png", "x", regex=p == "test")), "test/metadata"),
        (data_set(change=lambda p, t: t.assign(**{p: 1})), "Only one of .* has “test” and “train”"),
        (data_set("{}.csv") | {"train_2.csv": data_set()["train/metadata.csv"]}, "Several tables"),
        (
            one_hot(lambda n: [label_of(n)])
            | {"test/_classes.csv": "filename,sea\n0.png,1\n1.png,1\n2.png,x"},
            "“x” on line 4",
        ),
    ],
)
def test_faulty_tables_are_refused_by_name(tmp_path, files, message):
    with pytest.raises(InvalidFile, match=message):
        made_of(tmp_path, files)


def test_one_hot_columns_become_one_column_of_classes(tmp_path):
    def classes_of(number):
        return ["ice" if number < 5 else label_of(number)]

    files = one_hot(classes_of)
    files["test/_classes.csv"] = files["test/_classes.csv"].replace("sea", "SEA")
    look, made = looked_at(tmp_path, files), made_of(tmp_path, files, ("kind",))

    again = pd.read_csv(io.BytesIO(made.packed["train"]["train/_classes.csv"]), index_col=0)
    assert (look.target, look.metric) == ("label", "accuracy")
    assert [[kind] for kind in made.rows.kind] == [*map(classes_of, numbers_of(made.rows))]
    assert list(again.idxmax(axis=1)) == list(made.rows.kind[: 2 * COUNT])
    assert made.packed["test"]["test/_classes.csv"].startswith(b"filename\n")
    assert list(made.test) == ["id", "file"]


def test_files_with_several_classes_get_a_target_for_each(tmp_path):
    files = one_hot(lambda n: ["sea"] * (n % 2) + ["sun"] * (n % 4 < 2))

    made = made_of(tmp_path, files, metric=looked_at(tmp_path, files).metric)
    picked = made_of(tmp_path, files, ("sea", "sun"), "roc_auc")

    assert made.task.targets == ("label_sea", "label_sun")
    assert list(made.rows.label_sea) == [str(n % 2) for n in numbers_of(made.rows)]
    assert list(picked.rows.sea) == [str(n % 2) for n in numbers_of(picked.rows)]


def test_a_table_in_a_part_of_class_folders_is_only_a_note(tmp_path):
    files = {
        f"{part}/{'ab'[n % 2]}/{n}.txt": f"{part} {n}"
        for part in ("train", "test")
        for n in range(9)
    }
    notes = {"classes.csv": "name,size\na,9\nb,9\n", "train/list.csv": "file\na/0.txt\nb/1.txt\n"}
    (path := tmp_path / "upload").write_bytes(zipped(files | notes))

    look = first_look(path, max_bytes=2**20, encoding=None)

    assert look.outline.form == "a folder for each class"
