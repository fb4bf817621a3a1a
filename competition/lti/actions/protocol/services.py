"""A platform's services for one course: its members (NRPS) and its gradebook (AGS)."""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from typing import Any
from urllib.parse import urlsplit
from xml.sax.saxutils import unescape

from competition.courses.rules.list_file import MAX_STUDENTS
from competition.lti.actions.protocol import calls, keys
from competition.lti.actions.protocol.calls import Answer, Failed
from competition.lti.actions.protocol.messages import with_query
from competition.lti.rules import people
from competition.lti.rules.people import Person
from competition.lti.rules.results import Result
from competition.models.lti import Platform

READ_MEMBERS = "https://purl.imsglobal.org/spec/lti-nrps/scope/contextmembership.readonly"
MAKE_COLUMNS = "https://purl.imsglobal.org/spec/lti-ags/scope/lineitem"
SEND_SCORES = "https://purl.imsglobal.org/spec/lti-ags/scope/score"
READ_RESULTS = "https://purl.imsglobal.org/spec/lti-ags/scope/result.readonly"
SCOPES = [READ_MEMBERS, MAKE_COLUMNS, SEND_SCORES, READ_RESULTS]
MEMBERS = "application/vnd.ims.lti-nrps.v2.membershipcontainer+json"
LINE_ITEMS = "application/vnd.ims.lis.v2.lineitemcontainer+json"
LINE_ITEM = "application/vnd.ims.lis.v2.lineitem+json"
SCORE = "application/vnd.ims.lis.v1.score+json"
RESULTS = "application/vnd.ims.lis.v2.resultcontainer+json"
MAX_PAGES = 1000
READ_TRIES = 3
# The answers by which a platform says that it does not offer something to Shakeup.
NOT_OFFERED = (401, 403, 404, 405)


class NoAccess(Failed):
    """The platform gives no token, so no other call would work either."""


class ColumnDeleted(Failed):
    def __init__(self) -> None:
        super().__init__("This column was deleted on the platform. Send again to make a new one.")


