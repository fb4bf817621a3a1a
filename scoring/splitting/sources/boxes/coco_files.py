"""Joins COCO files into one source, and writes train and test as COCO files again."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import msgspec
import pyarrow as pa

from scoring.formats.archive import Archive
from scoring.metrics import Array
from scoring.splitting.sources.boxes import coco_json, detection
from scoring.splitting.sources.boxes.box_classes import BoxClass, classes_file, classes_named
from scoring.splitting.sources.boxes.coco_json import Annotation, Category, Document, Image
from scoring.splitting.sources.boxes.detection import Annotated, Box, Picture
from scoring.splitting.sources.source import Reading, Source, Written
from scoring.tables.errors import InvalidFile
from scoring.tables.messages import quoted

FORM = "COCO JSON"

Label = tuple[str, int]
"""A category's name, and how many before it in its file have that name. Ids differ among files."""


def source_of(files: Archive, numbers: Sequence[int], reading: Reading) -> Source | None:
    """None if no file has boxes, or the pictures are wanted for something else."""
    joined = _Joined(Annotated(files, reading))
    if not sum(map(joined.add_file, numbers)):
        return None
    return None if joined.found.is_for_another_form(list(joined.all_pictures)) else joined.source()


class _Joined:
    def __init__(self, found: Annotated) -> None:
        self.found, self._files = found, found.files
        self.images: dict[int, dict[int, Image]] = defaultdict(dict)
        """By picture, and then by file."""
        self._labels: dict[int, dict[str, Label]] = {}
        """By file, and then by the category's id there."""
        self._categories: dict[Label, Category] = {}
        self._licenses: dict[int, dict[str, dict[str, Any]]] = {}
        self._of_absent_parts: list[str] = []
        self.all_pictures: set[int] = set()
        self._rows: list[tuple[int, Image]] = []
        self._classes: list[BoxClass] = []

    def add_file(self, number: int) -> bool:
        """Whether the file has boxes."""
        document = Document(self._files, number)
        if not document.has_boxes:
            return False
        images = document.section("images", Image)
        self._require_distinct(number, "images", [image.id for image in images])
        present = self._with_pictures(number, images)
        if not present:
            return True
        self.all_pictures |= {picture for picture, _ in present}
        present = self.found.reading.sample(present)
        detection.require_few_in_all(document.content.count(b'"image_id"'))
        self._licenses[number] = document.licenses()
        self._add_categories(number, document.section("categories", Category))
        annotations = document.section("annotations", Annotation)
        unknown = {str(one.image_id) for one in annotations} - {str(one.id) for one in images}
        self.found.absent += [f"image_id {key}" for key in sorted(unknown)]
        boxes = self._boxes(number, annotations, {str(image.id) for _, image in present})
        for picture, image in present:
            size = detection.stated_size(image.width, image.height)
            self.found.add(Picture(picture, number, size, boxes[str(image.id)]))
            self.images[picture][number] = image
        return True

    def _with_pictures(self, number: int, images: Sequence[Image]) -> Sequence[tuple[int, Image]]:
        present, absent = [], []
        for image in images:
            name = image.file_name or image.coco_url or ""
            if (picture := self.found.index.find(name, source=number)) is None:
                absent.append(name)
            else:
                present.append((picture, image))
        # COCO's annotations are one download, also for those who take only some of its parts.
        (self.found.absent if present else self._of_absent_parts).extend(absent)
        return present

    def _require_distinct(self, number: int, section: str, ids: Sequence[Any]) -> None:
        if twice := [key for key, count in Counter(map(str, ids)).items() if count > 1]:
            raise InvalidFile(
                f"In {self._files.named(number)}, several of the “{section}” have the id "
                f"{quoted(twice[0])}. Give each its own, in the annotations too."
            )

    def _add_categories(self, number: int, categories: Sequence[Category]) -> None:
        # Some tools list a category again for each picture.
        categories = list({(str(one.id), one.name): one for one in categories}.values())
        self._require_distinct(number, "categories", [one.id for one in categories])
        parents = {str(one.supercategory) for one in categories}
        seen, self._labels[number] = Counter[str](), {}
        for category in categories:
            name = str("" if category.name is None else category.name).strip() or str(category.id)
            # Roboflow puts the data set's name first, as the parent of the real categories.
            is_parent = category.supercategory == "none" and name in parents and category.id == 0
            label = (name, -1 if is_parent else seen[name])
            seen[name] += not is_parent
            self._labels[number][str(category.id)] = label
            self._categories.setdefault(label, category)

    def _boxes(
        self, number: int, annotations: Sequence[Annotation], image_ids: set[str]
    ) -> dict[str, list[Box]]:
        boxes, labels = {key: list[Box]() for key in image_ids}, self._labels[number]
        for place, one in enumerate(annotations, start=1):
            if str(one.image_id) not in boxes:
                continue
            try:
                if not (label := labels.get(str(one.category_id))):
                    category = quoted(str(one.category_id))
                    raise ValueError(f"has the category {category}, which “categories” lacks")
                numbers = detection.box_numbers(coco_json.box_of(one), "xywh")
            except ValueError as error:
                raise InvalidFile(
                    f"In {self._files.named(number)}, the box of entry {place:,} of “annotations” "
                    f"{error}. Correct or remove that entry."
                ) from None
            boxes[str(one.image_id)].append(Box(label, numbers, bool(one.iscrowd)))
        return boxes

    def source(self) -> Source:
        if not self.images:
            self.found.absent += self._of_absent_parts
        used = self.found.labels()
        kept = {key: one for key, one in self._categories.items() if key[1] >= 0 or key in used}
        ids = _whole_ids([category.id for category in kept.values()])
        self._classes = classes_named([name for name, _ in kept], ids)
        self._categories = {
            label: msgspec.structs.replace(category, id=new, name=label[0])
            for (label, category), new in zip(kept.items(), ids, strict=True)
        }
        words = {label: one.word for label, one in zip(kept, self._classes, strict=True)}
        source, sources = self.found.source(FORM, "xywh", words, total=len(self.all_pictures))
        assert source.examples
        pairs = zip(source.examples.numbers.tolist(), sources, strict=True)
        self._rows = [(number, self.images[picture][number]) for picture, number in pairs]
        self.images.clear()
        return replace(source, train_files=self._train_files, test_files=self._test_files)

    def _train_files(self, cells: pa.Table, rows: Array) -> Written:
        images, came = _images(cells), [self._rows[row] for row in rows.tolist()]
        shown: list[dict[str, Any]] = []
        for image, (number, old) in zip(images, came, strict=True):
            if terms := self._licenses[number].get(str(old.license)):
                shown += [terms] * (terms not in shown)
                image["license"] = shown.index(terms) + 1
        licenses = [{**terms, "id": place} for place, terms in enumerate(shown, start=1)]
        annotations = self._annotations([image["id"] for image in images], came)
        content = coco_json.written(images, list(self._categories.values()), licenses, annotations)
        yield "train/annotations.json", content
        yield classes_file(self._classes)

    def _annotations(self, ids: Sequence[int], came: Sequence[tuple[int, Image]]) -> bytearray:
        """Those of these images, read again, and written in the images' new order."""
        by_image, categories = defaultdict(list), {}
        for number in {number for number, _ in came}:
            for raw in Document(self._files, number).section("annotations", msgspec.Raw):
                by_image[number, coco_json.image_id(raw)].append(raw)
            labels = self._labels[number].items()
            kept = [(key, label) for key, label in labels if label in self._categories]
            categories[number] = {key: int(self._categories[label].id) for key, label in kept}
        written, count = bytearray(), 0
        for image_id, (number, old) in zip(ids, came, strict=True):
            for raw in by_image[number, str(old.id)]:
                count += 1
                new = {"id": count, "image_id": image_id}
                written += b"," * (count > 1)
                written += coco_json.renumbered(raw, ids=new, categories=categories[number])
        return written

    def _test_files(self, cells: pa.Table) -> Written:
        categories = list(self._categories.values())
        yield "test/images.json", coco_json.written(_images(cells), categories)


def _images(cells: pa.Table) -> list[dict[str, Any]]:
    return [
        {"id": int(row_id), "file_name": name, "width": width, "height": height}
        for row_id, name, width, height in detection.released(cells)
    ]


def _whole_ids(ids: Sequence[coco_json.Id]) -> list[int]:
    """The categories' own ids, or numbers from 1 if those are not distinct whole numbers."""
    own = [int(one) for one in map(str, ids) if one.isdecimal() and len(one) < 10]
    return own if len({*own}) == len(ids) else list(range(1, len(ids) + 1))
