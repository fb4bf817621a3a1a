"""Identifies a ready split's example files: one for each row, or one for all test rows."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from scoring.leaks.gate import FilePart, Hidden
from scoring.leaks.gate.contents import PROBED_PICTURES, role_words
from scoring.leaks.gate.pairing import ALL_TEST, TRAIN
from scoring.leaks.order import holds_file_names, naming_columns
from scoring.metrics import Array
from scoring.tables.cells import canonical, positions

# The column of the test table that `ready_places` makes for a folder.
FILE_NAMES = "the test files’ names"


def train_or_test(part: FilePart) -> str | None:
    """“train” or “test”, from the innermost name in the part's path that has just one of them."""
    for name in reversed([name for step in part.trail for name in step.split("/")]):
        if len(words := {"train", "test"}.intersection(role_words(name))) == 1:
            return words.pop()
    return None


def find(parts: Sequence[FilePart], hidden: Hidden) -> dict[FilePart, int]:
    """The test row of each example, or TRAIN, or ALL_TEST. Doubtful files are left out."""
    possible = [part for part in parts if _may_be_example(part)]
    if found := _one_for_each_row(possible, hidden):
        return found
    # If one test file cannot be read, another that can may well hold the labels.
    has_unreadable_test = any(
        train_or_test(part) == "test" and (part.kind == "other" or part.unread) for part in parts
    )
    return {} if has_unreadable_test else _one_for_all_rows(possible, hidden)


def _may_be_example(part: FilePart) -> bool:
    """Whether a part is media, an array or plain text. Markup and JSON may have a label field."""
    is_media_or_array = part.kind in ("picture", "recording", "array")
    return not part.unread and (is_plain_text(part) or is_media_or_array)


def is_plain_text(part: FilePart) -> bool:
    return part.kind == "text" and not part.text.lstrip().startswith(("{", "<"))


def named_rows(parts: Sequence[FilePart], cells: pa.Table | None, id_column: str) -> Array:
    """The row whose id or file column names each part, or -1."""
    rows = np.full(len(parts), -1)
    if cells is None or not len(cells):
        return rows
    names = [part.name for part in parts]
    spellings = [names, [n.rpartition(".")[0] for n in names], [n.partition(".")[0] for n in names]]
    spellings.append([stem.lstrip("0") for stem in spellings[1]])
    spelt = [canonical(pa.array(spelling, pa.string())) for spelling in spellings]
    listed = [cells[FILE_NAMES]] if FILE_NAMES in cells.column_names else []
    for column in listed or naming_columns(cells, id_column):
        known = canonical(pa.array([cell.rpartition("/")[2] for cell in column.to_pylist()]))
        for spelling in spelt:
            rows = np.where(rows < 0, positions(spelling, known), rows)
    return rows


def _one_for_each_row(parts: Sequence[FilePart], hidden: Hidden) -> dict[FilePart, int]:
    ids = hidden.cells.select([hidden.id_column])
    features = pa.table({}) if hidden.test is None else hidden.test
    for name in features.column_names:
        ids = ids.append_column(name, features[name])
    tested = named_rows(parts, ids, hidden.id_column)
    trained = named_rows(parts, hidden.train, hidden.id_column) >= 0
    sets: dict[object, dict[FilePart, int]] = defaultdict(dict)
    for part, row in zip(parts, tested.tolist(), strict=True):
        if row >= 0 and train_or_test(part) != "train":
            sets[part.folder, part.kind][part] = row
    masks = Counter(part.folder for part in parts if part.is_mask)
    found = _test_set(list(sets.values()))
    if not found or masks[next(iter(found)).folder] > min(len(found), PROBED_PICTURES) / 4:
        return {}
    kind = next(iter(found)).kind
    # If the test table has features, or labels are lists, a text for each row may be an annotation.
    if kind == "text" and (hidden.lists or not all(map(holds_file_names, features.columns))):
        return {}
    is_listed = bool(trained.any())
    # Unless train lists its files, a picture in its folders could be the mask of a test row. With
    # classes as labels there are no masks, so the folders are trusted.
    if hidden.lists and not is_listed:
        return found
    for part, named, row in zip(parts, trained, tested, strict=True):
        # If train and test share ids, only its folder shows that a file belongs to train.
        side = train_or_test(part)
        placed = side == "train" or (is_listed and side is None and row < 0)
        if part.kind == kind and placed and (named or not is_listed):
            found[part] = TRAIN
    return found


def _test_set(sets: list[dict[FilePart, int]]) -> dict[FilePart, int]:
    """The one set of files that is the test examples, or {}.

    Of two files for a row one may be its mask, so among several sets only one in a folder named
    just “test” is trusted.
    """
    if len(sets) > 1:
        sets = [alike for alike in sets if _is_named_test(next(iter(alike)))]
    if len(sets) != 1 or len(set(sets[0].values())) < len(sets[0]):
        return {}
    return dict(sets[0])


def _is_named_test(part: FilePart) -> bool:
    return all(re.fullmatch(r"test(\.[a-z.]+)?|", name.lower()) for name in part.folder)


def length_of(part: FilePart) -> int:
    """The rows of an array, or the lines of a text."""
    return part.shape[0] if part.shape else len(part.text.strip().splitlines())


def _one_for_all_rows(parts: Sequence[FilePart], hidden: Hidden) -> dict[FilePart, int]:
    """The one array or text with a row for each test row, and the train files like it.

    Its ids are its row numbers. If two files fit, one may be the labels, so neither is taken.
    """
    fitting = [
        part
        for part in parts
        if train_or_test(part) == "test" and length_of(part) == len(hidden.cells)
    ]
    if len(fitting) != 1 or (hidden.test is not None and hidden.test.num_columns):
        return {}
    (test,) = fitting
    if test.kind == "array" and len(test.shape) < 2:
        return {}
    train = [part for part in parts if train_or_test(part) == "train" and part.kind == test.kind]
    # Train's inputs and labels are equally long. A longer file may include the test rows.
    shortest = min(map(length_of, train), default=0)
    train = [part for part in train if length_of(part) == shortest]
    if any(len(test.row_checksums & part.row_checksums) > length_of(test) / 2 for part in train):
        return {test: ALL_TEST}
    return {test: ALL_TEST} | dict.fromkeys(train, TRAIN)
