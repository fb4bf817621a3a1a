"""Reads and writes the format of R's `saveRDS`. Nothing in a file is ever run."""

import gzip
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import IO, Any

import numpy as np
import pyarrow as pa

from scoring.tables.cells import number_text
from scoring.tables.errors import InvalidFile, refusing_damage
from scoring.tables.table import Limits

NA_INTEGER = -(2**31)
DAMAGED = "The R file is damaged or incomplete. Save it again with saveRDS()."
_START = re.compile(rb"(RD[XBA][23]\n)?(X\n\0\0\0[\2\3]|B\n[\2\3]\0\0\0|A\r?\n[23]\r?\n\d{6}\r?\n)")
_MOST_OBJECTS = 500_000
# R itself allows no longer name.
_LONGEST_NAME, _MOST_CLASSES = 10_000, 100
# Texts are read one by one, so only so many are allowed for each row that the limits allow.
_TEXTS_PER_ROW = 4
_BATCH_TEXTS, _TEXT_BYTES = 2**16, 100
_HAS_CLASS, _HAS_ATTRIBUTES, _HAS_TAG = 1 << 8, 1 << 9, 1 << 10
_LATIN1, _UTF8, _ASCII = 1 << 14, 1 << 15, 1 << 18
_NOT_DATA = (
    "The R file holds a model, a function or another object that is not data. Save only a data "
    "frame or the predictions with saveRDS()."
)


class Type(IntEnum):
    """R's numbers for the types of object."""

    SYMBOL = 1
    PAIRS = 2
    ENVIRONMENT = 4
    CALL = 6
    TEXT = 9
    LOGICAL = 10
    INTEGER = 13
    DOUBLE = 14
    COMPLEX = 15
    CHARACTER = 16
    LIST = 19
    POINTER = 22
    RAW = 24
    COMPACT = 238
    BASE = 241
    EMPTY = 242
    GLOBAL = 253
    NULL = 254
    REFERENCE = 255


_NUMBERS = {
    Type.LOGICAL: "i4",
    Type.INTEGER: "i4",
    Type.DOUBLE: "f8",
    Type.COMPLEX: "c16",
    Type.RAW: "u1",
}


@dataclass(frozen=True)
class RObject:
    type: Type
    values: Any = ()
    """A numpy array of numbers, an Arrow array of texts, or a list of objects."""
    attributes: dict[str, "RObject"] = field(default_factory=dict)

    def words(self, attribute: str) -> list[str]:
        """The texts of an attribute such as “class”; [] if it has none."""
        found = self.attributes.get(attribute)
        if found is None or found.type != Type.CHARACTER:
            return []
        return list(found.values.fill_null("NA").to_pylist())


def character(texts: Any) -> RObject:
    return RObject(Type.CHARACTER, pa.array(texts, pa.string()))


def is_r_data(start: bytes) -> bool:
    """Whether these first bytes, once unpacked, are those of `saveRDS` or `save`."""
    return bool(_START.match(start))


def read_object(stream: IO[bytes], limits: Limits) -> RObject:
    """The object in an unpacked file. A workspace is a list of its objects, or its only one."""
    content = bytearray()
    while block := stream.read(2**20):
        limits.check_bytes(len(content) + len(block))
        content += block
    if not (start := _START.match(content)) or start[2].startswith(b"A"):
        raise InvalidFile("The R file is saved as text. Save it again without ascii = TRUE.")
    with refusing_damage(DAMAGED):
        parser = _Parser(content, start.start(2), limits)
        found = parser.item()
        if parser.place != len(content):
            raise InvalidFile(DAMAGED)
    is_only = start[1] and found.type == Type.PAIRS and len(found.values) == 1
    return found.values[0] if is_only else found


