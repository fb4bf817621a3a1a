"""Reads each member of an attached file as a `FilePart`, and finds the tables in it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Literal

import numpy as np

from scoring.leaks.gate import binary_tables, documents, lenient, saved_objects
from scoring.leaks.gate.members import (
    DAMAGED,
    SMALL_BYTES,
    Fingerprint,
    Member,
    Place,
    Trail,
    Unpacker,
)
from scoring.leaks.gate.pairing import Hidden
from scoring.leaks.gate.vocabularies import is_vocabulary
from scoring.metrics import Array
from scoring.tables import Table, read_table
from scoring.tables.errors import InvalidFile, refusing_damage
from scoring.tables.messages import quoted, size
from scoring.tables.table import Limits, folded
from scoring.tables.unsupported_formats import PICTURE_SUFFIXES
from scoring.tasks.composite_ids import with_joined_ids

LONGEST_TEXT_BYTES = 32 * 2**20
# Searching a table reads the whole solution, however small the table. So small texts of the same
# layout are stacked into one table. With more than MOST_FORMS layouts, all the rare ones share one
# stack.
FEWEST_STACKED, MOST_FORMS = 4, 10
# Past this many, small tables that are not text are left unread.
MOST_SMALL_TABLES = 25
PROBED_PICTURES, _MASK_COLOURS = 20, 32
_STACKED_BYTES = 64 * 2**20
_MOST_ARRAYS = 12
_MEDIA = (".wav", ".mp3", ".flac", ".ogg", ".m4a", ".mp4", ".avi", ".mov", ".webm")
_ROLE = re.compile(r"(?<![a-z])[xy]?(train|test|sample|submission)")

Kind = Literal["text", "document", "table", "array", "words", "picture", "recording", "other"]
_Stack = list[tuple["FilePart", bytes]]


def role_words(name: str) -> tuple[str, ...]:
    """Which of the words train, test, sample and submission a file's name has."""
    return tuple(_ROLE.findall(name.lower()))


@dataclass(frozen=True, eq=False)
class FilePart:
    """One innermost file of an attachment, and what could be read from it."""

    trail: Trail
    fingerprint: Fingerprint
    time: str
    comment: str
    kind: Kind = "other"
    text: str = ""
    pictures: int = 0
    shape: tuple[int, ...] = ()
    row_checksums: frozenset[int] = frozenset()
    """A checksum of each row of an array, if its path has a word such as train or test."""
    is_mask: bool = False
    """Whether a picture has few colours. Set only for a folder's first few, if labels are lists."""
    is_highlighted: bool = False
    """Whether some rows of a workbook differ from the others in colour or font."""
    unread: str = ""
    """Why some of it could not be read, as a clause."""

    @property
    def name(self) -> str:
        return self.trail[-1].rstrip("/").rpartition("/")[2]

    @property
    def folder(self) -> Trail:
        return (*self.trail[:-1], self.trail[-1].rpartition("/")[0])

    @property
    def suffix(self) -> str:
        _, dot, suffix = self.name.rpartition(".")
        return dot and f".{suffix.lower()}"


@dataclass(frozen=True)
class FoundTable:
    """A table found in one part, or stacked from several small parts."""

    trail: Trail
    table: Table
    parts: Sequence[FilePart] = ()
    owners: Array | None = None
    """For each row of a stacked table, the index of the part that it comes from."""
    problems: Sequence[str] = ()
    """Why `read_table` would refuse this table."""
    is_extract: bool = False
    """Whether the table is only some of the part's content: it is searched, but clears nothing."""
    preamble: str = ""

    @property
    def name(self) -> str:
        trail = self.parts[0].trail if self.parts[1:] else self.trail
        return trail[-1].rpartition("/")[2].lower()

    @property
    def place(self) -> Place:
        """A key that is unique among the tables of all attached files."""
        first = self.parts[0]
        return (*first.trail, *self.trail), first.fingerprint

    @property
    def label(self) -> str:
        return label(self.trail)


