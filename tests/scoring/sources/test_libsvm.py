import bz2
import gzip
import io
import lzma

import numpy as np
import pytest
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

from tests.scoring.saving import refusal, zipped
from tests.scoring.sources.saved_forms import look, split_of
from tests.scoring.sources.texts import made, public_score, table

RNG = np.random.default_rng(0)
X = RNG.normal(size=(120, 6)).round(3) * (RNG.random((120, 6)) < 0.7)
Y = RNG.choice([-1, 1], 120)


def dumped(x=X, y=Y, **options):
    dump_svmlight_file(x, y, out := io.BytesIO(), zero_based=False, **options)
    return out.getvalue()


def rows(x, y):
    return sorted(map(tuple, np.column_stack([x, y]).round(6).tolist()))


SAVED = {
    "plain": dumped(),
    "gzip": gzip.compress(dumped()),
    "bzip2": bz2.compress(dumped()),
    "xz": lzma.compress(dumped()),
    "bzip2 in a zip": zipped({"d/a.bz2": bz2.compress(dumped()), "README": "Some rows."}),
    "comments": dumped(comment="Made up").replace(b"\n", b" # was 1:1\n\n"),
    "signs and tabs": (b"\n" + dumped()).replace(b"\n1 ", b"\n+1.0 ").replace(b" ", b"\t"),
    "windows": dumped().decode().replace("\n", " \r\n").encode("utf-16"),
}


@pytest.mark.parametrize("form", SAVED)
def test_every_row_is_released_as_scikit_learn_reads_it(tmp_path, form):
    _, train, test = split_of(tmp_path, SAVED[form])
    x, y = load_svmlight_file(tmp_path / "train.libsvm")
    unseen, constant = load_svmlight_file(tmp_path / "test.libsvm")
    hidden = np.loadtxt(tmp_path / "solution.csv", delimiter=",", skiprows=1, usecols=1)

    assert np.allclose(x.toarray(), train.filter(like="x_"))
    assert np.allclose(unseen.toarray(), test.filter(like="x_"))
    assert not constant.any()
    assert rows(np.vstack([x.toarray(), unseen.toarray()]), np.r_[y, hidden]) == rows(X, Y)


def test_a_feature_that_is_left_out_is_in_neither_file(tmp_path):
    split_of(tmp_path, dumped(), drop=("x_3",))

    assert not any(" 3:" in path.read_text() for path in tmp_path.glob("*.libsvm"))


def test_a_test_file_is_a_part_unless_its_labels_are_constant(tmp_path):
    parts = zipped({"a1": dumped(X[:80], Y[:80]), "a1.t": dumped(X[80:], Y[80:])})
    blind = zipped({"a1": dumped(X[:80], Y[:80]), "a1.t": dumped(X[80:], Y[80:] * 0)})

    assert look(tmp_path, parts).outline.part_folders == ("test", "train")
    assert len(split_of(tmp_path, parts, part_folders="keep")[2]) == 40
    made, train, test = split_of(tmp_path, blind)
    assert len(train) + len(test) == 80
    assert "“a1.t”" in made.report.findings[-1].text


@pytest.mark.parametrize("options", [{"metric": "ndcg_by_query", "query": "qid"}, {}])
def test_a_query_stays_in_one_part(tmp_path, options):
    content = dumped(y=Y + 1, query_id=np.arange(120) // 6)

    _, train, test = split_of(tmp_path, content, **options)

    assert look(tmp_path, content).metric == "ndcg_by_query"
    assert not {*train.qid} & {*test.qid}
    assert load_svmlight_file(tmp_path / "test.libsvm", query_id=True)[2].tolist() == [*test.qid]


def test_a_row_may_have_several_labels_or_none(tmp_path):
    content = dumped(y=RNG.integers(0, 2, (120, 3)), multilabel=True)

    _, train, test = split_of(tmp_path, content, "f1_samples")
    _, sets = load_svmlight_file(tmp_path / "train.libsvm", multilabel=True)

    assert len(train) + len(test) == 120
    assert [" ".join(f"{n:g}" for n in one) for one in sets] == train.label.fillna("").tolist()


def test_very_wide_rows_share_one_column(tmp_path):
    lines = [" ".join(f"{n * 10**6 + row}:1" for n in range(1, 7000)) for row in range(12)]

    _, train, _ = split_of(tmp_path, "".join(f"{n % 2} {x}\n" for n, x in enumerate(lines)))

    assert list(train) == ["id", "features", "label"]
    written = (tmp_path / "train.libsvm").read_text().splitlines()
    assert written == [f"{row.label} {row.features}" for row in train.itertuples()]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"1 2:", "line 121, first at “2:”"),
        (b"cat 2:1", "line 121, first at “cat”"),
        (b"1 2:1 1:1 2:3", "two values on line 121"),
        (b"1 qid:3 2:1", "no qid on lines 1, 2"),
    ],
)
def test_a_faulty_line_is_named(tmp_path, line, cause):
    assert cause in refusal(split_of, tmp_path, dumped() + line)


def test_two_files_for_one_part_are_refused(tmp_path):
    assert "same rows" in refusal(look, tmp_path, zipped({"a": dumped(), "a.scale": dumped()}))


@pytest.mark.parametrize("table", ["n time\n1 10:30\n2 11:45\n", "t\n10:30\n11:45\n9:10\n"])
def test_a_table_of_times_stays_a_table(tmp_path, table):
    assert look(tmp_path, table).outline is None


@pytest.mark.parametrize(
    ("metric", "options"),
    [("accuracy", {}), ("roc_auc", {}), ("ndcg_by_query", {"query_id": np.arange(120) // 6})],
)
def test_predictions_may_be_lines_as_svm_predict_writes_them(tmp_path, metric, options):
    task = made(tmp_path, dumped(y=Y.clip(0), **options), "label", metric).task

    assert public_score(tmp_path, task, "\n".join(table(tmp_path, "solution").label)) == 1


def test_probabilities_of_several_classes_need_a_table(tmp_path):
    assert not made(tmp_path, dumped(y=np.arange(120) % 3), "label", "roc_auc").task.lines


def test_a_first_look_counts_the_rows_that_it_has_read(tmp_path):
    assert look(tmp_path, dumped()).summary.startswith("120 rows")
    assert look(tmp_path, dumped() * 500).summary.startswith("over ")


def test_a_table_of_times_and_class_folders_with_a_side_file_are_not_libsvm(tmp_path):
    times = "label\thh:mm\n" + "".join(f"{n % 2}\t12:{n}\n" for n in range(30))
    texts = {f"{'ab'[n % 2]}/{n}.txt": f"text {n}" for n in range(12)}

    assert look(tmp_path, times.encode()).outline is None
    found = look(tmp_path, zipped(texts | {"features.txt": "1 1:2 3:4\n0 2:1 3:1\n"}))
    assert found.outline.form == "a folder for each class"
