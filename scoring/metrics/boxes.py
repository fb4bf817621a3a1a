"""Mean average precision of detected boxes, as COCO defines it.

An image's boxes are the bytes of an array of `BOX`, the most confident first. Each image is matched
once, and each class's boxes are sorted once. The score and its resamples only count them.

A true box has the confidence 1, and a *crowd region* has 0. A crowd region need not be found, and a
predicted box that lies in one and finds no true box is neither right nor wrong.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from scoring.metrics.metric import Accepts, Array, Metric, Params
from scoring.metrics.parameters import Parameter
from scoring.metrics.running_totals import RunningTotals, draws_of
from scoring.metrics.samples import Sample, Scorer, dense_ranks, ratio

BOX = np.dtype([("label", "i8"), ("confidence", "f8"), ("corner", "f8", 2), ("size", "f8", 2)])
BOX_FORMATS = {
    "xywh": "x y width height",
    "xyxy": "xmin ymin xmax ymax",
    "cxcywh": "xcentre ycentre width height",
}
MAX_BOXES = 1_000
MOST_THRESHOLDS = 20
_RECALLS = np.linspace(0, 1, 101)
_BLOCK_CELLS = 2**21


def _thresholds(text: Any) -> Array:
    """Parse “0.5”, “0.5, 0.75” or the range “0.5:0.95” in steps of 0.05; or raise ValueError."""
    if ":" in str(text):
        first, last = map(float, text.split(":"))
        steps = (last - first) / 0.05
        if not 0 <= steps < MOST_THRESHOLDS or abs(steps - round(steps)) > 1e-9:
            raise ValueError(text)
        values = np.linspace(first, last, round(steps) + 1)
    else:
        words = str(text).strip("[]()").replace(",", " ").split()
        values = np.unique([float(word) for word in words])
    if not 0 < len(values) <= MOST_THRESHOLDS or not ((values > 0) & (values <= 1)).all():
        raise ValueError(text)
    return np.minimum(values, 1 - 1e-10)


class _Thresholds(Parameter):
    def problem(self, value: Any) -> str | None:
        try:
            _thresholds(value)
        except ValueError:
            return (
                f"{self.label} must be up to {MOST_THRESHOLDS} numbers above 0 and at most 1, "
                "like 0.5 or 0.5, 0.75; or a range in steps of 0.05, like 0.5:0.95."
            )
        return None

    def stated(self, value: Any) -> str:
        return self.sentence.format(", ".join(f"{one:.6g}" for one in _thresholds(value)))


@dataclass(frozen=True)
class Matches:
    """The result of matching one image's predicted boxes to its true ones."""

    true_labels: Array
    labels: Array
    confidences: Array
    # For each predicted box, a bit for each threshold at which it matched. Above `MOST_THRESHOLDS`
    # of those, a bit for each at which it lies in a crowd region instead.
    hits: Array


def corners_and_sizes(boxes: Array, box_format: str) -> tuple[Array, Array]:
    """The top left corners and the sizes of boxes whose rows are four numbers in this format."""
    first, second = boxes[:, :2], boxes[:, 2:]
    corners = first - second / 2 if box_format == "cxcywh" else first
    return corners, second - first if box_format == "xyxy" else second


def are_crowds(true: Array) -> Array:
    """A mask of the true boxes that are crowd regions."""
    return np.asarray(true["confidence"] == 0)


def _matches(truth: Array, predicted: Array, params: Params) -> Array:
    (true, true_counts), (pred, pred_counts) = _end_to_end(truth), _end_to_end(predicted)
    images = np.tile(np.arange(len(truth)), 2).repeat([*true_counts, *pred_counts])
    labels = dense_ranks(np.concatenate([true["label"], pred["label"]]))
    true_keys, pred_keys = np.split(images * len(labels) + labels, [len(true)])
    if params.most_boxes and max(pred_counts) > params.most_boxes:
        kept = _places_among_equals(pred_keys) < params.most_boxes
        pred, pred_keys, pred_counts = pred[kept], pred_keys[kept], _counts_of(kept, pred_counts)
    hits = _hits(pred, true, _equal_pairs(pred_keys, true_keys), _thresholds(params.iou_thresholds))
    wanted = ~are_crowds(true)
    parts = [_by_image(true["label"][wanted], _counts_of(wanted, true_counts))]
    parts += [_by_image(part, pred_counts) for part in (pred["label"], pred["confidence"], hits)]
    return np.array(list(map(Matches, *parts)), object)[:, None]


