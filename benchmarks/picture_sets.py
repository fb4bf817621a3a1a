"""Made-up zips of pictures, in each form of annotation."""

import io
import json
import zipfile

import numpy as np
from PIL import Image, ImageDraw

SIDE, CLASSES, BOXES_EACH = 224, 10, 7


def saved(picture, form):
    picture.save(content := io.BytesIO(), form)
    return content.getvalue()


def jpeg(rng):
    """A picture of its own, of 15 kB."""
    noise = Image.fromarray(rng.integers(0, 256, (SIDE // 4, SIDE // 4, 3), np.uint8))
    return saved(noise.resize((SIDE, SIDE), Image.Resampling.BILINEAR), "JPEG")


def boxes(number):
    """Each box's class, corner and size."""
    low, high = [0, 0, 0, 10, 10], [CLASSES, *[SIDE // 2] * 4]
    return np.random.default_rng(number).integers(low, high, (BOXES_EACH, 5)).tolist()


def coco(count):
    images = [
        {"id": n, "file_name": f"{n}.jpg", "width": SIDE, "height": SIDE} for n in range(count)
    ]
    found = ((number, box) for number in range(count) for box in boxes(number))
    annotations = [
        {"id": n, "image_id": image, "category_id": kind + 1, "bbox": box, "iscrowd": 0}
        for n, (image, (kind, *box)) in enumerate(found)
    ]
    categories = [{"id": n + 1, "name": f"class {n}"} for n in range(CLASSES)]
    whole = {"images": images, "annotations": annotations, "categories": categories}
    yield "annotations.json", json.dumps(whole)


def voc(count):
    for number in range(count):
        objects = "".join(
            f"<object><name>class {kind}</name><bndbox><xmin>{x}</xmin><ymin>{y}</ymin>"
            f"<xmax>{x + width}</xmax><ymax>{y + height}</ymax></bndbox></object>"
            for kind, x, y, width, height in boxes(number)
        )
        size = f"<size><width>{SIDE}</width><height>{SIDE}</height></size>"
        name = f"<filename>{number}.jpg</filename>"
        yield f"Annotations/{number}.xml", f"<annotation>{name}{size}{objects}</annotation>"


def yolo(count):
    yield "data.yaml", f"names: {json.dumps([f'class {n}' for n in range(CLASSES)])}"
    for number in range(count):
        lines = (
            " ".join([str(kind), *(f"{v / SIDE:.6f}" for v in (x + w / 2, y + h / 2, w, h))])
            for kind, x, y, w, h in boxes(number)
        )
        yield f"labels/{number}.txt", "\n".join(lines)


def masks(count):
    for number in range(count):
        _, x, y, width, height = boxes(number)[0]
        mask = Image.new("L", (SIDE, SIDE))
        ImageDraw.Draw(mask).ellipse((x, y, x + width, y + height), 255)
        yield f"masks/{number}.png", saved(mask, "PNG")


# For each form: its metric, and the files that annotate so many pictures.
FORMS = {
    "classes": ("accuracy", lambda count: ()),
    "coco": ("map_boxes", coco),
    "voc": ("map_boxes", voc),
    "yolo": ("map_boxes", yolo),
    "masks": ("dice", masks),
}


def write_zip(path, form, count, compression):
    rng = np.random.default_rng(0)
    with zipfile.ZipFile(path, "w", compression, compresslevel=1) as packed:
        for number in range(count):
            folder = f"pictures/class {number % CLASSES}" if form == "classes" else "images"
            packed.writestr(f"{folder}/{number}.jpg", jpeg(rng))
        for name, content in FORMS[form][1](count):
            packed.writestr(name, content)
