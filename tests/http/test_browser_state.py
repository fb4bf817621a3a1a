"""Calls go without a browser's session."""

import pytest
from django.test import Client

from tests.calls import Calls


def test_a_session_neither_signs_a_call_in_nor_is_touched_by_it(contest, django_assert_num_queries):
    client = Client()
    client.force_login(contest.join("ann").user)

    with django_assert_num_queries(0):
        response = client.get("/api/v1/competitions/contest/")

    assert (response.status_code, response.cookies) == (401, {})
    assert client.get("/c/contest/").status_code == 200
    assert Calls("ann").get("")["role"] == "participant"


@pytest.mark.parametrize("headers", [{}, {"HX-Request": "true"}])
def test_the_apis_page_is_shown_and_takes_no_form(headers):
    client = Client(enforce_csrf_checks=True, headers=headers)

    assert client.get("/api/v1/docs/").status_code == 200
    assert client.post("/api/v1/docs/").status_code == 403
