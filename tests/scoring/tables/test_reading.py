import gzip
from functools import partial
from unittest import mock

import pyarrow as pa
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from scoring import InvalidFile
from scoring.tables import delimited, preview, read_table, read_written, write_csv, writing
from tests.scoring.saving import FORMS, SAMPLE, refusal, save

CELLS = {"id": ["1", "2", "3"], "kind": ["café", "None", "NA"], "y": ["0.5", "-1.25", "0.001"]}
quick = settings(derandomize=True, deadline=None, database=None, max_examples=150)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_table(tmp_path, form):
    path = save(tmp_path, FORMS[form](SAMPLE))

    assert read_table(path).cells.to_pydict() == CELLS
    assert preview(path, rows=2).cells.to_pydict() == {name: CELLS[name][:2] for name in CELLS}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_the_only_accent_may_be_on_the_last_line(tmp_path, encoding):
    path = save(tmp_path, ("id,name\n" + "1,plain\n" * 150_000 + "2,Zoë").encode(encoding))

    assert read_table(path).cells["name"][-1].as_py() == "Zoë"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("word", ["é", "Гере", "惠咀晶", "👩‍🔬✅", "µ±§¤"])
def test_no_character_is_cut_or_mistaken_in_a_long_file(tmp_path, encoding, word):
    path = save(tmp_path, ("a,b\n" + f"{word * 7},{word}\n" * 20_000).encode(encoding))

    assert read_table(path).cells["b"].unique().to_pylist() == [word]


def test_lines_count_titles_empty_rows_and_cells_of_several_lines(tmp_path):
    table = read_table(save(tmp_path, 'Title\n\na,b\n1,"x\n\ny"\n\n,\n2,z\n'))

    assert table.cells["b"].to_pylist() == ["x\n\ny", "z"]
    assert [table.line(0), table.line(1)] == [4, 9]


@pytest.mark.parametrize(
    ("content", "names"),
    [
        (",a,b\n0,1,2\n", ["row_index", "a", "b"]),
        (",a\n0,1\n1,1\n", ["row_index", "a"]),
        (",row_index\n0,1\n", ["row_index_2", "row_index"]),
        ('"a";"b"\n"1";0,5;2\n"2";1,5;3\n', ["row_index", "a", "b"]),
        ("a,,b\nx,y,z\nu,v,w\n", ["a", "column_2", "b"]),
        ("a,b,\n1,2\n", ["a", "b"]),
        ("#,name\n1,x\n", ["#", "name"]),
        ("0,1,2\n5,6,7\n", ["0", "1", "2"]),
        ("id,tags\n1,a;b\n2,c;d\n", ["id", "tags"]),
        ("height, cm;mass, kg\n1,5;2,5\n", ["height, cm", "mass, kg"]),
        ("Exported,today\na,b,c\n1,2,3\n4,5,6\n", ["a", "b", "c"]),
        ("PAR1,2020\nx,2\n", ["PAR1", "2020"]),
        ("a\n1\n2\n", ["a"]),
    ],
)
def test_the_header_is_found_and_every_column_named(tmp_path, content, names):
    assert read_table(save(tmp_path, content)).cells.column_names == names


def test_a_column_is_found_in_any_case_unless_two_could_be_meant(tmp_path):
    table = read_table(save(tmp_path, "Sale Price,ab,AB\n1,2,3\n"))

    assert [table.find(name) for name in ("sale_price", "AB", "Ab", "z")] == [
        *("Sale Price", "AB", None, None)
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("\n \n,,\n", "empty"),
        ("a,b\n", "no rows"),
        ("1,0.5\n2,0.7\n", "no header"),
        ("5.1,small\n7.2,large\n4.9,small\n", "no header"),
        ("a,a\n1,2\n", "Several columns are named “a”"),
        ("a,b\n1,2\na,b\n3,4\n", "header is repeated on line 3"),
        ("a,b\n1,2\n3\n4,5\n6,7,8\n9,9\n", "2 rows: lines 3 and 5"),
        ("a,b\n1,0,5\n2,0,7\n", "2 rows: lines 2 and 3"),
        ('a,b\n1,x\n2,"y\n3,z\n', "line 3 is not closed"),
        ('a,b\n1,"x\n2,y\n3,"z"\n', "line 2 is not closed"),
        ("a,b\n1,2\n".encode("utf-16-le"), "UTF-16 without"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "old Excel file"),
        (gzip.compress(b"a,b\n1,2\n" * 99)[:-12], "damaged"),
    ],
)
def test_a_faulty_table_is_refused_with_the_cause(tmp_path, content, cause):
    assert cause in refusal(read_table, save(tmp_path, content))


def test_a_file_that_is_not_there_is_not_blamed_on_its_sender(tmp_path):
    with pytest.raises(FileNotFoundError):
        read_table(tmp_path / "absent")


