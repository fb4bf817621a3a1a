"""Draws a row's boxes or masks on its picture, as the metric reads them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from scoring.formats.annotated import CROWD
from scoring.metrics import Accepts, Array
from scoring.metrics.boxes import BOX
from scoring.tables.cells import canonical, hashes
from scoring.tasks.forms.boxes import LARGEST_FRACTION
from scoring.tasks.task import Task

if TYPE_CHECKING:
    from PIL import Image

COLOURS = (
    *((230, 25, 75), (0, 130, 200), (60, 180, 75), (245, 130, 48)),
    *((145, 30, 180), (0, 150, 150), (240, 50, 230), (150, 110, 0)),
)
_MOST_NAMED = 12
_MASK_OPACITY = 140


@dataclass(frozen=True)
class Annotation:
    """One row's labels: its target cells, and the truth that the task reads from them."""

    task: Task
    cells: list[str]
    truth: Array
    labels: list[int]
    """The classes of all the boxes that are shown together, so that each has its own colour."""

    @property
    def names(self) -> list[str]:
        """The classes of its boxes, or the targets that have a mask."""
        if self.task.metric.accepts is Accepts.MASK:
            return [name for name, mask in zip(self.task.targets, self.truth, strict=True) if mask]
        words = self.cells[0].split()[::5] if self.task.params.box_classes and self.truth[0] else []
        return [*dict.fromkeys(word.removesuffix(CROWD) for word in words)]

    def draw(self, shown: "Image.Image", size: tuple[int, int]) -> None:
        """Draw them on `shown`, an RGBA picture whose original has this size."""
        if self.task.metric.accepts is Accepts.BOXES:
            self._draw_boxes(shown, size)
        elif (order := self.task.pixel_order) in ("row", "column"):
            for place, mask in enumerate(self.truth):
                _draw_mask(shown, np.frombuffer(mask, np.int64), size, order == "row", place)

    def _draw_boxes(self, shown: "Image.Image", size: tuple[int, int]) -> None:
        from PIL import ImageDraw

        boxes, pen = np.frombuffer(self.truth[0], BOX), ImageDraw.Draw(shown)
        corners = np.hstack([boxes["corner"], boxes["corner"] + boxes["size"]])
        unit = size if corners.max(initial=0) > LARGEST_FRACTION else (1, 1)
        corners = (corners * np.tile(np.divide(shown.size, unit), 2)).clip(-2, max(shown.size) + 2)
        codes = hashes(canonical(pa.array(self.names, pa.string()))).tolist()
        names = dict(zip(codes, self.names, strict=True))
        for label, box in zip(boxes["label"].tolist(), corners.tolist(), strict=True):
            colour = COLOURS[self.labels.index(label) % len(COLOURS)]
            name = names.get(label, "")[:20]
            pen.rectangle(box, outline=colour, width=2)
            if name.isascii() and len(boxes) <= _MOST_NAMED:  # The built-in font has few letters.
                start = (max(box[0], 0) + 2, max(box[1] - 12, 0))
                pen.text(start, name, "white", stroke_width=2, stroke_fill=colour)


def annotations_in(task: Task, cells: pa.Table) -> list[Annotation]:
    """The annotation of each of these rows; none unless the targets are boxes or masks."""
    if task.metric.accepts not in (Accepts.BOXES, Accepts.MASK):
        return []
    rows = zip(*(cells[name].to_pylist() for name in task.targets), strict=True)
    truths, labels = task.kind.truth_of(cells), []
    if task.metric.accepts is Accepts.BOXES:
        labels = [*dict.fromkeys(np.frombuffer(b"".join(truths.flat), BOX)["label"].tolist())]
    return [Annotation(task, list(r), truth, labels) for r, truth in zip(rows, truths, strict=True)]


def _draw_mask(
    shown: "Image.Image", edges: Array, size: tuple[int, int], by_row: bool, place: int
) -> None:
    from PIL import Image

    width, height = size
    x = ((np.arange(shown.width) + 0.5) * width / shown.width).astype(np.int64)
    y = ((np.arange(shown.height) + 0.5) * height / shown.height).astype(np.int64)[:, None]
    inside = np.searchsorted(edges, y * width + x if by_row else x * height + y, side="right") % 2
    cover = Image.fromarray((inside * _MASK_OPACITY).astype(np.uint8))
    shown.paste((*COLOURS[place % len(COLOURS)], 255), mask=cover)
