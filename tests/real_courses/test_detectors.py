"""A COCO export is uploaded as it is, and a detector's files are submitted as they are."""

import io
import json
import zipfile

import numpy as np
import pytest
from PIL import Image

from tests.real_courses.course import Course
from tests.scoring.tasks.test_shapes import by_coco, with_crowds

pytestmark = pytest.mark.usefixtures("db", "noon")
# A picture's width tells which it is, since the split gives it a new name.
NARROWEST, HEIGHT = 64, 48
COCO_IDS = [3, 8, 5]


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as packed:
        for name, data in files.items():
            packed.writestr(name, data)
    return content.getvalue()


def export(true, rng):
    files, images, annotations = {}, [], []
    for n, boxes in enumerate(true):
        pixels, picture = rng.integers(256, size=(HEIGHT, NARROWEST + n), dtype="u1"), io.BytesIO()
        Image.fromarray(pixels).save(picture, "PNG")
        files[f"images/shot{n}.png"] = picture.getvalue()
        images.append({"id": n, "file_name": f"shot{n}.png"})
        annotations += [
            {"image_id": n, "category_id": COCO_IDS[int(str(label)[0])], "bbox": box}
            | {"iscrowd": int(isinstance(label, str))}
            for label, *box in boxes
        ]
    categories = [{"id": number, "name": f"kind {number}"} for number in COCO_IDS]
    document = {"images": images, "annotations": annotations, "categories": categories}
    return zipped(files | {"annotations.json": json.dumps(document)})


def yolo_text(boxes, width):
    return "".join(
        f"{label} {(x + w / 2) / width} {(y + h / 2) / HEIGHT} {w / width} {h / HEIGHT} {score}\n"
        for label, score, x, y, w, h in boxes
    )


def test_results_and_texts_score_as_in_pycocotools_on_the_export():
    rng = np.random.default_rng(0)
    true, said = with_crowds(rng, 3)
    # Without ties, neither the order of the pictures nor a rounding decides.
    said = [[[b[0], rng.random(), *(b[2:] + rng.random(4) / 9)] for b in own] for own in said]
    course = Course(export(true, rng), ladder="on")
    test = course.released("test.csv")
    found = dict(zip(test.id, (said[width - NARROWEST] for width in test.width), strict=True))
    results = [
        {"image_id": picture, "category_id": COCO_IDS[label], "bbox": box, "score": score}
        for picture, boxes in found.items()
        for label, score, *box in boxes
    ]
    texts = {f"labels/{n.id}.txt": yolo_text(found[n.id], n.width) for n in test.itertuples()}

    public = course.public(test).width - NARROWEST
    expected = by_coco([true[n] for n in public], [said[n] for n in public])
    assert course.hand_in(json.dumps(results)) == pytest.approx(expected, abs=1e-6)
    assert course.hand_in(zipped(texts), "bob") == pytest.approx(expected, abs=1e-6)
    assert "need not be found" in course.page()
