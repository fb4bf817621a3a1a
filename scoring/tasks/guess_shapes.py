"""Guesses whether a column holds masks or boxes, and not other lists of numbers."""

import re

import numpy as np
import pyarrow as pa

from scoring.tables.cells import matches
from scoring.tasks.shapes import first_filled, holds_runs

_FEWEST_IMAGES, _FEWEST_PIXELS = 5, 64
_SURE_IMAGES = 20
_NUMBER = r"-?\d*\.?\d+(e-?\d+)?"
_BOXES = (rf"^({_NUMBER}(\s+|$)){{4}}", rf"^\S+\s+({_NUMBER}(\s+|$)){{4}}")


def written_as(metric: str, column: pa.Array) -> dict[str, str | bool]:
    """The options that describe the column's notation, for the metric from `metric_for_shapes`."""
    if metric != "map_boxes":
        return {"runs": "alternating"} if metric == "iou" else {}
    cells = first_filled(column)
    in_fours = all(len(cell.split()) % 4 == 0 for cell in cells.to_pylist())
    return {"box_classes": not (in_fours and matches(cells, _BOXES[0]).all())}


def metric_if_clearly_shapes(column: pa.Array) -> str | None:
    """The metric for masks or boxes, if the cells show them without help from the column's name."""
    if holds_runs(column):
        return "dice"
    return metric_for_shapes("", column) if len(first_filled(column)) >= _SURE_IMAGES else None


def metric_for_shapes(name: str, column: pa.Array) -> str | None:
    if not matches(column, r"\d \d").any():
        return None
    if holds_runs(column):
        return "dice"
    if not len(cells := first_filled(column)):
        return None
    if matches(cells, r"^\d{1,12}( +\d{1,12})*$").all():
        rows = [np.array(cell.split(), np.int64) for cell in cells.to_pylist()]
        totals = {int(row.sum()) for row in rows}
        odd_sizes = len({len(row) for row in rows}) > 1 or re.search("mask|rle", name.lower())
        if (
            len(rows) >= _FEWEST_IMAGES
            and odd_sizes
            and min(totals) == max(*totals, _FEWEST_PIXELS)
        ):
            return "iou"
    counts = np.array([len(cell.split()) for cell in cells.to_pylist()])
    named = re.search("box|predictionstring", name.lower())
    for width, start in enumerate(_BOXES, start=4):
        grouped = not (counts % width).any() and matches(cells, start).all()
        if grouped and (named or (len(cells) >= _FEWEST_IMAGES and len(set(counts)) > 1)):
            return "map_boxes"
    return None
