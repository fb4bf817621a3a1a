"""TREC qrels: how relevant each judged document is to a query."""

import re
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.formats import trec
from scoring.formats.files import Files
from scoring.formats.texts import Texts, as_lines
from scoring.leaks.findings import Finding
from scoring.metrics import Accepts, Array
from scoring.splitting.sources.source import Reading, Source, Written
from scoring.splitting.sources.texts import qrels_texts, text_files
from scoring.tables import Table
from scoring.tables.cells import number_text
from scoring.tables.errors import InvalidFile
from scoring.tables.header import is_number
from scoring.tables.messages import quoted

FORM = "TREC qrels"
QUERY, DOCUMENT, GRADE = "query", "document", "grade"
# From this share of relevant documents, the list of the judged ones is nearly the answer.
MOST_RELEVANT = 0.8
_BEIR_HEADER = ["query-id", "corpus-id", "score"]
_JUDGEMENT = re.compile(r"\S+ (Q?0|[\d.]+) \S+ -?\d+(\.0+)?")
_ADD_OTHERS = (
    "Add documents that are not relevant, with the grade 0, such as the first hundred that a "
    "search finds for each query."
)


def read(files: Files, reading: Reading) -> Source | None:
    texts = Texts(files)
    if not (numbers := text_files.files_in_form(texts, partial(_fields_of, texts))):
        return None
    by_file = [_read_file(texts, number, first=bool(reading.first)) for number in numbers]
    cells, kept = _judgements(by_file)
    findings = () if texts.cut else _shown_answers(cells)
    parts = text_files.parts_by_row(
        [*map(texts.plain_path, numbers)], (len(own.cells) for own in by_file)
    )
    size = text_files.amount(texts, len(cells), "judgement")
    beside = qrels_texts.files_by_column(texts, numbers)
    for column, number in beside.items():
        found = qrels_texts.texts_of(cells[column], texts, number, first=bool(reading.first))
        cells = cells.add_column(cells.num_columns - 1, f"{column}_text", found)
    return Source(
        form=FORM,
        summary=f"{size} as {FORM}",
        table=Table(cells, np.concatenate([own.lines for own in by_file])[kept]),
        made=(GRADE,),
        metric="ndcg_by_query",
        accepts=(Accepts.RANKING,),
        settled={"query": QUERY, "id_column": (QUERY, DOCUMENT)},
        parts=parts and [parts[row] for row in kept],
        findings=(*findings, *text_files.left_out(texts, [*numbers, *beside.values()], FORM)),
        train_files=partial(_train_files, cells.select([QUERY, DOCUMENT, GRADE])),
    )


def _fields_of(texts: Texts, number: int) -> tuple[str, ...]:
    """The names of a file's fields, or () if it holds no qrels."""
    if not (rows := trec.opening_fields(texts, number)):
        return ()
    if rows[0] == _BEIR_HEADER:  # By itself, such a file is a table like any other.
        return (QUERY, DOCUMENT, GRADE) if texts.paths[1:] else ()
    fitting = [row for row in rows if _JUDGEMENT.fullmatch(" ".join(row))]
    if len(fitting) < max(2, 0.8 * len(rows)) or fitting[0] is not rows[0]:
        return ()
    queries, iterations, documents, _ = map(set, zip(*fitting, strict=True))
    # Some collections number their rounds of judging there, but so might any table of numbers.
    has_rounds = len(queries) <= len(fitting) / 2 and not all(map(is_number, documents))
    is_qrels = iterations <= {"0", "Q0"} or has_rounds or "qrel" in texts.paths[number].lower()
    return (QUERY, "iteration", DOCUMENT, GRADE) if is_qrels else ()


def _read_file(texts: Texts, number: int, *, first: bool) -> trec.Records:
    found = trec.records(texts, number, names := _fields_of(texts, number), first=first)
    rows = slice(int(len(names) == len(_BEIR_HEADER)), None)
    cells = found.cells.select([QUERY, DOCUMENT, GRADE])[rows]
    return trec.Records(cells, found.lines[rows], found.on_line)


def _judgements(by_file: list[trec.Records]) -> tuple[pa.Table, Array]:
    """The table, in which a repeated line stands once, and its rows among those of all files."""
    cells = pa.concat_tables([own.cells for own in by_file])
    # As in trec_eval, a negative grade is just not relevant.
    grades = np.concatenate([own.numbers(GRADE) for own in by_file]).clip(min=0)
    pairs = trec.pair_codes(cells[QUERY], cells[DOCUMENT])
    _, firsts, pairs = np.unique(pairs, return_index=True, return_inverse=True)
    for row in np.flatnonzero(grades != grades[firsts[pairs]])[:1].tolist():
        query, document = (quoted(cells[name][row].as_py()) for name in (QUERY, DOCUMENT))
        raise InvalidFile(
            f"{_place(by_file, row)} grades {document} for the query {query}. "
            f"{_place(by_file, firsts[pairs[row]])} gave it another grade. Keep one of them."
        )
    kept = np.sort(firsts)
    return cells.set_column(2, GRADE, number_text(pa.array(grades))).take(kept), kept


def _place(by_file: list[trec.Records], row: int) -> str:
    for own in by_file:
        if row < len(own.cells):
            break
        row -= len(own.cells)
    return own.place(row)


def _shown_answers(cells: pa.Table) -> tuple[Finding, ...]:
    """Refuse qrels whose list of judged documents is the answer. Warn if it is for some queries."""
    is_relevant = pc.not_equal(cells[GRADE], "0")
    if (share := pc.mean(is_relevant).as_py() or 0) >= MOST_RELEVANT:
        raise InvalidFile(
            f"{share:.0%} of the judged documents are relevant. test.csv has to list the judged "
            f"documents of each test query, which would give the answers away. {_ADD_OTHERS}"
        )
    queries = len(cells[QUERY].unique())
    if not (shown := queries - len(cells[QUERY].filter(pc.invert(is_relevant)).unique())):
        return ()
    text = (
        f"For {shown:,} of the {queries:,} queries every judged document is relevant, so test.csv "
        "shows what is relevant to those that it has."
    )
    return (Finding("target_leak" if shown > queries / 10 else "all_relevant", text, _ADD_OTHERS),)


def _train_files(judgements: pa.Table, cells: pa.Table, rows: Array) -> Written:
    own = judgements.take(rows).sort_by([(QUERY, "ascending"), (DOCUMENT, "ascending")])
    lines = pc.binary_join_element_wise(own[QUERY], "0", own[DOCUMENT], own[GRADE], " ")
    return [("train.qrels", as_lines(lines))]
