"""Free text, or a sentence's tags, in object arrays of strings."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.metrics import Accepts, Array, Metric
from scoring.metrics.texts import BLEU_ORDER, UNSPACED, bleu_words
from scoring.tables.cells import matches, numbers
from scoring.tables.errors import InvalidFile
from scoring.tables.messages import quoted
from scoring.tasks.kind import are_measurements, commonest
from scoring.tasks.kinds.raw_text import RawText
from scoring.tasks.reader import Reader

# An edit distance costs the product of both lengths.
MAX_CHARACTERS = 10_000
_TAG = r"(O|[BI](-\S+)?)"
TAGS = rf"^({_TAG}(\s+{_TAG})*)?$"
_ROWS_JUDGED = 1_000
_CONSTANTS_TRIED, _ROWS_TRIED = 20, 200


class Text(RawText):
    accepts = Accepts.TEXT
    example = "The cat sat on the mat."
    longest = MAX_CHARACTERS
    missing = ()

    @classmethod
    def survey(cls, metric: Metric, cells: pa.Table) -> dict[str, Any]:
        for name, column in zip(cells.column_names, cells.columns, strict=True):
            values = numbers(pc.unique(column[:_ROWS_JUDGED]))
            measured = np.isfinite(values).all() and are_measurements(values)
            if measured and metric.name not in ("levenshtein", "cer"):
                raise InvalidFile(
                    f"The column {quoted(name)} looks like measurements, but “{metric.title}” "
                    "needs text. Choose a metric for numbers, or “Character error rate” to "
                    "compare digits."
                )
        return {}

    def cell(self) -> str:
        return f"{super().cell()}, which may be empty"

    def undefined(self, truth: Array) -> str | None:
        reasons = (self._misfit(texts) for texts in truth.T)
        return super().undefined(truth) or next(filter(None, reasons), None)

    def sample(self, train: pa.Table | None) -> list[str]:
        if train is None:
            return super().sample(train)
        truth = self.truth_of(train)
        # Whole rows of train are tried, the commonest first.
        first = train[self.columns[0]]
        rows = pc.index_in(commonest(first)[0][:_CONSTANTS_TRIED], first).to_pylist()
        tried = truth[:: max(1, len(truth) // _ROWS_TRIED)]
        scores = [self.score(tried, np.tile(truth[row], (len(tried), 1))) for row in rows]
        best = (np.argmax if self.metric.higher_is_better else np.argmin)(scores)
        return list(truth[rows[best]])

    def _misfit(self, texts: Array) -> str | None:
        """Why even a good prediction of these texts would score like a bad one."""
        metric, params = self.metric, self.task.params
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
    def survey(cls, metric: Metric, cells: pa.Table) -> dict[str, Any]:
        for name, column in zip(cells.column_names, cells.columns, strict=True):
            if len(column) and not matches(column, r"\s").any():
                raise InvalidFile(
                    f"The column {quoted(name)} has one tag in each row, but “{metric.title}” "
                    f"needs a whole sentence’s, such as: {cls.example}. Give each sentence one "
                    "row, or choose a metric for classes."
                )
        return {}

    def cell(self) -> str:
        return (
            "a tag for each word, separated by spaces: B-kind starts a span, I-kind continues it "
            "and O is outside; tags missing at the end count as O"
        )

    def sample(self, train: pa.Table | None) -> list[str]:
        return ["O"] * len(self.columns)

    def read_column(self, reader: Reader, place: int, column: Any) -> Array:
        fix = f"Write O, B-kind or I-kind with spaces between them, like: {self.example}."
        others = ~matches(column, TAGS)
        reader.note(self.columns[place], column, others, "with something other than tags", fix)
        return super().read_column(reader, place, column)

    def _misfit(self, texts: Array) -> str | None:
        return None if any(set(text.split()) - {"O"} for text in texts) else "there is no span"


KINDS = (Text, Tags)
