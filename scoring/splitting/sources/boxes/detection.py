"""What the forms of pictures with boxes share: from their annotations to a source."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from posixpath import basename, dirname
from typing import Any, NamedTuple, TypeGuard

import numpy as np
import pyarrow as pa

from scoring.formats.annotated import CROWD, HEIGHT, WIDTH
from scoring.formats.archive import Archive
from scoring.formats.files import Files
from scoring.formats.paths import quoted_path, some_paths
from scoring.formats.pictures import pictures_among, upright_size
from scoring.leaks.findings import Finding
from scoring.metrics import Accepts
from scoring.metrics.boxes import MAX_BOXES
from scoring.splitting.sources import folders
from scoring.splitting.sources.boxes.box_columns import box_columns, repeats_pictures, wants_boxes
from scoring.splitting.sources.boxes.picture_index import PictureIndex
from scoring.splitting.sources.files import file_table
from scoring.splitting.sources.source import FILE, Examples, Reading, Source
from scoring.tables import Table
from scoring.tables.errors import InvalidFile
from scoring.tables.messages import counted, size
from scoring.tables.table import folded

BOXES, FOLDER, METRIC = "boxes", "images/", "map_boxes"
ONLY_CLASS = "object"
"""The class of boxes that come without one."""
MOST_BOXES_IN_ALL = 3_000_000
MOST_CLASSES = 100_000
_MOST_BYTES_FOR_A_PICTURE = 4 * 2**20
_FARTHEST = 1e9
_SIZES_CHECKED = 10

Size = tuple[int, int]


class Box(NamedTuple):
    label: Any
    """What the form calls the class, such as its name or its number."""
    numbers: str
    crowd: bool = False


@dataclass(frozen=True, slots=True)
class Picture:
    number: int
    source: int
    """The file that has its boxes; for a picture without one, the picture itself."""
    size: Size | None
    """The size that the annotation states."""
    boxes: Sequence[Box]


def box_numbers(values: Iterable[Any], box_format: str | None) -> str:
    """A box as a cell has it. ValueError says what is wrong, to follow “the box”."""
    try:
        first, second, third, fourth = numbers = [float(value) for value in values]
    except (TypeError, ValueError, OverflowError):
        raise ValueError("is not four numbers") from None
    if not sum(map(abs, numbers)) < _FARTHEST:
        raise ValueError("is not four numbers of a usual size")
    if box_format == "xyxy" and (third < first or fourth < second):
        raise ValueError("ends before it starts")
    if box_format != "xyxy" and min(third, fourth) < 0:
        raise ValueError("has a width or height below 0")
    return f"{first} {second} {third} {fourth} ".replace(".0 ", " ")[:-1]


def stated_size(width: Any, height: Any) -> Size | None:
    """The size, unless it is absent or 0, as some tools write it."""
    with suppress(TypeError, ValueError, OverflowError):
        sides = round(float(width)), round(float(height))
        return sides if min(sides) > 0 and max(sides) < _FARTHEST else None
    return None


def cell_of(boxes: Iterable[Box], words: Mapping[Any, str]) -> str:
    return " ".join(f"{words[label]}{CROWD * crowd} {numbers}" for label, numbers, crowd in boxes)


def settled(box_format: str | None) -> dict[str, Any]:
    known = {"box_format": box_format} if box_format else {}
    return {"box_classes": True, "most_boxes": 100, **known}


def released(cells: pa.Table) -> Iterator[tuple[str, str, int, int]]:
    """The id, the file's name, the width and the height of each row of train.csv or test.csv."""
    ids, paths = cells.column(0).to_pylist(), cells[FILE].to_pylist()
    widths, heights = (map(int, cells[name].to_pylist()) for name in (WIDTH, HEIGHT))
    return zip(ids, map(basename, paths), widths, heights, strict=True)


def has_pictures(files: Files) -> TypeGuard[Archive]:
    return isinstance(files, Archive) and files.holds_examples and bool(pictures_among(files))


