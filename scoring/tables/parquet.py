"""Parquet, with each value turned into the text that a CSV of it would hold."""

from collections.abc import Iterator
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.tables.cells import number_text
from scoring.tables.errors import InvalidFile
from scoring.tables.grid import EMPTY, Grid
from scoring.tables.lists import SQUAD_FIELDS, as_json
from scoring.tables.messages import quoted
from scoring.tables.table import MAX_ROW_BYTES, Limits

_VALUE_BYTES = {"BOOLEAN": 2, "INT32": 4, "FLOAT": 4, "BYTE_ARRAY": 4}
_BATCH_VALUES = 2**20
_BATCH_BYTES = 2**27


def read_parquet(stream: IO[bytes], limits: Limits) -> Grid:
    import pyarrow.parquet as pq

    metadata = pq.ParquetFile(
        stream, thrift_string_size_limit=2**24, thrift_container_size_limit=2**17
    ).metadata
    limits.check_columns(metadata.num_columns)
    limits.check_rows(metadata.num_rows)
    if not metadata.num_columns:
        raise InvalidFile(EMPTY)
    source = _Source(stream, metadata, limits)
    schema = source.file.schema_arrow
    for column in schema:
        _check_type(column.name, column.type)
    source.check_text_size()
    chunks: list[list[Any]] = [[] for _ in schema]
    for batch in source.batches():
        for texts, values in zip(chunks, batch.columns, strict=True):
            texts.append(cell_texts(values).fill_null(""))
    columns = [pa.chunked_array(texts, pa.string()) for texts in chunks]
    for place, column in enumerate(schema):
        if pa.types.is_timestamp(column.type):
            columns[place] = without_midnight(columns[place])
    header = ["" if name.startswith("__index_level_") else name.strip() for name in schema.names]
    if not header[-1]:
        # pandas stores its index last, where a CSV has it first.
        header.insert(0, header.pop())
        columns.insert(0, columns.pop())
    rows = len(columns[0])
    # pandas stores an index of evenly spaced integers, which ids often are, only as metadata.
    for index in (schema.pandas_metadata or {}).get("index_columns", [])[:1]:
        if isinstance(index, dict) and index["name"] and index["name"] not in header:
            header.insert(0, str(index["name"]))
            ids = int(index["start"]) + int(index["step"]) * np.arange(rows)
            columns.insert(0, pa.chunked_array([pa.array(ids).cast(pa.string())]))
    lists = tuple(column.name.strip() for column in schema if pa.types.is_nested(column.type))
    return Grid(header, columns, range(2, rows + 2), list_columns=lists)


def without_midnight(column: Any) -> Any:
    """Drop the time of day from a column in which it is always midnight."""
    if pc.any(pc.match_substring_regex(column, r" \d\d:\d\d:\d\d")).as_py():
        dates = pc.replace_substring_regex(column, r"^(\d{4}-\d\d-\d\d) 00:00:00$", r"\1")
        if not pc.any(pc.match_substring_regex(dates, r"^\d{4}-\d\d-\d\d \d\d:")).as_py():
            return dates
    return column


