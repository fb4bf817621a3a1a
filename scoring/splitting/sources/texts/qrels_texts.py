"""The texts of queries and documents, from the files beside TREC qrels."""

import json
import re
from collections.abc import Collection

import pyarrow as pa

from scoring.formats.texts import Texts, storable
from scoring.tables.errors import InvalidFile, refusing_damage
from scoring.tables.messages import size, some

_NAMES = {
    "query": re.compile(r"(?i)(?<![a-z])(queries|topics)(?![a-z])[^/]*$"),
    "document": re.compile(r"(?i)(?<![a-z])(corpus|collection|docs|documents)(?![a-z])[^/]*$"),
}
_RECORD = re.compile(rb'\s*(\{.*"(_?id|doc_?id|qid|query_id)"\s*:|[^\s<]+\t)')
_ID_FIELDS = ("_id", "id", "doc_id", "docid", "query_id", "qid")
_TEXT_FIELDS = ("title", "text", "contents", "query")


def files_by_column(texts: Texts, qrels: Collection[int]) -> dict[str, int]:
    """The file with the texts of each column, where there is just one."""
    others = sorted({*range(len(texts.paths))} - {*qrels})
    found = {
        column: [
            number
            for number in others
            if name.search(texts.paths[number]) and _RECORD.match(texts.ascii_start(number))
        ]
        for column, name in _NAMES.items()
    }
    return {column: numbers[0] for column, numbers in found.items() if len(numbers) == 1}


def texts_of(ids: pa.ChunkedArray, texts: Texts, number: int, *, first: bool) -> pa.Array:
    """The text of each id. A `first` look leaves those empty that are not near the file's start."""
    wanted, found = set(ids.unique().to_pylist()), {}
    for place, line in enumerate(texts.utf8(number, first=first).split(b"\n"), start=1):
        if line.strip():
            name, text = _record(line.decode(), texts.on_line(number, place))
            if name in wanted:
                found[name] = text
    if not first and len(absent := sorted(wanted - {*found})) > len(wanted) / 2:
        raise InvalidFile(
            f"{texts.named(number)} has no text for most ids of the qrels: {some(absent)}. Use "
            "the same ids in both, or leave the file out."
        )
    column = [found.get(name, "") for name in ids.to_pylist()]
    lengths = {text: len(text.encode()) for text in ("", *found.values())}
    if sum(map(lengths.__getitem__, column)) > texts.max_bytes:
        raise InvalidFile(
            f"With the texts of {texts.named(number)} in each row, the table is over the limit of "
            f"{size(texts.max_bytes)}. Leave that file out, and attach it to the competition."
        )
    return pa.array(column, pa.string())


def _record(line: str, place: str) -> tuple[str, str]:
    if not line.lstrip().startswith("{"):
        name, _, text = line.partition("\t")
        return name.strip(), text.replace("\t", " ").strip()
    with refusing_damage(f"{place} is not a JSON object with an id. Write one on each line."):
        fields = json.loads(line)
        name = next(str(fields[key]) for key in _ID_FIELDS if key in fields)
    return name, storable(" ".join(str(fields[key]) for key in _TEXT_FIELDS if fields.get(key)))
