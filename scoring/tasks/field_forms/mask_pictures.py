"""A zip with a mask picture for each id."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from scoring.formats import masks as pictures
from scoring.formats.annotated import CLASSES, HEIGHT, WIDTH
from scoring.formats.archive import FEWEST_FILES
from scoring.formats.files import Files
from scoring.formats.masks import WHITE, Mask
from scoring.formats.paths import TABLES, some_paths, stem
from scoring.formats.pictures import pictures_among, upright_size
from scoring.metrics import Accepts
from scoring.tables import Table, preview
from scoring.tables.errors import InvalidFile
from scoring.tables.messages import SHOWN, counted, listed, some
from scoring.tasks.field_forms.released import TestSet

_MOST_UNCHECKED_PIXELS = 4 * 10**9
_MANY_VALUES, _TABLES_TRIED = 8, 5
_VOID = -1
_AFFIXES = (
    re.compile(r"[_\-. ]*[^\W\d_]+$"),
    re.compile(r"[_\-. ][^_\-. ]*$"),
    re.compile(r"^[^\W\d_]+[_\-. ]*"),
)


@dataclass(frozen=True)
class _Legend:
    """The column of each value and of each colour, and any rule in place of them."""

    values: dict[int, int]
    colours: dict[int, int]
    rule: str = ""


def read(files: Files, test: TestSet) -> Table | None:
    task = test.task
    if task.metric.accepts is not Accepts.MASK or not (numbers := pictures_among(files)):
        return None
    if _holds_table(files, len(numbers), task.columns):
        return None
    places = _places(files, numbers, test)
    if task.pixel_order not in ("row", "column") or task.key:
        raise InvalidFile(
            "Masks cannot be sent as pictures here. Send a table with each mask as runs of pixels."
        )
    if problems := list(_name_problems(files, numbers, places, test)):
        raise InvalidFile(*problems)
    numbers = [numbers[place] for place in places.argsort().tolist()]
    _require_sizes(files, numbers, test)
    legend, masks = _legend(test), {}
    by_column, exact = task.pixel_order == "column", [*legend.values, *legend.colours]
    shaded = legend.rule == pictures.ABOVE_HALF
    decoded = pictures.read_masks(files, numbers, by_column=by_column, exact=exact, shaded=shaded)
    for number, mask in zip(numbers, decoded, strict=True):
        masks[number] = _with_known_values(files, number, mask, legend, len(task.columns))
    columns = _columns(masks, legend, len(task.columns))
    runs = pictures.as_columns(files, masks, columns, len(task.columns), pairs=task.runs == "pairs")
    return Table(pa.table([test.ids.texts, *runs], names=[task.id_column, *task.columns]))


def _holds_table(files: Files, pictures_held: int, columns: Sequence[str]) -> bool:
    """Whether the pictures only come with a table of predictions, as plots might."""
    for number in files.ending_in(*TABLES)[:_TABLES_TRIED]:
        with suppress(InvalidFile), files.unpacked(number) as path:
            if any(map(preview(path, max_bytes=files.max_bytes, rows=1).find, columns)):
                return True
    return pictures_held < FEWEST_FILES and pictures_held < len(files.paths)


def _places(files: Files, numbers: list[int], test: TestSet) -> pictures.Array:
    """Each picture's row in the test set, or -1. All names are read in the way that fits most."""
    names = [stem(files.paths[number]) for number in numbers]
    shorter = [[affix.sub("", name) for name in names] for affix in _AFFIXES]
    readings = [names, *shorter, [_AFFIXES[0].sub("", name) for name in shorter[0]]]
    known = [_stems(test.ids.texts)]
    if test.cells is not None and "file" in test.cells.column_names:
        known.append(_stems(test.cells["file"]))
    found = [test.ids.places(pa.chunked_array([reading])) for reading in readings]
    others = [np.array([rows.get(name, -1) for name in one]) for one in readings for rows in known]
    return max([*found, *others], key=lambda places: len({*places.tolist()} - {-1}))


def _stems(paths: pa.Array) -> dict[str, int]:
    return {stem(path): row for row, path in enumerate(paths.to_pylist())}


def _name_problems(
    files: Files, numbers: list[int], places: pictures.Array, test: TestSet
) -> Iterator[str]:
    def paths(chosen: pictures.Array) -> str:
        return some_paths([files.paths[numbers[at]] for at in np.flatnonzero(chosen).tolist()])

    counts = np.bincount(places[places >= 0], minlength=len(test.ids))
    if (unknown := places < 0).any():
        yield (
            f"The zip has {counted(int(unknown.sum()), 'picture')} whose name is no id of the test "
            f"set: {paths(unknown)}. Name each mask after its id in test.csv, and add no others."
        )
    if (repeated := ~unknown & (counts[places] > 1)).any():
        yield f"Some ids have several pictures: {paths(repeated)}. Keep one mask for each id."
    if len(absent := np.flatnonzero(counts == 0)):
        yield (
            f"The zip has no picture for {len(absent):,} of the test set’s "
            f"{counted(len(test.ids), 'id')}: {some(test.ids.texts.take(absent).to_pylist())}. "
            "Add a mask for each, all black if it is empty."
        )


