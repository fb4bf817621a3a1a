"""One small made-up upload in each form, with the metric that suits it."""

import json

import numpy as np

from tests.scoring import mask_zips
from tests.scoring.sources import detected, texts
from tests.scoring.sources.saved_forms import npz
from tests.scoring.sources.test_squad import squad
from tests.zips import zipped


def with_pictures(annotations):
    return zipped(detected.pictures() | annotations)


def coco_zip(document=None):
    return with_pictures({"annotations.json": json.dumps(document or detected.coco())})


def aligned():
    rng = np.random.default_rng(0)
    lines = [" ".join(texts.words(rng)) for _ in range(60)]
    return zipped({"news.en": "\n".join(lines), "news.fr": "\n".join(line[::-1] for line in lines)})


def examples():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(90, 4)).round(2)
    return x, (x[:, 0] + rng.normal(size=90) > 0).astype(int)


def libsvm():
    rows = zip(*examples(), strict=True)
    return "".join(f"{y} {' '.join(f'{n + 1}:{v}' for n, v in enumerate(x))}\n" for x, y in rows)


# For each form: a function that makes it, the target and the metric.
UPLOADS = {
    "coco": (coco_zip, "boxes", "map_boxes"),
    "voc": (lambda: with_pictures(detected.voc()), "boxes", "map_boxes"),
    "yolo": (lambda: with_pictures(detected.yolo()), "boxes", "map_boxes"),
    "masks": (lambda: zipped(mask_zips.pairs()), "mask", "dice"),
    "conll": (lambda: texts.as_conll(texts.tagged(60)), "tags", "span_f1"),
    "squad": (lambda: json.dumps(squad()), "answers", "token_f1"),
    "aligned": (aligned, "fr", "chrf"),
    "qrels": (texts.qrels, "grade", "ndcg_by_query"),
    "libsvm": (libsvm, "label", "accuracy"),
    "npz": (lambda: npz(**dict(zip("Xy", examples(), strict=True))), "label", "accuracy"),
}