def label(trail: Trail) -> str:
    return " in ".join(map(quoted, reversed(trail)))


def contents(
    name: str, path: Path, hidden: Hidden, *, max_bytes: int
) -> Iterator[FilePart | FoundTable]:
    """Every part of the file, and every table in them. An unreadable member is a part too."""
    walk = _Walk(hidden, max_bytes)
    for member in walk.unpacker.file(name, path):
        yield from walk.read(member)
    yield from walk.stacked()
    for table in binary_tables.side_by_side(walk.arrays):
        yield FoundTable((name,), table, is_extract=True)


def _has_few_colours(member: Member) -> bool:
    from PIL import Image

    with suppress(InvalidFile), refusing_damage(), member.open() as stream:
        return len(Image.open(stream).getcolors(_MASK_COLOURS) or ()) > 1
    return False


def _limit_stacks(stacks: list[_Stack]) -> list[_Stack]:
    """Limit the stacks: keep large ones and those named like train or test; merge the rest."""
    if len(stacks) <= MOST_FORMS:
        return stacks
    large = sum(map(len, stacks)) / MOST_FORMS
    apart: list[_Stack] = []
    rest: _Stack = []
    for stack in stacks:
        if (len(stack) >= large or role_words(stack[0][0].name)) and len(apart) < MOST_FORMS:
            apart.append(stack)
        else:
            rest += stack
    return [*apart, rest]


