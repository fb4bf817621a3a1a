"""Ranges of stored files, from the disk and from a bucket."""

import pytest
from django.core.files.base import ContentFile
from django.urls import reverse

from competition.infra import files
from tests.world import Contest, api, browser, person

TRAIN = "/api/v1/competitions/contest/files/train.csv"


def assert_ranges_are_answered(client, address):
    whole = client.get(address)
    content, tag = whole.getvalue(), whole["ETag"]
    size = len(content)

    def ask(span, **headers):
        answer = client.get(address, headers={"Range": f"bytes={span}", **headers})
        body = answer.getvalue()
        assert int(answer["Content-Length"]) == len(body)
        return answer.status_code, answer.get("Content-Range"), body

    assert whole["Accept-Ranges"] == "bytes"
    assert ask("5-9") == (206, f"bytes 5-9/{size}", content[5:10])
    assert ask("-7") == (206, f"bytes {size - 7}-{size - 1}/{size}", content[-7:])
    rest = (206, f"bytes 20-{size - 1}/{size}", content[20:])
    assert ask("20-99999999") == ask("20-", If_Range=tag) == rest
    assert ask("20-", If_Range=whole["Last-Modified"]) == rest
    assert ask(f"{size}-") == (416, f"bytes */{size}", b"")
    everything = (200, None, content)
    assert ask("20-", If_Range='"another"') == ask("0-1,4-5") == ask("²-") == everything


def test_released_and_submitted_files_answer_ranges(contest):
    contest.join("ada")
    sent = contest.send("ada")
    page = reverse("download", args=["contest", "train.csv"])

    assert_ranges_are_answered(api(person("ada")), TRAIN)
    assert_ranges_are_answered(api(person("ada")), f"/api/v1/submissions/{sent.pk}/file")
    assert_ranges_are_answered(browser(person("ada")), page)


def test_the_rest_of_a_replaced_file_is_not_added_to_the_old_start(contest):
    client, path = api(person("organizer")), contest.competition.files.get(name="train.csv").path
    first = client.get(TRAIN)
    changed = first.getvalue()[::-1]
    files.store().save(path, ContentFile(changed))

    second = client.get(TRAIN, headers={"Range": "bytes=9-", "If-Range": first["ETag"]})

    assert (second.status_code, second.getvalue()) == (200, changed)


@pytest.mark.xdist_group("server")
def test_a_bucket_is_asked_for_the_range_alone(db, s3, settings):
    options = {
        "bucket_name": s3.BUCKETS[0],
        "endpoint_url": s3.url,
        "region_name": "us-east-1",
        "access_key": "web",
        "secret_key": s3.secrets["web"],
    }
    bucket = {"BACKEND": "competition.infra.storage_s3.BucketStorage", "OPTIONS": options}
    settings.STORAGES = settings.STORAGES | {"default": bucket}
    Contest()
    asked = []
    events = files.store().bucket.meta.client.meta.events
    events.register("before-parameter-build.s3.GetObject", lambda params, **_: asked.append(params))

    assert_ranges_are_answered(api(person("organizer")), TRAIN)

    assert asked[1]["Range"] == "bytes=5-9"
