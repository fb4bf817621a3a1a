"""LIBSVM and SVMlight: on each line a label, perhaps a query, and features such as 3:0.5."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring import metrics
from scoring.formats.files import START_BYTES, Files
from scoring.formats.paths import some_paths
from scoring.formats.single import SingleFile
from scoring.leaks.findings import Finding
from scoring.metrics import Accepts
from scoring.splitting.plan import Plan
from scoring.splitting.sources import folders
from scoring.splitting.sources.numeric import feature_cells
from scoring.splitting.sources.source import Reading, Source, Written
from scoring.tables import Table
from scoring.tables.cells import KEEP_EMPTY, canonical, flags, matches
from scoring.tables.errors import InvalidFile
from scoring.tables.messages import on_lines, quoted

LABEL, QUERY = "label", "qid"
_MOST_FILES = 50
_FIRST_BYTES, _PROBED_LINES = 2**21, 50
_NUMBER = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_PAIR = rf"\d{{1,15}}:(?:{_NUMBER}|[-+]?(?i:nan|inf))"
_PAIRS = rf"^({_PAIR}( {_PAIR})*)?$"
_HEAD = re.compile(rf"(?:({_NUMBER}(?:, ?{_NUMBER})*)(?: |$))?(?:qid:(\w+)(?: |$))?", re.ASCII)
_COMPRESSED = (".gz", ".bz2", ".xz")


@dataclass(frozen=True)
class _Rows:
    labels: Any
    queries: Any
    features: Any
    lines: list[int]


def read(files: Files, reading: Reading) -> Source | None:
    if len(files.paths) > _MOST_FILES or folders.classes(dict(enumerate(files.paths))):
        return None
    found, is_cut = {}, False
    for number, path in enumerate(files.paths):
        with _decompressed(files, number) as (inner, own):
            if _is_libsvm(inner, own):
                start = _start_of_long_file(inner, own) if reading.first else None
                lines, is_cut = start or inner.text(own).split("\n"), is_cut or bool(start)
                with inner.naming(own):
                    found[path] = _parsed(lines)
    if not found:
        return None
    names = _part_names(list(found))
    # A test file whose labels are secret has none, or the same on every line.
    is_varied = {path: len(rows.labels.unique()) > 1 for path, rows in found.items()}
    if any(is_varied.values()):
        found = {p: rows for p, rows in found.items() if is_varied[p] or names[p] != "test"}
    parts = [names[path] for path, rows in found.items() for _ in rows.lines]
    unread = [path for path in files.paths if path not in found]
    source = _source(list(found.values()), parts, unread, reading, files.max_bytes)
    return replace(source, summary=f"over {source.summary}") if is_cut else source


@contextmanager
def _decompressed(files: Files, number: int) -> Iterator[tuple[Files, int]]:
    if not files.paths[number].lower().endswith(_COMPRESSED):
        yield files, number
        return
    with files.unpacked(number) as path:
        yield SingleFile(path, max_bytes=files.max_bytes, encoding=files.encoding), 0


def _plain(line: str) -> str:
    return " ".join(line.partition("#")[0].split())


def _head(line: str) -> re.Match[str]:
    head = _HEAD.match(line)
    assert head
    return head


def _is_libsvm(files: Files, number: int) -> bool:
    start = files.start(number)
    if b":" not in start:
        return False
    lines = files.opening_lines(number)
    if not any(lines) and len(start) == START_BYTES:  # The first line is longer than that.
        lines = [start.decode("utf-8-sig", "replace").rpartition(" ")[0]]
    lines = list(filter(None, map(_plain, lines)))[:_PROBED_LINES]
    if not lines or not (re.search(r"\d:", lines[0]) or _HEAD.fullmatch(lines[0])):  # A header.
        return False
    heads = [_head(line) for line in lines]
    rests = pa.array([head.string[head.end() :] for head in heads], pa.string())
    valid = matches(rests, _PAIRS)
    has_pairs = valid & flags(pc.not_equal(rests, ""))
    is_labelled = any(head[1] for head in heads) or matches(rests, " ").any()
    return bool(is_labelled and 2 * valid.sum() >= len(lines) and 4 * has_pairs.sum() > len(lines))


def _start_of_long_file(files: Files, number: int) -> list[str] | None:
    if len(start := next(files.blocks(number, _FIRST_BYTES))) < _FIRST_BYTES:
        return None
    return start.decode("utf-16" if b"\0" in start else "utf-8-sig", "replace").splitlines()[:-1]


def _parsed(lines: list[str]) -> _Rows:
    labels, queries = [], []
    numbers: list[int] = []
    for number, line in enumerate(lines, start=1):
        if plain := _plain(line):
            head = _head(plain)
            # Each line's features take the place of a line that was read, which halves the memory.
            lines[len(numbers)] = plain[head.end() :]
            labels.append(head[1] or "")
            queries.append(head[2] or "")
            numbers.append(number)
    del lines[len(numbers) :]
    features = pa.array(lines, pa.string())
    lines.clear()
    rows = _Rows(_labels(labels), pa.array(queries, pa.string()), features, numbers)
    if problems := list(_problems(rows)):
        raise InvalidFile(*problems)
    return rows


def _labels(written: list[str]) -> Any:
    """Each row's labels with spaces between them. +1 and 1.0 are 1, as a model gives it."""
    items = pc.split_pattern_regex(pa.array(written, pa.string()), ", ?")
    plain = canonical(pc.ascii_ltrim(items.flatten(), "+"))
    return pc.binary_join(pa.ListArray.from_arrays(items.offsets, plain), " ")


