"""A detector's boxes, as COCO and YOLO write them, turned into the cells of a submission."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.formats.annotated import HEIGHT, WIDTH
from scoring.metrics import Accepts, Array
from scoring.metrics.boxes import MAX_BOXES, corners_and_sizes
from scoring.tables import Table
from scoring.tables.cells import number_text, numbers
from scoring.tables.errors import InvalidFile
from scoring.tables.messages import SHOWN, listed, some
from scoring.tasks.field_forms.class_numbers import class_words
from scoring.tasks.field_forms.released import TestSet
from scoring.tasks.forms.boxes import FEWEST_BOXES, LARGEST_FRACTION, BoxForm

_FARTHEST = 1e9
# Numbers have another meaning if so many boxes reach out of their picture by over the margin, and
# with that meaning ten times fewer do.
_FEWEST_OUTSIDE, _SHARE_OUTSIDE, _MARGIN = 10, 0.05, 0.01
_READINGS = {"xywh": "a corner and a size", "xyxy": "two corners", "cxcywh": "a centre and a size"}


@dataclass(frozen=True)
class Notation:
    """How a form writes a box."""

    name: str
    box_format: str
    in_fractions: bool
    class_column: str
    """The column of classes.csv that has its numbers for the classes."""
    rule: str
    """A sentence on how to write a box."""


@dataclass(frozen=True)
class Detections:
    """The arrays have an entry for each box."""

    notation: Notation
    rows: Array
    """The picture's position in released order."""
    classes: pa.Array
    """The class's number, as text."""
    confidences: Array
    boxes: Array
    """The four numbers as they were written."""
    place: Callable[[int], str]
    """Where the file has a box, such as “detection 3”."""
    class_names: Mapping[str, str] = field(default_factory=dict)
    """The file's own name for each number, if it has any."""


def takes_detections(test: TestSet) -> bool:
    return test.task.metric.accepts is Accepts.BOXES and not test.task.key


def as_table(found: Detections, test: TestSet) -> Table:
    """A row for each picture of the test set, with its boxes written as the labels are."""
    task, notation = test.task, found.notation
    form, sizes = _form_of_train(test), _picture_sizes(test)
    sizes = None if sizes is None else sizes[found.rows]
    if problems := [*_faults(found, test)] or [*_misreadings(found, test, sizes, form)]:
        raise InvalidFile(*problems)
    boxes = _in_format(found.boxes, notation.box_format, _box_format(test))
    if len(boxes) and _are_labels_fractions(notation, test, form) != notation.in_fractions:
        if sizes is None:
            raise _no_sizes(notation)
        boxes = boxes * np.tile(sizes, 2) if notation.in_fractions else boxes / np.tile(sizes, 2)
    words = [number_text(pa.array(values)) for values in (found.confidences, *boxes.T)]
    if task.params.box_classes:
        column = notation.class_column
        words.insert(0, class_words(found.classes, found.class_names, column, test, form))
    texts = pc.binary_join_element_wise(*words, " ").take(np.argsort(found.rows, kind="stable"))
    ends = np.append(0, np.bincount(found.rows, minlength=len(test.ids)).cumsum())
    cells = pc.binary_join(pa.ListArray.from_arrays(ends.astype(np.int32), texts), " ")
    return Table(pa.table([test.ids.texts, cells], names=[task.id_column, *task.columns]))


def _box_format(test: TestSet) -> str:
    return test.task.params.box_format or "xywh"


def _in_format(boxes: Array, given: str, wanted: str) -> Array:
    if given == wanted:
        return boxes
    corner, size = corners_and_sizes(boxes, given)
    first = corner + size / 2 if wanted == "cxcywh" else corner
    return np.hstack([first, corner + size if wanted == "xyxy" else size])


def _form_of_train(test: TestSet) -> BoxForm | None:
    form, kind = test.task.train_form, test.task.kind
    if form is None and (train := test.released("train.csv")):
        try:
            form = kind.form_of(kind.truth_of(train.select(Table(train).require(*kind.columns))))
        except InvalidFile:  # A ready split's train may have its labels in any other way.
            return None
    return form if isinstance(form, BoxForm) else None