def _require_sizes(files: Files, numbers: list[int], test: TestSet) -> None:
    """Judged by their headers, before any picture is decoded."""
    sizes = [upright_size(files, number) for number in numbers]
    pixels = test.task.params.to_json().get("pixels")
    if released := _released_sizes(test):
        needed = [
            f"{w} × {h}" * (own != (w, h)) for own, (w, h) in zip(sizes, released, strict=True)
        ]
    elif pixels:
        needed = [f"{pixels:,} pixels" * (w * h != pixels) for w, h in sizes]
    elif sum(w * h for w, h in sizes) > _MOST_UNCHECKED_PIXELS:
        raise InvalidFile(
            f"The pictures have over {_MOST_UNCHECKED_PIXELS:,} pixels in all. Send a table with "
            "each mask as runs of pixels."
        )
    else:
        return
    wrong = [
        f"{files.named(number)} ({w} × {h}, not {size})"
        for number, (w, h), size in zip(numbers, sizes, needed, strict=True)
        if size
    ]
    if wrong:
        raise InvalidFile(
            f"Some masks have another size than their pictures: {listed(wrong[:SHOWN], len(wrong))}"
            ". Resize each to its picture’s width and height, by the nearest neighbour."
        )


def _released_sizes(test: TestSet) -> list[tuple[int, int]]:
    if test.cells is None:
        return []
    table = Table(test.cells)
    columns = [table.cells[name].to_pylist() for name in map(table.find, (WIDTH, HEIGHT)) if name]
    if len(columns) < 2 or not all(re.fullmatch(r"\d{1,9}", c) for one in columns for c in one):
        return []
    return [(int(width), int(height)) for width, height in zip(*columns, strict=True)]


def _legend(test: TestSet) -> _Legend:
    """As classes.csv has it. Without one, a column has the number in its name, or its place."""
    columns = {name: place for place, name in enumerate(test.task.columns)} | {"": _VOID}
    cells = test.released(CLASSES)
    if cells is None or tuple(cells.column_names) != pictures.LEGEND_COLUMNS:
        endings = [re.search(r"[1-9]\d{0,4}$", name) for name in test.task.columns]
        numbers = [int(ending[0]) for ending in endings if ending]
        if len({*numbers}) < max(2, len(endings)):
            numbers = list(range(1, len(endings) + 1))
        return _Legend({number: place for place, number in enumerate(numbers)}, {})
    values, colours, rule = {}, {}, ""
    for row in cells.to_pylist():
        column = columns.get(row["column"], _VOID)
        if row["value"].isdecimal():
            values[int(row["value"])] = column
        else:
            rule = row["value"]
        if re.fullmatch("#[0-9a-f]{6}", row["colour"]):
            colours[pictures.colour_value(*bytes.fromhex(row["colour"][1:]))] = column
    return _Legend(values, colours, rule)


def _with_known_values(files: Files, number: int, mask: Mask, legend: _Legend, count: int) -> Mask:
    """The mask with values that the legend has; or InvalidFile."""
    plain = {0, *legend.values, *((1, WHITE) if count == 1 else ())}
    shown = mask.in_colours()
    if {*shown.values} <= {0, *legend.colours, *((WHITE,) if count == 1 else ())} and (
        len({*shown.values}) == len(mask.values) and any(shown.values)
    ):
        mask = shown
    if legend.rule == pictures.ABOVE_HALF and not (mask.has_areas or {*mask.values} <= plain):
        mask = mask.cut_at_half()  # A faint speck, as train's masks may have.
    unknown = sorted({*mask.values} - plain - {*legend.colours})
    if mask.softened and legend.rule != pictures.ABOVE_HALF:
        cause = "is a JPEG, or has shades between black and white, as probabilities do"
    elif not unknown or (legend.rule == pictures.ABOVE_ZERO and _counts_objects(mask)):
        return mask
    elif len(unknown) > _MANY_VALUES:
        cause = f"has {len(mask.values):,} shades, as a map of probabilities or a blurred mask has"
    else:
        cause = f"has pixels of {listed([*map(pictures.shown, unknown[:SHOWN])], len(unknown))}"
    classes = [str(value) for value, column in legend.values.items() if column != _VOID]
    wanted = "1 or 255" if count == 1 else f"one of {listed(classes[:12], len(classes))}"
    raise InvalidFile(
        f"{files.named(number)} {cause}. Give each pixel 0 for the background or {wanted} for "
        f"{'the mask' if count == 1 else 'its class'}, and save the picture as PNG."
    )


def _counts_objects(mask: Mask) -> bool:
    numbers = {*mask.values} - {0, WHITE}
    return max(numbers, default=0) == len(numbers)


def _columns(masks: Mapping[int, Mask], legend: _Legend, count: int) -> dict[int, int]:
    """The column of each value in the masks."""
    found = {value for mask in masks.values() for value in mask.values} - {0}
    known = legend.values | legend.colours
    columns = {value: known.get(value, 0) for value in found if known.get(value) != _VOID}
    if columns or not found:
        return columns
    if count == 1:  # Without another value beside it, 255 is the mask and not void.
        return dict.fromkeys(found, 0)
    raise InvalidFile(
        f"The masks have only background and void, which is 255. Give each pixel the value that "
        f"{CLASSES} lists for its class."
    )
