"""Tells a table with a row for each box by the names of its columns."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import pyarrow.compute as pc

from scoring.metrics import Accepts
from scoring.splitting.plan import Plan
from scoring.tables import Table
from scoring.tables.cells import matches
from scoring.tables.unsupported_formats import PICTURE_SUFFIXES

# The patterns are for names without case and separators. The first that fits a column wins.
_LEFT, _TOP = ("xmin", "minx", "x1", "left", "xtl"), ("ymin", "miny", "y1", "top", "ytl")
_RIGHT, _BOTTOM = ("xmax", "maxx", "x2", "right", "xbr"), ("ymax", "maxy", "y2", "bottom", "ybr")
_SIZE = ("w", "width"), ("h", "height")
_CENTRE = ("xcent(er|re)|cent(er|re)x|cx|xc",), ("ycent(er|re)|cent(er|re)y|cy|yc",)
_LAYOUTS = (
    ("xyxy", (_LEFT, _TOP, _RIGHT, _BOTTOM)),
    ("xyxy", (("x0",), ("y0",), ("x1",), ("y1",))),
    ("cxcywh", (*_CENTRE, *_SIZE)),
    ("xywh", (_LEFT, _TOP, *_SIZE)),
    (None, (("x",), ("y",), *_SIZE)),
)
_WHOLE_BOX = ("bbox", "box", "boundingbox")
_PICTURE = (
    "(image|img|file|picture|photo|frame)(name|id|index|number|path|file|filename)?|path",
    "(patient)?id",
)
_CLASS = (
    "(class|label|category)(name)?",
    "(class|label|category)(id|es|s)",
    "name|.*(class|label|category|type|species)",
)
_WIDTH, _HEIGHT = (("(image|img)" + side, side) for side in ("width", "height"))
_FOUR_NUMBERS = r"^[\[(]\s*([-+.\deE]+[\s,]+){3}[-+.\deE]+\s*[\])]$"
_BOXES_IN_A_CELL = r"([-+.\deE]+[\s,]+){3}[-+.\deE]+"


@dataclass(frozen=True)
class BoxColumns:
    picture: str
    box: tuple[str, ...]
    """The four columns of numbers, or one of lists."""
    box_format: str | None
    """None where the names leave it open."""
    label: str | None
    size: tuple[str, ...]
    """The picture's width and height, or ()."""

    @property
    def names(self) -> list[str]:
        return [self.picture, *self.size, *filter(None, [self.label]), *self.box]


def wants_boxes(plan: Plan) -> bool:
    return plan.accepts is Accepts.BOXES


def may_be_header(line: str) -> bool:
    """Whether the first line of a text could name the columns of boxes."""
    names = re.split(r"[,;\t|:{]", line[:10_000])
    return bool(_four_columns(names)[0] or _named(names, _WHOLE_BOX))


def box_columns(table: Table, plan: Plan | None) -> BoxColumns | None:
    """The roles of the columns; None if a row is not a box, or the plan is not for boxes."""
    names = table.cells.column_names
    if plan and not wants_boxes(plan):
        return None
    box, box_format = _four_columns(names)
    if not box and (whole := _named(names, _WHOLE_BOX)):
        cells = table.cells[whole]
        box = (whole,) if matches(cells, _FOUR_NUMBERS).any() else ()
    others = [name for name in names if name not in box]
    picture = _column_of_pictures(table, others)
    if not (box and picture):
        return None
    target = table.find(plan.targets[0]) if plan and plan.targets else None
    if target in others and matches(table.cells[target], _BOXES_IN_A_CELL).any():
        return None
    size = tuple(filter(None, [_named(others, _WIDTH), _named(others, _HEIGHT)]))
    rest = [name for name in others if name != picture]
    label = target if target in rest else _named(rest, _CLASS)
    found = BoxColumns(picture, box, box_format, label, size if size[1:] else ())
    # A list for each picture is that picture's boxes in one cell.
    return None if box[0] in table.list_columns and not repeats_pictures(table, found) else found


def repeats_pictures(table: Table, columns: BoxColumns) -> bool:
    return len(pc.unique(table.cells[columns.picture])) < len(table.cells)


def _four_columns(names: Sequence[str]) -> tuple[tuple[str, ...], str | None]:
    if not _named(names, ["x3"]):  # Those would be the corners of a polygon.
        for box_format, roles in _LAYOUTS:
            found = [_named(names, [*(f"b?box({p})" for p in role), *role]) for role in roles]
            if all(found):
                return tuple(filter(None, found)), box_format
    return (), None


def _column_of_pictures(table: Table, names: Sequence[str]) -> str | None:
    firsts = {name: "".join(table.cells[name][:1].to_pylist()).lower() for name in names}
    paths = [name for name in names if firsts[name].strip().endswith(PICTURE_SUFFIXES)]
    return _named(paths or names, _PICTURE) or next(iter(paths), None)


def _named(names: Sequence[str], patterns: Iterable[str]) -> str | None:
    plain = [(re.sub(r"[\W_]", "", name.casefold()), name) for name in names]
    fitting = (name for pattern in patterns for text, name in plain if re.fullmatch(pattern, text))
    return next(fitting, None)
