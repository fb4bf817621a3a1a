"""Decides what the values of a data set's masks mean, and makes a column of runs for each class."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import pyarrow as pa

from scoring import tables
from scoring.formats import masks as values
from scoring.formats.annotated import CLASSES, HEIGHT, WIDTH
from scoring.formats.files import Files
from scoring.formats.masks import COLOUR, MOST_CLASSES, WHITE, Mask
from scoring.formats.paths import extension, is_table, quoted_path, stem
from scoring.formats.pictures import upright_size
from scoring.leaks import tags
from scoring.leaks.findings import Finding
from scoring.metrics import Array
from scoring.splitting.plan import Plan
from scoring.splitting.sources.source import FILE, Written
from scoring.tables.errors import InvalidFile
from scoring.tables.messages import SHOWN, listed
from scoring.tables.table import folded
from scoring.tables.writing import csv_rows

MASK = "mask"
SETTLED = {"runs": "pairs", "pixel_order": "row"}
_FEWEST_OBJECTS, _LAST_CLASS_NUMBER, _LISTS_TRIED = 4, 99, 5
_AS_PNG = "Save the masks as PNG, with one value for each class."


@dataclass(frozen=True)
class Legend:
    """What the values of the masks mean."""

    classes: tuple[tuple[int, ...], ...]
    """For each column, the values that it holds."""
    rule: str = ""
    """What classes.csv has in place of the values of a single column."""
    has_void: bool = False
    palette: Mapping[int, int] = field(default_factory=dict)
    names: Mapping[int, str] = field(default_factory=dict)

    @property
    def numbers(self) -> list[int]:
        """Each class's number: its value, or for colours its place."""
        firsts = [held[0] for held in self.classes]
        return list(range(1, len(firsts) + 1)) if max(firsts) >= COLOUR else firsts

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(map(str, self.numbers)) if self.classes[1:] else (MASK,)

    @property
    def meanings(self) -> tuple[str, ...]:
        """What each of several columns stands for."""
        pairs = zip(self.numbers, self.classes, strict=True) if self.classes[1:] else ()
        return tuple(f"{values.shown(held[0])} as class {number}" for number, held in pairs)

    def rows(self, columns: Sequence[str]) -> Iterator[tuple[str, str, str, str]]:
        """The rows of classes.csv, given the released names of the columns."""
        in_colours = self.classes[-1][0] >= COLOUR
        for column, number, (value, *_) in zip(columns, self.numbers, self.classes, strict=True):
            colour = value if in_colours else self.palette.get(value)
            if self.rule:
                yield column, self.rule, "", ""
            else:
                name = self.names.get(value) or self.names.get(colour or value, "")
                yield column, str(number), "" if colour is None else values.as_hex(colour), name
        if self.has_void:
            colour = self.palette.get(WHITE)
            yield "", str(WHITE), "" if colour is None else values.as_hex(colour), "void"


@dataclass(frozen=True)
class MaskColumns:
    runs: dict[str, pa.ChunkedArray]
    sizes: dict[str, list[str]]
    legend: Legend
    lists: tuple[int, ...]
    """The files that gave the classes their names."""

    def legend_file(self, train: pa.Table) -> tuple[str, bytes]:
        """classes.csv. The runs are the last columns of `train`, which has their released names."""
        rows = self.legend.rows(train.column_names[-len(self.runs) :])
        columns = zip(values.LEGEND_COLUMNS, *rows, strict=True)
        return CLASSES, csv_rows([pa.array(column) for column in columns])

    @property
    def findings(self) -> Iterator[Finding]:
        if self.legend.has_void:
            text = "Pixels of 255 were taken for void. They count as background."
            yield Finding("mask_values", text, "If they are a class, give it the next number.")
        if self.legend.rule == values.ABOVE_ZERO:
            text = "Each mask counts its objects from 1, so all were joined into one foreground."
            remedy = "If the values are classes, number them in tens: 10, 20, 30."
            yield Finding("mask_values", text, remedy)


def read_columns(
    files: Files, pairs: Sequence[tuple[int, int]], *, shaded: bool = False
) -> MaskColumns:
    """The runs of each picture's mask, given the numbers of both files."""
    numbers = list(dict.fromkeys(mask for _, mask in pairs))
    masks = dict(zip(numbers, values.read_masks(files, numbers, shaded=shaded), strict=True))
    sizes = [(masks[mask].width, masks[mask].height) for _, mask in pairs]
    _require_sizes(files, pairs, sizes)
    palette = _shared_palette(masks)
    if palette is None:
        masks = {number: mask.in_colours() for number, mask in masks.items()}
    masks = _with_exact_values(files, masks)
    names, lists = _class_names(files)
    legend = replace(_legend(files, masks, names), palette=palette or {}, names=names)
    columns = {value: place for place, held in enumerate(legend.classes) for value in held}
    runs = values.as_columns(files, masks, columns, len(legend.classes))
    if len(numbers) < len(pairs):
        places = {number: place for place, number in enumerate(numbers)}
        runs = [column.take([places[mask] for _, mask in pairs]) for column in runs]
    return MaskColumns(
        runs=dict(zip(legend.columns, runs, strict=True)),
        sizes={WIDTH: [str(w) for w, _ in sizes], HEIGHT: [str(h) for _, h in sizes]},
        legend=legend,
        lists=lists,
    )


