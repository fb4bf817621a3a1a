"""Free text, or a sentence's tags, in object arrays of strings.

A row with several true answers has a tuple of them in the truth.
"""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.metrics import Accepts, Array, Metric
from scoring.metrics.spans import PREFIXES, TAG_ACCURACY
from scoring.metrics.texts import BLEU_ORDER, UNSPACED, answers_of, bleu_words
from scoring.tables.cells import matches, numbers
from scoring.tables.errors import InvalidFile
from scoring.tables.lists import with_spaces, written_items
from scoring.tables.messages import quoted
from scoring.tasks import wrappers
from scoring.tasks.forms import TagForm
from scoring.tasks.kind import Kind, are_measurements, commonest
from scoring.tasks.kinds.raw_text import RawText
from scoring.tasks.reader import Reader

# The time for an edit distance grows with the product of both lengths.
MAX_CHARACTERS = 10_000
MAX_ANSWERS = 1_000
_TAG = rf"(O|[{PREFIXES}](-\S+)?)"
TAGS = rf"^({_TAG}(\s+{_TAG})*)?$"
_WRITTEN_LIST = r"""^[\[(]\s*["'].+["'],?\s*[\])]$|^\[\d+(,? +\d+)*\]$"""
_ROWS_JUDGED = 1_000
_LONGEST_SAMPLE = 50
_CONSTANTS_TRIED, _ROWS_TRIED = 20, 200
_FOR_SHORT_ANSWERS, _BY_CHARACTER = ("exact_match", "token_f1"), ("levenshtein", "cer")
# Which of a row's true answers counts, for the metrics that do not take the best-scoring one.
_NEAREST = "the one that needs the fewest edits counts"
_COUNTING = {
    "bleu": "a run of words may stand in any of them",
    **dict.fromkeys(["wer", *_BY_CHARACTER], _NEAREST),
}


