"""Made-up pictures with boxes, in each of their forms, and a split of them."""

import csv
import io
import json
import zipfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

from scoring.splitting import Plan, split
from scoring.splitting.sources.forms import recognised
from scoring.splitting.sources.source import Reading

WIDTH, HEIGHT, COUNT = 40, 20, 20
NAMES = ["red fox", "owl"]
PLAN = Plan(("boxes",), "map_boxes")


@cache
def picture(seed, size=(WIDTH, HEIGHT)):
    content = io.BytesIO()
    pixels = np.random.default_rng(seed).integers(0, 256, size[::-1], np.uint8)
    Image.fromarray(pixels).save(content, "PNG")
    return content.getvalue()


def boxes_of(n):
    """The class, x, y, width and height of each. Picture 0 has none."""
    return [(k, n, 2 + k, 10, 5) for k in range(n and 1 + n % 2)]


def pictures(folder="images/", among=range(COUNT)):
    return {f"{folder}old{n:02}.png": picture(n) for n in among}


def coco(among=range(COUNT)):
    images = [
        {"id": 500 + n, "file_name": f"old{n:02}.png", "width": WIDTH, "height": HEIGHT}
        for n in among
    ]
    annotations = [
        {"id": 9000 + 2 * n + k, "image_id": 500 + n, "category_id": 3 + 4 * k, "bbox": box}
        for n in among
        for k, *box in boxes_of(n)
    ]
    categories = [{"id": 3 + 4 * k, "name": name} for k, name in enumerate(NAMES)]
    return {"images": images, "annotations": annotations, "categories": categories}


def voc_object(name, x, y, w, h, more=""):
    corners = f"<xmin>{x}</xmin><ymin>{y}</ymin><xmax>{x + w}</xmax><ymax>{y + h}</ymax>"
    return f"<object>{more}<name>{name}</name><bndbox>{corners}</bndbox></object>"


def xml(n, filename=None, more=""):
    objects = "\n".join(voc_object(NAMES[k], *box) for k, *box in boxes_of(n))
    return (
        f"<annotation>\n<filename>{filename or f'old{n:02}.png'}</filename><path>C:/old</path>\n"
        f"<size><width>{WIDTH}</width><height>{HEIGHT}</height></size>\n{objects}{more}</annotation>"
    )


def voc(folder="Annotations/", among=range(COUNT)):
    return {f"{folder}old{n:02}.xml": xml(n) for n in among}


def yolo(folder="labels/", among=range(COUNT)):
    return {
        f"{folder}old{n:02}.txt": "".join(
            f"{k} {(x + w / 2) / WIDTH} {(y + h / 2) / HEIGHT} {w / WIDTH} {h / HEIGHT}\n"
            for k, x, y, w, h in boxes_of(n)
        )
        for n in among
    }


def box_rows(among=range(COUNT)):
    rows = [
        f"old{n:02}.png,{WIDTH},{HEIGHT},{NAMES[k]},{x},{y},{x + w},{y + h}\n"
        for n in among
        for k, x, y, w, h in boxes_of(n)
    ]
    return "filename,width,height,class,xmin,ymin,xmax,ymax\n" + "".join(rows)


def packed(folder, members):
    with zipfile.ZipFile(path := Path(folder) / "upload.zip", "w") as archive:
        for name, content in members.items():
            archive.writestr(name, json.dumps(content) if isinstance(content, dict) else content)
    return path


def source_of(folder, members, plan=PLAN, first=None):
    path = members if isinstance(members, Path) else packed(folder, members)
    with recognised(path, Reading(plan, first), max_bytes=2**26, encoding=None) as found:
        return found and found[0]


def cells_of(source):
    cells = source.table.cells
    return dict(zip(cells[0].to_pylist(), cells["boxes"].to_pylist(), strict=True))


@dataclass
class Released:
    out: Path
    split: object

    def rows(self, name):
        with (self.out / name).open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))

    def members(self, part):
        with zipfile.ZipFile(self.out / f"{part}.zip") as archive:
            return {name: archive.read(name) for name in archive.namelist()}


def released(folder, members, plan=PLAN):
    path = members if isinstance(members, Path) else packed(folder, members)
    return Released(folder / "out", split(path, plan, out=folder / "out", seed=3))
