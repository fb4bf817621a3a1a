"""Judges an attached file: refused if it has answers, released if all is recognised, else held."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.leaks.gate import inventory, lenient
from scoring.leaks.gate.answers import HOLDS_LABELS, REMEDY, AnswerSearch
from scoring.leaks.gate.contents import FilePart, FoundTable, contents, label
from scoring.leaks.gate.listed_answers import listed_answers
from scoring.leaks.gate.pairing import ALL_TEST, TRAIN, Hidden
from scoring.leaks.gate.quotes import Quotes
from scoring.leaks.gate.rows import Account, ReleasedRows
from scoring.leaks.gate.runs import long_run
from scoring.metrics import Array
from scoring.tables import MAX_TABLE_BYTES, Table
from scoring.tables.cells import canonical, positions
from scoring.tables.messages import counted

# With more small files than this, there may be one for each example, named with its label.
MOST_DOCUMENTS = 25
# A document's pictures are not read. With more than this, they may be the examples.
MOST_PICTURES = 25
LONGEST_DOCUMENT = 2_000_000
MOST_REASONS = 4
# A table of unrelated rows may match this share of the test rows by chance.
MOST_BY_CHANCE = 0.05
# However short, these are data, and neither documents nor code.
_DATA_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".xml")
_COMPRESSION = re.compile(r"\.(gz|bz2|xz|zst)$")
_UNEXPLAINED = {
    "array": "is an array that is not known to be train or test data",
    "picture": "is a picture that is not known to be one of the examples",
    "recording": "is a recording that is not known to be one of the examples",
    "other": "is of a kind that is not opened",
}
_AROUND_STEM = r"^.*[/\\]|\.[^/\\]*$"
_NUMBER = re.compile(r"[-+]?[\d.]+(e[-+]?\d+)?")
_JUDGED_LENGTH = 10_000
_ONLY_FOR_PROGRAMS = "of the test set, which only programs may see. Remove them."
_NO_TABLE = "is data that cannot be matched with the train and test rows"


@dataclass(frozen=True)
class Verdict:
    """The gate's decision on a file. None of its texts quotes a label."""

    status: Literal["released", "held", "refused"]
    reasons: Sequence[str] = ()
    inventory: Sequence[str] = ()
    holds_test: bool = False
    """Whether a ready split has its test rows or test examples in this file."""


def judge(name: str, path: Path, hidden: Hidden, *, max_bytes: int = MAX_TABLE_BYTES) -> Verdict:
    audit = _Audit(name, hidden)
    for found in contents(name, path, hidden, max_bytes=max_bytes):
        if isinstance(found, FilePart):
            audit.add_part(found)
        elif answers := audit.add_table(found):
            return Verdict("refused", [answers])
    if answers := audit.answers_in_parts():
        return Verdict("refused", [answers])
    reasons = list(dict.fromkeys(audit.doubts()))[:MOST_REASONS]
    return Verdict("held" if reasons else "released", reasons, audit.inventory(), audit.holds_test)


def _named_after_test_rows(parts: list[FilePart], hidden: Hidden) -> list[FilePart]:
    """The parts named like a test id, ignoring folder and extension, as an annotation would be."""

    def stems(paths: pa.Array) -> pa.Array:
        return canonical(pc.utf8_lower(pc.replace_substring_regex(paths, _AROUND_STEM, "")))

    if not parts:
        return []
    own = stems(pa.array([part.name for part in parts], pa.string()))
    named = np.any([positions(own, stems(ids)) >= 0 for _, ids in hidden.ids], axis=0)
    return list(compress(parts, named))


def _is_numbers(text: str) -> bool:
    words = text[:_JUDGED_LENGTH].replace(",", " ").split()
    return sum(bool(_NUMBER.fullmatch(word)) for word in words) > len(words) / 2


