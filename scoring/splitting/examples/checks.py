"""The leak check of example files. Its findings name no file, since that would show a label."""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
import pyarrow as pa

from scoring.formats.archive import Archive
from scoring.formats.paths import extension, some_paths
from scoring.leaks.findings import Finding
from scoring.leaks.sample import Answer, sample_rows
from scoring.leaks.tags import read_tags
from scoring.leaks.tags.check import FILES_READ, leaking_tags, tag_leak
from scoring.leaks.values import gives_away
from scoring.metrics import Accepts, Array
from scoring.metrics.masks import pixel_counts
from scoring.splitting.examples.packing import as_released, whole
from scoring.splitting.sources.previews import pixels_marked
from scoring.tables.errors import InvalidFile
from scoring.tables.messages import counted
from scoring.tables.repeats import equal_rows, pair_codes, value_codes
from scoring.tasks.task import Task

_ROWS_READ, _PICTURES_OPENED = 200, 8


def metadata_leaks(
    archive: Archive,
    files: Array,
    contents: Array,
    labels: pa.Table,
    task: Task,
    *,
    strip_tags: bool,
    tags_were_released: bool,
) -> Iterator[Finding]:
    """Findings if a file's tags, size or extension predict its label. Copies count once."""

    @cache
    def size_and_tags(number: int) -> tuple[str, dict[str, str]]:
        length, blocks = as_released(archive, number, strip_tags=strip_tags)
        is_stripped = strip_tags and not tags_were_released
        return str(length), read_tags(
            next(iter(blocks), b"") if is_stripped else whole(archive, number)
        )

    once = np.unique(contents, return_index=True)[1]
    for target in task.targets:
        strata = value_codes(labels[target].take(once)) * task.kind.has_classes
        rows = once[sample_rows(strata)[:FILES_READ]]
        answer = Answer.from_column(target, labels[target].take(rows), numeric=task.kind.numeric)
        extensions = [extension(archive.paths[number]) for number in files[rows]]
        sizes, tags = zip(*map(size_and_tags, files[rows].tolist()), strict=True)
        if which := leaking_tags(tags, answer):
            yield tag_leak(f"“{target}”", which, stripped=strip_tags, released=tags_were_released)
        elif _extensions_predict(extensions, answer):
            yield Finding(
                "target_leak",
                f"A file's extension gives “{target}” away. Teams can read answers from the names.",
                "Convert the files to one format, and start again with the new zip.",
            )
        elif gives_away(pa.array(sizes), answer):
            yield Finding(
                "target_leak",
                f"A file's size gives “{target}” away. Teams need not even open the files.",
                "Save all files with the same dimensions, length and quality, and start again "
                "with the new zip.",
            )


def _extensions_predict(extensions: Sequence[str], answer: Answer) -> bool:
    """Whether the extensions predict the answer, or one of them marks a single class."""
    names, counts = np.unique(extensions, return_counts=True)
    if len(names) == 1:
        return False
    commonest = names[np.argsort(-counts)][:10]
    marks = (["yes" if own == name else "" for own in extensions] for name in commonest)
    columns = [[f"*{name}" for name in extensions], *marks]
    return any(gives_away(pa.array(column), answer) for column in columns)


def masks_as_examples(
    archive: Archive, files: Array, labels: pa.Table, task: Task
) -> Iterator[Finding]:
    """A finding if the example files are pictures of the masks, judged by their marked pixels."""
    if task.metric.accepts != Accepts.MASK:
        return
    masks = task.kind.truth_of(labels[:_ROWS_READ])
    areas = sum(pixel_counts(column, column)[:, 0] for column in masks.T) + np.zeros(len(masks))
    rows = np.flatnonzero(areas)[:_PICTURES_OPENED]
    if sum(areas[row] in pixels_marked(archive, files[row]) for row in rows) > len(rows) / 2:
        yield Finding(
            "target_leak",
            f"The files are pictures of the masks in “{task.targets[0]}”. Teams would be handed "
            "the answers.",
            "Choose the column that names the images as the file column.",
        )


def require_joined_boxes(files: Array, cells: pa.Table, task: Task) -> None:
    """Refuse a row for each box: an image's other boxes would count as false detections."""
    if task.metric.accepts != Accepts.BOXES:
        return
    features = cells.drop_columns([task.id_column, *task.targets]).columns
    asked = pair_codes(files, equal_rows(features, len(files)))
    if pair_codes(asked, value_codes(cells[task.targets[0]])).max() > asked.max():
        raise InvalidFile(
            f"Several rows name one image and differ only in “{task.targets[0]}”. Give each image "
            "one row, with all its boxes in one cell."
        )


def conflicting_labels(contents: Array, labels: pa.Table, task: Task) -> Iterator[Finding]:
    answers = contents
    for target in task.targets:
        answers = pair_codes(answers, value_codes(labels[target]))
    differing = np.bincount(contents[np.unique(answers, return_index=True)[1]]) > 1
    if differing.any():
        yield Finding(
            "conflicting_labels",
            f"Identical files have different labels: {counted(int(differing.sum()), 'set')} of "
            f"them, with {counted(int(differing[contents].sum()), 'row')} in all. Each set is "
            "kept in one part.",
            "No model can get all of them right. To mend it, remove the wrong copies from the "
            "zip, and start again.",
        )


def left_out(paths: list[str]) -> Iterator[Finding]:
    if paths:
        yield Finding(
            "files_left_out",
            f"Left out, because they are not labelled examples: {some_paths(paths)}.",
            "If teams need such a file, attach it.",
        )