def own_text(files: Archive, number: int) -> str:
    """The text of a file that annotates one picture, or names the classes."""
    if files.members[number].file_size > _MOST_BYTES_FOR_A_PICTURE:
        raise InvalidFile(
            f"{files.named(number)} is larger than {size(_MOST_BYTES_FOR_A_PICTURE)}, which is the "
            "limit for such a file. Remove it, or what it does not need."
        )
    return files.text(number)


def table_comes_first(files: Archive, reading: Reading) -> bool:
    """Whether the zip has a table with a row for each picture, which has the target."""
    plan = reading.plan
    try:
        own = file_table.read(files, Reading(plan, first=1))
    except InvalidFile:
        return False
    if not own:
        return False
    if columns := box_columns(own.table, plan):
        # With one row for each picture, a single table may as well be for classes.
        is_single = own.examples is not None and len(own.examples.annotations) == 1
        return is_single and not (plan or repeats_pictures(own.table, columns))
    return not (plan and wants_boxes(plan)) or any(map(own.table.find, plan.targets))


class Annotated:
    """Gathers an archive's pictures with their boxes, and makes the source."""

    def __init__(self, files: Archive, reading: Reading) -> None:
        self.files, self.reading, self.index = files, reading, PictureIndex(files)
        self.absent: list[str] = []
        """The names of pictures that have annotations, but are not in the archive."""
        self.read: set[int] = set()
        """The files that were read as annotations."""
        self._pictures: dict[int, Picture] = {}
        self._box_count = 0

    def add(self, picture: Picture) -> None:
        """A picture may be annotated twice, as in all.json and train.json, if it is alike."""
        files, earlier = self.files, self._pictures.get(picture.number)
        self.read |= {picture.source} - {picture.number}
        if earlier and Counter(earlier.boxes) != Counter(picture.boxes):
            sources = [files.paths[one] for one in sorted({earlier.source, picture.source})]
            raise InvalidFile(
                f"{files.named(picture.number)} is annotated twice, with different boxes, in "
                f"{some_paths(sources)}. Remove the annotations that are not meant."
            )
        if not earlier or folders.is_part(files.paths[picture.source]):
            self._pictures[picture.number] = picture
        require_few_boxes(files.named(picture.number), len(picture.boxes))
        self._box_count += len(picture.boxes)
        require_few_in_all(self._box_count)

    def labels(self) -> set[Any]:
        return {box.label for picture in self._pictures.values() for box in picture.boxes}

    def is_for_another_form(self, pictures: Sequence[int], *, beside: bool = False) -> bool:
        """Whether the pictures are wanted for their masks or their class folders.

        `beside` says that the annotations lie in the pictures' own folders.
        """
        plan = self.reading.plan
        if plan and plan.accepts is Accepts.MASK:
            return self.index.has_masks(pictures)
        wants_classes = not wants_boxes(plan) if plan else beside
        return wants_classes and self._in_class_folders(pictures)

    def source(
        self, form: str, box_format: str | None, words: Mapping[Any, str], *, total: int = 0
    ) -> tuple[Source, list[int]]:
        """The source without its writers, and the file that has each row's boxes.

        `total` is the number of pictures, if a first look has read only some.
        """
        files, plan = self.files, self.reading.plan
        if plan and {WIDTH, HEIGHT} & {*map(folded, plan.drop)}:
            raise InvalidFile(f"Boxes need “{WIDTH}” and “{HEIGHT}”. Do not leave them out.")
        if not self._pictures:
            raise InvalidFile(
                f"The zip has boxes as {form}, but none of their pictures, such as "
                f"{some_paths(self.absent[:2])}. Add them under those names."
            )
        pictures, parts = self._labelled()
        sizes = [picture.size or upright_size(files, picture.number) for picture in pictures]
        numbers = [picture.number for picture in pictures]
        cells = {
            FILE: [files.paths[number] for number in numbers],
            WIDTH: [str(width) for width, _ in sizes],
            HEIGHT: [str(height) for _, height in sizes],
            BOXES: [cell_of(picture.boxes, words) for picture in pictures],
        }
        count = total if self.reading.first and total > len(self._pictures) else len(pictures)
        source = Source(
            form=form,
            summary=f"{counted(count, 'picture')} with their boxes as {form}",
            table=Table(pa.table(cells)),
            made=(BOXES,),
            metric=METRIC,
            accepts=self._accepts(numbers),
            settled=settled(box_format),
            parts=parts,
            examples=Examples(FILE, np.array(numbers), self.read, FOLDER),
            findings=(*self._absent_pictures(), *_other_sizes(files, pictures)),
        )
        self._pictures.clear()
        return source, [picture.source for picture in pictures]

    def _labelled(self) -> tuple[list[Picture], list[str] | None]:
        """The pictures and their parts. A part without any box has not been labelled."""
        pictures = [self._pictures[number] for number in sorted(self._pictures)]
        parts = self._parts(pictures)
        rows = list(zip(pictures, parts or [""] * len(pictures), strict=True))
        labelled = {part for picture, part in rows if picture.boxes}
        if not (labelled or self.reading.first):
            raise InvalidFile("No picture in the zip has a box. Export it with its annotations.")
        rows = [(one, part) for one, part in rows if part in labelled or not (part and labelled)]
        return [one for one, _ in rows], parts and [part for _, part in rows]

    def _parts(self, pictures: Sequence[Picture]) -> list[str] | None:
        """The parts, as told by the pictures' folders, by the annotations' names, or by lists."""
        paths = self.files.paths
        if parts := folders.parts_of([paths[picture.number] for picture in pictures]):
            return parts
        sources = sorted({picture.source for picture in pictures})
        if named := folders.parts_of_files([paths[number] for number in sources]):
            by_source = dict(zip(sources, named, strict=True))
            if 2 * len({*named}) <= len(pictures):  # Not a file for each picture, like test1.xml.
                return [by_source[picture.source] for picture in pictures]
        listed, lists = self.index.listed_parts([picture.number for picture in pictures])
        self.read.update(lists)
        return listed if any(listed) else None

    def _in_class_folders(self, pictures: Sequence[int]) -> bool:
        return bool(folders.classes({number: self.files.paths[number] for number in pictures}))

    def _accepts(self, pictures: Sequence[int]) -> tuple[Accepts, ...]:
        """A first look leaves open the metrics for which another form would read the zip."""
        if self.reading.first and self._in_class_folders(pictures):
            return ()
        has_masks = self.reading.first and self.index.has_masks(pictures)
        return (Accepts.BOXES, Accepts.MASK) if has_masks else (Accepts.BOXES,)

    def _absent_pictures(self) -> Iterator[Finding]:
        if self.absent:
            yield Finding(
                "pictures_absent",
                "Left out, because the zip has their annotations but not the pictures: "
                f"{some_paths(self.absent)}.",
                "If they belong to the data set, add them and start again with the new zip.",
            )