class _Source:
    """A Parquet file whose full size is checked before its dictionaries are expanded."""

    def __init__(self, stream: IO[bytes], metadata: Any, limits: Limits) -> None:
        import pyarrow.parquet as pq

        self.limits = limits
        groups = [metadata.row_group(number) for number in range(metadata.num_row_groups)]
        parts = [group.column(place) for group in groups for place in range(group.num_columns)]
        limits.check_bytes(sum(part.total_uncompressed_size for part in parts))
        self.fixed_size = sum(
            part.num_values * _VALUE_BYTES.get(part.physical_type, 8) for part in parts
        )
        limits.check_bytes(self.fixed_size)
        texts = [part for part in parts if part.physical_type == "BYTE_ARRAY"]
        self.text_paths = {part.path_in_schema for part in texts}
        # Arrow cannot keep these encodings as a dictionary, so they are read in small batches.
        delta = [part for part in texts if any("DELTA" in name for name in part.encodings)]
        self.batch_rows = (
            _BATCH_VALUES * metadata.num_rows // max(1, sum(part.num_values for part in parts))
        )
        if delta:
            largest = max(part.total_uncompressed_size for part in delta)
            self.batch_rows = min(self.batch_rows, max(16, _BATCH_BYTES // max(1, largest)))
        if any(part.num_values > max(_BATCH_VALUES, 1000 * metadata.num_rows) for part in parts):
            raise InvalidFile("The lists in the file's cells are far too long. Shorten them.")
        compact = self.text_paths - {part.path_in_schema for part in delta}
        # No pre-buffering: an Arrow thread that releases the stream at exit aborts the process.
        self.file = pq.ParquetFile(
            stream, metadata=metadata, read_dictionary=list(compact), pre_buffer=False
        )

    def batches(self, columns: list[str] | None = None) -> Iterator[Any]:
        rows = 0
        size = max(1, min(self.batch_rows, self.limits.first or self.batch_rows))
        # One group at a time: Arrow cannot join the dictionaries of lists across groups.
        for group in range(self.file.num_row_groups):
            for batch in self.file.iter_batches(size, [group], columns, use_threads=False):
                rows += batch.num_rows
                self.limits.check_rows(rows)
                yield batch
                if self.limits.first is not None and rows >= self.limits.first:
                    return

    def check_text_size(self) -> None:
        total = self.fixed_size
        for batch in self.batches(sorted(self.text_paths)) if self.text_paths else ():
            total += sum(map(_text_size, batch.columns))
            self.limits.check_bytes(total)


def _is_list(kind: Any) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def _check_type(name: str, kind: Any) -> None:
    if _is_list(kind):
        _check_type(name, kind.value_type)
    elif pa.types.is_struct(kind) and {field.name for field in kind} == SQUAD_FIELDS:
        for field in kind:
            _check_type(name, field.type)
    elif pa.types.is_nested(kind) or pa.types.is_fixed_size_binary(kind):
        raise InvalidFile(
            f"The column {quoted(name)} holds nested or binary values. "
            "Turn it into text or numbers, or leave it out."
        )


def _text_size(values: Any) -> int:
    if _is_list(values.type):
        return _text_size(values.flatten())
    if pa.types.is_struct(values.type):
        return sum(map(_text_size, values.flatten()))
    if not pa.types.is_dictionary(values.type):
        return int(values.nbytes)
    lengths = pc.binary_length(values.dictionary).take(values.indices)
    if (pc.max(lengths).as_py() or 0) > MAX_ROW_BYTES:
        raise InvalidFile("The file is too large: one of its cells holds megabytes of text.")
    return int(pc.sum(lengths).as_py() or 0)


def cell_texts(values: Any) -> Any:
    """Arrow values of any type as texts. A null may stay one."""
    kind = values.type
    if pa.types.is_dictionary(kind):
        return cell_texts(values.dictionary).take(values.indices)
    if pa.types.is_nested(kind):
        return pc.if_else(values.is_null(), "", _json(values))
    if pa.types.is_floating(kind):
        values = values.cast(pa.float32()) if pa.types.is_float16(kind) else values
        return pc.if_else(pc.is_nan(values), "", number_text(values))
    if pa.types.is_boolean(kind):
        return pc.if_else(values, "True", "False")
    text = values.cast(pa.string())
    if pa.types.is_timestamp(kind) or pa.types.is_time(kind):
        return pc.replace_substring_regex(text, r"\.0+($|[Z+-])", r"\1")
    text.validate(full=True)
    return text


def _json(values: Any) -> Any:
    """Each value as JSON text."""
    kind = values.type
    if pa.types.is_dictionary(kind):
        text = _json(values.dictionary).take(values.indices)
    elif _is_list(kind):
        lengths = pc.list_value_length(values).fill_null(0).to_numpy()
        offsets = pa.array(np.concatenate([[0], np.cumsum(lengths)]), pa.int32())
        items = pc.binary_join(pa.ListArray.from_arrays(offsets, _json(values.flatten())), ", ")
        text = pc.binary_join_element_wise("[", items, "]", "")
    elif pa.types.is_struct(kind):
        fields = [
            pc.binary_join_element_wise(as_json(field.name), _json(column), ": ")
            for field, column in zip(kind, values.flatten(), strict=True)
        ]
        text = pc.binary_join_element_wise("{", pc.binary_join_element_wise(*fields, ", "), "}", "")
    elif pa.types.is_integer(kind) or pa.types.is_floating(kind):
        text = pc.replace_substring(cell_texts(values), "inf", "Infinity")
        text = pc.if_else(pc.equal(text, ""), "null", text)
    elif pa.types.is_boolean(kind):
        text = values.cast(pa.string())
    else:
        text = pa.array(map(as_json, cell_texts(values).to_pylist()), pa.string())
    return text.fill_null("null")