def _end_to_end(images: Array) -> tuple[Array, list[int]]:
    """The boxes of all the images, and the number in each."""
    return np.frombuffer(b"".join(images), BOX), [len(one) // BOX.itemsize for one in images]


def _places_among_equals(keys: Array) -> Array:
    """For each key, how many equal ones come before it."""
    order, places = np.argsort(keys, kind="stable"), np.empty(len(keys), np.intp)
    places[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return places


def _counts_of(kept: Array, counts: list[int]) -> list[int]:
    """The number of `kept` boxes in each image, given the number of all."""
    images = np.arange(len(counts)).repeat(counts)
    return list(np.bincount(images[kept], minlength=len(counts)).tolist())


def _by_image(values: Array, counts: list[int]) -> list[Array]:
    values = values.copy()  # A view would keep the whole boxes in memory.
    return [values[start:end] for start, end in pairwise(accumulate(counts, initial=0))]


def _equal_pairs(first: Array, second: Array) -> tuple[Array, Array]:
    """The places in `first` and in `second` of all pairs with equal keys."""
    order = np.argsort(second)
    starts, ends = (np.searchsorted(second[order], first, side) for side in ("left", "right"))
    counts = ends - starts
    places = np.arange(counts.sum()) + (ends - counts.cumsum()).repeat(counts)
    return np.arange(len(first)).repeat(counts), order[places]


def _hits(pred: Array, true: Array, pairs: tuple[Array, Array], thresholds: Array) -> Array:
    """Each predicted box in turn takes the free true box of its pairs that it overlaps most."""
    overlaps = _overlaps(pred, true, *pairs)
    near = np.flatnonzero(overlaps >= thresholds[0])
    boxes, others, values = pairs[0][near], pairs[1][near], overlaps[near]
    reached = (1 << np.searchsorted(thresholds, values, side="right")) - 1
    is_crowd, in_crowds = are_crowds(true)[others], np.zeros(len(pred), np.int64)
    np.maximum.at(in_crowds, boxes[is_crowd], reached[is_crowd])
    order = np.lexsort((-others, -values, boxes))
    order = order[~is_crowd[order]]
    hits, taken = [0] * len(pred), [0] * len(true)
    in_turn = (part[order].tolist() for part in (boxes, others, reached))
    for box, other, bits in zip(*in_turn, strict=True):
        free = bits & ~(hits[box] | taken[other])
        hits[box] |= free
        taken[other] |= free
    right = np.array(hits, np.int64)
    return right | (in_crowds & ~right) << MOST_THRESHOLDS


def _overlaps(pred: Array, true: Array, boxes: Array, others: Array) -> Array:
    """The intersection over union of each pair of a predicted box and a true one.

    With a crowd region, it is the intersection over the predicted box's area.
    """
    shared = np.ones(len(boxes))
    for axis in (0, 1):
        pred_low, true_low = pred["corner"][:, axis], true["corner"][:, axis]
        pred_high, true_high = pred_low + pred["size"][:, axis], true_low + true["size"][:, axis]
        low = np.maximum(pred_low[boxes], true_low[others])
        shared *= np.maximum(np.minimum(pred_high[boxes], true_high[others]) - low, 0)
    area, crowds = pred["size"].prod(axis=1)[boxes], are_crowds(true)
    either = area + true["size"].prod(axis=1)[others] - shared
    overlaps = ratio(shared, np.where(crowds[others], area, either) if crowds.any() else either)
    # A box without area overlaps only its equal.
    flat = np.flatnonzero(((true["size"].min(axis=1) == 0) & ~crowds)[others])
    same = [pred[part][boxes[flat]] == true[part][others[flat]] for part in ("corner", "size")]
    overlaps[flat] = np.hstack(same).all(axis=1)
    return overlaps


class _Curves:
    """One class's precision and recall at each threshold.

    Both rise along a run of hits, so only the *peak* at the end of a run can count.
    """

    def __init__(self, true_images: Array, images: Array, hits: Array, thresholds: int) -> None:
        """`images` and `hits` are those of the predicted boxes, the most confident first."""
        right = _bits(hits, thresholds)
        levels, peaks = np.nonzero(np.diff(right, axis=1, append=0) < 0)
        self._wanted = draws_of(true_images)
        self._tried = RunningTotals(images[: peaks.max(initial=0) + 1], peaks + 1)
        self._found = _totals_at_peaks(right, images, levels, peaks)
        self._ignored = None
        if (in_crowds := hits >> MOST_THRESHOLDS).any():
            self._ignored = _totals_at_peaks(_bits(in_crowds, thresholds), images, levels, peaks)
        bounds = np.searchsorted(levels, np.arange(thresholds + 1))
        self._peaks_by_level = [slice(*ends) for ends in pairwise(bounds)]
        listed = thresholds * max(int(np.count_nonzero(hits)), len(_RECALLS))
        self._cells = max(len(images), len(true_images), listed)
        self.most_in_an_image = int(np.bincount(np.append(true_images, images)).max())

    def average_precision(self, counts: Array) -> Array:
        """The mean over the thresholds in each resample; NaN if it has no true box of the class."""
        blocks = np.array_split(counts, -(-counts.shape[1] * self._cells // _BLOCK_CELLS), axis=1)
        return np.concatenate([self._of_block(block) for block in blocks if block.size])

    def _of_block(self, counts: Array) -> Array:
        wanted, found, tried = self._wanted(counts)[0], self._found(counts), self._tried(counts)
        if self._ignored:
            tried -= self._ignored(counts)
        tried += tried == 0
        cells, starts = _recall_cells(wanted)
        # The bits of floats from 0 up are in the same order as integers, whose maximum is faster.
        best = np.zeros((len(self._peaks_by_level), len(wanted), len(_RECALLS)), np.int64)
        for own, peaks in zip(best, self._peaks_by_level, strict=True):
            precision = np.divide(found[peaks], tried[peaks], dtype=np.float64).view(np.int64)
            np.maximum.at(own.ravel(), cells.take(found[peaks] + starts).ravel(), precision.ravel())
        best_later = np.maximum.accumulate(best[..., ::-1], axis=2).view(np.float64)
        return np.where(wanted > 0, best_later.mean(axis=2).mean(axis=0), np.nan)


def _bits(hits: Array, thresholds: int) -> Array:
    """A row for each threshold, with each box's bit for it."""
    return np.array([hits >> level & 1 for level in range(thresholds)], np.int8)


def _totals_at_peaks(bits: Array, images: Array, levels: Array, peaks: Array) -> RunningTotals:
    """The draws of the boxes up to each peak that have the bit of its threshold."""
    lists = np.zeros((len(bits), bits.sum(axis=1).max()), np.intp)
    for own, has_bit in zip(lists, bits > 0, strict=True):
        own[: has_bit.sum()] = images[has_bit]
    return RunningTotals(lists, bits.cumsum(axis=1)[levels, peaks], lists=levels)


def _recall_cells(wanted: Array) -> tuple[Array, Array]:
    """For each resample and each number of boxes found, the last of `_RECALLS` that it reaches.

    It is given as a flat index into (resamples, recalls). The resamples' entries lie end to end,
    and the second array says where each begins.
    """
    most = np.maximum(wanted, 1).astype(np.intp)[:, None]
    needed = np.round(most * _RECALLS).astype(np.intp)
    needed += needed / most < _RECALLS
    cells = np.arange(needed.size).repeat(np.diff(needed, append=most + 1).ravel())
    return cells, np.append(0, (most + 1).cumsum()[:-1])


def _curves(matches: Array, thresholds: int) -> Iterator[_Curves]:
    """The curves of each class that has a true box."""
    images = np.arange(len(matches))
    true_images = images.repeat([len(one.true_labels) for one in matches])
    pred_images = images.repeat([len(one.labels) for one in matches])
    true_labels, labels, confidences, hits = (
        np.concatenate([getattr(one, name) for one in matches])
        for name in ("true_labels", "labels", "confidences", "hits")
    )
    order = np.lexsort((-confidences, labels))
    labels, pred_images, hits = labels[order], pred_images[order], hits[order]
    for label in np.unique(true_labels):
        own = slice(np.searchsorted(labels, label), np.searchsorted(labels, label, side="right"))
        yield _Curves(true_images[true_labels == label], pred_images[own], hits[own], thresholds)


def _prepare_map(truth: Array, found: Array, params: Params) -> Scorer:
    classes = list(_curves(found[:, 0], len(_thresholds(params.iou_thresholds))))
    repeats = max((one.most_in_an_image for one in classes), default=1)

    def scores(sample: Sample) -> Array:
        counts = sample.by_row(repeats=repeats)
        if counts.dtype.kind == "f":  # Its totals serve as indices.
            counts = counts.astype(np.intp)
        each = np.reshape([one.average_precision(counts) for one in classes], (-1, counts.shape[1]))
        return ratio(np.nansum(each, axis=0), np.isfinite(each).sum(axis=0), otherwise=np.nan)

    return scores


def _why_undefined(truth: Array) -> str | None:
    if not any(truth):
        return "no image has a box"
    only_crowds = all(are_crowds(np.frombuffer(cell, BOX)).all() for cell in truth)
    return "every box is a crowd region" if only_crowds else None


METRICS = (
    Metric(
        "map_boxes",
        "Mean average precision of boxes",
        "COCO’s mAP. Boxes are taken by falling confidence, and one is right if it overlaps a true "
        "box of its class that no other has found. Precision is averaged over 101 levels of "
        "recall, the classes and the thresholds of overlap (IoU).",
        higher_is_better=True,
        accepts=Accepts.BOXES,
        count=_matches,
        prepare=_prepare_map,
        undefined=_why_undefined,
        weighable=False,
        parameters=(
            _Thresholds(
                "iou_thresholds",
                str,
                "0.5:0.95",
                "IoU thresholds",
                "One, several with commas between them, or a range in steps of 0.05.",
                sentence="The IoU thresholds are {}.",
            ),
            Parameter(
                "box_format",
                str,
                None,
                "How boxes are written",
                "xywh: a corner, width and height, as in COCO. xyxy: two corners, as in VOC. "
                "cxcywh: the centre, width and height, as in YOLO.",
                choices=tuple(BOX_FORMATS),
            ),
            Parameter("box_classes", bool, False, "Each box starts with its class"),
            Parameter(
                "most_boxes",
                int,
                None,
                "Most boxes that count",
                "For each class in an image. COCO counts 100. Leave it empty to count all.",
                sentence="Of each class in an image, only the {} most confident boxes count.",
                at_least=1,
                at_most=MAX_BOXES,
            ),
        ),
    ),
)