class _Walk:
    def __init__(self, hidden: Hidden, max_bytes: int) -> None:
        self.hidden, self.limits, self.unpacker = hidden, Limits(max_bytes), Unpacker(max_bytes)
        self.expect = [*(hidden.key or [hidden.id_column]), *hidden.source_ids, *hidden.targets]
        self.arrays: list[tuple[str, Table]] = []
        self.stacks: dict[object, _Stack] = defaultdict(list)
        self.pictures: Counter[Trail] = Counter()
        self.stacked_bytes, self.small_tables = 0, 0

    def read(self, member: Member) -> Iterator[FilePart | FoundTable]:
        part = FilePart(
            member.trail, member.fingerprint, member.time, member.comment, unread=member.unread
        )
        if part.unread:
            yield part
            return
        try:
            with refusing_damage(DAMAGED):
                yield from self._by_form(member, part)
        except InvalidFile as error:
            yield replace(part, unread=error.problems[0])

    def _by_form(self, member: Member, part: FilePart) -> Iterator[FilePart | FoundTable]:
        start = member.start
        if saved_objects.is_saved(start):
            yield from self._saved(member, part)
        elif member.is_office:
            yield from self._office(member, part)
        elif start.startswith(b"%PDF-") and (
            b"stream" in start or member.fingerprint[0] > len(start)
        ):
            with member.open() as stream:
                yield from self._document(documents.read_pdf(stream), part)
        elif start.startswith(lenient.COLUMNAR) or binary_tables.is_database(start):
            yield from self._stored(member, replace(part, kind="table"))
        elif lenient.is_text(start):
            yield from self._text(member, replace(part, kind="text"))
        elif part.suffix in PICTURE_SUFFIXES:
            self.pictures[part.folder] += 1
            is_probed = bool(self.hidden.lists) and self.pictures[part.folder] <= PROBED_PICTURES
            yield replace(part, kind="picture", is_mask=is_probed and _has_few_colours(member))
        else:
            yield replace(part, kind="recording" if part.suffix in _MEDIA else "other")

    def _saved(self, member: Member, part: FilePart) -> Iterator[FilePart | FoundTable]:
        saved = saved_objects.read_saved(member, self.limits)
        if not role_words(part.name) and is_vocabulary(saved.words, self.hidden):
            yield replace(part, kind="words")
            return
        part = replace(part, kind=saved.kind, shape=saved.shape, text=saved.notes)
        if saved.array is not None and role_words("/".join(part.trail)):
            part = replace(part, row_checksums=binary_tables.row_checksums(saved.array))
        if is_whole := saved.kind == "table":
            self._require_budget(part)
        yield part
        tables = saved.tables if is_whole or self._within_budget(part) else ()
        for place, table in enumerate(islice(tables, MOST_SMALL_TABLES)):
            name = f"{part.trail[-1]} ({place + 1})" if place else part.trail[-1]
            self.arrays = [*self.arrays[1 - _MOST_ARRAYS :], (name, table)]
            table = with_joined_ids(table, self.hidden.key)
            yield FoundTable(part.trail, table, [part], is_extract=not is_whole)

    def _office(self, member: Member, part: FilePart) -> Iterator[FilePart | FoundTable]:
        with member.path() as path, path.open("rb") as stream:
            self._require_size(lenient.unpacked_size(path))
            document = documents.read_office(stream)
            if not lenient.is_workbook(path):
                yield from self._document(document, part)
                return
            self._require_budget(part)
            part = replace(part, kind="table", text="\n".join(document.texts))
            part = replace(
                part, pictures=document.pictures, is_highlighted=lenient.highlights(path)
            )
            yield from self._document(document, part)
            for title, sheet in lenient.sheets_as_csv(path, self.limits):
                trail = (*part.trail, title) if title else part.trail
                yield from self._tables(sheet, FoundTable(trail, lenient.NO_TABLE, [part]))

    def _document(
        self, document: documents.Document, part: FilePart
    ) -> Iterator[FilePart | FoundTable]:
        if part.kind != "table":
            text = "\n".join(document.texts)
            part = replace(part, kind="document", text=text, pictures=document.pictures)
        yield part
        shown = [text for text in document.shown if text.count("\n") >= 2]
        for text in shown if shown and self._within_budget(part) else ():
            piece = Member.from_bytes(part.trail, text.replace("\0", "").encode(errors="replace"))
            with piece.path() as path:
                yield from self._tables(
                    path, FoundTable(part.trail, lenient.NO_TABLE, is_extract=True)
                )
        for name, content in document.embedded:
            for inner in self.unpacker.within(Member.from_bytes((*part.trail, name), content)):
                yield from self.read(inner)

    def _stored(self, member: Member, part: FilePart) -> Iterator[FilePart | FoundTable]:
        self._require_size(member.fingerprint[0])
        self._require_budget(part)
        with member.path() as path:
            if member.start.startswith(lenient.COLUMNAR):
                self._require_size(lenient.columnar_size(path, member.start))
                yield (part := replace(part, text=lenient.columnar_notes(path, member.start)))
                yield from self._tables(path, FoundTable(part.trail, lenient.NO_TABLE, [part]))
                return
            yield part
            for table in binary_tables.database_tables(path, member.start):
                yield FoundTable(
                    part.trail, with_joined_ids(table, self.hidden.key), [part], is_extract=True
                )

    def _text(self, member: Member, part: FilePart) -> Iterator[FilePart | FoundTable]:
        self._require_size(member.fingerprint[0])
        if member.fingerprint[0] > LONGEST_TEXT_BYTES:
            part = replace(part, kind="table")
        else:
            with member.open() as stream:
                text = lenient.decoded(stream.read(), self.hidden.encoding)
            if document := documents.read_text(text):
                yield from self._document(document, part)
                return
            part = replace(part, text=text)
        yield part
        if member.fingerprint[0] > SMALL_BYTES or len(part.trail) == 1:
            with member.path() as path:
                yield from self._tables(path, FoundTable(part.trail, lenient.NO_TABLE, [part]))
        elif part.text.strip():
            self.stacks[self._form(part)].append((part, member.start))
            self.stacked_bytes += len(member.start)
            if self.stacked_bytes > _STACKED_BYTES:
                yield from self.stacked()

    def _form(self, part: FilePart) -> object:
        """A key that is the same for small texts that can be stacked into one table."""
        if self.hidden.pairs_by_place(part.text.count("\n")) and not re.search(r"\d", part.name):
            return part
        first = part.text.lstrip()[:10_000].partition("\n")[0]
        if first.startswith(("{", "[")):
            return part.trail[:-1], role_words(part.name)
        cells = folded(re.sub(r"[;\t|]", ",", first.replace('"', ""))).split(",")
        names = [cell if cell in self.hidden.columns else "" for cell in cells]
        return part.trail[:-1], role_words(part.name), *names

    def stacked(self) -> Iterator[FilePart | FoundTable]:
        stacks, self.stacks, self.stacked_bytes = self.stacks, defaultdict(list), 0
        for alike in _limit_stacks(list(stacks.values())):
            for stack in [alike] if len(alike) >= FEWEST_STACKED else [[one] for one in alike]:
                parts = [part for part, _ in stack]
                try:
                    with refusing_damage(DAMAGED):
                        yield from self._stack(parts, stack[0][1])
                except InvalidFile as error:
                    yield from (replace(part, unread=error.problems[0]) for part in parts)

    def _stack(self, parts: list[FilePart], first: bytes) -> Iterator[FoundTable]:
        if len(parts) == 1:
            with Member.from_bytes((), first).path() as path:
                yield from self._tables(path, FoundTable(parts[0].trail, lenient.NO_TABLE, parts))
            return
        text, ends = lenient.stacked([part.text for part in parts])
        with Member.from_bytes((), text.encode(errors="replace")).path() as path:
            for found in self._tables(
                path, FoundTable(parts[0].trail[:-1], lenient.NO_TABLE, parts)
            ):
                lines = [found.table.line(row) for row in range(len(found.table.cells))]
                owners = np.searchsorted(ends, lines).clip(max=len(parts) - 1)
                yield replace(found, owners=None if found.table.lines is None else owners)

    def _tables(self, path: Path, place: FoundTable) -> Iterator[FoundTable]:
        """The table as `read_table` reads it, or else whatever rows a student could extract."""

        def found(table: Table, *, is_extract: bool = True) -> FoundTable:
            table = with_joined_ids(table, self.hidden.key)
            return replace(place, table=table, is_extract=is_extract or place.is_extract)

        with path.open("rb") as stream:
            start = stream.read(2**16)
        nested = lenient.json_tables(path, start)
        yield from map(found, nested)
        try:
            table = read_table(
                path,
                max_bytes=self.limits.bytes,
                expect=self.expect,
                encoding=self.hidden.encoding,
                lists=self.hidden.lists,
            )
        except InvalidFile as error:
            if start.startswith(lenient.COLUMNAR):
                yield found(lenient.flat_columns(path, start))
            elif not nested and len((loose := lenient.loose_rows(path)).cells):
                yield replace(found(loose), problems=error.problems)
            return
        is_text = not nested and not start.startswith(lenient.COLUMNAR)
        above = lenient.decoded(start, None).splitlines()[: max(0, table.line(0) - 2)] * is_text
        yield replace(
            found(table, is_extract=start.lstrip().startswith(b"<")), preamble="\n".join(above)
        )
        if table.cells.num_columns == 1 and is_text:
            yield found(lenient.loose_rows(path))

    def _within_budget(self, part: FilePart) -> bool:
        is_main_table = role_words(part.name) and not re.search(r"\d", part.name)
        if part.fingerprint[0] > SMALL_BYTES or is_main_table:
            return True
        self.small_tables += 1
        return self.small_tables <= MOST_SMALL_TABLES

    def _require_budget(self, part: FilePart) -> None:
        if not self._within_budget(part):
            raise InvalidFile(lenient.TOO_MANY)

    def _require_size(self, count: int) -> None:
        if count > self.limits.bytes:
            raise InvalidFile(f"unpacks to over {size(self.limits.bytes)}")
