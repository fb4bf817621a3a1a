"""Joins COCO files into one source, and writes train and test as COCO files again."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import msgspec
import pyarrow as pa

from scoring.formats.archive import Archive
from scoring.metrics import Array
from scoring.splitting.sources import coco_json, detection
from scoring.splitting.sources.box_classes import BoxClass, classes_file, classes_named
from scoring.splitting.sources.coco_json import Annotation, Category, Document, Image
from scoring.splitting.sources.detection import Annotated, Box, Picture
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
    return None if joined.found.is_for_another_form(list(joined.images)) else joined.source()


class _Joined:
    def __init__(self, found: Annotated) -> None:
        self.found, self._files = found, found.files
        self.images: dict[int, dict[int, Image]] = defaultdict(dict)
        """By picture, and then by file."""
        self._labels: dict[int, dict[str, Label]] = {}
        """By file, and then by the category's id there."""
        self._categories: dict[Label, Category] = {}
        self._without_pictures: list[str] = []
        self._rows: list[tuple[int, Image]] = []
        self._classes: list[BoxClass] = []

    def add_file(self, number: int) -> bool:
        """Whether the file has boxes."""
        document = Document(self._files, number)
        content = document.content
        if not {"images", "annotations"} <= {*document.sections} or b'"segments_info"' in content:
            return False
        if b'"bbox"' not in content and b'"segmentation"' not in content:
            return False
        images = document.section("images", Image)
        names = {str(image.id): image.file_name or image.coco_url or "" for image in images}
        self._require_distinct(number, "images", [image.id for image in images])
        pictures = {key: self.found.index.find(name, source=number) for key, name in names.items()}
        present = [image for image in images if pictures[str(image.id)] is not None]
        if not present:  # COCO's own annotations come with those of the other parts.
            self._without_pictures += names.values()
            return True
        self.found.absent += [names[key] for key, picture in pictures.items() if picture is None]
        detection.require_few_in_all(content.count(b'"image_id"'))
        self._add_categories(number, document.section("categories", Category))
        boxes = self._boxes(number, document.section("annotations", Annotation))
        self.found.absent += [f"image_id {key}" for key in boxes if key not in names]
        for image in present:
            picture, size = (
                pictures[str(image.id)],
                detection.stated_size(image.width, image.height),
            )
            assert picture is not None
            self.found.add(Picture(picture, number, size, boxes.get(str(image.id), ())))
            self.images[picture][number] = image
        return True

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
            name = str(category.name).strip() or str(category.id)
            # Roboflow puts the data set's name first, as the parent of the real categories.
            is_parent = category.supercategory == "none" and name in parents and category.id == 0
            label = (name, -1 if is_parent else seen[name])
            seen[name] += not is_parent
            self._labels[number][str(category.id)] = label
            self._categories.setdefault(label, category)

    def _boxes(self, number: int, annotations: Sequence[Annotation]) -> dict[str, list[Box]]:
        boxes, labels = defaultdict(list), self._labels[number]
        for place, one in enumerate(annotations, start=1):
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
            self.found.absent += self._without_pictures
        used = self.found.labels()
        kept = {key: one for key, one in self._categories.items() if key[1] >= 0 or key in used}
        ids = _whole_ids([category.id for category in kept.values()])
        self._classes = classes_named([name for name, _ in kept], ids)
        self._categories = {
            label: msgspec.structs.replace(category, id=new, name=label[0])
            for (label, category), new in zip(kept.items(), ids, strict=True)
        }
        words = {label: one.word for label, one in zip(kept, self._classes, strict=True)}
        source, sources = self.found.source(FORM, "xywh", words)
        assert source.examples
        pairs = zip(source.examples.numbers.tolist(), sources, strict=True)
        self._rows = [(number, self.images[picture][number]) for picture, number in pairs]
        self.images.clear()
        return replace(source, train_files=self._train_files, test_files=self._test_files)

    def _train_files(self, cells: pa.Table, rows: Array) -> Written:
        yield classes_file(self._classes)
        images, came = _images(cells), [self._rows[row] for row in rows.tolist()]
        annotations, licenses = self._as_they_came({number for number, _ in came})
        shown: list[Any] = []
        written, count = bytearray(), 0
        category_ids = {
            number: {key: self._id_of(label) for key, label in labels.items()}
            for number, labels in self._labels.items()
        }
        for image, (number, old) in zip(images, came, strict=True):
            if terms := licenses.get((number, str(old.license))):
                shown += [terms] * (terms not in shown)
                image["license"] = shown.index(terms) + 1
            for raw in annotations.pop((number, str(old.id)), ()):
                ids = {"id": (count := count + 1), "image_id": image["id"]}
                written += b"," * (count > 1)
                written += coco_json.renumbered(raw, ids=ids, categories=category_ids[number])
        del annotations
        numbered = [{**terms, "id": place} for place, terms in enumerate(shown, start=1)]
        categories = list(self._categories.values())
        yield "train/annotations.json", coco_json.written(images, categories, numbered, written)

    def _id_of(self, label: Label) -> int:
        return int(self._categories[label].id) if label in self._categories else 0

    def _as_they_came(
        self, numbers: set[int]
    ) -> tuple[dict[tuple[int, str], list[msgspec.Raw]], dict[tuple[int, str], dict[str, Any]]]:
        """The annotations by file and image id, and the licences by file and their id."""
        annotations, licenses = defaultdict(list), {}
        for number in numbers:
            document = Document(self._files, number)
            for raw in document.section("annotations", msgspec.Raw):
                annotations[number, coco_json.image_id(raw)].append(raw)
            for terms in document.licenses():
                licenses[number, str(terms.pop("id", ""))] = terms
        return annotations, licenses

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
