from dataclasses import replace

import numpy as np
import pytest
from seqeval.metrics import accuracy_score, f1_score

from scoring import InvalidFile, load_solution
from scoring.tasks.task import Task
from tests.scoring.sources.texts import (
    ENCODINGS,
    PACKINGS,
    as_conll,
    made,
    predictions,
    public_score,
    saved,
    table,
    tagged,
)

TEXT = as_conll(tagged(100))


@pytest.fixture
def task(tmp_path):
    return made(tmp_path, TEXT, "tags", "span_f1").task


def guesses(folder):
    """Each test word with its true tag, and with a tag that is mostly right."""
    rng = np.random.default_rng(0)
    return [
        [
            [word, tag, str(rng.choice([tag, tag, tag, "O", "I-LOC"]))]
            for word, tag in zip(words.split(), tags.split(), strict=True)
        ]
        for words, tags in zip(
            table(folder, "test").tokens, table(folder, "solution").tags, strict=True
        )
    ]


@pytest.mark.parametrize("columns", [(0, 2), (0, 1, 2), (2,)])
@pytest.mark.parametrize(
    ("metric", "reference"), [("span_f1", f1_score), ("tag_accuracy", accuracy_score)]
)
def test_the_last_column_scores_as_in_seqeval(tmp_path, metric, reference, columns):
    task, sentences = made(tmp_path, TEXT, "tags", metric).task, guesses(tmp_path)
    public = table(tmp_path, "solution").query("Usage == 'Public'").index
    expected = reference(*([[row[at] for row in sentences[n]] for n in public] for at in (1, 2)))

    assert public_score(tmp_path, task, as_conll(sentences, " ", columns)) == pytest.approx(
        expected
    )


@pytest.mark.parametrize("saving", ENCODINGS | PACKINGS)
def test_a_file_reads_as_its_table_however_it_was_saved(tmp_path, task, saving):
    text = as_conll(guesses(tmp_path), "\t", (0, 1))
    read = predictions(tmp_path, task, (ENCODINGS | PACKINGS)[saving](text))

    assert read[:, 0].tolist() == [*table(tmp_path, "solution").tags]


def test_conllu_is_read_from_the_targets_column(tmp_path):
    def conllu(sentences, place):
        rows = [
            [[str(n), row[0], "_", "X", row[place], *"_____"] for n, row in enumerate(own, 1)]
            for own in sentences
        ]
        return as_conll(rows, "\t", range(10))

    task = made(tmp_path, conllu(tagged(100), 1), "xpos", "tag_accuracy").task
    pairs = zip(table(tmp_path, "test").tokens, table(tmp_path, "solution").xpos, strict=True)
    right = [[*zip(words.split(), tags.split(), strict=True)] for words, tags in pairs]

    assert public_score(tmp_path, task, conllu(right, 1)) == 1
    with pytest.raises(InvalidFile, match=r"no tags\. Put each word’s tag in the column XPOS"):
        predictions(tmp_path, task, (tmp_path / "test.conllu").read_text())


def test_without_released_words_the_order_is_that_of_the_ids(tmp_path):
    rows = "id,tags,Usage\n7,S-PER O,Public\n3,O B-LOC E-LOC,Public\n5,S-PER O,Private\n"
    solution = load_solution(saved(tmp_path, rows), "span_f1")
    text = "a B-PER\nb O\n\nc O\nd B-LOC\ne I-LOC\n\nf O\ng O\n"

    assert solution.score(saved(tmp_path, text)) == 1


def test_tables_and_lines_with_empty_lines_are_read_as_before(tmp_path):
    task = made(tmp_path, TEXT, "tags", "span_f1", lines=True).task
    ids, cells = table(tmp_path, "test").id, ["O B-LOC", "O O", ""] * 13 + ["O O"]
    rows = "".join(f"{name}\tO\n\n" for name in ids)

    assert predictions(tmp_path, task, "\n".join(cells))[:, 0].tolist() == cells
    assert {*predictions(tmp_path, task, f"id\ttags\n{rows}")[:, 0]} == {"O"}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda own: own[1:], "Line 1 has the word “.*”, where the test set has"),
        (lambda own: own[:-1], "has 39 sentences, and the test set has 40"),
        (lambda own: own + own[:1], "has 41 sentences"),
        (lambda own: [own[0][:-1], *own[1:]], "Line 1 starts a sentence of"),
        (lambda own: [[row for rows in own for row in rows]], "an empty line after each sentence"),
        (lambda own: [[row[::-1] for row in rows] for rows in own], "the word first"),
        (lambda own: [[[row[0], "3"] for row in rows] for rows in own], "other than tags"),
    ],
    ids=["shifted", "fewer", "more", "cut", "unbroken", "swapped", "numbers"],
)
def test_faults_are_named(tmp_path, task, change, message):
    with pytest.raises(InvalidFile, match=message):
        predictions(tmp_path, task, as_conll(change(guesses(tmp_path)), " ", (0, 1)))


def test_the_test_file_itself_is_refused(tmp_path, task):
    with pytest.raises(InvalidFile, match="words but no tags"):
        predictions(tmp_path, task, (tmp_path / "test.conll").read_text())


@pytest.mark.parametrize("cell", ["['NN', 'VB']", "[1, 0, 2]"])
def test_written_lists_are_not_taken_for_tags(tmp_path, cell):
    task = made(tmp_path, TEXT, "pos", "tag_accuracy").task

    with pytest.raises(InvalidFile, match="Write the tags alone"):
        predictions(tmp_path, task, table(tmp_path, "test").assign(pos=cell).to_csv())


def test_files_of_any_tags_cannot_later_be_scored_as_spans(tmp_path, task):
    plain = replace(task, metric_name="tag_accuracy")

    assert task.kind.why_incompatible(plain.kind) is None
    assert "need not mark spans" in plain.kind.why_incompatible(task.kind)


@pytest.mark.parametrize(
    ("target", "metric", "other"), [("ner", "span_f1", "B-PERSON"), ("pos", "tag_accuracy", "NOUN")]
)
def test_another_set_of_tags_than_that_of_train_is_refused(tmp_path, target, metric, other):
    task = Task.from_json(made(tmp_path, TEXT, target, metric).task.to_json())
    sent = [[[word, other] for word in own.split()] for own in table(tmp_path, "test").tokens]

    with pytest.raises(InvalidFile, match=f"tags are not in train: “{other}”"):
        predictions(tmp_path, task, as_conll(sent, " ", (0, 1)))


def test_spans_of_known_kinds_may_be_marked_in_another_scheme(tmp_path, task):
    assert public_score(tmp_path, task, table(tmp_path, "test").assign(tags="S-PER").to_csv()) > 0
