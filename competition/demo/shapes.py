"""An open competition on generated pictures."""

import io
import zipfile
from datetime import datetime, timedelta

import numpy as np
from django.core.files.base import ContentFile
from PIL import Image, ImageDraw

from competition.demo import hosting
from scoring.splitting import Plan

SLUG = "shapes"
SIDE = 48
PICTURES_EACH = 150
CORNERS = {"triangle": 3, "square": 4, "circle": 40}
OVERVIEW = f"""\
Say whether a small picture shows a circle, a square or a triangle.

The [Data](/c/{SLUG}/data/) page shows some of each. `train.csv` and `test.csv` name the pictures \
in `train.zip` and `test.zip`, and the [starter notebook](/c/{SLUG}/starter.ipynb) reads them and \
submits a simple model.

The pictures are generated. The competition was made from one zip with a folder for each class.
"""


def picture(corners: int, rng: np.random.Generator) -> bytes:
    ground = rng.integers(0, 70, (SIDE, SIDE, 3), np.uint8)
    image = Image.fromarray(ground)
    x, y = rng.normal(SIDE / 2, 1.5, 2).tolist()
    ImageDraw.Draw(image).regular_polygon(
        (x, y, rng.uniform(0.32, 0.44) * SIDE),
        corners,
        rotation=rng.normal(0, 12),
        fill=tuple(rng.integers(130, 256, 3).tolist()),
    )
    saved = io.BytesIO()
    image.save(saved, "JPEG", quality=int(rng.integers(70, 95)))
    return saved.getvalue()


def add(*, now: datetime) -> None:
    rng, content = np.random.default_rng(0), io.BytesIO()
    with zipfile.ZipFile(content, "w") as packed:
        for name, corners in CORNERS.items():
            for number in range(PICTURES_EACH):
                packed.writestr(f"{name}/{number}.jpg", picture(corners, rng))
    hosting.launch(
        ContentFile(content.getvalue(), name=f"{SLUG}.zip"),
        Plan(targets=("shape",), metric="accuracy"),
        slug=SLUG,
        now=now,
        title="Shapes in pictures",
        overview=OVERVIEW,
        rules="This competition is for trying things out. Nothing in it is graded.",
        closes_at=now + timedelta(days=365),
        daily_limit=100,
        is_public=True,
    )
