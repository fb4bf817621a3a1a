import logging

import pytest
from django.db import OperationalError
from django.urls import reverse

from competition.core.jobs import predictions
from competition.operations.logs import Formatter
from tests.world import browser

SECRET = "s3cret-0.987654"


@pytest.fixture
def log(caplog):
    caplog.handler.setFormatter(Formatter())
    return caplog


def fail(*arguments, **options):
    try:
        raise KeyError(SECRET)
    except KeyError as error:
        raise ValueError(f"could not convert {SECRET}") from error


def test_a_failed_request_is_logged_without_the_token_in_its_address(db, log, monkeypatch):
    monkeypatch.setattr("competition.accounts.actions.accounts.setup_token", fail)
    client = browser()
    client.raise_request_exception = False

    assert client.get(reverse("setup", args=["s3cret"])).status_code == 500

    assert "Internal Server Error: /setup/… (setup)" in log.text
    assert "s3cret" not in log.text


def test_the_web_server_logs_no_whole_address(log):
    logging.getLogger("waitress").error("Exception while serving /invitation/%s/", SECRET)

    assert "while serving /invitation/…" in log.text
    assert SECRET not in log.text


def test_a_worker_logs_the_kind_and_place_of_an_error_and_not_its_text(contest, log, monkeypatch):
    contest.join("ada")
    monkeypatch.setattr(predictions, "read", fail)

    assert contest.submit("ada").status == "failed"

    assert "in fail" in log.text
    assert "KeyError\nThat led to" in log.text
    assert SECRET not in log.text


def test_the_cause_of_an_outage_is_kept(log):
    error = OperationalError(f"connection refused\nDETAIL: {SECRET}")
    logging.getLogger("competition").error("Oh.", exc_info=error)

    assert log.text.strip().endswith("OperationalError: connection refused")