def test_a_preview_does_not_reach_the_end_of_a_large_file(tmp_path):
    path = save(tmp_path, "a,b\n" + f'1,"{"x" * 500}\n{"y" * 500}"\n' * 9_000 + "broken\n")

    assert preview(path).cells.num_rows == 1000
    assert "line 18002" in refusal(read_table, path)


def test_only_the_cells_that_need_quotes_get_them(tmp_path):
    write_csv(pa.table({"a,b": ["x", 'say "hi"', ""], "n": [1, None, 3]}), tmp_path / "out")

    assert (tmp_path / "out").read_bytes() == b'"a,b",n\nx,1\n"say ""hi""",\n,3\n'


@quick
@given(st.lists(st.tuples(*[st.text('ab1 ,;|\t"\né€', max_size=6).map(str.strip)] * 2), min_size=1))
@example([("a;\nb;\nc;\nd;", "1")])
def test_what_is_written_is_read_back(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "written"
    first, second = zip(*rows, strict=True)
    cells = pa.table({"id": [str(n) for n in range(len(rows))], "x": first, "y": second})

    write_csv(cells, path)

    assert read_table(path).cells.equals(cells)
    write_csv(cells.select(["x"]), path)  # Alone, even an empty cell is a row.
    assert read_written(path).equals(cells.select(["x"]))


def read_or_refuse(path):
    for read in (read_table, preview):
        try:
            cells = read(path).cells
        except InvalidFile as error:
            problems = error.problems
        else:
            cells.validate(full=True)
            assert all(c.type == pa.string() and not c.null_count for c in cells.columns)
            continue
        assert 0 < max(map(len, problems)) < 1000


@quick
@given(st.binary() | st.text('a1,;\t"\r\n. é').map(str.encode))
def test_any_bytes_are_read_or_refused(tmp_path_factory, content):
    read_or_refuse(save(tmp_path_factory.getbasetemp(), content))


@pytest.mark.parametrize("form", ["utf-16", "gzip", "zip", "parquet", "xlsx"])
@settings(quick, max_examples=40)
@given(data=st.data())
def test_a_damaged_file_is_read_or_refused(tmp_path_factory, form, data):
    content = FORMS[form](SAMPLE)
    place = data.draw(st.integers(0, 999)) * len(content) // 1000
    damage = data.draw(st.binary(max_size=4))
    rest = content[place + len(damage) :] if damage else b""

    read_or_refuse(save(tmp_path_factory.getbasetemp(), content[:place] + damage + rest))


def test_no_thread_keeps_the_text_once_it_is_parsed():
    text = bytearray()
    for rows in range(1, 1000):
        text += b"1,2\n"  # Raises BufferError while the text is lent.

        assert len(delimited._parse_piece(memoryview(text), delimited._Head(","), 2)) == rows


@pytest.mark.parametrize("name", ["\ufeffid", "two\nlines"])
@pytest.mark.parametrize("ids", [["007", "1"], []])
def test_a_written_table_keeps_the_name_and_text_of_its_first_column(tmp_path, name, ids):
    cells = pa.table({name: pa.array(ids, pa.string())})
    write_csv(cells, tmp_path / "own.csv")

    assert read_written(tmp_path / "own.csv").equals(cells)


@quick
@given(
    st.lists(st.text('a1,"\n ', max_size=5) | st.just("1,a"), min_size=1, max_size=12),
    st.integers(1, 20),
    st.sampled_from([read_table, partial(preview, rows=3)]),
)
def test_text_in_pieces_of_any_size_is_read_as_row_by_row(tmp_path_factory, lines, size, read):
    path = save(tmp_path_factory.getbasetemp(), "\n".join(["x,y", "1,a", "2,b", *lines]))

    def outcome():
        try:
            table = read(path)
        except InvalidFile as refusal:
            return refusal.problems
        return table.cells.to_pydict(), [table.line(row) for row in range(len(table.cells))]

    with mock.patch.object(delimited, "_parse_piece", return_value=None):
        row_by_row = outcome()
    with mock.patch.object(delimited, "_PIECE_BYTES", size):
        assert outcome() == row_by_row


@pytest.mark.parametrize("space", [" ", "\t", "\v", "\x1f", "\xa0"])
@pytest.mark.parametrize("separator", [",", "\t"])
def test_the_only_white_space_in_a_file_is_trimmed(tmp_path, separator, space):
    path = save(tmp_path, f'a{separator}b\n1{separator}"x"\n2{separator}"y{space}"\n')

    assert read_table(path).cells["b"].to_pylist() == ["x", "y"]


def test_only_the_cells_that_need_it_are_quoted_in_any_batch(tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "_BATCH_BYTES", 1)
    monkeypatch.setattr(writing, "_BATCH_BYTES_A_COLUMN", 1)

    write_csv(pa.table({"a": ["", "x,y", 'x"', "x\r", " é"], "b": range(5)}), tmp_path / "out")

    expected = 'a,b\n,0\n"x,y",1\n"x""",2\n"x\r",3\n é,4\n'
    assert (tmp_path / "out").read_bytes() == expected.encode()
