"""The programs around the server, each started on loopback: proxy, Redis, storage and mail."""

import os
import re
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import requests
from aiosmtpd.controller import Controller
from allauth.account.models import EmailAddress
from botocore.exceptions import ClientError
from django.core.files.base import ContentFile

from competition.infra import outages
from competition.infra.storage_s3 import BucketStorage
from competition.models import User
from tests.live import ROOT, free_port, wait_for
from tests.services import Redis, Service, program
from tests.world import browser, person


class Caddy(Service):
    """The shipped configuration, in front of a port of its own."""

    def prepare(self):
        self.upstream = free_port()
        local = "{\n\tadmin off\n\tauto_https off\n\tdefault_bind 127.0.0.1\n"
        shipped = (ROOT / "deploy/Caddyfile").read_text().replace("15s", "10ms")
        (self.folder / "Caddyfile").write_text(local + shipped.removeprefix("{\n"))

    def command(self):
        variables = [
            f"SHAKEUP_PUBLIC_URL=http://127.0.0.1:{self.port}",
            f"UPSTREAM_PORT={self.upstream}",
            *(f"{name}={self.folder}" for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME")),
        ]
        return ["env", *variables, program("caddy"), "run", "--config", "Caddyfile"]


@pytest.mark.processes
def test_the_proxy_finds_the_server_and_logs_a_failure_without_its_secrets():
    with Caddy() as caddy:
        link = f"http://127.0.0.1:{caddy.port}/invite/SECRET/?next=/reset/SECRET/"
        headers = {"Referer": link, "Authorization": "Bearer SECRET", "X-CSRFToken": "SECRET"}
        assert requests.get(link, headers=headers).status_code == 502
        log = caddy.folder / "log"
        wait_for(lambda: '"status":502' in log.read_text(), "the error's line")

        assert "SECRET" not in log.read_text()
        with HTTPServer(("127.0.0.1", caddy.upstream), PlainBucket) as upstream:
            threading.Thread(target=upstream.handle_request, daemon=True).start()
            assert requests.put(link, data="passed on").ok
        assert upstream.body == b"passed on"


class SecureRedis(Redis):
    """With a certificate of its own making, for the address 127.0.0.1 alone."""

    def prepare(self):
        request = (
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert "
            "-subj /CN=redis -addext subjectAltName=IP:127.0.0.1"
        )
        command = [program("openssl"), *request.split()]
        subprocess.run(command, cwd=self.folder, check=True, capture_output=True)

    def command(self):
        tls = f"--tls-port {self.port} --tls-cert-file cert --tls-key-file key"
        return [*super().command(), "--port", "0", *tls.split(), "--tls-auth-clients", "no"]


CONNECT = """
import runpy, sys
from django.conf import settings
settings.configure()
for settings.REDIS_URL in sys.argv[1:]:
    app = runpy.run_module("competition.infra.celery")["app"]
    try:
        print(app.connection().channel().client.ping())
    except Exception as error:
        print(error)
"""


@pytest.mark.processes
def test_the_certificate_of_redis_is_checked():
    with SecureRedis() as redis:
        trusted = f"?ssl_ca_certs={redis.folder}/cert"
        urls = [
            f"rediss://127.0.0.1:{redis.port}/0",
            f"rediss://localhost:{redis.port}/0{trusted}",
            f"rediss://127.0.0.1:{redis.port}/0{trusted}",
        ]
        said = subprocess.check_output([sys.executable, "-c", CONNECT, *urls], cwd=ROOT, text=True)

    unknown, misnamed, right = said.splitlines()
    assert "certificate verify failed" in unknown
    assert "Hostname mismatch" in misnamed
    assert right == "True"


class PlainBucket(BaseHTTPRequestHandler):
    """Refuses Amazon's newer checksums, as other makers' storage does."""

    protocol_version = "HTTP/1.1"

    def do_PUT(self):
        self.server.body = self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(400 if "checksum" in str(self.headers).lower() else 200)
        self.send_header("Content-Length", "0")
        self.send_header("Connection", "close")
        self.end_headers()


@contextmanager
def served(handler):
    with HTTPServer(("127.0.0.1", 0), handler) as bucket:
        threading.Thread(target=bucket.serve_forever, args=[0.01], daemon=True).start()
        address = f"http://127.0.0.1:{bucket.server_port}"
        keys = {"region_name": "us-east-1", "access_key": "web", "secret_key": "secret"}
        try:
            yield bucket, BucketStorage(bucket_name="files", endpoint_url=address, **keys)
        finally:
            bucket.shutdown()


def test_another_makers_storage_gets_no_checksum_that_it_would_refuse():
    with served(PlainBucket) as (bucket, storage):
        storage.save("train.csv", ContentFile(b"id,label\n"))

    assert bucket.body == b"id,label\n"


class UnlistedBucket(BaseHTTPRequestHandler):
    """Amazon's answers to a key without s3:ListBucket, which has only the server's `rights`."""

    def do_HEAD(self):
        objects, status = self.server.objects, 200
        if self.command not in self.server.rights:
            status = 403
        elif self.command == "PUT":
            objects.add(self.path)
        elif self.command == "DELETE":
            objects.discard(self.path)
        elif self.path not in objects:
            status = 403
        self.send_response(status)
        self.send_header("Content-Length", "0")
        self.end_headers()

    do_PUT = do_DELETE = do_HEAD


def test_a_missing_object_is_no_outage_where_the_bucket_cannot_be_listed():
    with served(UnlistedBucket) as (bucket, storage):
        bucket.objects, bucket.rights = {"/files/kept"}, {"HEAD", "PUT", "DELETE"}

        assert (storage.exists("kept"), storage.exists("gone")) == (True, False)
        with pytest.raises(FileNotFoundError):
            storage.open("gone")

    assert bucket.objects == {"/files/kept"}


@pytest.mark.parametrize("rights", [set(), {"PUT", "DELETE"}], ids=["expired", "cannot read"])
def test_a_key_that_reads_nothing_loses_no_file(rights):
    with served(UnlistedBucket) as (bucket, storage):
        bucket.objects, bucket.rights = {"/files/kept"}, rights

        with pytest.raises(ClientError) as raised:
            storage.open("kept")

    assert outages.is_outage(raised.value)


class SpamFilter:
    strict = True

    async def handle_DATA(self, server, session, envelope):
        return "554 Listed: https://contest.example.edu/key/SECRET/" if self.strict else "250 OK"


def test_refused_mail_is_named_to_the_administrator_until_it_works(db, settings, caplog):
    server = Controller(SpamFilter(), hostname="127.0.0.1", port=free_port())
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = server.hostname, server.port
    EmailAddress.objects.create(user=person("student"), email="student@example.edu")
    admin = browser(User.objects.create(username="admin", is_superuser=True))

    def ask():
        page = browser().post("/accounts/password/reset/", {"email": "student@example.edu"})
        return page, admin.get("/admin/status/").text

    assert "Connection refused" in ask()[1]
    server.start()
    try:
        page, status = ask()
        server.handler.strict = False
        assert "Mail failed" not in ask()[1]
    finally:
        server.stop()

    assert (page.status_code, "The mail could not be sent" in page.text) == (502, True)
    for told in (status, caplog.text):
        assert "554" in told
        assert "SECRET" not in told


def printed_settings():
    """The lines that the manual tells an operator to put in a file of settings."""
    manual = "".join(path.read_text() for path in (ROOT / "docs").rglob("*.md"))
    return re.findall(r"^(?:SHAKEUP|AWS)_\w+=.*", manual, re.M)


def test_the_manuals_settings_read_the_same_in_systemd_compose_and_a_shell():
    assert printed_settings()
    for line in printed_settings():
        assert re.fullmatch(r"\w+=('[^']*'|[\w:/.@-]+)", line), line


@pytest.mark.processes
def test_commands_beside_the_service_get_its_settings(tmp_path):
    (tmp_path / "shakeup.env").write_text("# Mail\nSHAKEUP_SMTP_PASSWORD='a $word # and more'\n")
    (tmp_path / "runuser").write_text('#!/bin/sh\necho "$@"\nenv\n')
    (tmp_path / "runuser").chmod(0o755)
    script = (ROOT / "deploy/shakeup-run").read_text().replace("/etc/", f"{tmp_path}/")
    unit = (ROOT / "deploy/shakeup.service").read_text()

    command, *variables = subprocess.check_output(
        ["sh", "-c", script, "shakeup-run", "backup", "/backups/monday"],
        env={"PATH": f"{tmp_path}:{os.defpath}"},
        text=True,
    ).splitlines()

    assert command == "-u shakeup -- /opt/shakeup/bin/shakeup-server backup /backups/monday"
    assert "SHAKEUP_SMTP_PASSWORD=a $word # and more" in variables
    assert re.search(r"SHAKEUP_DATA_DIR=.*", unit)[0] in variables
