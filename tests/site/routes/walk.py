"""Asking every route as every role, on a competition in which everything has happened."""

import copy
import io
import json
import random
import zipfile
from dataclasses import dataclass
from unittest.mock import patch
from urllib.parse import urlsplit

from django.core.cache import cache
from django.db import transaction
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart
from django.urls import URLResolver, get_resolver, resolve, reverse
from django.utils import timezone

from competition.accounts.actions import accounts, passwords
from competition.core.actions import (
    announcing,
    attachments,
    drafts,
    lifecycle,
    repairs,
    submissions,
    teams,
)
from competition.courses.actions import courses, roster, staff
from competition.grading.actions import scheme_edits, waivers
from competition.grading.rules.schemes import BoardChoice, Kind, Scheme, SchemePart
from competition.hand_ins.actions import hand_ins
from competition.models import Role
from scoring.metrics import Params
from tests.lti.visits import link_quietly
from tests.site.routes import table as who
from tests.world import Contest, api, browser, person, table, upload, work

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")


@dataclass(frozen=True)
class Route:
    name: str
    arguments: tuple[str, ...]
    methods: tuple[str, ...]
    # django-allauth's pages are walked for the seal. Who may use them is allauth's own matter.
    borrowed: bool

    def key(self, method):
        """A call is allowed by method, and a page as a whole."""
        return self.name, method if self.name.startswith("api:") else "any"

    def admits(self, method):
        return who.allowed(*self.key(method))


def routes(patterns=None, namespace="", arguments=()):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        inner = (*arguments, *pattern.pattern.regex.groupindex)
        if isinstance(pattern, URLResolver):
            prefix = f"{pattern.namespace}:" if pattern.namespace else namespace
            yield from routes(pattern.url_patterns, prefix, inner)
            continue
        view = getattr(pattern.callback, "cls", None)
        methods = [m for m in METHODS if hasattr(view, m.lower())] if view else METHODS[:2]
        if pattern.name == "kaggle_upload":
            methods = ["PUT"]
        borrowed = str(pattern.pattern).startswith("social/") or "allauth" in pattern.lookup_str
        if pattern.name or not borrowed:
            yield Route(f"{namespace}{pattern.name}", inner, tuple(methods), borrowed)


@dataclass(frozen=True)
class Answer:
    status: int
    headers: dict
    body: object

    @property
    def refused(self):
        to_sign_in = self.headers.get("Location", "").startswith("/accounts/login/")
        # Kaggle's protocol has one status for every refusal.
        by_kaggle = self.status == 400 and self.body.startswith(b'{"code":')
        return self.status in (401, 403, 404) or to_sign_in or by_kaggle


def _answer(response):
    body = response.getvalue()
    if zipfile.is_zipfile(io.BytesIO(body)):
        with zipfile.ZipFile(io.BytesIO(body)) as packed:
            body = {name: packed.read(name) for name in packed.namelist()}
    return Answer(response.status_code, dict(response.headers), body)