def _picture_sizes(test: TestSet) -> Array | None:
    """Each picture's width and height, if test.csv has them all."""
    if test.cells is None or not all(names := list(map(Table(test.cells).find, (WIDTH, HEIGHT)))):
        return None
    sizes = np.column_stack([numbers(test.cells[name]) for name in names])
    return sizes if (sizes >= 1).all() else None


def _are_labels_fractions(notation: Notation, test: TestSet, form: BoxForm | None) -> bool:
    """Train shows the unit. Without it, only labels in the form's own format share its unit."""
    if form:
        return form.in_fractions
    if notation.in_fractions != (_box_format(test) == "cxcywh"):
        raise InvalidFile(
            f"{notation.name} cannot be converted: no train.csv shows whether the labels are in "
            "pixels or in fractions of the picture. Send a table like sample_submission.csv."
        )
    return notation.in_fractions


def _no_sizes(notation: Notation) -> InvalidFile:
    units = ("fractions of the picture", "pixels")
    own, other = units if notation.in_fractions else units[::-1]
    return InvalidFile(
        f"{notation.name} are in {own}, but the labels are in {other}, and test.csv has no "
        f"“{WIDTH}” and “{HEIGHT}” to convert them with. Send a table like sample_submission.csv."
    )


def _faults(found: Detections, test: TestSet) -> Iterator[str]:
    unread = ~(np.abs(np.column_stack([found.confidences, found.boxes])) <= _FARTHEST).all(axis=1)
    faults = {
        "A number is not finite, or far too large": unread,
        "The confidence is outside 0 to 1": ~unread & (np.abs(found.confidences - 0.5) > 0.5),
        "The width or the height is below 0": ~unread & (found.boxes[:, 2:] < 0).any(axis=1),
    }
    for what, bad in faults.items():
        if len(boxes := np.flatnonzero(bad)):
            where = listed([found.place(box) for box in boxes[:SHOWN].tolist()], len(boxes))
            yield f"{what} in {where}. {found.notation.rule}"
    if len(full := np.flatnonzero(np.bincount(found.rows) > MAX_BOXES)):
        yield (
            f"There are over {MAX_BOXES:,} boxes for the picture"
            f"{'s' * (len(full) > 1)} {some(test.ids.texts.take(full).to_pylist())}. Keep the most "
            "confident ones."
        )


def _misreadings(
    found: Detections, test: TestSet, sizes: Array | None, form: BoxForm | None
) -> Iterator[str]:
    """Why the numbers clearly follow another convention than their form's."""
    boxes, notation = found.boxes, found.notation
    if len(np.unique(boxes[:10_000], axis=0)) < FEWEST_BOXES:
        return
    if notation.in_fractions and np.median(boxes) > LARGEST_FRACTION:
        yield f"The boxes look like pixels. {notation.rule}"
    elif not notation.in_fractions and boxes.max() <= LARGEST_FRACTION:
        yield f"The boxes look like fractions of the picture. {notation.rule}"
    elif (picture := np.ones(2) if notation.in_fractions else sizes) is not None:
        if other := _better_reading(found, picture):
            yield (
                f"Many boxes reach out of their picture, and would not if they were {other}. "
                f"{notation.rule} If you have, cut them off at the picture’s edges."
            )
    elif form and not test.task.any_form and form.are_corners(boxes[:, :2], boxes[:, 2:], "xywh"):
        yield f"The boxes look like two corners. {notation.rule}"


def _better_reading(found: Detections, picture: Array) -> str | None:
    """Another meaning of the numbers with which few boxes leave the picture, if many do."""

    def outside(boxes: Array, box_format: str) -> int:
        corner, size = (part / picture for part in corners_and_sizes(boxes, box_format))
        is_out = (corner < -_MARGIN) | (corner + size > 1 + _MARGIN) | (size < 0)
        return int(is_out.any(axis=1).sum())

    own = found.notation.box_format
    as_read = outside(found.boxes, own)
    if as_read < max(_FEWEST_OUTSIDE, _SHARE_OUTSIDE * len(found.boxes)):
        return None
    others = {words: outside(found.boxes, name) for name, words in _READINGS.items()}
    if found.notation.in_fractions:
        moved = np.column_stack([found.boxes[:, 1:], found.confidences])
        others["written with the confidence first"] = outside(moved, own)
    best = min(others, key=others.__getitem__)
    return best if 10 * others[best] <= as_read else None
