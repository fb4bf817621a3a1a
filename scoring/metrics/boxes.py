"""Mean average precision of detected boxes, as COCO defines it.

An image's boxes are the bytes of an array of `BOX`, the most confident first. Each image is matched
once; the score and its resamples only reweight the resulting `Matches`.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from scoring.metrics.metric import Accepts, Array, Metric, Params
from scoring.metrics.parameters import Parameter
from scoring.metrics.samples import Sample, ratio

BOX = np.dtype([("label", "i8"), ("confidence", "f8"), ("corner", "f8", 2), ("size", "f8", 2)])
BOX_FORMATS = {
    "xywh": "x y width height",
    "xyxy": "xmin ymin xmax ymax",
    "cxcywh": "xcentre ycentre width height",
}
MOST_THRESHOLDS = 20
_RECALLS = np.linspace(0, 1, 101)
_BLOCK_CELLS = 2**20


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
    hits: Array  # For each predicted box, a bit for each threshold at which it matched.


def _match(truth: bytes, predicted: bytes, thresholds: Array) -> Matches:
    """Each predicted box in turn takes the free true box of its class that it overlaps most."""
    true, pred = np.frombuffer(truth, BOX), np.frombuffer(predicted, BOX)
    overlaps = _overlaps(pred, true) * (pred["label"][:, None] == true["label"])
    boxes, others = np.nonzero(overlaps >= thresholds[0])
    values = overlaps[boxes, others]
    reached = (1 << np.searchsorted(thresholds, values, side="right")) - 1
    order = np.lexsort((-others, -values, boxes))
    hits, taken = [0] * len(pred), [0] * len(true)
    for box, other, bits in np.column_stack([boxes, others, reached])[order].tolist():
        free = bits & ~(hits[box] | taken[other])
        hits[box] |= free
        taken[other] |= free
    return Matches(true["label"], pred["label"], pred["confidence"], np.array(hits, np.int64))


def _matches(truth: Array, predicted: Array, params: Params) -> Array:
    thresholds = _thresholds(params.iou_thresholds)
    pairs = zip(truth, predicted, strict=True)
    return np.array([_match(*pair, thresholds) for pair in pairs], object)[:, None]


def _overlaps(first: Array, second: Array) -> Array:
    """The intersection over union of each of the first boxes with each of the second."""
    low = np.maximum(first["corner"][:, None], second["corner"])
    ends = [boxes["corner"] + boxes["size"] for boxes in (first, second)]
    sides = np.maximum(np.minimum(ends[0][:, None], ends[1]) - low, 0)
    shared = sides[..., 0] * sides[..., 1]
    either = first["size"].prod(axis=1)[:, None] + second["size"].prod(axis=1) - shared
    overlaps = ratio(shared, either)
    # A box without area overlaps only its equal.
    for place in np.flatnonzero(~second["size"].all(axis=1)):
        same = [(first[part] == second[part][place]).all(axis=1) for part in ("corner", "size")]
        overlaps[:, place] = same[0] & same[1]
    return overlaps


def _mean_average_precision(truth: Array, found: Array, params: Params, sample: Sample) -> Array:
    matches = found[:, 0]
    images, levels = np.arange(len(matches)), len(_thresholds(params.iou_thresholds))
    true_images = images.repeat([len(one.true_labels) for one in matches])
    pred_images = images.repeat([len(one.labels) for one in matches])
    true_labels, labels, confidences, hits = (
        np.concatenate([getattr(one, name) for one in matches])
        for name in ("true_labels", "labels", "confidences", "hits")
    )
    order = np.lexsort((-confidences, labels))
    labels, pred_images, hits = labels[order], pred_images[order], hits[order]
    total, classes = np.zeros(len(sample.counts)), np.zeros(len(sample.counts))
    for label in np.unique(true_labels):
        own = slice(np.searchsorted(labels, label), np.searchsorted(labels, label, side="right"))
        wanted = sample.total(np.bincount(true_images[true_labels == label], minlength=len(images)))
        classes += wanted > 0
        step = max(1, _BLOCK_CELLS // max(1, len(hits[own])))
        for block in (slice(at, at + step) for at in range(0, len(total), step)):
            weights = sample.counts[block].take(pred_images[own], axis=1)
            total[block] += _average_precision(weights, hits[own], wanted[block], levels)
    return ratio(total, classes, otherwise=np.nan)


def _average_precision(weights: Array, hits: Array, wanted: Array, levels: int) -> Array:
    """One class's average precision in each resample, averaged over the thresholds.

    `weights` says how often each resample draws each predicted box.
    """
    tried, total = weights.cumsum(axis=1), np.zeros(len(weights))
    for level in range(levels):
        right = np.flatnonzero(hits >> level & 1)
        found = weights.take(right, axis=1).cumsum(axis=1)
        precision = ratio(found, tried.take(right, axis=1))
        best_later = np.maximum.accumulate(precision[:, ::-1], axis=1)[:, ::-1]
        passed = np.searchsorted(_RECALLS, ratio(found, wanted[:, None]), side="right")
        total += (best_later * np.diff(passed, axis=1, prepend=0)).sum(axis=1)
    return total / (levels * len(_RECALLS))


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
        formula=_mean_average_precision,
        undefined=lambda truth: None if any(truth) else "no image has a box",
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
        ),
    ),
)
