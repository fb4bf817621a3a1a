import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import polars as pl
import pytest
import requests
import shakeup
from shakeup import connection


@pytest.fixture(autouse=True)
def _short_pauses(monkeypatch):
    monkeypatch.setattr(connection, "RETRY_PAUSES", (0, 0, 0))


@contextmanager
def relay(target, mishaps, *, ranges=None):
    """Pass requests on to `target`, and spoil the first answers in the given ways."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            answer = requests.request(
                self.command, target + self.path, data=body, headers=dict(self.headers)
            )
            if ranges is not None:
                ranges.append(self.headers.get("Range"))
            mishap = mishaps.pop(0) if mishaps else None
            if mishap == "drop":
                return
            content = b"<html>" if isinstance(mishap, int) else answer.content
            self.send_response(mishap if isinstance(mishap, int) else answer.status_code)
            self.send_header("Content-Length", str(len(content)))
            self.send_header("Location", target + self.path)
            self.send_header("ETag", answer.headers.get("ETag", ""))
            self.end_headers()
            self.wfile.write(content[:10] if mishap == "cut" else content)

        do_GET = do_POST

    with HTTPServer(("127.0.0.1", 0), Handler) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{proxy.server_port}"
        finally:
            proxy.shutdown()


def test_frames_of_pandas_and_polars(course):
    client, frame = shakeup.Client(), course.perfect()
    for data in (frame, pl.from_pandas(frame), frame.set_index("id")["label"]):
        assert client.submit(course.slug, data, validation_score=0.5).public_score == 1
    with pytest.raises(shakeup.ShakeupError, match="not ndarray"):
        client.submit(course.slug, frame.to_numpy())
    assert course.history()[0]["validation_score"] == 0.5


def test_lost_answers_cost_no_second_attempt(course):
    student = course.student
    with relay(student.url, ["drop", 502, "cut"]) as url:
        result = shakeup.Client(url, student.token).submit(course.slug, course.perfect())

    assert (result.public_score, result.attempts_left) == (1, 2)
    assert [entry["id"] for entry in course.history()] == [result.id]


def test_after_the_last_retry_it_says_that_the_file_may_have_arrived(course):
    with (
        relay(course.student.url, ["drop"] * 4) as url,
        pytest.raises(shakeup.Unreachable, match="may have arrived"),
    ):
        shakeup.Client(url, course.student.token).submit(course.slug, course.perfect())


def test_a_broken_download_leaves_the_old_file(course):
    Path("test.csv").write_text("old")
    with relay(course.student.url, ["cut"] * 5) as url:
        client = shakeup.Client(url, course.student.token)
        with pytest.raises(shakeup.Unreachable):
            client.download(course.slug, ".", names=["test.csv"])
        assert [file.read_text() for file in Path().glob("test*")] == ["old"]

        client.download(course.slug, ".", names=["test.csv"])
    assert len(Path("test.csv").read_text().splitlines()) == 81


def test_a_download_keeps_a_file_that_was_edited(course, capsys):
    client, sample = shakeup.Client(), Path("sample_submission.csv")
    for work in ("first", "second", None):
        if work:
            sample.write_text(work)
        client.download(course.slug, ".", names=[sample.name])

    assert sample.read_text().startswith("id,")
    assert [file.read_text() for file in sorted(Path().glob("*.old*"))] == ["first", "second"]
    assert "is now sample_submission.old2.csv" in capsys.readouterr().err


def test_a_broken_download_goes_on_where_it_stopped(course):
    client = shakeup.Client()
    client.download(course.slug, "whole", names=["test.csv"])
    whole = Path("whole/test.csv").read_bytes()
    ranges = []
    with relay(course.student.url, ["cut"] * 3, ranges=ranges) as url:
        shakeup.Client(url, course.student.token).download(course.slug, ".", names=["test.csv"])

    assert Path("test.csv").read_bytes() == whole
    assert ranges[-2:] == ["bytes=20-", "bytes=30-"]


def test_a_redirect_is_not_followed(student):
    with relay(student.url, [307]) as url, pytest.raises(shakeup.Refused, match="307"):
        shakeup.Client(url, student.token).username()


def test_other_peoples_text_stays_text():
    row = shakeup.Row.read({"rank": 1, "team": "<b>007\x1b[2J", "score": 0.5, "entries": 1})
    table = shakeup.Table([row])

    assert "&lt;b&gt;007" in table._repr_html_()
    assert "<b>007 [2J" in repr(table)