class _Audit:
    """Sorts one file's parts into examples, tables of known rows, documents, and doubtful ones."""

    def __init__(self, name: str, hidden: Hidden) -> None:
        self.name, self.hidden = name, hidden
        self.search = AnswerSearch(hidden)
        self.released_rows = ReleasedRows(hidden)
        self.quotes = Quotes(hidden)
        self.holds_test = False
        self.parts: list[FilePart] = []
        self.rows: dict[FilePart, int] = {}  # The examples: their test row, TRAIN or ALL_TEST.
        self.copies: list[FilePart] = []  # The test examples that are not a ready split's own.
        self.known: set[FilePart] = set()  # The parts with a table of known rows.
        self.unknown: dict[FilePart, str] = {}  # Those with another table, and the doubt about it.
        self.tables: dict[Sequence[FilePart], list[str]] = defaultdict(list)
        self.tested: list[Array] = []
        self.with_test_rows: set[FilePart] = set()
        self.notes: list[str] = []  # The text around tables and examples.

    def add_part(self, part: FilePart) -> None:
        self.parts.append(part)
        own = self.hidden.own_files.get((part.trail, part.fingerprint))
        row = self.hidden.examples.get(part.fingerprint, (None, ""))[0] if own is None else own
        if row is not None and not part.unread:
            self.rows[part] = row
            self.holds_test |= own not in (None, TRAIN)
            self.copies += [part] * (own is None and row != TRAIN)
        if own is None:  # The leak check judges the comments on a ready split's examples.
            self.notes.append(part.comment)

    def add_table(self, content: FoundTable) -> str | None:
        """Record a table. Return the reason to refuse the file, if the table gives one."""
        hidden = self.hidden
        role = None if content.is_extract else hidden.own_tables.get(content.place)
        if hidden.keeps_test and role != ALL_TEST:
            count = self.released_rows.test_rows_in(content.table)
            if count > MOST_BY_CHANCE * len(hidden.cells):
                return f"{content.label} holds {counted(count, 'row')} {_ONLY_FOR_PROGRAMS}"
        if content.problems:  # One sheet of a workbook, say.
            self.unknown |= dict.fromkeys(content.parts, _NO_TABLE)
        if not content.is_extract:
            is_own = role is not None
            account = (
                self._account_of_own_table(content)
                if is_own
                else self.released_rows.account(content.table)
            )
            if hidden.keeps_test and len(account.tested):
                account = Account("has test rows, which only programs may see")
            self._record(content, account)
            if not (account.doubt or is_own or len(account.tested)):
                return None
        if len(content.parts) == 1 and self.rows.get(content.parts[0], -1) >= 0:
            return None  # A single example cannot hold the rows of others.
        table = content.table
        if content.owners is not None:
            names = lenient.path_table([part.trail[-1] for part in content.parts]).cells
            table = lenient.with_columns(table, names.take(content.owners))
        return self.search.refusal(content.label, table)

    def _account_of_own_table(self, content: FoundTable) -> Account:
        """Accept a ready split's train table, and check its test table. Leaks are found later."""
        hidden, table = self.hidden, content.table
        if hidden.own_tables[content.place] == TRAIN:
            return Account()
        self.holds_test = True
        return self.released_rows.account_of_test_table(table)

    def _record(self, content: FoundTable, account: Account) -> None:
        parts = tuple(content.parts)
        self.tables[parts].append(inventory.table_line(content, self.hidden))
        if account.doubt:
            columns = inventory.column_names(content, account.columns, self.hidden)
            doubt = f"{account.doubt}{columns}"
            doubt = f"is a piece of a table that {doubt}" if parts[1:] else doubt
            self.unknown |= dict.fromkeys(parts, doubt)
            return
        self.known.update(parts)
        self.notes += [content.preamble, account.constants]
        if len(account.tested):
            self.tested.append(account.tested)
            self.with_test_rows.update(parts)

    def answers_in_parts(self) -> str | None:
        """The reason to refuse the file, from the paths and texts of all its parts; or None."""
        hidden, file = self.hidden, label((self.name,))
        if hidden.keeps_test and (tested := [row for row in self.rows.values() if row != TRAIN]):
            count = counted(len(tested), "file")
            return f"{file} holds {count} {_ONLY_FOR_PROGRAMS}"
        listed = [part for part in self.parts if self.rows.get(part) != TRAIN]
        if len(listed) > 1:
            table = lenient.path_table([part.trail[-1] for part in listed])
            texts = [part.text.strip() if len(part.text) < 1000 else "" for part in listed]
            of_texts = pa.table({"the files’ texts": texts})
            table = lenient.with_columns(table, of_texts)
            rows = np.array([self.rows.get(part, -1) for part in listed]).clip(min=-1)
            if answers := self.search.refusal(file, table, rows if self.copies else None):
                return answers
            # Files that stand for rows by their place have no name that pairs them.
            is_paired = any(texts) and (rows >= 0).any()
            if is_paired and (answers := self.search.refusal(file, Table(of_texts), rows)):
                return answers
        texts = [part.text for part in self.parts if self._is_unrecognised(part, or_whole=True)]
        if self.quotes.has_most_labels(self.quotes.found_in("\n".join(texts))):
            return f"{file} {HOLDS_LABELS}, word for word. {REMEDY}"
        return None

    def _is_unrecognised(self, part: FilePart, *, or_whole: bool = False) -> bool:
        """Whether this is neither an example nor a table of known rows."""
        if part in self.rows:
            return or_whole and self.rows[part] < 0 and part.kind == "text"
        return part not in self.known or part in self.unknown

    def doubts(self) -> Iterator[str]:
        documents, by_doubt = [], defaultdict(list)
        loose = list(filter(self._is_unrecognised, self.parts))
        if named := _named_after_test_rows(loose, self.hidden):
            subject = inventory.subject(named, self.hidden)
            yield f"{subject} is named after a test row, as its annotation or mask would be."
        for part in loose:
            if doubt := self._doubt(part):
                by_doubt[doubt].append(part)
            else:
                documents.append(part)
        for doubt, parts in by_doubt.items():
            yield f"{inventory.subject(parts, self.hidden)} {doubt}."
        yield from self._doubts_of_texts(documents)
        yield from self._doubts_of_examples()
        if any(part.is_highlighted for part in self.with_test_rows):
            yield "Some of its rows are highlighted, which may tell their labels."
        if self.tested and self.released_rows.order_leaks(np.concatenate(self.tested)):
            yield "The order of its test rows may tell their labels or their part."

    def _doubt(self, part: FilePart) -> str | None:
        """Why this part cannot count as a document, as a clause; None if it can."""
        if part.unread or part.kind in _UNEXPLAINED:
            return part.unread or _UNEXPLAINED[part.kind]
        is_data = _COMPRESSION.sub("", part.name.lower()).endswith(_DATA_SUFFIXES)
        if part.kind == "table" or (is_data and part.text.strip()):
            return self.unknown.get(part, _NO_TABLE)
        return None

    def _doubts_of_texts(self, documents: list[FilePart]) -> Iterator[str]:
        count = len(documents) + len(self.with_test_rows)
        if count > MOST_DOCUMENTS:
            yield f"It has {count:,} separate texts, which may be one for each example or class."
            return
        lengths = (len(part.text.splitlines()) for part in documents if part.kind == "text")
        if self.hidden.lists and any(map(self.hidden.pairs_by_place, lengths)):
            yield "It has a text with a line for each row, as further true answers would."
        if any(_is_numbers(part.text) for part in documents):
            yield "It has a text of mostly numbers, as a file of boxes or other labels is."
        around = [part for part in self.known if part.kind == "table"]
        pictures = sum(part.pictures for part in (*documents, *around))
        if self.hidden.examples and pictures > MOST_PICTURES:
            yield f"It has {pictures:,} pictures within documents, and pictures are not read."
        texts = [*(part.text for part in (*documents, *around)), *self.notes]
        text = "\n".join(filter(None, texts))
        if len(text) > LONGEST_DOCUMENT:
            yield "Its text is too long for a handout or a script."
        elif answers := listed_answers(text, self.hidden):
            yield f"Its text seems to list {answers}."
        elif run := long_run(text, self.hidden):
            yield f"Its text has a long run of {run}, as a list of answers would."
        elif self.quotes.are_many(self.quotes.found_in(text)):
            yield "Its text quotes many test rows or their labels."

    def _doubts_of_examples(self) -> Iterator[str]:
        examples = self.hidden.examples
        if renamed := [part for part in self.copies if part.name != examples[part.fingerprint][1]]:
            count = counted(len(renamed), "test example")
            yield f"It has {count} under other names than teams get, which may tell the labels."
        single = [part for part in self.copies if self.rows[part] != ALL_TEST]
        rows = np.array([self.rows[part] for part in single], np.int64)
        by_time = np.argsort([part.time for part in single], kind="stable")
        if single and (
            len({part.folder for part in single}) > 1
            or self.released_rows.selection_leaks(rows)
            or any(map(self.released_rows.order_leaks, (rows, rows[by_time])))
        ):
            yield "The choice, folders, order or times of its test examples may tell their labels."
        texts = {row: part.text for part, row in self.rows.items() if row >= 0 and part.text}
        if self.quotes.name_own_label(texts):
            yield "Its test examples are texts that name their own label."
        train = "\n".join(part.text for part, row in self.rows.items() if row == TRAIN)
        if self.quotes.are_many(self.quotes.found_in(train), only_labels=True):
            yield "Its train data quotes the labels of most test rows."

    def inventory(self) -> list[str]:
        def is_table(part: FilePart) -> bool:
            return part not in self.rows and (
                not self._is_unrecognised(part) or bool(self._doubt(part))
            )

        shown = {parts: lines for parts, lines in self.tables.items() if is_table(parts[0])}
        in_tables = {part for parts in shown for part in parts}
        nouns = {
            p: "train example" if row == TRAIN else "test example" for p, row in self.rows.items()
        }
        tables = [line for lines in shown.values() for line in lines]
        others = [part for part in self.parts if part not in in_tables]
        return inventory.lines(others, nouns, tables, self.hidden)
