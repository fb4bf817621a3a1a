"""Encodings, the quotation marks of a TSV, JSON, spaces, and formats that are only named."""

import json

import pandas as pd
import pytest

from scoring.tables import decoding, preview, read_table
from scoring.tables.reading import scan
from scoring.tables.table import Limits
from tests.scoring.saving import SAMPLE, refusal, save, text


def rows(folder, content, **options):
    table = read_table(save(folder, content), **options).cells
    return [table.column_names, *(list(row.values()) for row in table.to_pylist())]


@pytest.mark.parametrize(
    ("encoding", "word"),
    [("GBK", "红色"), ("shift-jis", "ラーメン"), ("windows-1251", "да"), ("utf-16-le", "é")],
)
def test_a_named_encoding_is_used(tmp_path, encoding, word):
    content = f"{word},y\n{word}!,1\n".encode(encoding)

    assert rows(tmp_path, content, encoding=encoding) == [[word, "y"], [f"{word}!", "1"]]


@pytest.mark.parametrize("saved_as", ["utf-8", "utf-8-sig", "utf-16"])
def test_unicode_stays_unicode_whatever_is_named(tmp_path, saved_as):
    assert rows(tmp_path, "x,y\né,1\n".encode(saved_as), encoding="cp1251")[1] == ["é", "1"]


@pytest.mark.parametrize("name", ["klingon", "rot13", "zlib", "a\0"])
def test_an_unknown_encoding_is_refused(tmp_path, name):
    assert "no encoding" in refusal(read_table, save(tmp_path, "x,y\n1,2\n"), encoding=name)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("start", [200, 206, 208])
def test_a_preview_cuts_no_character_and_no_quoted_cell(tmp_path, monkeypatch, encoding, start):
    monkeypatch.setattr(decoding, "_START", start)
    frame = pd.DataFrame({"x": ["上😊\n下"] * 50, "y": range(50)})
    mark = "\ufeff" * encoding.endswith("be")
    path = save(tmp_path, (mark + text(frame, sep="\t")).encode(encoding))

    assert set(preview(path).cells["x"].to_pylist()) == {"上😊\n下"}


@pytest.mark.parametrize(
    "texts",
    [
        ['"the lid is loose', "fine", 'the pipe is 12"', "fine too"],
        ['"the lid is loose', "fine", "fine too"],
        ['"Yes" she said', '"No"', "fine"],
        ["fine", '"', '"'],
    ],
)
def test_a_tsv_that_nobody_quoted_keeps_its_rows_and_marks(tmp_path, texts):
    expected = [["text", "label"], *([cell, str(place)] for place, cell in enumerate(texts))]
    content = "".join("\t".join(row) + "\n" for row in expected)

    assert rows(tmp_path, content) == expected
    assert preview(save(tmp_path, content)).cells["text"].to_pylist() == texts


@pytest.mark.parametrize("quoting", [0, 1, 2])
def test_a_tsv_that_a_program_quoted_loses_the_marks(tmp_path, quoting):
    texts = ['"the lid is loose', "two\nlines", 'a\t"tab"', 'the pipe is 12"', "a\n\nb\tc"]
    frame = pd.DataFrame({"text": texts, "label": range(5)})

    assert [row[0] for row in rows(tmp_path, text(frame, sep="\t", quoting=quoting))[1:]] == texts


@pytest.mark.parametrize("cell", ['"a" b', '"a b\n'])
def test_a_submission_with_a_half_quoted_cell_reads_as_it_always_has(tmp_path, cell):
    table = scan(save(tmp_path, f'id\ty\n"1"\t{cell}\n'), Limits(1000), ["id", "y"])

    assert table.cells.to_pylist() == [{"id": "1", "y": "a b"}]


@pytest.mark.parametrize("options", [{"lines": True}, {}, {"indent": 2}])
def test_json_objects_are_rows(tmp_path, options):
    content = SAMPLE.to_json(orient="records", **options)

    assert rows(tmp_path, content) == rows(tmp_path, text(SAMPLE))


def test_json_values_read_as_a_csv_would_hold_them(tmp_path):
    content = '{"id": 12345678901234567890, "a": [1, "b"]}\n\n{"a": null, "b": true, "id": 1.10}\n'

    assert rows(tmp_path, content)[1:] == [
        ["12345678901234567890", '[1, "b"]', ""],
        ["1.10", "", "true"],
    ]
    assert read_table(save(tmp_path, content)).line(1) == 3


def test_an_object_above_a_csv_is_a_title(tmp_path):
    assert rows(tmp_path, '{"seed": 1}\nid,y\n1,2\n3,4\n')[0] == ["id", "y"]


def test_spaces_separate_even_rows_of_numbers(tmp_path):
    content = ' x  name y\n 1  "a b"  0.5 \n22  c  -1\n'

    assert rows(tmp_path, content) == [["x", "name", "y"], ["1", "a b", "0.5"], ["22", "c", "-1"]]


@pytest.mark.parametrize(
    ("content", "header"),
    [("full name\nAnn Lee\nBo Ek\n", ["full name"]), ("My table\nx, y\n1, 2\n3, 4\n", ["x", "y"])],
)
def test_spaces_between_words_separate_nothing(tmp_path, content, header):
    assert rows(tmp_path, content)[0] == header


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("% a note\n@RELATION toy\n@attribute x numeric\n@data\n1\n", "ARFF"),
        ("<!DOCTYPE html>\n<html>a,b</html>", "web page"),
        ("1 1:0.5 3:2\n0 2:1 3:1\n", "LIBSVM"),
        (SAMPLE.to_json(), "JSON with nested values"),
        (json.dumps({"cells": [{"source": []}]}, indent=1), "JSON with nested values"),
        ('{"x": 1}\n{"x": 2}\n{"x": ', "JSON on line 3"),
        ("tiny,pink,keep\n" + "low,red,keep\nmid,blue,drop\n" * 3, "no header"),
    ],
)
def test_the_cause_is_named(tmp_path, content, cause):
    assert cause in refusal(read_table, save(tmp_path, content))
