"""A data set in its own form, through the life of a competition."""

import base64
import io
from datetime import timedelta

import numpy as np
import pytest
from bs4 import BeautifulSoup
from django.utils import timezone
from PIL import Image

from competition.core.actions import drafts, repairs
from scoring.leaks.findings import BLOCKING
from scoring.splitting.sources.drawing import COLOURS
from tests.debrief.test_notebook import run  # noqa: F401
from tests.scoring.sources import detected
from tests.scoring.sources.every_form import UPLOADS, coco_zip
from tests.world import Contest, browser, person, upload, work
from tests.zips import unzipped, zipped

pytestmark = pytest.mark.django_db


def contest_of(form, **settings):
    make, target, metric = UPLOADS[form]
    return Contest(data=make(), target=target, metric=metric, accept=BLOCKING, **settings)


def setup_form(content):
    organizer = person("organizer", organizer=True)
    sent = drafts.upload_table(organizer, upload(content))
    return BeautifulSoup(browser(organizer).get(f"/new/{sent.pk}/").text, "html.parser")


def coloured(png):
    """Which pixels of a preview have been drawn on. The pictures below are black."""
    pixels = np.asarray(Image.open(io.BytesIO(png)).convert("RGB")).astype(int)
    return np.ptp(pixels, axis=2) > min(np.ptp(COLOURS, axis=1)) / 3


def png(pixels):
    Image.fromarray(np.asarray(pixels, np.uint8)).save(content := io.BytesIO(), "PNG")
    return content.getvalue()


@pytest.mark.parametrize("form", UPLOADS)
def test_the_starter_notebook_reads_the_data_and_is_scored(run, form):  # noqa: F811
    entry, names, _ = run(contest_of(form))

    assert entry.status == "scored"
    assert len(names["submission"]) == len(names["test"]) > 0


@pytest.mark.parametrize("form", UPLOADS)
def test_the_form_suggests_what_the_source_holds_and_asks_nothing_that_it_settles(form):
    make, _, metric = UPLOADS[form]

    page = setup_form(make())

    assert page.select_one("[name=metric] [selected]")["value"] == metric
    settled = {"map_boxes": "box_format", "dice": "pixel_order", "ndcg_by_query": "query"}
    assert not page.select(f"[name={settled.get(metric, 'part_folders')}]")


SQUARE = np.zeros((40, 80))
SQUARE[20:40, 20:40] = 255
ANNOTATIONS = {
    "labels/{}.txt": "0 0.375 0.75 0.25 0.5",
    "Annotations/{}.xml": f"<annotation>{detected.voc_object('0', 20, 20, 20, 20)}</annotation>",
    "masks/{}.png": png(SQUARE),
}


@pytest.mark.parametrize("name", ANNOTATIONS)
def test_the_form_draws_the_annotation_where_it_lies(name):
    noise = np.random.default_rng(0).integers(0, 40, (9, 40, 80))
    files = {f"images/{n}.png": png(pixels) for n, pixels in enumerate(noise)}

    page = setup_form(zipped(files | {name.format(n): ANNOTATIONS[name] for n in range(9)}))

    drawn = coloured(base64.b64decode(page.select_one(".pictures img")["src"].partition(",")[2]))
    rows, columns = np.nonzero(drawn[drawn.shape[0] // 2 + 5 :])
    assert rows.max() > drawn.shape[0] / 2 - 8
    assert [columns.min(), columns.max()] == pytest.approx([70, 140], abs=2)
    assert not drawn[: drawn.shape[0] // 2 - 15].any()


def correct(contest, content):
    task = contest.competition.revision.task
    options = {"metric": task.metric_name, "params": task.params, "reason": "Mistakes"}
    job = repairs.rescore(contest.staff, labels=upload(content), **options)
    work()
    job.refresh_from_db()
    return " ".join(job.problems)


def test_labels_are_corrected_by_the_data_set_again_in_any_wrapping_folder():
    contest, moved = contest_of("coco"), detected.coco()
    for annotation in moved["annotations"]:
        annotation["bbox"][2] = 7
    files = unzipped(coco_zip(moved))

    assert not correct(contest, zipped({f"set-v2/{name}": files[name] for name in files}))
    assert {cell.split()[3] for cell in contest.solution().boxes.dropna()} == {"7"}


def test_a_correction_with_another_class_of_boxes_or_in_another_form_changes_nothing():
    contest, renamed = contest_of("coco"), detected.coco()
    renamed["categories"][0]["name"] = "fox"
    before = contest.solution()

    assert "did not have “fox”" in correct(contest, coco_zip(renamed))
    assert "was made from COCO JSON" in correct(contest, UPLOADS["voc"][0]())
    assert contest.solution().equals(before)


def test_a_new_colour_in_corrected_masks_does_not_shift_the_columns():
    def painted(*colours):
        files = detected.pictures()
        for number, name in enumerate([*files]):
            pixels = np.zeros((detected.HEIGHT, detected.WIDTH, 3))
            for place, colour in enumerate(colours):
                pixels[6 * place : 6 * place + 5, number : number + 12] = colour
            files[name.replace("images", "masks")] = png(pixels)
        return zipped(files)

    red, green, blue = 255 * np.eye(3)
    contest = Contest(data=painted(red, green), target="mask", metric="dice", accept=BLOCKING)

    assert "“#0000ff as class 1”" in correct(contest, painted(red, green, blue))


def test_a_zip_in_a_form_that_the_task_does_not_take_is_told_the_forms():
    contest = contest_of("coco")
    contest.join("student")

    entry = contest.submit("student", zipped(detected.voc()))

    assert "Send one table; or COCO’s results JSON" in entry.problems[0]


@pytest.mark.parametrize("form", UPLOADS)
def test_a_copy_for_next_term_has_the_same_files_and_the_same_train_rows(form):
    contest = contest_of(form)
    names, train = (
        {file.name for file in contest.competition.files.all()},
        contest.released("train.csv"),
    )
    contest.reveal()
    now = timezone.now()

    drafts.copy(contest.staff, slug="next", title="Next", closes_at=now + timedelta(1), now=now)
    work()

    contest.slug = "next"
    assert {file.name for file in contest.competition.files.all()} == names
    labels = (table[contest.target].fillna("") for table in (train, contest.released("train.csv")))
    assert sorted(next(labels)) == sorted(next(labels))


def test_teams_are_told_of_the_forms_that_they_may_send():
    contest = contest_of("coco")
    contest.join("student")

    page = browser(person("student")).get("/c/contest/data/").text

    assert "Or send COCO’s results JSON" in page
    assert "with their annotations" in page