class Services:
    """The client for one platform. Access tokens last as long as the object, and are not stored."""

    def __init__(self, platform: Platform) -> None:
        self.platform = platform
        self.allowed = calls.origins(self.platform)
        self.tokens: dict[str, str] = {}

    def _token(self, scope: str) -> str:
        client, url = self.platform.client_id, self.platform.token_url
        form = {
            "grant_type": "client_credentials",
            "client_assertion_type": "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
            "client_assertion": keys.sign({"iss": client, "sub": client, "aud": url}, seconds=300),
            "scope": scope,
        }
        try:
            answer = calls.call("POST", url, allowed=self.allowed, data=form).json(dict)
        except calls.Busy:
            raise
        except Failed as error:
            raise NoAccess(f"Shakeup was given no access. {error.detail}") from None
        if token := people.as_text(answer.get("access_token")):
            return token
        raise NoAccess("The platform's answer has no access token.")

    def require_access(self) -> None:
        """Get a token first, so that refusing all access is not taken for refusing one service."""
        if SEND_SCORES not in self.tokens:
            self.tokens[SEND_SCORES] = self._token(SEND_SCORES)

    def _call(
        self, method: str, url: str, scope: str, media_type: str, body: object = None
    ) -> Answer:
        had_token = scope in self.tokens
        if not had_token:
            self.tokens[scope] = self._token(scope)
        headers = {"Authorization": f"Bearer {self.tokens[scope]}"}
        if body:
            headers["Content-Type"] = media_type
        if media_type != SCORE:
            headers["Accept"] = media_type
        data = json.dumps(body) if body else None
        try:
            return calls.call(method, url, allowed=self.allowed, headers=headers, data=data)
        except Failed as error:
            if error.answer != 401 or not had_token:
                raise
        del self.tokens[scope]  # It may have expired.
        return self._call(method, url, scope, media_type, body)

    def _read(self, url: str, scope: str, media_type: str) -> Answer:
        """GET with retries, since one failed page would otherwise lose the whole list."""
        for _ in range(READ_TRIES - 1):
            try:
                return self._call("GET", url, scope, media_type)
            except calls.Busy as error:
                if error.pause or not error.answer:
                    raise
        return self._call("GET", url, scope, media_type)

    def _pages(self, first: str, scope: str, media_type: str) -> Iterator[Answer]:
        seen: set[str] = set()
        url: str | None = first
        while url:
            if url in seen or len(seen) == MAX_PAGES:
                raise Failed("The platform's pages do not come to an end.")
            seen.add(url)
            answer = self._read(url, scope, media_type)
            yield answer
            url = answer.next_page

    def members(self, url: str) -> list[Person]:
        """The course's complete list of members. Raises Failed rather than return a part."""
        if not url:
            raise Failed("The platform does not share its members. Turn that service on there.")
        found: dict[str, Person] = {}
        for page in self._pages(url, READ_MEMBERS, MEMBERS):
            listed = page.json(dict).get("members")
            if not isinstance(listed, list):
                raise Failed("A page of the platform's answer has no list of members.")
            for person in map(_member, listed):
                # Somebody in two sections may have left one of them.
                twin = found.get(person.subject, person)
                found[person.subject] = max(twin, person, key=lambda one: (one.active, one.role))
            if len(found) > MAX_STUDENTS:
                raise Failed(f"A course has at most {MAX_STUDENTS:,} members.")
        return list(found.values())

    def line_item_urls(self, line_items_url: str, name: str) -> list[str]:
        """The addresses of the columns with this `resourceId`, if the platform lists them."""
        found: list[str] = []
        first = line_items_url and with_query(line_items_url, resource_id=name)
        with _if_offered():
            for page in self._pages(first, MAKE_COLUMNS, LINE_ITEMS):
                items = (item for item in page.json(list) if isinstance(item, dict))
                found += [_address_of(item) for item in items if item.get("resourceId") == name]
        return found

    def make_line_item(self, line_items_url: str, wanted: dict[str, Any]) -> str:
        if not line_items_url:
            raise Failed(
                "The platform lets Shakeup make no column. Add the competition as an assignment "
                "there, and open it once."
            )
        made = self._call("POST", line_items_url, MAKE_COLUMNS, LINE_ITEM, wanted)
        return _address_of(made.json(dict))

    def line_item(self, url: str) -> dict[str, Any] | None:
        """The column, or None if the platform does not show it. It may still take scores."""
        with _if_offered():
            try:
                return self._read(url, MAKE_COLUMNS, LINE_ITEM).json(dict)
            except Failed as error:
                if error.answer == 404:
                    raise ColumnDeleted from None
                raise
        return None

    def change_line_item(self, url: str, whole: dict[str, Any]) -> None:
        self._call("PUT", url, MAKE_COLUMNS, LINE_ITEM, whole)

    def results(self, line_item_url: str) -> dict[str, Result] | None:
        """The grades that are not empty, by subject. None if the platform does not show them."""
        found = {}
        with _if_offered():
            # With a `limit`, Moodle writes links to the other pages that cannot be read.
            for page in self._pages(_sub_url(line_item_url, "results"), READ_RESULTS, RESULTS):
                for given in (given for given in page.json(list) if isinstance(given, dict)):
                    if (points := _number(given.get("resultScore"))) is not None:
                        possible = _number(given.get("resultMaximum")) or 1
                        found[people.as_text(given.get("userId"))] = Result(points, possible)
            return found
        return None

    def send_score(
        self, line_item_url: str, *, subject: str, points: float, possible: float, now: datetime
    ) -> None:
        score = {"scoreGiven": points, "scoreMaximum": possible, "gradingProgress": "FullyGraded"}
        self._post_score(line_item_url, subject, now, activityProgress="Completed", **score)

    def clear_score(self, line_item_url: str, *, subject: str, now: datetime) -> None:
        progress = {"activityProgress": "Initialized", "gradingProgress": "NotReady"}
        self._post_score(line_item_url, subject, now, **progress)

    def _post_score(self, line_item_url: str, subject: str, now: datetime, **score: object) -> None:
        score |= {
            "userId": subject,
            "timestamp": now.isoformat(timespec="milliseconds"),
            # Otherwise Canvas takes the score for a submission: late, and one attempt more.
            "https://canvas.instructure.com/lti/submission": {"new_submission": False},
        }
        self._call("POST", _sub_url(line_item_url, "scores"), SEND_SCORES, SCORE, score)


@contextmanager
def _if_offered() -> Iterator[None]:
    """Leave the block if the registration does not allow its call."""
    try:
        yield
    except Failed as error:
        refused = isinstance(error, NoAccess) or error.answer in NOT_OFFERED
        if isinstance(error, calls.Busy) or not refused:
            raise


def _sub_url(line_item_url: str, name: str) -> str:
    parts = urlsplit(line_item_url)  # Moodle's has a query string.
    return parts._replace(path=f"{parts.path.rstrip('/')}/{name}").geturl()


def _number(value: Any) -> float | None:
    with suppress(TypeError, ValueError, OverflowError):
        if math.isfinite(number := float(value)):
            return number
    return None


def maximum_of(line_item: dict[str, Any] | None) -> float | None:
    return _number(line_item.get("scoreMaximum")) if line_item else None


def _address_of(item: dict[str, Any]) -> str:
    if calls.origin(url := people.as_text(item.get("id"))):
        return url
    raise Failed("The platform gave its column no HTTPS address.")


def _member(given: object) -> Person:
    if not (isinstance(given, dict) and people.is_id(given.get("user_id"))):
        raise Failed("The platform lists a member without an id.")
    subject, quotes = given["user_id"], {"&quot;": '"', "&#039;": "'"}
    # Moodle escapes them for HTML here, though not in a launch.
    given = {k: unescape(v, quotes) if isinstance(v, str) else v for k, v in given.items()}
    return people.person_from_claims(
        given,
        subject=subject,
        roles=given.get("roles"),
        student_id=given.get("lis_person_sourcedid"),
        login=given.get("ext_user_username"),
    )
