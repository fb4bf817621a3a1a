import gzip

import pytest

from scoring import InvalidFile
from tests.scoring.sources.texts import SAVINGS, as_conll, look, made, public_score, table, tagged

SENTENCES = tagged(60)
TEXT = as_conll(SENTENCES)
BLANKS = "\t_" * 8


def column(sentences, place):
    return [" ".join(row[place] for row in rows) for rows in sentences]


def as_conllu(sentences):
    return "".join(
        f"# sent_id = source-{number}\n# text = as written\n1-2\tboth{BLANKS}\n"
        + "".join(
            f"{at}\t{row[0]}\t{row[0]}x\t{row[1]}\t{row[2][2:]}\t_\t0\tdep\t_\t_\n"
            for at, row in enumerate(rows, start=1)
        )
        + f"{len(rows)}.1\tgap{BLANKS}\n\n"
        for number, rows in enumerate(sentences)
    )


@pytest.mark.parametrize("saving", SAVINGS)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, saving):
    found = look(tmp_path, SAVINGS[saving](TEXT))

    assert found.sample.cells.to_pydict() == {
        "tokens": column(SENTENCES, 0),
        "tags": column(SENTENCES, 3),
    }
    assert found.metric == "span_f1"


def test_train_keeps_every_column_and_the_test_file_has_only_words(tmp_path):
    result = made(tmp_path, TEXT, "entities", "span_f1")
    train, test = table(tmp_path, "train"), table(tmp_path, "test")
    released = [
        [line.split() for line in block.split("\n")]
        for block in (tmp_path / "train.conll").read_text().strip().split("\n\n")
    ]

    assert (result.train_files, result.test_files) == (("train.conll",), ("test.conll",))
    assert all(rows in SENTENCES for rows in released)
    assert (column(released, 0), column(released, 3)) == ([*train.tokens], [*train.entities])
    assert [*test] == ["id", "tokens"]
    assert (tmp_path / "test.conll").read_text() == "".join(
        words.replace(" ", "\n") + "\n\n" for words in test.tokens
    )


@pytest.mark.parametrize(("target", "place"), [("pos", 1), ("Chunk", 2), ("column2", 1), ("y", 3)])
def test_the_targets_name_chooses_the_column(tmp_path, target, place):
    made(tmp_path, TEXT, target, "tag_accuracy")
    train = table(tmp_path, "train")

    assert {*zip(train.tokens, train[target], strict=True)} <= {
        *zip(column(SENTENCES, 0), column(SENTENCES, place), strict=True)
    }


def test_a_column_that_the_file_lacks_is_not_taken_for_a_new_name(tmp_path):
    with pytest.raises(InvalidFile, match=r"known as “xpos”.*“ner”"):
        made(tmp_path, TEXT, "xpos", "tag_accuracy")


def test_parts_of_speech_are_scored_by_accuracy(tmp_path):
    text = as_conll(SENTENCES, "\t", (0, 1))
    result = made(tmp_path, text, "tags", look(tmp_path, text).metric)
    sample = (tmp_path / "sample_submission.csv").read_text()

    assert result.task.metric_name == "tag_accuracy"
    assert 0.2 < public_score(tmp_path, result.task, sample) < 0.5
    with pytest.raises(InvalidFile, match=r"Line 1 starts a sentence with .*Accuracy of tags"):
        made(tmp_path, text, "tags", "span_f1")


@pytest.mark.parametrize(
    ("start", "tokens"),
    [
        ("# O\nb O\n", "# b"),
        ("#tag B-LOC\n# O\n", "#tag #"),
        ("# comment\n# id = 3\na O\n", "a"),
        ("-DOCSTART- -X- O O\na O\n", "a"),
        ('" O\n10\xa0000 O\n', '" 10_000'),
    ],
)
def test_comments_are_told_from_words(tmp_path, start, tokens):
    found = look(tmp_path, f"{start}\n{as_conll(SENTENCES, ' ', (0, 3))}")

    assert found.sample.cells["tokens"][0].as_py() == tokens


def test_a_word_between_tabs_may_have_spaces(tmp_path):
    found = look(tmp_path, "New York\tB-LOC\n \tO\n\t\n" + as_conll(SENTENCES, "\t", (0, 3)))

    assert found.sample.cells.to_pylist()[0] == {"tokens": "New_York _", "tags": "B-LOC O"}


def test_numbered_words_are_in_the_second_column(tmp_path):
    numbered = [
        [[str(at), row[0], row[3], "O"] for at, row in enumerate(rows, 1)] for rows in SENTENCES
    ]
    cells = look(tmp_path, "#\tsource\tday\tx\n" + as_conll(numbered, "\t")).sample.cells

    assert cells.to_pydict() == {"tokens": column(SENTENCES, 0), "tags": column(SENTENCES, 3)}


