import gzip

import numpy as np
import pytest

from scoring import InvalidFile
from tests.scoring.sources.texts import ENCODINGS, look, made, public_score, table, words


def lines(seed, count=40):
    rng = np.random.default_rng(seed)
    return "".join(" ".join(words(rng)) + ".\n" for _ in range(count))


ENGLISH, FRENCH = lines(0), lines(1)


def test_the_files_are_released_line_for_line_and_predictions_may_be_lines(tmp_path):
    result = made(tmp_path, {"news.en": ENGLISH, "news.fr": FRENCH, "README.md": "x"}, "fr", "chrf")
    released = {name: (tmp_path / name).read_text().splitlines() for name in result.train_files}
    french = dict(zip(ENGLISH.splitlines(), FRENCH.splitlines(), strict=True))
    asked = (tmp_path / "test.en").read_text().splitlines()

    assert result.test_files == ("test.en",)
    assert [french[line] for line in released["train.en"]] == released["train.fr"]
    assert released["train.en"] == [*table(tmp_path, "train").en]
    assert public_score(tmp_path, result.task, "\n".join(map(french.get, asked))) == 100


@pytest.mark.parametrize(
    ("first", "second", "target"),
    [
        ("a.en", "a.de", "de"),
        ("corpus.src", "corpus.tgt", "tgt"),
        ("set/train.de-en.de", "set/train.de-en.en", "en"),
        ("A.EN.TXT", "A.PL.TXT", "pl"),
        ("a.eng", "a.deu", "deu"),
    ],
)
def test_the_suffixes_name_the_columns_and_suggest_the_target(tmp_path, first, second, target):
    found = look(tmp_path, {first: ENGLISH, second: FRENCH})

    assert (found.target, found.metric) == (target, "chrf")
    assert found.sample.cells[target].to_pylist() == FRENCH.splitlines()


@pytest.mark.parametrize("saving", ENCODINGS)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, saving):
    files = {"a.en.gz": gzip.compress(ENGLISH.encode()), "a.fr": ENCODINGS[saving](FRENCH)}

    assert look(tmp_path, files).sample.cells.to_pydict() == {
        "en": ENGLISH.splitlines(),
        "fr": FRENCH.splitlines(),
    }


def test_only_a_line_feed_ends_a_line_and_empty_lines_keep_their_place(tmp_path):
    files = {"a.en": "\na\rb\u2028c\x85d\x0ce\nf\n", "a.fr": "g\nh\n\n"}

    assert look(tmp_path, files).sample.cells.to_pydict() == {
        "en": ["", "a b\u2028c\x85d\x0ce", "f"],
        "fr": ["g", "h", ""],
    }


def test_the_own_split_can_be_kept(tmp_path):
    files = {"train.en": ENGLISH, "train.fr": FRENCH, "test.en": lines(2), "test.fr": lines(3)}
    made(tmp_path, files, "fr", "chrf", part_folders="keep")

    assert sorted(table(tmp_path, "test").en) == sorted(lines(2).splitlines())


def test_a_column_that_is_not_released_gets_no_file(tmp_path):
    files = {"a.en": ENGLISH, "a.fr": FRENCH, "a.de": lines(2)}
    result = made(tmp_path, files, "fr", "chrf", drop=("de",))

    assert (result.train_files, result.test_files) == (("train.en", "train.fr"), ("test.en",))


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.en": ENGLISH, "a.fr": lines(1, 39)}, "“a.en” has 40 lines and “a.fr” has 39 lines"),
        ({"a.en": ENGLISH, "a.fr": ""}, "“a.fr” has 0 lines"),
        ({"a.en": "a", "a.fr": "b", "b.en": "c", "b.de": "d"}, "different suffixes"),
        ({"a.en": ENGLISH, "a.fr": FRENCH, "b.en": ENGLISH.upper(), "b.fr": FRENCH}, "the same"),
    ],
    ids=["unequal", "empty", "two-pairs", "copies"],
)
def test_faults_are_named(tmp_path, files, message):
    with pytest.raises(InvalidFile, match=message):
        made(tmp_path, files, "fr", "chrf")


def test_folders_of_source_code_stay_classes(tmp_path):
    files = {f"{kind}/{n}.{end}": "x" for kind in "ab" for n in range(5) for end in ("js", "ts")}

    assert look(tmp_path, files).outline.form == "a folder for each class"


@pytest.mark.parametrize(("third", "kind"), [("ref", "target_leak"), ("de", "several_sides")])
def test_a_third_text_that_teams_would_get_is_pointed_out(tmp_path, third, kind):
    files = {"a.src": ENGLISH, "a.tgt": FRENCH, f"a.{third}": lines(2)}
    findings = made(tmp_path, files, "tgt", "chrf").report.findings

    assert (kind, third) in [(found.kind, found.column) for found in findings]


@pytest.mark.parametrize(
    ("pattern", "sides"),
    [
        ("{side}-{part}.txt", ("src", "tgt")),
        ("data/{side}.{part}", ("src", "tgt")),
        ("{part}_{side}.txt", ("en", "fr")),
        ("{part}/{side}.txt", ("source", "target")),
    ],
)
def test_the_first_or_last_word_of_a_name_may_name_the_column(tmp_path, pattern, sides):
    texts = {"train": (ENGLISH, FRENCH), "val": (lines(2), lines(3))}
    files = {
        pattern.format(side=side, part=part): text
        for part, own in texts.items()
        for side, text in zip(sides, own, strict=True)
    }
    made(tmp_path, files, look(tmp_path, files).target, "chrf", part_folders="keep")

    assert sorted(table(tmp_path, "test")[sides[0]]) == sorted(lines(2).splitlines())
    assert sorted(table(tmp_path, "train")[sides[1]]) == sorted(FRENCH.splitlines())


@pytest.mark.parametrize(
    "names", [("aa.txt", "ab.txt"), ("source_1.txt", "target_1.txt"), ("source.png", "target.png")]
)
def test_other_files_with_like_names_stay_examples(tmp_path, names):
    files = {f"{kind}/{name}": kind + name for kind in ("cat", "dog") for name in names}

    assert look(tmp_path, files).outline.form == "a folder for each class"