def _problems(rows: _Rows) -> Iterator[str]:
    def where(faulty: Any) -> str:
        return on_lines([rows.lines[row] for row in faulty[:5]], len(faulty))

    if len(bad := np.flatnonzero(~matches(rows.features, _PAIRS))):
        words = rows.features[bad[0]].as_py().split()
        word = next(word for word in words if not re.fullmatch(_PAIR, word, re.ASCII))
        yield (
            f"The LIBSVM file cannot be read on {where(bad)}, first at {quoted(word)}. Write a "
            "number as the label, and then each feature as number:value, such as “1 3:0.5 7:1”."
        )
        return
    batches = feature_cells.in_batches(rows.features)
    if twice := sorted({first + row for first, one in batches for row in one.rows_with_repeats()}):
        yield f"A feature has two values on {where(twice)}. Give it one, and each row its own line."
    if 0 < len(bare := np.flatnonzero(flags(pc.equal(rows.queries, "")))) < len(rows.lines):
        yield f"There is no qid on {where(bare)}. Give every line one, or none."


def _part_names(paths: list[str]) -> dict[str, str]:
    def part(path: str) -> str:
        for step in reversed(re.sub(r"(?i)\.(gz|bz2|xz)$", "", path).split("/")):
            if step.lower().endswith(".t") or folders.is_test(step):
                return "test"
            if folders.is_validation(step) or step.lower().startswith("vali"):
                return "validation"
            if folders.is_part(step):
                break
        return "train"

    names = {path: part(path) for path in paths}
    if len({*names.values()}) < len(names):
        raise InvalidFile(
            f"The zip has {len(paths)} LIBSVM files, which may hold the same rows: "
            f"{some_paths(paths)}. Keep one, or one each named for train, validation and test."
        )
    return names


def _source(
    found: list[_Rows], parts: list[str], unread: list[str], reading: Reading, max_bytes: int
) -> Source:
    labels, queries, features = (
        pa.chunked_array([getattr(rows, name) for rows in found])
        for name in ("labels", "queries", "features")
    )
    is_queried = flags(pc.not_equal(queries, ""))
    if (has_queries := bool(is_queried.any())) and not is_queried.all():
        raise InvalidFile("Only some of the LIBSVM files have a qid. Give every line one, or none.")
    plan, has_sets = reading.plan, matches(labels, " ").any()
    settled: dict[str, Any] = {"missing": (KEEP_EMPTY,)} if has_sets else {}
    if has_queries and (not plan or plan.accepts is Accepts.RANKING):
        settled["query"] = QUERY
    if _fits_a_line(plan, labels):
        settled["lines"] = True
    columns = {QUERY: queries} if has_queries else {}
    columns |= feature_cells.sparse_columns(features, max_bytes)
    text = f"The zip has files without labelled rows, which are left out: {some_paths(unread)}."
    left_out = Finding("files_left_out", text, "If teams need them, attach them.")
    return Source(
        form="LIBSVM",
        summary=f"{len(labels):,} rows in LIBSVM’s form{', with queries' * has_queries}",
        table=Table(pa.table(columns | {LABEL: labels}), np.hstack([one.lines for one in found])),
        made=(LABEL,),
        metric="ndcg_by_query" if has_queries else "f1_samples" if has_sets else None,
        settled=settled,
        group=QUERY if has_queries and "query" not in settled else None,
        parts=parts if found[1:] else None,
        findings=(left_out,) if unread else (),
        train_files=lambda cells, rows: _written("train.libsvm", plan, cells),
        test_files=partial(_written, "test.libsvm", plan),
    )


def _fits_a_line(plan: Plan | None, labels: Any) -> bool:
    """Whether a prediction is one value, so that what svm-predict writes is a submission."""
    return not (plan and metrics.get(plan.metric).per_class and len(labels.unique()) > 2)


def _written(name: str, plan: Plan | None, cells: pa.Table) -> Written:
    """The rows in their order. Without labels, each gets 0."""
    assert plan
    words = [pa.repeat("0", len(cells))]
    if plan.targets[0] in cells.column_names:
        words = [pc.replace_substring(cells[plan.targets[0]], " ", ",")]
    if QUERY in cells.column_names:
        words.append(pc.binary_join_element_wise("qid:", cells[QUERY], ""))
    words.append(
        feature_cells.sparse_rows(feature_cells.released_features(cells, plan), len(cells))
    )
    lines = pc.ascii_rtrim_whitespace(pc.binary_join_element_wise(*words, " "))
    # A row without labels and features must not be an empty line, which loaders skip.
    yield name, b"".join(f"{line.as_py() or ' 1:0'}\n".encode() for line in lines)
