import numpy as np
import pandas as pd
import pytest

from scoring.tables.errors import InvalidFile
from scoring.tasks.solution import load_solution
from tests.scoring.mask_zips import (
    COLOURS,
    as_runs,
    classes,
    numbers_of,
    pairs,
    saved,
    soft,
    split_zip,
    white,
)
from tests.zips import unzipped, zipped


class Competition:
    def __init__(self, folder, draw=white):
        made = split_zip(folder, pairs(draw=draw))
        tested = made.rows[made.rows.Usage != "Train"]
        self.numbers = dict(zip(tested.id, numbers_of(tested), strict=True))
        self.key = load_solution(made.out / "solution.csv", "dice", pixel_order="row")
        self.path = folder / "sent"

    def masks(self, draw, name="{}.png"):
        return {name.format(id_): draw(number) for id_, number in self.numbers.items()}

    def score(self, files):
        self.path.write_bytes(zipped(files))
        return [self.key.score(self.path, part) for part in ("public", "private")]


PERFECT = [1, 1]


@pytest.fixture(scope="module")
def single(tmp_path_factory):
    return Competition(tmp_path_factory.mktemp("single"))


@pytest.mark.parametrize("name", ["out/masks/{}_mask.PNG", "pred_{}.png", "{}.jpg.png"])
def test_a_name_may_have_more_than_the_id(single, name):
    assert single.score(single.masks(white, name)) == PERFECT


@pytest.mark.parametrize(
    "draw",
    [
        white,
        lambda n: saved(classes(n)),
        lambda n: saved(classes(n) > 0),
        lambda n: saved(np.dstack([classes(n) * 255] * 3)),
        lambda n: saved(classes(n), palette=COLOURS),
    ],
)
def test_one_class_may_be_written_in_any_usual_way(single, draw):
    assert single.score(single.masks(draw) | {"notes.txt": "x"}) == PERFECT


def _with_void(number, count):
    pixels = classes(number, count)
    pixels[0] = 255
    return saved(pixels)


@pytest.mark.parametrize(
    ("train", "sent"),
    [
        (soft, soft),
        (lambda n: saved(classes(n) * 255, "JPEG"),) * 2,
        (lambda n: saved(COLOURS[classes(n)]),) * 2,
        (lambda n: saved(classes(n, 3) * 85),) * 2,
        (lambda n: saved(COLOURS[classes(n, 3)]),) * 2,
        (lambda n: saved(COLOURS[classes(n, 3)]), lambda n: saved((4 - classes(n, 3)) % 4)),
        (lambda n: saved(classes(n, 3), palette=COLOURS), lambda n: saved(classes(n, 3))),
        (lambda n: saved(classes(n, 3), palette=COLOURS), lambda n: saved(COLOURS[classes(n, 3)])),
        (lambda n: saved(classes(n, 1 + n % 5)),) * 2,
        (lambda n: _with_void(n, 1),) * 2,
        (lambda n: _with_void(n, 1), white),
        (lambda n: _with_void(n, 3),) * 2,
    ],
)
def test_masks_with_the_values_of_train_are_read_as_those_were(tmp_path, train, sent):
    competition = Competition(tmp_path, train)

    assert competition.score(competition.masks(sent)) == PERFECT


def _cell(marked, runs, order):
    flat = marked.ravel("F" if order == "column" else "C")
    if runs == "pairs":
        return as_runs(flat)
    edges = np.flatnonzero(np.diff(flat, prepend=False, append=False))
    return " ".join(map(str, np.diff(edges, prepend=0)))


def _ready(tmp_path, runs="pairs", order="row", **params):
    def table(shift):
        pixels = [np.roll(classes(15 * n, 2), shift, axis=0) for n in range(8)]
        cells = {
            name: [_cell(p == v, runs, order) for p in pixels] for v, name in enumerate("ab", 1)
        }
        return pixels, pd.DataFrame({"id": [f"s{n}.jpg" for n in range(8)], **cells})

    table(0)[1].assign(Usage=["Public", "Private"] * 4).to_csv(tmp_path / "key.csv", index=False)
    pixels, sent = table(3)
    sent.to_csv(tmp_path / "sent.csv", index=False)
    (tmp_path / "sent.zip").write_bytes(
        zipped({f"s{n}.png": saved(p) for n, p in enumerate(pixels)})
    )
    return load_solution(tmp_path / "key.csv", "dice", runs=runs, pixel_order=order, **params)


