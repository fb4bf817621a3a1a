"""Made-up pictures with masks, and splitting and scoring them."""

import io
from functools import cache
from types import SimpleNamespace

import numpy as np
import pandas as pd
from PIL import Image, ImageFilter

from scoring.splitting import Plan, split
from tests.zips import unzipped, zipped

COUNT = 20
COLOURS = np.array([(0, 0, 0), (200, 0, 0), (0, 90, 0), (128, 128, 128)], np.uint8)


def saved(pixels, form="PNG", palette=None, **options):
    picture, content = Image.fromarray(pixels), io.BytesIO()
    if palette is not None:
        picture.putpalette(np.ravel(palette).tolist())
    picture.save(content, form, **options)
    return content.getvalue()


def classes(number, count=1):
    """A block for each class, in a picture whose size depends on the number."""
    pixels = np.zeros((40 + number % 3, 48 + number % 5), np.uint8)
    for value in range(1, count + 1):
        top, left = np.random.default_rng([number, value]).integers(2, (24, 6))
        pixels[top : top + 12, 8 * (value - 1) + left :][:, :7] = value
    return pixels


@cache
def photo(number, form="PNG"):
    shape = (*classes(number).shape, 3)
    return saved(np.random.default_rng(number).integers(0, 256, shape, np.uint8), form)


def white(number):
    return saved(classes(number) * 255)


def soft(number):
    blurred = Image.fromarray(classes(number) * 255).filter(ImageFilter.GaussianBlur(0.5))
    return saved(np.asarray(blurred))


def pairs(picture="images/{}.png", mask="masks/{}.png", draw=white, numbers=range(COUNT), shift=0):
    files = {picture.format(n): photo(n + shift) for n in numbers}
    return files | {mask.format(n): draw(n + shift) for n in numbers}


def as_runs(marked):
    edges = np.flatnonzero(np.diff(marked.ravel(), prepend=False, append=False))
    return " ".join(f"{start + 1} {stop - start}" for start, stop in edges.reshape(-1, 2))


def split_zip(folder, files, targets=("mask",), metric="dice", max_bytes=2**30, **plan):
    """`rows` has every released row with its labels, and the bytes of its file as `content`."""
    source, out = folder / "source", folder / "out"
    source.write_bytes(zipped(files))
    made = split(source, Plan(targets, metric, **plan), out=out, seed=1, max_bytes=max_bytes)
    train, test, key = (
        pd.read_csv(out / f"{name}.csv", dtype=str, keep_default_na=False)
        for name in ("train", "test", "solution")
    )
    rows = pd.concat([train.assign(Usage="Train"), test.merge(key)], ignore_index=True)
    packed = {part: unzipped((out / f"{part}.zip").read_bytes()) for part in ("train", "test")}
    rows["content"] = rows.file.map(packed["train"] | packed["test"])
    findings = {finding.kind: finding.text for finding in made.report.findings}
    findings.pop("small_test", None)
    return SimpleNamespace(
        task=made.task, rows=rows, out=out, test=test, findings=findings, packed=packed
    )


def numbers_of(rows):
    known = {photo(number): number for number in range(3 * COUNT)}
    return [known[content] for content in rows.content]
