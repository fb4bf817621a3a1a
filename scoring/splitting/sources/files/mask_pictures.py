"""Pictures, each with its mask as another picture."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from scoring.formats.archive import Archive
from scoring.formats.files import Files
from scoring.formats.paths import quoted_path, some_paths
from scoring.leaks.findings import Finding
from scoring.metrics import Accepts, Array
from scoring.splitting.sources import folders
from scoring.splitting.sources.files import class_folders, mask_columns
from scoring.splitting.sources.files.mask_pairs import Pairs, find_pairs
from scoring.splitting.sources.source import FILE, Examples, Reading, Source, Written
from scoring.tables import Table

_FIRST_MASKS = 60


def read(files: Files, reading: Reading) -> Source | None:
    if not isinstance(files, Archive):
        return None
    plan = reading.plan
    expected = bool(plan and plan.accepts is Accepts.MASK)
    if not (found := find_pairs(files, expected=expected)):
        return None
    # Pictures in a folder for each class may be meant for classification.
    classes = folders.classes({number: files.paths[number] for number in found.masks})
    only_masks = found.are_named and not classes
    if plan and not (expected or only_masks):
        return class_folders.source_of(files, reading, masks=found.all_masks) if classes else None
    pairs = list(found.masks.items())
    parts = folders.parts_of([files.paths[picture] for picture, _ in pairs])
    rows = _rows_to_read(reading, parts or [""] * len(pairs))
    pairs = [pairs[row] for row in rows]
    pictures, masks = np.array(pairs).T
    made = mask_columns.read_columns(files, pairs, shaded=found.are_shaded)

    def train_files(train: pa.Table, rows: Array) -> Written:
        yield from mask_columns.mask_files(files, masks[rows], train, "masks", plan)
        yield made.legend_file(train)

    paths = [files.paths[number] for number in pictures.tolist()]
    return Source(
        form="pictures with masks",
        summary=_summary(files, found, len(made.runs)),
        table=Table(pa.table({FILE: paths, **made.sizes, **made.runs})),
        made=tuple(made.runs),
        target=mask_columns.MASK,
        metric="dice",
        accepts=(Accepts.MASK,) if only_masks else (),
        settled=mask_columns.SETTLED,
        parts=parts and [parts[row] for row in rows],
        examples=Examples(FILE, pictures, [*masks.tolist(), *made.lists], "images/"),
        legend=made.legend.meanings,
        findings=(*_doubts(files, found), *made.findings),
        train_files=train_files,
    )


def _rows_to_read(reading: Reading, parts: list[str]) -> list[int]:
    """All rows, or for a first look a few, with one of each part."""
    few = Reading(first=reading.first and min(reading.first, _FIRST_MASKS))
    one_of_each = {part: row for row, part in enumerate(parts)}
    return sorted({*few.sample(range(len(parts))), *one_of_each.values()})


def _summary(files: Files, found: Pairs, classes: int) -> str:
    picture, mask = (quoted_path(files.paths[n]) for n in next(iter(found.masks.items())))
    kind = "masks" if classes == 1 else "masks of several classes"
    return f"{len(found.masks):,} pictures with their {kind}, such as {picture} with {mask}"


def _doubts(files: Files, found: Pairs) -> Iterator[Finding]:
    if found.passed_over:
        taken = quoted_path(files.paths[next(iter(found.masks.values()))])
        yield Finding(
            "several_masks",
            f"The zip has several sets of masks. Those like {taken} are the answers, and those "
            f"like {some_paths(list(found.passed_over))} are left out.",
            "If that is wrong, keep only the right masks in the zip, and start again.",
        )
    if found.are_shaded:
        yield Finding(
            "shaded_masks",
            "The masks have many shades of grey. A pixel above 127 was taken to be in the mask.",
            "Check the examples. If the shades mean something else, give each class one value.",
        )
