"""An image's boxes in each cell. `scoring.metrics.boxes` describes their encoding.

Any class may be predicted: refusing unknown ones would reveal which classes the hidden rows have.
"""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.formats.annotated import CROWD
from scoring.metrics import Accepts, Array, Params
from scoring.metrics.boxes import BOX, BOX_FORMATS, MAX_BOXES, corners_and_sizes
from scoring.tables.cells import canonical, flags, hashes, matches, numbers, unchunked
from scoring.tables.messages import quoted
from scoring.tasks.forms import BoxForm
from scoring.tasks.kind import Kind, commonest
from scoring.tasks.questions import Choice, OpenQuestion, Question
from scoring.tasks.shapes import Fault, Shapes, Words, as_bytes, cells_with

_FARTHEST = 1e12
# A format is ruled out if this share of the boxes would be backwards, or reach below 0.
_RULES_OUT = 0.25
_DESCRIPTIONS = {
    "xywh": "the top left corner, the width and the height",
    "xyxy": "the top left and the bottom right corner",
    "cxcywh": "the centre, the width and the height",
}
_USED_BY = {"xywh": "COCO", "xyxy": "Pascal VOC", "cxcywh": "YOLO"}


class Boxes(Shapes):
    accepts = Accepts.BOXES
    answer = "Boxes"
    noun = "boxes"
    example = "0.9 10 20 50 40 0.6 80 15 30 30"
    too_many = (f"with over {MAX_BOXES:,} boxes", "Keep the most confident ones.")

    def problems(self) -> Iterator[str]:
        if len(self.spec.targets) > 1:
            yield "Boxes have one target column. Put all of an image’s boxes in one cell."

    def inferred_params(self, truth: Array) -> Params:
        """Infer the box format. Only "xywh" can be inferred, by ruling out the other two."""
        if self.spec.params.box_format or not any(truth.flat):
            return self.spec.params
        boxes = np.frombuffer(b"".join(truth.flat), BOX)
        first, second = boxes["corner"], boxes["size"]
        backwards = (second < first).any(axis=1).mean()
        cut_as_centres = (first < second / 2).any(axis=1).mean() - (first < 0).any(axis=1).mean()
        if min(backwards, cut_as_centres) > _RULES_OUT:
            return self.spec.params.changed(box_format="xywh")
        possible = [name for name in _DESCRIPTIONS if name != "xyxy" or backwards <= _RULES_OUT]
        choices = tuple(
            Choice(name, f"{_DESCRIPTIONS[name].capitalize()}, as in {_USED_BY[name]}")
            for name in possible
        )
        text = f"What are the four numbers of a box in {quoted(self.columns[0])}?"
        raise OpenQuestion(Question("box_format", text, choices))

    def form_of(self, truth: Array) -> BoxForm | None:
        return BoxForm.from_labels(
            truth, box_format=self._format, has_classes=self.spec.params.box_classes
        )

    def stated(self) -> list[str]:
        stated = [f"The four numbers of a box are {_DESCRIPTIONS[self._format]}."]
        if isinstance(form := self.spec.train_form, BoxForm) and form.has_crowds:
            stated.append(
                f"A true box whose class ends in “{CROWD}” need not be found, and a box of that "
                "class which lies in it and finds no other is neither right nor wrong."
            )
        return stated

    def cell(self) -> str:
        return (
            f"up to {MAX_BOXES:,} boxes, each as “{' '.join(self._fields(labels=False))}” with a "
            f"confidence from 0 to 1 and then {_DESCRIPTIONS[self._format]}, in the unit of the "
            "labels and all separated by spaces; an empty cell has no box"
        )

    def most_words(self, *, labels: bool) -> int:
        return MAX_BOXES * len(self._fields(labels=labels))

    def pack(self, words: Words, *, labels: bool) -> tuple[list[bytes], dict[Fault, Array]]:
        fields, params = self._fields(labels=labels), self.spec.params
        form = f"Write each box as “{' '.join(fields)}”, with only spaces between."
        if labels:
            form += (
                " If they are written in another way, change “How boxes are written” or “Each box "
                "starts with its class”."
            )
        uneven = words.counts % len(fields) > 0
        words = words.only(~uneven)
        counts, texts = words.counts // len(fields), words.texts
        boxes = np.zeros(counts.sum(), BOX)
        fraction = crowd = np.zeros(len(boxes), bool)
        if params.box_classes and len(boxes):
            is_name = np.arange(len(texts)) % len(fields) == 0
            boxes["label"], fraction, crowd = _classes(texts.filter(is_name), labels=labels)
            texts = texts.filter(~is_name)
        values = numbers(texts).reshape(-1, len(fields) - params.box_classes)
        unread = ~np.asarray((np.abs(values) <= _FARTHEST).all(axis=1))
        values = np.where(unread[:, None], 0, values) + 0.0  # So -0.0 is 0.0.
        boxes["confidence"] = ~crowd if labels else values[:, 0]
        boxes["corner"], boxes["size"] = corners_and_sizes(values[:, -4:], self._format)
        bad = {
            "with something else where a number belongs": unread,
            "with a fraction where a class belongs": fraction,
            "with a confidence outside 0 to 1": np.abs(boxes["confidence"] - 0.5) > 0.5,
            "with a width or height below 0": (boxes["size"] < 0).any(axis=1),
        }
        faults = {(f"whose values do not come in groups of {len(fields)}", form): uneven}
        faults |= {(what, form): cells_with(found, counts) for what, found in bad.items()}
        order = np.lexsort((-boxes["confidence"], np.arange(len(counts)).repeat(counts)))
        return as_bytes(boxes[order], counts), faults

    def without_ignored_detail(self, truth: Array, values: Array) -> Array:
        """The boxes without their confidences, which a copier can rescale at no cost."""
        boxes = np.frombuffer(b"".join(values.flat), BOX).copy()
        boxes["confidence"] = 1
        counts = np.array([len(cell) // BOX.itemsize for cell in values.flat], int)
        return np.array(as_bytes(boxes, counts), object)[:, None]

    def sample(self, train: pa.Table | None) -> list[str]:
        """The median box of the commonest class."""
        name, box = ["object"] * self.spec.params.box_classes, np.array([0.0, 0.0, 10.0, 10.0])
        cells = pa.array([], pa.string()) if train is None else unchunked(train[self.columns[0]])
        if len(cells := pc.ascii_trim_whitespace(cells.filter(matches(cells, r"\S\s+\S")))):
            texts, width = Words.split(cells).texts, len(self._fields(labels=True))
            values = numbers(texts).reshape(-1, width)[:, -4:]
            if name:
                names = texts.take(np.arange(len(values)) * width)
                real = names.filter(pc.invert(pc.ends_with(names, CROWD)))
                word = commonest(real if len(real) else names)[0][0].as_py()
                name, values = [word.removesuffix(CROWD)], values[flags(pc.equal(names, word))]
            box = np.median(values, axis=0)
        return [" ".join([*name, "0.5", *(f"{value:g}" for value in box)])]

    def why_incompatible(self, new: Kind) -> str | None:
        if Boxes(new.spec)._fields(labels=False) != self._fields(labels=False):
            return f"their boxes are written as “{' '.join(self._fields(labels=False))}”"
        return None

    @property
    def _format(self) -> str:
        # The default of 0.2.0, for the tasks that it stored.
        return self.spec.params.box_format or "xywh"

    def _fields(self, *, labels: bool) -> list[str]:
        before = ["class"] * self.spec.params.box_classes + ["confidence"] * (not labels)
        return [*before, *BOX_FORMATS[self._format].split()]


def _classes(words: pa.Array, *, labels: bool) -> tuple[Array, Array, Array]:
    """Each word's class code, whether it is a fraction, and whether it marks a crowd region."""
    encoded = pc.dictionary_encode(words)
    names, places = encoded.dictionary, encoded.indices.to_numpy()
    crowd = flags(pc.ends_with(names, CROWD)) & labels
    if crowd.any():
        names = pc.if_else(crowd, pc.utf8_slice_codeunits(names, 0, -len(CROWD)), names)
    return hashes(canonical(names))[places], (numbers(names) % 1 > 0)[places], crowd[places]


KINDS = (Boxes,)