@pytest.mark.parametrize("order", ["row", "column"])
@pytest.mark.parametrize("runs", ["pairs", "alternating"])
def test_pictures_score_as_the_table_does(tmp_path, runs, order):
    key = _ready(tmp_path, runs, order, pixels=40 * 48)

    score = key.score(tmp_path / "sent.zip")

    assert score == key.score(tmp_path / "sent.csv")
    assert 0.5 < score < 1


@pytest.mark.parametrize(
    ("options", "message"),
    [({"pixels": 2000}, r"48 × 40, not 2,000 pixels"), ({"order": "other"}, "Send a table")],
)
def test_pictures_are_refused_where_they_cannot_be_right(tmp_path, options, message):
    with pytest.raises(InvalidFile, match=message):
        _ready(tmp_path, **options).score(tmp_path / "sent.zip")


def _probabilities(number):
    return np.random.default_rng(number).random(classes(number).shape, np.float32)


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda n: saved((_probabilities(n) * 255).astype(np.uint8)), "probabilities"),
        (lambda n: saved(_probabilities(n), "TIFF"), "probabilities"),
        (soft, "probabilities"),
        (lambda n: saved(classes(n) * 255, "JPEG"), "is a JPEG"),
        (lambda n: saved(classes(n, 2)), "has pixels of 2. Give each pixel 0 .* 1 or 255"),
        (lambda n: saved(classes(n).T), r"another size.*\.png” \(4\d × \d\d, not \d\d × 4\d\)"),
        (lambda n: saved(np.zeros((3000, 3000), bool)), "another size"),
        (lambda n: white(n)[:70], "damaged"),
    ],
)
def test_wrong_pictures_are_refused_with_the_cause(single, draw, message):
    with pytest.raises(InvalidFile, match=message):
        single.score(single.masks(draw))


def test_missing_unknown_and_repeated_pictures_are_named(single):
    files = single.masks(white)
    first, second, *_ = files
    files |= {"999.png": files.pop(first), f"more/{second}": files[second]}

    with pytest.raises(InvalidFile) as refusal:
        single.score(files)

    unknown, repeated, absent = refusal.value.problems
    assert "“999.png”" in unknown
    assert f"“more/{second}”" in repeated
    assert f"“{first.removesuffix('.png')}”" in absent


@pytest.mark.parametrize(
    ("draw", "message"), [(white, "only background and void"), (soft, "probabilities")]
)
def test_black_and_white_is_refused_for_several_classes(tmp_path, draw, message):
    competition = Competition(tmp_path, lambda n: _with_void(n, 3))

    with pytest.raises(InvalidFile, match=message):
        competition.score(competition.masks(draw))


def test_a_zip_of_masks_may_hold_another_table_but_not_the_predictions(tmp_path):
    key, path = _ready(tmp_path), tmp_path / "both.zip"
    masks, table = unzipped((tmp_path / "sent.zip").read_bytes()), tmp_path / "sent.csv"
    path.write_bytes(zipped(masks | {"log.csv": "epoch,loss\n1,0.5"}))
    assert key.score(path) == key.score(table)

    path.write_bytes(zipped(masks | {"sent.csv": table.read_text()}))
    with pytest.raises(InvalidFile, match="The zip holds 9 files"):
        key.score(path)


def test_masks_that_would_expand_past_the_limit_are_refused(single):
    noise = single.masks(lambda n: saved(_probabilities(n) > 0.5))
    single.path.write_bytes(zipped(noise))

    with pytest.raises(InvalidFile, match="over the limit"):
        single.key.score(single.path, max_bytes=20_000)