def lie_beside(files: Files, pairs: Iterable[tuple[int, int]]) -> bool:
    """Whether each of these pairs of files shares a folder."""
    return all(dirname(files.paths[one]) == dirname(files.paths[other]) for one, other in pairs)


def require_few_boxes(picture: str, count: int) -> None:
    if count > MAX_BOXES:
        raise InvalidFile(
            f"{picture} has {count:,} boxes, and the limit is {MAX_BOXES:,}. Cut it into tiles, "
            "or remove it."
        )


def require_few_in_all(count: int) -> None:
    if count > MOST_BOXES_IN_ALL:
        raise InvalidFile(
            f"The upload has over {MOST_BOXES_IN_ALL:,} boxes, which is the limit. "
            "Use fewer pictures."
        )


def _other_sizes(files: Files, pictures: Sequence[Picture]) -> Iterator[Finding]:
    """A finding if one of a few pictures was resized or turned after it was annotated."""
    for picture in pictures[:: len(pictures) // _SIZES_CHECKED + 1]:
        with suppress(InvalidFile):
            if picture.size and picture.size != (real := upright_size(files, picture.number)):
                yield Finding(
                    "picture_size",
                    f"{quoted_path(files.paths[picture.number])} is {real[0]} by {real[1]} pixels, "
                    f"but was annotated as {picture.size[0]} by {picture.size[1]}. Its boxes, and "
                    "those of others, may not fit.",
                    "If the pictures were resized or turned, export them again with their boxes.",
                )
                return
