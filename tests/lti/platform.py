"""A platform on loopback. Open edX's classes make its launches and check all that Shakeup signs.

The HTTP around them is ours, and is as strict as Canvas and Moodle are together. Its gradebook
behaves as Moodle 4.5's does, unless `is_canvas` is set.
"""

import json
import threading
import time
from datetime import datetime
from functools import cache
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

import jwt

from competition.models.lti import new_private_key
from tests.lti.open_edx import consumer_class

CLAIM = "https://purl.imsglobal.org/spec/lti/claim/"
ROLE = "http://purl.imsglobal.org/vocab/lis/v2/membership"
LEARNER, INSTRUCTOR = f"{ROLE}#Learner", f"{ROLE}#Instructor"
TEST_USER = "http://purl.imsglobal.org/vocab/lti/system/person#TestUser"
LINE_ITEM = "application/vnd.ims.lis.v2.lineitem+json"
SCOPES = {
    "members": "https://purl.imsglobal.org/spec/lti-nrps/scope/contextmembership.readonly",
    "items": "https://purl.imsglobal.org/spec/lti-ags/scope/lineitem",
    "lineitem": "https://purl.imsglobal.org/spec/lti-ags/scope/lineitem",
    "scores": "https://purl.imsglobal.org/spec/lti-ags/scope/score",
    "results": "https://purl.imsglobal.org/spec/lti-ags/scope/result.readonly",
}


@cache
def private_key(name="first"):
    return new_private_key()


@cache
def key_handler(name):
    arguments = ["", "", "", "", "", private_key(name), name, []]
    return consumer_class()(*arguments).key_handler


def member(n, **more):
    told = {"name": f"student{n}", "email": f"student{n}@example.edu", "status": "Active"}
    return {"user_id": f"s{n}", "roles": [LEARNER], **told, **more}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        parts = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        request = SimpleNamespace(
            method=self.command,
            path=parts.path,
            query=dict(parse_qsl(parts.query)),
            headers=self.headers,
            body=body,
        )
        status, content, headers = (*self.server.platform.answer(request), {})[:3]
        is_page = isinstance(content, str)
        self.send_response(*status if isinstance(status, tuple) else [status])
        self.send_header("Content-Type", "text/html" if is_page else "application/json")
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write((content if is_page else json.dumps(content)).encode())

    do_POST = do_PUT = do_GET

    def log_message(self, *arguments):
        pass


