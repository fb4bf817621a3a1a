"""The classes, the unit and the format of predicted boxes, compared with train's."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from scoring.metrics import Array
from scoring.metrics.boxes import BOX, BOX_FORMATS, are_crowds
from scoring.tables.cells import hashes

# A file with fewer different boxes is a placeholder, and is not checked.
FEWEST_BOXES = 3
_ROWS_JUDGED = 2_000
_MOST_CLASSES = 2_000
# Fractions of an image stay below this, even where a detector does not clip them.
LARGEST_FRACTION = 2
_USUAL_QUANTILE = 0.95
# A box is too large if its far edge, or its size, exceeds train's usual one by this factor.
_PAST_THE_END, _OVERSIZE = 1.1, 2
_MANY_TOO_LARGE = 0.25


@dataclass(frozen=True)
class BoxForm:
    box_format: str
    classes: tuple[int, ...]
    """The class codes, as in `BOX`; () if boxes have no class, or there are too many classes."""
    size: tuple[float, ...]
    """The width and the height that few boxes exceed."""
    end: tuple[float, ...]
    """The x and y of the far edges that few boxes exceed."""
    has_crowds: bool = False

    @classmethod
    def from_labels(cls, truth: Array, *, box_format: str, has_classes: bool) -> Self | None:
        boxes = np.frombuffer(b"".join(truth.flat), BOX)
        classes = np.unique(boxes["label"]).tolist() if has_classes else []
        has_crowds, boxes = bool(are_crowds(boxes).any()), boxes[~are_crowds(boxes)]
        if len(boxes) < FEWEST_BOXES:
            return None
        size, end = (
            tuple(np.quantile(values, _USUAL_QUANTILE, axis=0, method="higher").tolist())
            for values in (boxes["size"], boxes["corner"] + boxes["size"])
        )
        kept = tuple(classes) if len(classes) <= _MOST_CLASSES else ()
        return cls(box_format, kept, size, end, has_crowds)

    @property
    def in_fractions(self) -> bool:
        """Whether the boxes are fractions of the image, and not pixels."""
        return max(self.end) <= LARGEST_FRACTION

    def problems(self, predicted: Array) -> Iterator[str]:
        rows = predicted[:: len(predicted) // _ROWS_JUDGED + 1]
        boxes = np.frombuffer(b"".join(rows.flat), BOX)
        corner, size = boxes["corner"], boxes["size"]
        if len(np.unique(np.hstack([corner, size])[:10_000], axis=0)) < FEWEST_BOXES:
            return
        if self.classes:
            labels = (np.frombuffer(cell, BOX)["label"].tolist() for cell in predicted.flat)
            yield from self._class_problems(set().union(*labels))
        yield from self._unit_problems(corner, size)
        if self.are_corners(corner, size, self.box_format):
            yield (
                "The boxes look like two corners: read as sizes, their last two numbers make them "
                f"much larger than those of train. Write “{BOX_FORMATS[self.box_format]}”."
            )

    def _class_problems(self, predicted_classes: set[int]) -> Iterator[str]:
        known = set(self.classes)
        codes = hashes(pa.array(map(str, range(_MOST_CLASSES)))).tolist()
        numbers = {code: number for number, code in enumerate(codes)}
        if not predicted_classes & known:
            how = "by their numbers" if known <= numbers.keys() else "in the same spelling"
            yield f"No box has a class that train has. Write the classes as train does, {how}."
        elif known | predicted_classes <= numbers.keys():
            true, own = ({numbers[code] for code in side} for side in (known, predicted_classes))
            if {min(true), min(own)} == {0, 1} and own == {n + min(own) - min(true) for n in true}:
                yield (
                    f"The classes run from {min(own)} to {max(own)}, and those of train from "
                    f"{min(true)} to {max(true)}. Number them as train does."
                )

    def _unit_problems(self, corner: Array, size: Array) -> Iterator[str]:
        reach = (corner + size).max(axis=1)
        if reach.max() <= LARGEST_FRACTION and min(self.size) > 2 * LARGEST_FRACTION:
            yield (
                "The boxes look like fractions of the image, but those of train are in pixels. "
                "Multiply them by the image’s width and height."
            )
        elif self.in_fractions and np.median(size) > 2 * LARGEST_FRACTION:
            yield (
                "The boxes look like pixels, but those of train are fractions of the image. "
                "Divide them by the image’s width and height."
            )

    def are_corners(self, corner: Array, size: Array, box_format: str) -> bool:
        """Whether many boxes are too large as read, and few would be if read as two corners.

        The opposite mistake needs no check: sizes read as corners give negative widths, which the
        reader refuses.
        """
        first = corner + size / 2 if box_format == "cxcywh" else corner
        if box_format == "xyxy" or (size < first - 1e-6).any():
            return False
        as_read, as_corners = self._too_large(corner, size), self._too_large(first, size - first)
        return as_read >= max(FEWEST_BOXES, _MANY_TOO_LARGE * len(size), 3 * as_corners)

    def _too_large(self, corner: Array, size: Array) -> int:
        past = corner + size > _PAST_THE_END * np.array(self.end)
        return int((past | (size > _OVERSIZE * np.array(self.size))).any(axis=1).sum())