def test_conllu_is_released_with_fresh_ids_and_its_multiword_lines(tmp_path):
    made(tmp_path, as_conllu(SENTENCES), "upos", "tag_accuracy")
    train, test = ((tmp_path / f"{part}.conllu").read_text() for part in ("train", "test"))
    rows = [line.split("\t") for line in test.splitlines() if line[:1].isdigit()]

    assert {*table(tmp_path, "train").upos} <= {*column(SENTENCES, 1)}
    assert train.startswith("# sent_id = 1\n# text = as written\n1-2\tboth")
    assert "source" not in train + test
    assert " ".join(row[1] for row in rows) == " ".join(table(tmp_path, "test").tokens)
    assert {field for row in rows for field in row[2:]} == {"_"}


@pytest.mark.parametrize(("size", "grouped"), [(4, True), (40, False)])
def test_enough_documents_each_stay_in_one_part(tmp_path, size, grouped):
    sentences = tagged(120)
    documents = [sentences[start : start + size] for start in range(0, 120, size)]
    made(tmp_path, "".join(f"-DOCSTART- O\n\n{as_conll(d)}" for d in documents), "y", "span_f1")
    test = {*table(tmp_path, "test").tokens}
    whole = [len({words in test for words in column(own, 0)}) == 1 for own in documents]

    assert all(whole) == grouped


def test_repeated_sentences_stay_in_one_part(tmp_path):
    made(tmp_path, TEXT + TEXT, "y", "span_f1")

    assert {*table(tmp_path, "train").tokens}.isdisjoint(table(tmp_path, "test").tokens)


def test_part_files_can_be_kept_and_unread_ones_are_named(tmp_path):
    test = tagged(30, seed=1)
    files = {"a/train.txt": TEXT, "a/test.txt": as_conll(test), "a/more.txt": "a\nb\n\nc\n"}
    result = made(tmp_path, files, "y", "span_f1", part_folders="keep")

    assert sorted(table(tmp_path, "test").tokens) == sorted(column(test, 0))
    assert any("leaves out “a/more.txt”" in found.text for found in result.report.findings)


def test_a_test_file_with_blanked_tags_has_no_labels(tmp_path):
    blanked = [[[*row[:3], "O"] for row in rows] for rows in tagged(30, seed=1)]
    result = made(tmp_path, {"train": TEXT, "test": as_conll(blanked)}, "y", "span_f1")

    assert result.report.left_out == 30


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"a NN B-NP O\nb O\n\n{TEXT}", "Line 2 has 2 columns, and the others have 4: “b O”"),
        ({"dev.txt": f"{TEXT}a\n"}, "Line \\d+ of “dev.txt” has 1 column"),
        ({"a.txt": TEXT, "b.txt": as_conll(tagged(9), " ", (0, 3))}, "4 columns.*“b.txt” has 2"),
        ({"a.txt": TEXT, "b.txt": TEXT.upper()}, "“a.txt” and “b.txt” hold the same"),
        ({"a.conll": "a O\n" * 6000}, "over 5,000 words. Put an empty line"),
        ({"a.gz": gzip.compress(TEXT.encode())[:-30]}, "“a.gz” in the zip is damaged"),
        ({"a.gz": gzip.compress(TEXT.encode() + b"\n" * 2**25)}, "too large"),
    ],
    ids=["short", "in-zip", "widths", "copies", "no-sentences", "cut", "expanding"],
)
def test_faults_are_named(tmp_path, content, message):
    with pytest.raises(InvalidFile, match=message):
        made(tmp_path, content, "y", "span_f1")


@pytest.mark.parametrize(
    "text",
    [
        "word\ttag\n" + as_conll(SENTENCES, "\t", (0, 3)),
        "word\tclass\n" + as_conll(SENTENCES, "\t", (0, 1)),
        "name\tgroup\n\n" + "".join(f"w{n}\t{'BO'[n % 2]}\n\n" for n in range(50)),
        "x, y\n" + "".join(f"{n}, {'ab'[n % 2]}\n" + "\n" * (n % 5 == 0) for n in range(50)),
    ],
    ids=["spans", "classes", "double-spaced", "commas"],
)
def test_a_table_with_empty_lines_stays_a_table(tmp_path, text):
    assert look(tmp_path, text).outline is None


def test_a_stray_file_beside_the_parts_joins_train(tmp_path):
    test, stray = tagged(30, seed=1), tagged(10, seed=2)
    files = {"ud-train.txt": TEXT, "ud-test.txt": as_conll(test), "old/more.txt": as_conll(stray)}
    made(tmp_path, files, "y", "span_f1", part_folders="keep")

    assert sorted(table(tmp_path, "test").tokens) == sorted(column(test, 0))
    assert {*column(stray, 0)} < {*table(tmp_path, "train").tokens}
