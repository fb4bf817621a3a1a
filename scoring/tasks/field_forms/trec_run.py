"""A TREC run for a ranking task, ranked as trec_eval ranks it."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.formats import trec
from scoring.formats.files import Files
from scoring.formats.texts import Texts
from scoring.metrics import Array
from scoring.tables import Table
from scoring.tables.cells import canonical, numbers, positions, unchunked
from scoring.tables.errors import InvalidFile
from scoring.tables.messages import quoted, some
from scoring.tables.repeats import distinct_cells
from scoring.tasks.composite_ids import joined_ids
from scoring.tasks.field_forms.id_cells import id_cells
from scoring.tasks.field_forms.released import TestSet
from scoring.tasks.kinds.rankings import RANK

_FIELDS = ("query", "Q0", "document", "rank", "score", "name")
_LINE = re.compile(r"\S+ ([Qq]0 \S+ \S+ \S+( \S+)*|\d+ \S+ \d+ [-+.\deE]+ \S+)")


def read(files: Files, test: TestSet) -> Table | None:
    task, texts = test.task, Texts(files, test.most_items)
    if not task.query or len(files.paths) != 1:
        return None
    if not any(_LINE.fullmatch(" ".join(row)) for row in trec.opening_fields(texts, 0)[:1]):
        return None
    if task.key and (len(task.key) > 2 or task.query not in task.key):
        raise InvalidFile(
            f"A TREC run names only a query and a document, and the ids here are {some(task.key)}. "
            "Send a table with those columns."
        )
    run = trec.records(texts, 0, _FIELDS)
    queries, documents = run.cells["query"], run.cells["document"]
    ranks = _ranks(run)
    places = _test_rows(test, queries, documents)
    listed = np.zeros(len(test.ids), np.int64)
    listed[places[places >= 0]] = ranks[places >= 0]
    cells = pc.binary_join_element_wise(RANK, pa.array(listed).cast(pa.string()), "")
    return Table(id_cells(test).append_column(task.columns[0], cells))


def _ranks(run: trec.Records) -> Array:
    """Each line's rank in its query: by score, and among equal scores by document, last first."""
    queries, documents = (
        pa.chunked_array([canonical(run.cells[name])]) for name in ("query", "document")
    )
    _refuse_repeats(run, trec.pair_codes(queries, documents))
    codes = distinct_cells(queries)[1]
    with np.errstate(over="ignore"):
        scores = run.numbers("score").astype(np.float32)  # As precise as trec_eval's.
    keys = pa.table({"query": codes, "score": scores, "document": run.cells["document"]})
    by = [("query", "ascending"), ("score", "descending"), ("document", "descending")]
    order = pc.sort_indices(keys, by).to_numpy().astype(np.int64)
    codes, scores = codes[order], scores[order]
    falls = (codes[1:] == codes[:-1]) & (scores[1:] < scores[:-1])
    if falls.any() and (np.diff(numbers(run.cells["rank"])[order])[falls] < 0).all():
        raise InvalidFile(
            "The scores of the run rise with its ranks, and only the scores count. Give the best "
            "document the highest score: negate a distance."
        )
    ranks = np.empty(len(order), np.int64)
    ranks[order] = np.arange(len(order)) - np.searchsorted(codes, codes) + 1
    return ranks


def _refuse_repeats(run: trec.Records, pairs: Array) -> None:
    order = np.argsort(pairs, kind="stable")
    if len(again := order[1:][np.diff(pairs[order]) == 0]):
        row = int(again.min())
        query, document = (quoted(run.cells[name][row].as_py()) for name in ("query", "document"))
        raise InvalidFile(
            f"{run.place(row)} lists {document} for the query {query} again. List it once."
        )


def _test_rows(test: TestSet, queries: pa.ChunkedArray, documents: pa.ChunkedArray) -> Array:
    """Each line's row of the test set; -1 for another query, or a document that was not judged."""
    task = test.task
    cells = id_cells(test) if task.key else test.cells
    if cells is None or task.query not in cells.column_names:
        return _rows_by_document(test, documents)
    own = canonical(cells[task.query])
    if lacking := own.filter(positions(own, canonical(queries.unique())) < 0).unique():
        raise InvalidFile(
            f"The run has no line for {len(lacking):,} of the test set’s queries: "
            f"{some(lacking.to_pylist())}. List at least the best document of each."
        )
    (item,) = (name for name in task.id_columns if name != task.query)
    places = positions(joined_ids([queries, documents]), unchunked(joined_ids([own, cells[item]])))
    if places.max() < 0:
        raise InvalidFile(
            f"The run lists no document that test.csv has for its query. It starts with "
            f"{some(documents[:3].to_pylist())}. Use the values of {quoted(item)}."
        )
    return places


def _rows_by_document(test: TestSet, documents: pa.ChunkedArray) -> Array:
    """Where no row's query is known, only a run that lists each row once has a single reading."""
    places = test.ids.places(documents)
    if not test.ids.has_each_once(places[places >= 0]):
        raise InvalidFile(
            f"The ids here do not show the queries, so a TREC run has to list each "
            f"{quoted(test.task.id_column)} of the test set exactly once. Or send a table."
        )
    return places