class _Parser:
    def __init__(self, content: bytearray, place: int, limits: Limits) -> None:
        self.content, self.place, self.limits = content, place + 2, limits
        self.order = ">" if content[place : place + 1] == b"X" else "<"
        self.referable: list[RObject] = []
        self.objects, self.size, self.encoding = 0, len(content), "utf-8"
        self.text_count = 0
        version, _, _ = self.numbers("i4", 3)
        if version == 3:
            native = self.numbers("u1", self.integer()).tobytes().decode()
            self.encoding = native if re.fullmatch(r"CP\d{3,4}|ISO-?8859-\d+", native) else "utf-8"

    def integer(self) -> int:
        self.place += 4
        return int(struct.unpack_from(f"{self.order}i", self.content, self.place - 4)[0])

    def length(self) -> int:
        if not 0 <= (count := self.integer()) <= len(self.content) - self.place:
            raise InvalidFile(DAMAGED)
        return count

    def numbers(self, dtype: str, count: int) -> Any:
        values = np.frombuffer(self.content, self.order + dtype, count, self.place)
        self.place += values.nbytes
        return values

    def flags(self) -> int:
        self.objects += 1
        if self.objects > _MOST_OBJECTS:
            raise InvalidFile("The R file holds far too many lists. Save a plain data frame.")
        return self.integer()

    def item(self, flags: int | None = None) -> RObject:
        flags = self.flags() if flags is None else flags
        if flags & 255 not in Type.__members__.values():
            raise InvalidFile(_NOT_DATA)
        match kind := Type(flags & 255):
            case Type.NULL | Type.GLOBAL | Type.EMPTY | Type.BASE:
                return RObject(Type.NULL)
            case Type.REFERENCE:
                return self.referable[((flags >> 8) or self.integer()) - 1]
            case Type.SYMBOL:
                if (name := self.texts(1)).nbytes > _LONGEST_NAME:
                    raise InvalidFile(DAMAGED)
                self.referable.append(RObject(kind, name))
                return self.referable[-1]
            case Type.PAIRS | Type.CALL:
                return self.pairs(flags)
            case Type.COMPACT:
                return replace(self.expanded(self.item(), self.item()), attributes=self.named())
            case Type.ENVIRONMENT:
                self.referable.append(RObject(Type.NULL))
                self.integer()
                return RObject(kind, [self.item() for _ in range(4)])
        values = self.values(kind)
        return RObject(kind, values, self.named() if flags & _HAS_ATTRIBUTES else {})

    def values(self, kind: Type) -> Any:
        if kind == Type.POINTER:
            self.referable.append(RObject(Type.NULL))
            return [self.item(), self.item()]
        if kind == Type.LIST:
            return [self.item() for _ in range(self.length())]
        if kind == Type.CHARACTER:
            return self.texts(self.length())
        return self.numbers(_NUMBERS[kind], self.length())

    def pairs(self, flags: int) -> RObject:
        """A chain of tagged items, as a list with names."""
        items, names = [], []
        attributes: dict[str, RObject] = {}
        while flags & 255 in (Type.PAIRS, Type.CALL):
            attributes |= self.named() if flags & _HAS_ATTRIBUTES else {}
            names.append(self.item().values[0].as_py() if flags & _HAS_TAG else "")
            self.reserve(1, len(names[-1]))  # A name may be repeated by reference.
            items.append(self.item())
            flags = self.flags()
        if (last := self.item(flags)).type != Type.NULL:
            items, names = [*items, last], [*names, ""]
        return RObject(Type.PAIRS, items, attributes | {"names": character(names)})

    def named(self) -> dict[str, RObject]:
        found = self.item()
        attributes = dict(zip(found.words("names"), found.values, strict=True))
        # These are read again for each column of a matrix.
        if any(
            len(attributes[n].values) > _MOST_CLASSES for n in {"class", "tzone"} & {*attributes}
        ):
            raise InvalidFile(DAMAGED)
        return attributes

    def texts(self, count: int) -> Any:
        self.text_count += count
        self.limits.check_rows(self.text_count // _TEXTS_PER_ROW)
        batches = (min(_BATCH_TEXTS, count - done) for done in range(0, count, _BATCH_TEXTS))
        arrays = [pa.array(self.each_text(size), pa.string()) for size in batches]
        return pa.concat_arrays(arrays or [pa.array([], pa.string())])

    def each_text(self, count: int) -> Iterator[str | None]:
        content, head = self.content, struct.Struct(f"{self.order}ii").unpack_from
        for _ in range(count):
            flags, length = head(content, self.place)
            if flags & 255 != Type.TEXT:
                raise InvalidFile(DAMAGED)
            start = self.place + 8
            self.place = start + max(length, 0)
            text = content[start : self.place]
            try:
                encoding = "utf-8" if flags & _UTF8 else self.encoding
                yield None if length < 0 else text.decode("cp1252" if flags & _LATIN1 else encoding)
            except UnicodeDecodeError:
                yield text.decode("latin-1")

    def expanded(self, info: RObject, state: RObject) -> RObject:
        """A vector that R keeps in short, such as 1:1000 or numbers that are to be texts."""
        form = info.values[0].values[0].as_py()
        if form.startswith("wrap_"):
            return state.values[0]  # type: ignore[no-any-return]
        if form == "deferred_string":
            self.reserve(len(state.values[0].values), _TEXT_BYTES)
            return character(_as_texts(state.values[0].values))
        if form not in ("compact_intseq", "compact_realseq"):
            raise InvalidFile(_NOT_DATA)
        count, first, step = state.values
        self.reserve(max(0, int(count)), 8)
        kind = Type.INTEGER if form == "compact_intseq" else Type.DOUBLE
        return RObject(kind, (first + step * np.arange(int(count))).astype(_NUMBERS[kind]))

    def reserve(self, count: int, each: int) -> None:
        self.size += count * each
        self.limits.check_bytes(self.size)
        self.limits.check_rows(count)


def _as_texts(numbers: Any) -> Any:
    if numbers.dtype.kind == "i":
        return pa.array(numbers.astype(np.int32), mask=numbers == NA_INTEGER).cast(pa.string())
    # R writes 15 digits, so that 0.1 + 0.2 is “0.3”.
    distinct, places = np.unique(numbers, return_inverse=True)
    rounded = [float(f"{number:.15g}") for number in distinct]
    return number_text(pa.array(rounded, pa.float64(), from_pandas=True)).take(places)


def saved(value: RObject) -> bytes:
    """An .rds file of vectors and lists, which every version of R reads."""
    header = b"X\n" + struct.pack(">iii", 2, 0x030500, 0x020300)
    return gzip.compress(header + b"".join(_pieces(value)), compresslevel=3, mtime=0)


def _pieces(value: RObject) -> Iterator[bytes]:
    flags = _HAS_ATTRIBUTES * bool(value.attributes) | _HAS_CLASS * ("class" in value.attributes)
    yield struct.pack(">ii", value.type | flags, len(value.values))
    if value.type == Type.LIST:
        for item in value.values:
            yield from _pieces(item)
    elif value.type == Type.CHARACTER:
        yield b"".join(map(_text_piece, value.values.to_pylist()))
    else:
        yield np.asarray(value.values, f">{_NUMBERS[value.type]}").tobytes()
    for name, attribute in value.attributes.items():
        yield struct.pack(">ii", Type.PAIRS | _HAS_TAG, Type.SYMBOL) + _text_piece(name)
        yield from _pieces(attribute)
    if value.attributes:
        yield struct.pack(">i", Type.NULL)


def _text_piece(text: str | None) -> bytes:
    if text is None:
        return struct.pack(">ii", Type.TEXT, -1)
    content = text.encode()
    flags = Type.TEXT | (_ASCII if text.isascii() else _UTF8)
    return struct.pack(">ii", flags, len(content)) + content
