import errno
from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from competition.models import Evaluation, Heartbeat, Status, User
from competition.site import health
from tests.world import browser, person, upload


@pytest.fixture
def administrator(db):
    return browser(User.objects.create(username="admin", is_superuser=True))


def beat(role, *, ago=0):
    seen_at = timezone.now() - timedelta(seconds=ago)
    Heartbeat.objects.create(role=role, host="here", pid=1, seen_at=seen_at)


def test_the_status_page_names_what_is_wrong(contest, administrator):
    contest.join("ada")
    waiting, lost = contest.send("ada"), contest.send("ada")
    now = timezone.now()
    Evaluation.objects.filter(submission=waiting).update(created_at=now - timedelta(minutes=10))
    failed = {"status": Status.FAILED, "due_at": None, "finished_at": now}
    Evaluation.objects.filter(submission=lost).update(**failed)
    for role in ("web", "live", "bulk"):
        beat(role)
    beat("sweeper", ago=600)

    found = health.measure(now=now)
    page = administrator.get("/admin/status/").text

    assert found.live == health.Queue("live", waiting=1, running=0, oldest_seconds=600)
    assert found.troubles[:2] == ["Sweeper: not running.", "Scoring is 600 seconds behind."]
    assert "Sweeper: not running." in page
    assert f"of submission {lost.pk}" in page


def test_a_nearly_full_disk_is_a_trouble(administrator, settings):
    for role in Heartbeat.Role:
        beat(role)
    settings.MAX_TABLE_BYTES = 1
    assert "Everything is running." in administrator.get("/admin/status/").text
    settings.MAX_TABLE_BYTES = 2**70
    assert "The disk is nearly full." in administrator.get("/admin/status/").text


def test_a_full_disk_fails_the_health_check_and_is_named(administrator, monkeypatch):
    assert browser().get("/healthz").status_code == 200
    monkeypatch.setattr(health, "FULL_BELOW_BYTES", 2**70)

    answer = browser().get("/healthz")

    assert (answer.status_code, answer.json()["detail"]) == (503, "The disk is full.")
    assert "The disk is full, so" in administrator.get("/admin/status/").text


def test_metrics_are_for_the_administrator_and_the_token(administrator, settings):
    def status(client, token):
        return client.get("/metrics", headers={"Authorization": f"Bearer {token}"}).status_code

    assert status(browser(), "") == 401
    settings.METRICS_TOKEN = "for-prometheus"
    assert [status(browser(), token) for token in ("for-prometheus", "é")] == [200, 401]
    assert status(browser(person("organizer", organizer=True)), "") == 403
    assert status(administrator, "") == 200


def test_prometheus_can_read_the_metrics(contest, administrator):
    contest.join("ada")
    contest.send("ada")
    beat("live")

    families = text_string_to_metric_families(administrator.get("/metrics").text)
    samples = {(s.name, *s.labels.values()): s.value for f in families for s in f.samples}

    assert samples["shakeup_queue_waiting", "live"] == 1
    assert samples["shakeup_processes", "live"] == 1
    assert samples["shakeup_processes", "sweeper"] == 0


def test_a_page_upload_to_a_full_disk_is_refused_and_costs_nothing(contest, monkeypatch):
    def full(handle):
        raise OSError(errno.ENOSPC, "No space left on device")

    contest.join("ada")
    ada = browser(person("ada"))
    ada.raise_request_exception = False
    file = upload(contest.predictions())
    monkeypatch.setattr("os.fsync", full)

    answer = ada.post(reverse("submissions", args=["contest"]), {"file": file})

    assert answer.status_code == 503
    assert "not confirmed" in answer.text
    assert not contest.seat("ada").team.submissions.exists()