class Platform:
    """`interfere` may answer a request in the platform's place."""

    def __init__(self, tool="http://testserver"):
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self.server.platform, self.server.handle_error = self, lambda *arguments: None
        self.url, self.tool = f"http://localhost:{self.server.server_port}", tool
        self.key, self.tool_keys, self.numbers = "first", None, count(1)
        self.members, self.items, self.scores, self.stamps = [], {}, {}, {}
        self.requests, self.launches, self.picked, self.registered = [], {}, [], None
        self.interfere = lambda request: None
        self.is_canvas, self.refused_scopes = False, set()
        # Staff who have launched and are not in `members` are listed too, with these roles.
        self.staff = {}
        # Columns' addresses, or pairs of one and a subject.
        self.locked, self.overridden = set(), set()
        # Canvas shows a result as it was sent, whatever the gradebook has made of it.
        self.as_sent = {}

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *error):
        self.server.shutdown()
        self.server.server_close()

    def consumer(self):
        launch = f"{self.tool}/lti/launch/"
        names = self.url, f"{self.tool}/lti/login/", launch, "client", "1", None, None, [launch]
        consumer = consumer_class()(*names, tool_keyset_url=f"{self.tool}/lti/jwks/")
        consumer.key_handler = key_handler(self.key)
        if self.tool_keys:  # For a tool that listens nowhere.
            consumer.tool_jwt.keyset_url = None
            consumer.tool_jwt.public_key = jwt.PyJWK(self.tool_keys["keys"][0])
        consumer.enable_deep_linking(f"{launch}?pick=1", f"{self.url}/picked")
        return consumer

    def login_url(self, who, *, role="student", pick=False, item=None, claims=None, **told):
        consumer = self.consumer()
        told = {"full_name": who, "email_address": f"{who}@example.edu", **told}
        consumer.set_user_data(who.replace("student", "s"), role, **told)
        consumer.set_context_claim("course-1", context_title="Machine Learning 机器学习")
        consumer.set_resource_link_claim("link-1")
        consumer.enable_nrps(f"{self.url}/members")
        consumer.enable_ags(f"{self.url}/items?type_id=7", item, True)
        product = {"product_family_code": "canvas" if self.is_canvas else "moodle"}
        consumer.lti_claim_context[f"{CLAIM}tool_platform"] = product
        consumer.set_extra_claim(claims or {})
        held = (claims or {}).get(f"{CLAIM}roles", [LEARNER if role == "student" else INSTRUCTOR])
        if LEARNER not in held:
            self.staff[who] = held
        kind = "LtiDeepLinkingRequest" if pick else "LtiResourceLinkRequest"
        launch = SimpleNamespace(user_id=who, external_user_id=None, message_type=kind)
        url = consumer.prepare_preflight_url(launch)
        self.launches[dict(parse_qsl(urlsplit(url).query))["lti_message_hint"]] = consumer
        return url

    def authorize(self, query):
        """As on Canvas, a hint works once."""
        return self.launches.pop(query["lti_message_hint"]).generate_launch_request(query)

    def add_item(self, item):
        url = f"{self.url}/items/{next(self.numbers)}/lineitem?type_id=7"
        self.items[url] = {**item, "id": url}
        return url

    def column(self, name):
        [url] = (url for url, item in self.items.items() if item["resourceId"] == name)
        return url

    def grades(self, name):
        return self.grades_at(self.column(name))

    def grades_at(self, url):
        return {who: points for (at, who), points in list(self.scores.items()) if at == url}

    def edit(self, name, who, points, *, overridden=False):
        """As a teacher there. In an activity's column, Moodle marks the grade as `overridden`."""
        key = self.column(name), who
        self.scores[key] = points
        if points is None:
            del self.scores[key]
        self.as_sent.pop(key, None)
        if overridden:
            self.overridden.add(key)

    def answer(self, request):
        self.requests.append(request)
        if "python" in request.headers.get("User-Agent", "python").lower():
            return 403, {"errors": "No user agent"}
        if answer := self.interfere(request):
            return answer
        name = request.path.rpartition("/")[2]
        if name in SCOPES:
            token = request.headers["Authorization"].removeprefix("Bearer ")
            if not self.consumer().check_token(token, [SCOPES[name]]):
                return 401, {}
        return getattr(self, f"_{name}", lambda request: (404, {}))(request)

    def _course(self, request):
        return 200, f'<iframe src="{escape(request.query["frame"])}" width=700 height=450></iframe>'

    def _auth(self, request):
        fields = self.authorize(request.query).items()
        inputs = "".join(f'<input type=hidden name={k} value="{escape(v)}">' for k, v in fields)
        form = f'<form method=post action="{request.query["redirect_uri"]}">{inputs}</form>'
        return 200, f"{form}<script>document.forms[0].submit()</script>"

    def _picked(self, request):
        token = dict(parse_qsl(request.body))["JWT"]
        self.picked += self.consumer().check_and_decode_deep_linking_token(token)
        return 200, "<p>Assignment made</p>"

    def _jwks(self, request):
        return 200, self.consumer().get_public_keyset()

    def _token(self, request):
        form = dict(parse_qsl(request.body))
        claims = jwt.decode(form["client_assertion"], options={"verify_signature": False})
        named = claims["iss"], claims["sub"], claims["aud"]
        if named != ("client", "client", f"{self.url}/token") or "jti" not in claims:
            return 400, {"error": "invalid_client"}
        if form["scope"] in self.refused_scopes:
            return 400, {"error": "invalid_scope"}
        return 200, self.consumer().access_token(form)

    def _configuration(self, request):
        if request.headers["Authorization"] != "Bearer once":
            return 401, {}
        names = {"authorization": "auth", "token": "token", "registration": "register"}
        urls = {f"{kind}_endpoint": f"{self.url}/{path}" for kind, path in names.items()}
        return 200, {"issuer": self.url, "jwks_uri": f"{self.url}/jwks", **urls}

    def _register(self, request):
        self.registered = json.loads(request.body)
        tool = {"https://purl.imsglobal.org/spec/lti-tool-configuration": {"deployment_id": 1}}
        return 200, {"client_id": "client", **tool}

    def _members(self, request):
        if request.headers["Accept"] != "application/vnd.ims.lti-nrps.v2.membershipcontainer+json":
            return 406, {}
        known = {one["user_id"] for one in self.members}
        staff = [{"user_id": who, "roles": held} for who, held in self.staff.items()]
        listed = self.members + [one for one in staff if one["user_id"] not in known]
        page, headers = self._page(request, listed, f"{self.url}/members?")
        return 200, {"members": page}, headers

    def _page(self, request, rows, url):
        page, size = int(request.query.get("page", 1)), 2 if len(rows) < 50 else 50
        pages = {"current": page, "next": page + 1, "first": 1}
        if page * size >= len(rows):
            del pages["next"]
        links = ",".join(f'<{url}page={n}>; rel="{rel}"' for rel, n in pages.items())
        return rows[(page - 1) * size : page * size], {"Link": links}

    def _items(self, request):
        if request.query.get("type_id") != "7":
            return 400, {}
        if request.method == "GET":
            return 200, list(self.items.values())
        if request.headers["Content-Type"] != LINE_ITEM:
            return 415, {}
        return 201, self.items[self.add_item(json.loads(request.body))]

    def _lineitem(self, request):
        url = f"{self.url}{request.path}?type_id={request.query['type_id']}"
        if url not in self.items:
            return 404, {}
        if request.headers["Content-Type" if request.body else "Accept"] != LINE_ITEM:
            return 415, {}
        if request.method == "PUT":  # Moodle demands these two, and erases what is left out.
            item = json.loads(request.body)
            if not item.keys() >= {"label", "scoreMaximum"}:
                return 400, {}
            old, self.items[url] = self.items[url]["scoreMaximum"], {**item, "id": url}
            if item["scoreMaximum"] != old and not self.is_canvas:
                self._rescale(url, item["scoreMaximum"] / old)
        return 200, self.items[url]

    def _rescale(self, url, scale):
        """Moodle takes an empty grade for 0, also that of a suspended student."""
        learners = {one["user_id"] for one in self.members if LEARNER in one["roles"]}
        for key in {(url, who) for who in learners | self.grades_at(url).keys()}:
            if not ({url, key} & self.locked or key in self.overridden):
                self.scores[key] = round(self.scores.get(key, 0) * scale, 5)
                self.stamps[key] = int(time.time())

    def _results(self, request):
        path = request.path.removesuffix("/results")
        url = f"{self.url}{path}?type_id={request.query['type_id']}"
        if url not in self.items:
            return 404, {}
        if request.headers["Accept"] != "application/vnd.ims.lis.v2.resultcontainer+json":
            return 400, {}
        maximum = self.items[url]["scoreMaximum"]
        rows = [
            {"userId": who, "resultScore": points, "resultMaximum": maximum}
            | self.as_sent.get((url, who), {})
            for who, points in self.grades_at(url).items()
        ]
        return 200, *self._page(request, rows, f"{self.url}{request.path}?type_id=7&")

    def _scores(self, request):
        url = f"{self.url}{request.path.removesuffix('/scores')}?type_id={request.query['type_id']}"
        score = json.loads(request.body)
        key, second = (url, score["userId"]), datetime.fromisoformat(score["timestamp"]).timestamp()
        clears = "scoreGiven" not in score
        if url not in self.items:
            return 404, {}
        if request.headers["Content-Type"] != "application/vnd.ims.lis.v1.score+json":
            return 415, {}
        if not clears and (score["gradingProgress"] != "FullyGraded" or not score["scoreMaximum"]):
            return 422, {}
        if score["userId"] in self.staff:
            return (400, f"Incorrect score received{request.body}"), []
        if self.stamps.get(key, 0) >= int(second):
            return (409, "Refusing score with an earlier timestamp"), []
        if {url, key} & self.locked:
            return 500, []
        if key in self.overridden:
            return 200, []
        self.stamps[key] = int(second)
        if clears:
            self.scores.pop(key, None)
            return 200, []
        maximum = self.items[url]["scoreMaximum"]
        points = score["scoreGiven"] * (maximum / score["scoreMaximum"])
        self.scores[key] = points if self.is_canvas else round(min(max(points, 0), maximum), 5)
        if self.is_canvas:
            told = {"resultScore": score["scoreGiven"], "resultMaximum": score["scoreMaximum"]}
            self.as_sent[key] = told
        return 200, []