def mask_files(
    files: Files, masks: Array, train: pa.Table, folder: str, plan: Plan | None
) -> Written:
    """Train's masks as they came, each named after its picture."""
    paths = dict(zip(train[FILE].to_pylist(), masks.tolist(), strict=True))
    for path, number in paths.items():
        content = files.content(number)
        name = f"train/{folder}/{stem(path)}{extension(files.paths[number])}"
        yield name, tags.without_tags(content) if plan and plan.strip_tags else content


def _require_sizes(
    files: Files, pairs: Sequence[tuple[int, int]], sizes: list[tuple[int, int]]
) -> None:
    wrong = [
        f"{files.named(mask)} ({own[0]} × {own[1]}, for a picture of {size[0]} × {size[1]})"
        for (picture, mask), own in zip(pairs, sizes, strict=True)
        if (size := upright_size(files, picture)) != own
    ]
    if wrong:
        raise InvalidFile(
            f"Some masks have another size than their pictures: {listed(wrong[:SHOWN], len(wrong))}"
            ". Resize or remove them."
        )


def _shared_palette(masks: Mapping[int, Mask]) -> dict[int, int] | None:
    """The colour of each index; None unless indices mean the same in all files."""
    palette: dict[int, int] = {}
    for mask in masks.values():
        for index, colour in zip(mask.values, mask.colours or (), strict=False):
            if palette.setdefault(index, colour) != colour:
                return None
    plain = {value for mask in masks.values() if not mask.colours for value in mask.values}
    # Black at another index than 0 shows a palette that was only made to save space.
    is_shuffled = palette.get(0) != 0 and 0 in palette.values()
    return None if is_shuffled or not plain <= {0, *palette} else palette


def _with_exact_values(files: Files, masks: dict[int, Mask]) -> dict[int, Mask]:
    """Where some masks have soft edges, a faint speck in another is no class either."""
    soft = next((number for number, mask in masks.items() if mask.softened), None)
    for number, mask in masks.items():
        if {*mask.values} <= {0, WHITE} or ({*mask.values} <= {0, 1} and not mask.lossy):
            continue
        if soft is not None and not mask.has_areas:
            masks[number] = mask.cut_at_half()
        elif mask.lossy:
            raise InvalidFile(
                f"{files.named(number)} is a JPEG that is not black and white, and JPEG changes "
                f"the values of pixels. {_AS_PNG}"
            )
        elif soft is not None:
            raise InvalidFile(
                f"{files.named(soft)} is black and white with soft edges, but "
                f"{quoted_path(files.paths[number])} has areas of other values. {_AS_PNG}"
            )
    return masks


def _legend(files: Files, masks: Mapping[int, Mask], names: Mapping[int, str]) -> Legend:
    held = {number: frozenset(mask.values) - {0} for number, mask in masks.items()}
    sets = {*held.values()}
    found = sorted(frozenset().union(*sets))
    if any(mask.softened for mask in masks.values()):
        return Legend(((WHITE, 1),), values.ABOVE_HALF)
    if not found or (found == [1, WHITE] and frozenset(found) not in sets):
        return Legend(((WHITE, 1),))
    has_void = len(found) > 1 and found[-1] == WHITE and found[-2] <= _LAST_CLASS_NUMBER
    if has_void:
        found, sets = found[:-1], {one - {WHITE} for one in sets}
    counts = {len(one) for one in sets if one}
    are_counted = all(max(one, default=0) == len(one) for one in sets)
    if are_counted and len(counts) >= _FEWEST_OBJECTS and not names:
        return Legend((tuple(found),), values.ABOVE_ZERO, has_void)
    if len(found) > MOST_CLASSES:
        fullest = max(held, key=lambda number: len(held[number]))
        raise InvalidFile(
            f"The masks have {len(found):,} values or colours, and the limit is {MOST_CLASSES} "
            f"classes. {files.named(fullest)} alone has {len(held[fullest]):,}. If they tell "
            "objects apart or come from resizing, give each class one value."
        )
    return Legend(tuple((value,) for value in found), has_void=has_void)


def _class_names(files: Files) -> tuple[dict[int, str], tuple[int, ...]]:
    """The names in lists of classes, which have a name and either a value or a colour."""
    names: dict[int, str] = {}
    read = []
    lists = [
        number
        for number, path in enumerate(files.paths)
        if is_table(path) and any(word in stem(path).lower() for word in ("class", "label"))
    ]
    for number in lists[:_LISTS_TRIED]:
        with suppress(InvalidFile, ValueError), files.unpacked(number) as path:
            cells = tables.preview(path, max_bytes=files.max_bytes, encoding=files.encoding).cells
            if found := _listed({folded(n): cells[n].to_pylist() for n in cells.column_names}):
                names |= found
                read.append(number)
    return names, tuple(read)


def _listed(columns: Mapping[str, list[str]]) -> dict[int, str]:
    def first(*names: str) -> list[str]:
        return next((columns[name] for name in names if name in columns), [])

    colours = zip(first("r", "red"), first("g", "green"), first("b", "blue"), strict=False)
    keys = [values.colour_value(*map(int, colour)) for colour in colours]
    keys = keys or [int(cell) for cell in first("pixelvalue", "value")]
    return dict(zip(keys, map(str.strip, first("name", "classname", "class")), strict=False))