class Text(RawText):
    accepts = Accepts.TEXT
    example = "The cat sat on the mat."
    longest = MAX_CHARACTERS
    missing = ()

    @classmethod
    def fields_from_labels(cls, metric: Metric, cells: pa.Table) -> dict[str, Any]:
        for name, column in zip(cells.column_names, cells.columns, strict=True):
            values = numbers(pc.unique(column[:_ROWS_JUDGED]))
            measured = np.isfinite(values).all() and are_measurements(values)
            if measured and metric.name not in _BY_CHARACTER:
                raise InvalidFile(
                    f"The column {quoted(name)} looks like measurements, but “{metric.title}” "
                    "needs text. Choose a metric for numbers, or “Character error rate” to "
                    "compare digits."
                )
            signed = np.isfinite(values).all() and matches(column, r"^-|\.\d*[1-9]").any()
            if signed and metric.name in _FOR_SHORT_ANSWERS:
                raise InvalidFile(
                    f"The column {quoted(name)} holds numbers, and “{metric.title}” ignores signs "
                    "and points: it would take -1.5 for 15. Choose “Accuracy”."
                )
        if true_lists := _true_lists(metric, cells):
            return {"true_lists": true_lists}
        return {"unwraps": not any(map(wrappers.look_wrapped, cells.columns))}

    @classmethod
    def join_labels(cls, column: Any, beside: Any = None) -> Any:
        return column

    def join_lists(self, column: Any) -> Any:
        # Labels that are lists of lists, such as grids, also stay JSON text.
        is_kept = self.spec.unwraps or wrappers.mostly(column, wrappers.LIST_OF_LISTS)
        return column if is_kept else with_spaces(column)

    def fields_after_correction(self, new_labels: pa.Table) -> dict[str, Any]:
        if self.spec.true_lists or not self.spec.unwraps:
            return {}
        # A correction may give a list of answers to just a few rows, and plain texts to the others.
        lists = [pc.if_else(matches(new, r"^[\[{]"), new, "") for new in new_labels.columns]
        cells = pa.table(lists, names=new_labels.column_names)
        return {"true_lists": _true_lists(self.metric, cells)}

    def why_incompatible(self, new: Kind) -> str | None:
        if self.spec.true_lists == "answers" and not new.metric.several_answers:
            return "rows have several true answers, and it takes only one"
        return None

    def cell(self) -> str:
        one = ". Send one answer, though the true ones stand in a list"
        return f"{super().cell()}, which may be empty{one * (self.spec.true_lists == 'answers')}"

    def stated(self) -> list[str]:
        stated = super().stated()
        if self.spec.true_lists == "words":
            stated.append("A true text is the words of its list, with spaces between them.")
        elif self.spec.true_lists:
            counting = _COUNTING.get(self.metric.name, "the one that suits yours best counts")
            stated.append(
                f"A row may have several true answers. Give just one: {counting}. Where a row’s "
                "list of answers is empty, so is the true text."
            )
        return stated

    def answers(self, cell: str) -> tuple[str, ...]:
        """The distinct true answers in a label."""
        if not self.spec.true_lists or (items := written_items(cell)) is None:
            return (cell,)
        if self.spec.true_lists == "words":
            return (" ".join(items),)
        return tuple(dict.fromkeys(items)) or ("",)

    def read_labels(self, reader: Reader, place: int, column: Any) -> Array:
        if not self.spec.true_lists:
            return super().read_column(reader, place, column)
        cells = column.to_pylist()
        rows = list(map(self.answers, cells))
        unread = [row == (cell,) for row, cell in zip(rows, cells, strict=True)]
        faults = {
            "with a list that cannot be read": matches(column, r"""^[\[{]\s*["'\[{]""") & unread,
            f"with over {MAX_ANSWERS:,} answers": [len(row) > MAX_ANSWERS for row in rows],
            f"with over {self.longest:,} characters in an answer": [
                max(map(len, row)) > self.longest for row in rows
            ],
        }
        fix = 'Write a few answers like this: ["Paris", "in Paris"].'
        for what, bad in faults.items():
            reader.report(self.columns[place], column, np.asarray(bad, bool), what, fix)
        return np.fromiter((row if row[1:] else row[0] for row in rows), object, len(rows))

    def read_column(self, reader: Reader, place: int, column: Any) -> Array:
        if self.spec.unwraps:
            column = self._unwrapped(reader, self.columns[place], column)
        return super().read_column(reader, place, column)

    def perfect_predictions(self, truth: Array) -> Array:
        return np.asarray(np.frompyfunc(lambda true: answers_of(true)[0], 1, 1)(truth))

    def share_wrong(self, truth: Array, predicted: Array) -> float:
        pairs = zip(truth.flat, predicted.flat, strict=True)
        return float(np.mean([pred not in answers_of(true) for true, pred in pairs]))

    def undefined(self, truth: Array) -> str | None:
        reasons = (self._why_unscorable(texts) for texts in self.perfect_predictions(truth).T)
        return super().undefined(truth) or next(filter(None, reasons), None)

    def sample(self, train: pa.Table | None) -> list[str]:
        if train is None:
            return super().sample(train)
        truth = self.truth_of(train)
        # Try the commonest rows of train as the constant prediction.
        texts = self.perfect_predictions(truth)
        first = pa.array(texts[:, 0], pa.string())
        rows = pc.index_in(commonest(first)[0][:_CONSTANTS_TRIED], first).to_pylist()
        if self.spec.unwraps:
            rows = [row for row in rows if all(map(wrappers.is_bare, texts[row]))]
        if not rows:
            return super().sample(None)
        tried = truth[:: max(1, len(truth) // _ROWS_TRIED)]
        scores = [self.score(tried, np.tile(texts[row], (len(tried), 1))) for row in rows]
        best = (np.argmax if self.metric.higher_is_better else np.argmin)(scores)
        return list(texts[rows[best]])

    def _unwrapped(self, reader: Reader, name: str, column: Any) -> Any:
        """Turn a list of one text, or of a text's words, into that text. Report other wrappers."""
        for pattern, what in wrappers.WRAPPERS.items():
            if wrappers.mostly(column, pattern):
                fix = "Write each text alone, with nothing around it."
                reader.report(name, column, matches(column, pattern), f"with {what}", fix)
                return column
        if not (lists := wrappers.lists_in(column)):
            return column
        if self.spec.true_lists == "answers" or not wrappers.are_words(lists):
            several = np.array([len(items or ()) > 1 for items in lists])
            reader.report(name, column, several, "with a list of texts", "Give one text for a row.")
        cells = zip(lists, column.to_pylist(), strict=True)
        return pa.array([cell if items is None else " ".join(items) for items, cell in cells])

    def _why_unscorable(self, texts: Array) -> str | None:
        """Why the metric cannot tell good from bad predictions of these texts; or None."""
        metric, params = self.metric, self.spec.params
        judged = pa.array(texts[:: max(1, len(texts) // _ROWS_JUDGED)], pa.string())
        unspaced = matches(judged, f"{UNSPACED}{{6}}").mean() > 0.5
        if unspaced and metric.spaced:
            return "the texts have no spaces between their words (chrF and ROUGE-L need none)"
        if metric.name != "bleu":
            return None
        if unspaced and params.tokenizer not in ("zh", "char"):
            return (
                "the texts have no spaces between their words, so set the tokenizer to zh for "
                "Chinese, or else to char"
            )
        if not any(len(bleu_words(text, params)) >= BLEU_ORDER for text in texts):
            return "no text has four words, so even the true ones would score 0 (chrF suits them)"
        return None


class Tags(Text):
    accepts = Accepts.TAGS
    answer = "Tags of words"
    noun = "tags of words"
    example = "B-PER I-PER O B-LOC"

    @classmethod
    def fields_from_labels(cls, metric: Metric, cells: pa.Table) -> dict[str, Any]:
        for name, column in zip(cells.column_names, cells.columns, strict=True):
            if len(column) and not matches(column, r"\s").any():
                raise InvalidFile(
                    f"The column {quoted(name)} has one tag in each row, but “{metric.title}” "
                    f"needs a whole sentence’s, such as: {cls.example}. Give each sentence one "
                    "row, or choose a metric for classes."
                )
        return {}

    @classmethod
    def join_labels(cls, column: Any, beside: Any = None) -> Any:
        return with_spaces(column)

    def join_lists(self, column: Any) -> Any:
        return with_spaces(column)

    def read_labels(self, reader: Reader, place: int, column: Any) -> Array:
        return self.read_column(reader, place, column)

    @property
    def _marks_spans(self) -> bool:
        return self.metric.name != TAG_ACCURACY

    def form_of(self, truth: Array) -> TagForm | None:
        return TagForm.from_labels(truth, marks_spans=self._marks_spans)

    def why_incompatible(self, new: Kind) -> str | None:
        if isinstance(new, Tags) and new._marks_spans and not self._marks_spans:
            return "their tags need not mark spans"
        return None

    def cell(self) -> str:
        if not self._marks_spans:
            return (
                "a tag for each word, separated by spaces; tags missing at the end count as O, and "
                "extra ones do not count"
            )
        return (
            "a tag for each word, separated by spaces: B-kind starts a span, I-kind continues it "
            "and O is outside, or the same spans in BIOES or BILOU; tags missing at the end count "
            "as O"
        )

    def sample(self, train: pa.Table | None) -> list[str]:
        if self._marks_spans or train is None:
            return ["O"] * len(self.columns)
        tags = (pc.list_flatten(pc.utf8_split_whitespace(train[name])) for name in self.columns)
        constants = (commonest(column)[0][0].as_py() for column in tags)
        return [tag if tag == "O" else " ".join([tag] * _LONGEST_SAMPLE) for tag in constants]

    def read_column(self, reader: Reader, place: int, column: Any) -> Array:
        fix = f"Write O, B-kind or I-kind with spaces between them, like: {self.example}."
        others = ~matches(column, TAGS)
        if not self._marks_spans:
            fix = "Write the tags alone, with spaces between them, like: DET NOUN VERB."
            others = matches(column, _WRITTEN_LIST) & wrappers.mostly(column, _WRITTEN_LIST)
        reader.report(self.columns[place], column, others, "with something other than tags", fix)
        return super().read_column(reader, place, column)

    def _why_unscorable(self, texts: Array) -> str | None:
        if not self._marks_spans:
            return None if any(texts) else "there is no tag"
        return None if any(set(text.split()) - {"O"} for text in texts) else "there is no span"


def _true_lists(metric: Metric, cells: pa.Table) -> str | None:
    """The value for `true_lists`: what the targets' lists hold, or None if there are no lists."""
    for name, column in zip(cells.column_names, cells.columns, strict=True):
        if not (lists := wrappers.lists_in(column)):
            continue
        several = any(len(items or ()) > 1 for items in lists)
        for_answers = metric.name in _FOR_SHORT_ANSWERS or wrappers.mostly(column, "answer_start")
        if several and not for_answers and wrappers.are_words(lists):
            if metric.name in _BY_CHARACTER and matches(column, r"\pL").any():
                raise InvalidFile(
                    f"The column {quoted(name)} has lists of single words, which could be the "
                    "words of one text or several true answers. Join a text’s words with spaces. "
                    "For several answers, choose “Exact match”."
                )
            return "words"
        if several and not metric.several_answers:
            raise InvalidFile(
                f"The column {quoted(name)} has several true answers in a row, but "
                f"“{metric.title}” takes only one. Keep one, or choose another metric."
            )
        return "answers" if metric.several_answers else "words"
    return None


KINDS = (Text, Tags)
