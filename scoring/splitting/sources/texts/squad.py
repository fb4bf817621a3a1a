"""Questions on passages, in SQuAD's nested JSON."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any

import pyarrow as pa

from scoring.formats.files import Files
from scoring.formats.json_values import parsed
from scoring.formats.texts import Texts, storable
from scoring.metrics import Accepts, Array
from scoring.metrics.texts import UNSPACED
from scoring.splitting.sources.source import Reading, Source, Written
from scoring.splitting.sources.texts import text_files
from scoring.tables import Table
from scoring.tables.cells import matches
from scoring.tables.errors import InvalidFile
from scoring.tables.messages import quoted, size

FORM = "SQuAD JSON"
ID, TITLE, CONTEXT, QUESTION, ANSWERS = "id", "title", "context", "question", "answers"
_START = re.compile(rb'(?s)\s*[\[{].*?"paragraphs"\s*:\s*\[\s*\{.*?"(qas|context)"\s*:')
_OFFSET = re.compile(r"([0-9]{1,9})(\.0)?")
_ENCODER = json.JSONEncoder(ensure_ascii=False)
_LOOKED_AT = 20_000
_KINDS: dict[type, str] = {list: "a list", str: "a text"}

Answers = list[dict[str, Any]]


@dataclass(frozen=True)
class _Question:
    id: str
    title: str
    context: str
    question: str
    answers: Answers | None
    """None if they are not given, and [] if the question has none."""
    plausible_answers: Answers


def read(files: Files, reading: Reading) -> Source | None:
    texts = Texts(files)
    numbers = text_files.files_in_form(texts, lambda number: _is_squad(texts.ascii_start(number)))
    if not numbers:
        return None
    by_file = {number: _read_file(texts, number, reading) for number in numbers}
    text_files.refuse_copies(texts, {n: [q.question for q in own] for n, own in by_file.items()})
    questions = [question for own in by_file.values() for question in own]
    cells = _cells(questions, texts.max_bytes)
    unanswerable = sum(question.answers == [] for question in questions)
    told = f", {unanswerable:,} of them without an answer" if unanswerable and not texts.cut else ""
    unspaced = matches(cells[CONTEXT][:1000], f"{UNSPACED}{{6}}").mean() > 0.5
    return Source(
        form=FORM,
        summary=f"{text_files.amount(texts, len(cells), 'question')} as {FORM}{told}",
        table=Table(cells, guessed_encoding=texts.guessed_encoding),
        made=(ANSWERS,),
        metric="chrf" if unspaced else "token_f1",
        accepts=(Accepts.TEXT,),
        group=_group(questions),
        parts=text_files.parts_by_row(
            [*map(texts.plain_path, numbers)], map(len, by_file.values())
        ),
        findings=text_files.left_out(texts, numbers, FORM),
        train_files=partial(_train_files, questions),
        test_files=_test_files,
    )


def _is_squad(start: bytes) -> bool:
    return b'"paragraphs"' in start and bool(_START.match(start))


def _read_file(texts: Texts, number: int, reading: Reading) -> list[_Question]:
    document = parsed(texts, number)
    with texts.naming(number):
        articles = document if isinstance(document, list) else _field(document, "data", list, "It")
        questions = list(islice(_questions(articles), _LOOKED_AT if reading.first else None))
        if not questions:
            raise InvalidFile("It has no questions. Export it again, with its “qas”.")
    texts.cut |= bool(reading.first) and len(questions) == _LOOKED_AT
    if any(question.answers for question in questions):
        return questions
    return [replace(question, answers=None) for question in questions]  # They were withheld.


def _field(holder: Any, name: str, kind: type, place: str) -> Any:
    value = holder.get(name) if isinstance(holder, dict) else None
    if not isinstance(value, kind):
        raise InvalidFile(
            f"{place} needs {_KINDS[kind]} under “{name}”, as in SQuAD. Add it, or export the "
            "file again."
        )
    return storable(value) if isinstance(value, str) else value


def _questions(articles: list[Any]) -> Iterator[_Question]:
    for first, article in enumerate(articles, start=1):
        paragraphs = _field(article, "paragraphs", list, f"Article {first:,}")
        title = storable(str(article.get(TITLE) or "")).strip()
        for second, paragraph in enumerate(paragraphs, start=1):
            place = f"{second:,} of article {first:,}"
            context = _field(paragraph, CONTEXT, str, f"Paragraph {place}")
            for third, asked in enumerate(_field(paragraph, "qas", list, f"Paragraph {place}"), 1):
                yield _question(asked, title, context, f"Question {third} in paragraph {place}")


def _question(asked: Any, title: str, context: str, place: str) -> _Question:
    text, answers = _field(asked, QUESTION, str, place), _answers(asked, ANSWERS, place)
    if asked.get("is_impossible") is True:
        if answers:
            raise InvalidFile(
                f"{place}, {quoted(text)}, is marked as impossible but has an answer. Remove "
                "the mark or the answer."
            )
        answers = []
    plausible = _answers(asked, "plausible_answers", place) or []
    return _Question(storable(str(asked.get(ID, ""))), title, context, text, answers, plausible)


def _answers(asked: dict[str, Any], name: str, place: str) -> Answers | None:
    if asked.get(name) is None:
        return None
    answers = []
    for answer in _field(asked, name, list, place):
        text = _field(answer, "text", str, f"{place} has an answer that")
        start = _OFFSET.fullmatch(str(answer.get("answer_start")))
        if text.strip():
            answers.append({"text": text, "answer_start": int(start[1]) if start else -1})
    return answers


def _cells(questions: Sequence[_Question], max_bytes: int) -> pa.Table:
    """Its answers are written as Hugging Face writes them."""
    total = 0
    for question in questions:
        if (total := total + len((question.title + question.context).encode())) > max_bytes:
            raise InvalidFile(
                f"With its passage beside each question, the table is over the limit of "
                f"{size(max_bytes)}. Use fewer questions or shorter passages."
            )
    names = [CONTEXT, QUESTION]
    if any(question.title for question in questions):
        names.insert(0, TITLE)
    if len({question.id for question in questions} - {""}) == len(questions):
        names.insert(0, ID)
    columns = {name: [getattr(question, name) for question in questions] for name in names}
    return pa.table({**columns, ANSWERS: [_cell(question.answers) for question in questions]})


def _cell(answers: Answers | None) -> str:
    if answers is None:
        return ""
    lists = {name: [answer[name] for answer in answers] for name in ("text", "answer_start")}
    return _ENCODER.encode(lists)


def _group(questions: Sequence[_Question]) -> str:
    """The articles, if there are enough and each passage is in just one; else the passages."""
    pairs = {(question.title, question.context) for question in questions}
    titles, contexts = map(set, zip(*pairs, strict=True))
    enough = len(titles) >= text_files.FEWEST_GROUPS and "" not in titles
    return TITLE if enough and len(contexts) == len(pairs) else CONTEXT


def _train_files(questions: Sequence[_Question], cells: pa.Table, rows: Array) -> Written:
    own = [questions[row] for row in rows]
    is_second_version = any(question.answers == [] for question in own)
    labels: list[dict[str, Any]] = [{ANSWERS: question.answers} for question in own]
    for label, question in zip(labels, own, strict=True):
        if is_second_version:
            label["is_impossible"] = not question.answers
        if question.plausible_answers:
            label["plausible_answers"] = question.plausible_answers
    return _file("train.json", cells, labels, {"version": "v2.0" if is_second_version else "1.1"})


def _test_files(cells: pa.Table) -> Written:
    # The usual loaders need the list, even where it is empty.
    return _file("test.json", cells, [{ANSWERS: []}] * len(cells), {})


def _file(
    name: str, cells: pa.Table, labels: Sequence[dict[str, Any]], heading: dict[str, str]
) -> Written:
    """The questions in SQuAD's nesting. A column that is not released is left empty."""
    columns = (
        cells[column].to_pylist() if column in cells.column_names else [""] * len(cells)
        for column in (cells.column_names[0], TITLE, CONTEXT, QUESTION)
    )
    articles: dict[str, dict[str, list[Any]]] = {}
    for row_id, title, context, question, label in zip(*columns, labels, strict=True):
        asked = {ID: row_id, QUESTION: question, **label}
        articles.setdefault(title, {}).setdefault(context, []).append(asked)
    data = [
        {TITLE: title, "paragraphs": [{CONTEXT: text, "qas": qas} for text, qas in own.items()]}
        for title, own in articles.items()
    ]
    return [(name, json.dumps({**heading, "data": data}).encode())]