class Scene:
    """A launched competition with its people. `play` makes things happen in it."""

    def __init__(self, **settings):
        token, password = accounts.setup_token(), "a long enough phrase"
        self.setup_token = token
        accounts.create_administrator(token, username=who.ADMINISTRATOR, password=password)
        Contest("other", organizer=who.COLLEAGUE)
        # The course has the competition's short name, so one `slug` serves both.
        courses.create(person(who.ORGANIZER, organizer=True), slug="contest", title="A course")
        settings["course"] = "contest"
        self.contest = Contest(hold_reveal=True, max_team_size=2, daily_limit=20, **settings)
        self.platform = link_quietly(self.contest.competition.course)
        self.contest.join(who.PARTICIPANT, who.RIVAL)
        invitation = staff.invite(self.contest.staff, Role.ASSISTANT)
        staff.accept(person(who.ASSISTANT), invitation.token, now=timezone.now())
        self.guesses = [
            self.contest.predictions(public_wrong=public, private_wrong=private)
            for public, private in ((12, 1), (11, 9), (3, 6), (3, 2))
        ]

    def play(self):
        contest, now = self.contest, timezone.now()
        boss, own = contest.staff, contest.seat(who.PARTICIPANT)
        sent = [
            contest.submit(who.PARTICIPANT, guess, validation_score=0.8) for guess in self.guesses
        ]
        contest.submit(who.PARTICIPANT, "id,label\n1,2\n")
        contest.submit(who.RIVAL, self.guesses[2])
        contest.submit(who.ORGANIZER, self.guesses[1], baseline="Reference")
        submissions.select_finals(own, [sent[1].id], now=now)
        repairs.rescore(boss, metric="f1", params=Params(), labels=None, reason="A better fit")
        work()  # A scheme that is saved before the new metric is in force would give no points.
        attachments.attach(boss, [upload("Read me.", "notes.txt")])
        roster.apply(
            boss, roster.read_class_list(boss, upload("Name,Email\nStudent One,one@example.edu\n"))
        )
        lifecycle.edit(boss, roster_only=False, hand_in_files="file.csv", show_points=True, now=now)
        line = SchemePart(Kind.LINEAR, points=5, zero_score=0, full_score=1, board=BoardChoice.MEAN)
        report = SchemePart(Kind.MARKED, name="Report", points=3)
        scheme_edits.save_scheme(boss, Scheme((line, SchemePart(Kind.RANK, points=2), report)))
        waivers.waive(boss, "unmatched", student=f"user-{own.user.pk}", reason="A guest")
        (handed_in,) = hand_ins.hand_in(
            contest.seat(who.PARTICIPANT), [upload("A report")], now=now
        )
        listed = contest.competition.course.roster.get()
        invitation = staff.invite(boss, Role.ASSISTANT)
        self.values = {
            "slug": contest.slug,
            **{"platform_id": self.platform.pk, "nonce": "x", "checkpoint": 0},
            "code": contest.competition.join_code,
            "team_id": own.team.pk,
            "user_id": own.user.pk,
            "submission_id": sent[2].id,
            "hand_in_id": handed_in.pk,
            "entry_id": listed.pk,
            "student_key": f"user-{own.user.pk}",
            "check_id": submissions.check(own, upload(self.guesses[0]), now=now).pk,
            "token_id": accounts.create_token(own.user, name="Laptop")[0].pk,
            "upload_id": drafts.upload_table(boss.user, upload(table())).pk,
            "announcement_id": announcing.announce(boss, "Hello").pk,
            "invitation_id": teams.invite(contest.seat(who.RIVAL), own.team.name, now=now).pk,
            **dict.fromkeys(["key", "uidb36", "provider_id", "method"], "x"),
        }
        released = [file.name for file in contest.competition.files.all()]
        gradebooks = ["gradebook.csv", "gradebook.xlsx", "gradebook-canvas.csv"]
        self.own_values = {
            "setup": [{"token": self.setup_token}],
            "reset_password": [{"token": passwords.token_from_staff(boss, own.user.pk)}],
            "join_staff": [{"token": invitation.token}],
            "invitation": [{"token": listed.token}],
            """revoke_staff_link api:staff_invitation
            course_revoke_staff_link api:course_staff_invitation""": [
                {"invitation_id": invitation.pk}
            ],
            "remove_staff api:staff_member course_remove_staff api:course_staff_member": [
                {"user_id": person(who.ASSISTANT).pk}
            ],
            "download api:file": [{"name": name} for name in (*released, "solution.csv")],
            "api:attachment": [{"name": "notes.txt"}],
            "api:release_attachment": [{"name": "notes.txt"}],
            "export_gradebook export_course_gradebook": [
                {"name": name} for name in (*gradebooks, "gradebook-moodle.csv")
            ],
            "debrief_file api:debrief_file": [{"name": "shake-up.csv"}],
        }
        work()
        assert any(row.line["points"] for row in contest.competition.stored_points.all())
        people = {name: person(name) for name in sorted(who.SIGNED_IN)}
        self.browsers = {who.ANONYMOUS: browser(), **{n: browser(p) for n, p in people.items()}}
        self.callers = {who.ANONYMOUS: browser(), **{n: api(p) for n, p in people.items()}}
        self._start_kaggle_transfers()

    def _start_kaggle_transfers(self):
        own, self.file = self.callers[who.PARTICIPANT], self.guesses[3].to_csv(index=False)
        self.call = {
            "competitionName": self.contest.slug,
            "fileName": "test.csv",
            "ref": self.values["submission_id"],
            "contentLength": len(self.file),
        }
        download, started = (
            own.post(reverse(f"api:kaggle_{name}"), self.call, "application/json")
            for name in ("DownloadDataFile", "StartSubmissionUpload")
        )
        ticket = self.call["blobFileTokens"] = started.json()["token"]
        assert browser().put(started.json()["createUrl"], self.file).status_code == 201
        self.own_values["api:kaggle_upload"] = [{"ticket": ticket}]
        self.own_values["api:kaggle_file"] = [resolve(urlsplit(download.url).path).kwargs]

    def addresses(self, route):
        own = [values for names, values in self.own_values.items() if route.name in names.split()]
        for values in own[0] if own else [{}]:
            known = {**self.values, **values}
            yield reverse(route.name, kwargs={name: known[name] for name in route.arguments})

    def body(self, route):
        """What makes a write go further than its first complaint, and its content type."""
        if route.name == "api:kaggle_upload":
            return self.file, "text/csv"
        if route.name.startswith("api:kaggle_"):
            return json.dumps(self.call), "application/json"
        fields = {
            "submissions api:submissions api:checks": {"file": upload(self.file)},
            "hand_in team_hand_ins api:hand_in api:put_in": {"files": upload(self.file)},
            "api:announcements": {"text": "Hello"},
            "api:join": {"code": self.values["code"]},
            "api:withdraw api:disqualify api:reinstate": {"reason": "A reason"},
            "api:release_attachment": {"reason": "A reason"},
            "waive api:waive": {"code": "not_joined", "reason": "A reason"},
            "api:grading": {"kind": "rank", "points": 1},
        }
        own = next((data for names, data in fields.items() if route.name in names.split()), {})
        return encode_multipart(BOUNDARY, own), MULTIPART_CONTENT

    def walk(self, methods=METHODS, *, named=""):
        """Each answer by route, method, address and role. What a request changes is undone."""
        answers = {}
        for route in (route for route in routes() if named in route.name):
            clients = self.callers if route.name.startswith("api:") else self.browsers
            for address in self.addresses(route):
                for method in (m for m in route.methods if m in methods):
                    for role in sorted(who.EVERYBODY):
                        response = self.ask(clients[role], method, address, route)
                        answers[route, method, address, role] = response
        return answers

    def ask(self, client, method, address, route):
        cache.clear()
        cookies = copy.deepcopy(client.cookies)
        body = () if method == "GET" else self.body(route)
        if method == "DELETE" and route.name in ("api:competition", "api:course"):
            address += f"?confirm={self.contest.slug}"
        # The same tokens for the same request, so that answers match to the byte.
        tokens = random.Random(f"{method} {address} {cookies}").randbytes
        with transaction.atomic(), patch.object(random, "_urandom", tokens):
            answer = _answer(client.generic(method, address, *body))
            transaction.set_rollback(True)
        client.cookies = cookies
        return answer
