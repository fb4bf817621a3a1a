"""A run-length encoded mask in each cell. `scoring.metrics.masks` describes the array form."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.formats.masks import MOST_RUNS
from scoring.metrics import Accepts, Array, Metric
from scoring.metrics.masks import MAX_PIXELS, pixel_counts
from scoring.tables.cells import matches
from scoring.tables.errors import InvalidFile
from scoring.tasks.forms import MaskForm
from scoring.tasks.kind import Kind
from scoring.tasks.questions import Choice, OpenQuestion, Question
from scoring.tasks.shapes import Fault, Shapes, Words, as_bytes, cells_with

RUNS = ("pairs", "alternating")
PIXEL_ORDERS = {
    "column": "by column: top to bottom, then left to right",
    "row": "by row: left to right, then top to bottom",
    "other": "in another order, which the overview describes",
}
_SURELY_PAIRS = 5
_ROWS_TRIED, _SHARES_TRIED = 500, (0.6, 0.5, 0.4, 0.3, 0.2, 0.1)
_MOST_SAMPLE_RUNS = 1_000
_EMPTY = "Leave the cell empty for an empty mask."
_PAIRS = "Write a start and a length for each run, like 1 3 10 5."
_ALTERNATING = "Write the lengths of background and mask in turn, like 0 3 6 5 2."
_OUT_OF_ORDER = "with runs out of order", f"Sort them by their start. {_PAIRS}"


class Masks(Shapes):
    accepts = Accepts.MASK
    answer = "Masks, as runs of pixels"
    noun = "masks"
    example = "1 3 10 5"
    empty_spellings = ("-", "-1", "1 0")
    too_many = (f"with over {MOST_RUNS:,} runs", "Remove specks, or smooth the mask.")

    @classmethod
    def fields_from_labels(cls, metric: Metric, cells: pa.Table) -> dict[str, Any]:
        for name in cells.column_names:
            if matches(cells[name][:_ROWS_TRIED], r"\.[A-Za-z]\w{1,4}$").any():
                raise InvalidFile(
                    f"“{name}” names files. Upload one zip with this table, the pictures and their "
                    f"masks, or put each mask in its cell, as runs of pixels. {_PAIRS}"
                )
        return {}

    def problems(self) -> Iterator[str]:
        if self.spec.runs not in RUNS:
            yield f"Masks are written as {' or '.join(RUNS)}."
        if self.spec.pixel_order not in (None, *PIXEL_ORDERS):
            yield f"The order of pixels must be one of: {', '.join(PIXEL_ORDERS)}."

    def require_conventions(self) -> None:
        """The numbers do not show the order of the pixels, so the organizer must state it."""
        if self.spec.pixel_order is None:
            choices = (Choice(name, how.capitalize()) for name, how in PIXEL_ORDERS.items())
            text = (
                "How are the pixels of a mask numbered? Kaggle’s masks usually go by column, and "
                "NumPy’s flatten() goes by row. Teams are told the answer."
            )
            raise OpenQuestion(Question("pixel_order", text, tuple(choices)))

    def form_of(self, truth: Array) -> MaskForm | None:
        return MaskForm.from_labels(truth)

    def stated(self) -> list[str]:
        order = self.spec.pixel_order
        return super().stated() + ([f"Pixels are numbered {PIXEL_ORDERS[order]}."] if order else [])

    def cell(self) -> str:
        form = (
            "the start and the length of each run of pixels, in order and counted from 1, "
            "like 1 3 10 5"
            if self.spec.runs == "pairs"
            else "the lengths of background and mask in turn, background first, like 0 3 6 5 2"
        )
        if order := self.spec.pixel_order:
            form += f"; pixels are numbered {PIXEL_ORDERS[order]}"
        return f"a mask of at most {MOST_RUNS:,} runs: {form}; an empty cell is an empty mask"

    def most_words(self, *, labels: bool) -> int:
        return 2 * MOST_RUNS + 1

    def pack(self, words: Words, *, labels: bool) -> tuple[list[bytes], dict[Fault, Array]]:
        values = _whole_numbers(words.texts)
        in_pairs, size = self.spec.runs == "pairs", self._pixels or MAX_PIXELS
        form = _PAIRS if in_pairs else _ALTERNATING
        if labels:
            other = "alternating" if in_pairs else "pairs"
            form += f" If they are written in the other way, say that they are “{other}”."
        fix = f"Write only digits and spaces: no minus, point, comma or bracket. {_EMPTY}"
        faults = {("with more than whole numbers", fix): cells_with(values < 0, words.counts)}
        values, runs = values.clip(0, MAX_PIXELS + 1), words.counts // 2
        if in_pairs:
            edges, found = _from_pairs(values, words.counts, form)
        else:
            edges, found = _from_lengths(values, words.counts, form, self._pixels)
        if labels and in_pairs and len(found[_OUT_OF_ORDER]) > np.count_nonzero(runs) / 2:
            fix = "If they are, say that they are “alternating”. Otherwise sort the runs by start."
            found = {("that look like alternating lengths", fix): found[_OUT_OF_ORDER]}
        past = f"with a run past the last pixel, {size:,}", "Resize the mask to the image’s size."
        found[past] = cells_with(edges[1::2] > size, runs)
        return _merged_runs(edges, runs), faults | found

    def undefined(self, truth: Array) -> str | None:
        return super().undefined(truth) or (None if any(truth.flat) else "every mask is empty")

    def sample(self, train: pa.Table | None) -> list[str]:
        if train is None:
            return [self._mask_text(b"")] * len(self.columns)
        tried = self.truth_of(train.take(np.arange(0, len(train), len(train) // _ROWS_TRIED + 1)))
        return [self._mask_text(self._best_constant(masks)) for masks in tried.T]

    def why_incompatible(self, new: Kind) -> str | None:
        if Masks(new.spec)._pixels not in (None, self._pixels):
            return "they may hold masks of another size"
        return None

    @property
    def _pixels(self) -> int | None:
        return self.spec.params.to_json().get("pixels")

    def _best_constant(self, masks: Array) -> bytes:
        """The best-scoring constant: an empty mask, or the pixels that many of `masks` cover."""
        edges, places = np.unique(np.frombuffer(b"".join(masks), np.int64), return_inverse=True)
        held = np.cumsum(np.bincount(places, np.tile([1, -1], len(places) // 2)))
        tried = [b""]
        for share in _SHARES_TRIED:
            turns = edges[np.diff(held >= share * len(masks), prepend=False)]
            tried += [turns.tobytes()] * (len(turns) <= 2 * _MOST_SAMPLE_RUNS)

        def score(mask: bytes) -> float:
            counts = pixel_counts(masks, np.array([mask] * len(masks), object))
            return self.metric.evaluate(masks, counts, self.spec.params)

        return max(tried, key=score)

    def _mask_text(self, mask: bytes) -> str:
        edges = np.frombuffer(mask, np.int64)
        values = np.diff(edges, prepend=0)
        if self.spec.runs == "pairs":
            values[::2] = edges[::2] + 1
        elif self._pixels and values.sum() < self._pixels:
            values = np.append(values, self._pixels - values.sum())
        return " ".join(map(str, values))


def _whole_numbers(texts: pa.Array) -> Array:
    """The texts as integers, with -1 for each that is not a plain whole number."""
    plain = pc.and_(pc.ascii_is_decimal(texts), pc.less(pc.binary_length(texts), 19))
    texts = pc.if_else(plain, texts, "-1") if plain.false_count else texts
    return np.asarray(texts.cast(pa.int64()))


def _without_odd_ends(values: Array, counts: Array) -> Array:
    return np.delete(values, np.cumsum(counts)[counts % 2 == 1] - 1)


def _gaps(edges: Array, runs: Array) -> Array:
    """The number of background pixels before each run; 1 for the first run of a mask."""
    gaps = np.ones(len(edges) // 2, np.int64)
    gaps[1:] = edges[2::2] - edges[1:-1:2]
    gaps[(np.cumsum(runs) - runs)[runs > 0]] = 1
    return gaps


def _from_pairs(values: Array, counts: Array, form: str) -> tuple[Array, dict[Fault, Array]]:
    edges, runs = _without_odd_ends(values, counts), counts // 2
    starts, lengths = edges[::2], edges[1::2].copy()
    starts -= 1
    edges[1::2] += starts
    gaps = _gaps(edges, runs)
    back = gaps + np.roll(lengths, 1) < 0
    return edges, {
        ("with an odd count of numbers", form): np.flatnonzero(counts % 2),
        ("with a start of 0", f"Count pixels from 1. {form}"): cells_with(starts < 0, runs),
        ("with a length of 0", f"Leave such runs out. {_EMPTY}"): cells_with(lengths == 0, runs),
        _OUT_OF_ORDER: cells_with(back, runs),
        ("with runs that overlap", f"Name each pixel once. {form}"): cells_with(gaps < 0, runs),
    }


def _from_lengths(
    values: Array, counts: Array, form: str, pixels: int | None
) -> tuple[Array, dict[Fault, Array]]:
    bounds, reached = np.r_[0, np.cumsum(counts)], np.r_[0, np.cumsum(values)]
    edges = _without_odd_ends(reached[1:] - reached[bounds[:-1]].repeat(counts), counts)
    totals, odd, runs = np.diff(reached[bounds]), counts % 2 == 1, counts // 2
    zero = values == 0
    zero[bounds[:-1][counts > 0]] = zero[bounds[1:][odd] - 1] = False
    # Detect starts and lengths sent by mistake: in no real mask is every stretch of background at
    # least as long as the previous stretch and its run together.
    paired = _without_odd_ends(values, counts)
    paired[1::2] += paired[::2]
    rising = ~odd & (runs >= _SURELY_PAIRS)
    rising[cells_with(_gaps(paired, runs) < 0, runs)] = False
    faults = {
        ("with what look like starts and lengths", form): np.flatnonzero(rising),
        ("with a length of 0", "Only background at either end may be 0."): cells_with(zero, counts),
    }
    if pixels:
        what = f"whose lengths do not add up to the image’s {pixels:,} pixels"
        wrong = odd & (totals != pixels) & (totals > 0)
        faults[what, "Resize the mask to the image’s size."] = np.flatnonzero(wrong)
    return edges, faults


def _merged_runs(edges: Array, runs: Array) -> list[bytes]:
    """Each mask's bytes, with touching runs merged so that equal masks have equal bytes."""
    touching = _gaps(edges, runs) == 0
    if touching.any():
        starts = 2 * np.flatnonzero(touching)
        edges = np.delete(edges, np.r_[starts - 1, starts])
        runs = runs - np.bincount(cells_with(touching, runs), minlength=len(runs))
    return as_bytes(edges, 2 * runs)


KINDS = (Masks,)
