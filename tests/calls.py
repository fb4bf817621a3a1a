"""Calls to the API inside the test's process."""

import json

from tests import world


class Calls:
    """One person's calls. A path is under the competition's, unless it starts with a slash."""

    def __init__(self, name, slug="contest", **person):
        self.user = world.person(name, **person)
        self.client = world.api(self.user)
        self.slug = slug

    def url(self, path):
        return (
            f"/api/v1{path}" if path.startswith("/") else f"/api/v1/competitions/{self.slug}/{path}"
        )

    def send(self, method, path, body=None, *, expect=200, **options):
        content = "" if body is None else json.dumps(body)
        response = self.client.generic(
            method, self.url(path), content, "application/json", **options
        )
        return _answer(response, expect)

    def form(self, path, *, expect=200, headers=None, **fields):
        return _answer(self.client.post(self.url(path), fields, headers=headers), expect)

    def get(self, path, **options):
        return self.send("GET", path, **options)

    def post(self, path, body=None, **options):
        return self.send("POST", path, body, **options)

    def submit(self, content, *, expect=202, **fields):
        return self.form("submissions/", file=world.upload(content), expect=expect, **fields)


def _answer(response, expect):
    content = response.getvalue()
    assert response.status_code == expect, content
    return json.loads(content) if response.get("Content-Type") == "application/json" else content
