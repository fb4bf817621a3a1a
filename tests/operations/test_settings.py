"""Settings and deployment files, checked by the programs that read them."""

import json
import re
import socket
import subprocess
import sys

import psutil
import pytest
import requests
from django.core.exceptions import ImproperlyConfigured

from competition.config import environment
from competition.operations import addresses
from tests.live import ROOT, Server, wait_for
from tests.operations.forms import compose_file

HTTPS = {"SHAKEUP_PUBLIC_URL": "https://contest.example.edu"}
SECRETS = {"POSTGRES_PASSWORD": "for-the-database", "SHAKEUP_SECRET_KEY": "for-the-server"}


@pytest.mark.parametrize(
    ("variable", "value", "said"),
    [
        ("SHAKEUP_WORKER", "2", "Did you mean SHAKEUP_WORKERS?"),
        ("SHAKEUP_WORKERS", "many", "must be a whole number"),
        ("SHAKEUP_PUBLIC_URL", "contest.example.edu", "must look like"),
        ("SHAKEUP_SECRET_KEY", "secret", "at least 32"),
        ("SHAKEUP_S3_BUCKET", "files", "Set SHAKEUP_S3_VAULT_BUCKET"),
        ("SHAKEUP_SMTP_SECURITY", "ssl", "one of: starttls, tls, none"),
        ("SHAKEUP_OIDC_ISSUER", "http://localhost.example.edu", "must look like"),
        ("SHAKEUP_REDIS_URL", "redis://127.0.0.1", "Did you mean REDIS_URL?"),
        ("DATABASE_URL", "mysql://name:hunter2@127.0.0.1/shakeup", "postgres://"),
        ("REDIS_URL", "127.0.0.1:6379", "redis://"),
    ],
)
def test_a_mistaken_setting_is_named_and_not_quoted(monkeypatch, variable, value, said):
    monkeypatch.setenv(variable, value)

    with pytest.raises(ImproperlyConfigured, match=re.escape(said)) as refusal:
        environment.read()

    assert variable in str(refusal.value)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("variable", "value", "package", "extra"),
    [
        ("DATABASE_URL", "postgres://name:hunter2@127.0.0.1/shakeup", "psycopg", "postgres"),
        ("SHAKEUP_S3_BUCKET", "files", "storages", "s3"),
    ],
)
def test_a_missing_extra_is_named(monkeypatch, variable, value, package, extra):
    monkeypatch.setenv(variable, value)
    monkeypatch.setenv("SHAKEUP_S3_VAULT_BUCKET", "vault")
    monkeypatch.setitem(sys.modules, package, None)

    with pytest.raises(ImproperlyConfigured, match=re.escape(f'pip install ".[{extra}]"')):
        environment.read()


def test_a_blank_setting_is_unset(monkeypatch):
    monkeypatch.setenv("SHAKEUP_WORKERS", " ")
    monkeypatch.setenv("SHAKEUP_PUBLIC_URL", " https://contest.example.edu/ ")

    read = environment.read()

    assert (read.workers, read.public_url) == (2, "https://contest.example.edu/")


@pytest.mark.parametrize(
    ("variable", "value", "said"),
    [
        ("SHAKEUP_WORKERS", "many", "must be a whole number"),
        ("SHAKEUP_DATA_DIR", f"{__file__}/data", "Cannot use the data folder"),
    ],
)
@pytest.mark.processes
def test_a_mistaken_setting_stops_the_server_in_one_line(tmp_path, variable, value, said):
    server = Server(tmp_path, env={variable: value})

    done = subprocess.run(
        [*server.command, "check"], env=server.env, capture_output=True, text=True
    )

    assert done.returncode == 1
    [line] = done.stderr.splitlines()
    assert said in line


def test_every_setting_is_documented_with_its_default():
    table = re.findall(
        r"^\| `(\w+)` \| `?(.*?)`? ?\|", (ROOT / "docs/reference/settings.md").read_text(), re.M
    )

    fields = environment.Environment.model_fields
    defaults = {environment.variable_name(name): field.default for name, field in fields.items()}
    assert dict(table) == {name: "" if v is None else str(v) for name, v in defaults.items()}


@pytest.mark.processes
def test_the_deployment_checks_are_clean_under_https(tmp_path):
    said = Server(tmp_path, env=HTTPS).run("check", "--deploy", "--fail-level=WARNING")

    assert "no issues (0 silenced)" in said


@pytest.mark.processes
def test_behind_a_proxy_its_headers_decide_the_scheme(tmp_path):
    server = Server(tmp_path, env=HTTPS).with_tables()
    command = [*server.command, "web", f"--port={server.port}", "--web-processes=2"]

    forwarded = {"X-Forwarded-Proto": "https", "X-Forwarded-For": "192.0.2.1"}

    with subprocess.Popen(command, env=server.env) as web:
        try:
            wait_for(lambda: requests.get(f"{server.url}/healthz").ok)
            plain = requests.get(f"{server.url}/", allow_redirects=False)
            proxied = requests.get(f"{server.url}/accounts/login/", headers=forwarded)
            assert len(psutil.Process(web.pid).children()) == 2
        finally:
            web.terminate()

    assert plain.headers["Location"].startswith("https://")
    assert proxied.status_code == 200
    assert "Secure" in proxied.headers["Set-Cookie"]
    assert "Strict-Transport-Security" in proxied.headers
    assert web.returncode == 0


def test_a_server_on_every_address_knows_the_machines_names():
    with socket.socket() as everywhere, socket.create_server(("127.0.0.1", 0)) as loopback:
        # A socket that is not bound has the address 0.0.0.0, and listens to nobody.
        assert {socket.gethostname(), "127.0.0.1"} <= set(addresses.names(everywhere))
        assert addresses.names(loopback) == ["127.0.0.1"]


@pytest.mark.parametrize("missing", SECRETS)
@pytest.mark.processes
def test_the_compose_file_has_no_default_secret(tmp_path, missing):
    done = compose_file(tmp_path, {name: SECRETS[name] for name in SECRETS.keys() - {missing}})

    assert done.returncode
    assert missing in done.stderr


@pytest.mark.processes
def test_the_compose_file_opens_no_port_but_the_proxys(tmp_path):
    services = json.loads(compose_file(tmp_path, SECRETS).stdout)["services"]

    ports = [(name, port) for name in services for port in services[name].get("ports", [])]

    assert {name for name, port in ports if port.get("host_ip") != "127.0.0.1"} == {"caddy"}
    assert services["caddy"]["profiles"] == ["https"]


@pytest.mark.parametrize(("asked", "runners"), [({}, 0), ({"RUNNER_SERVICES": "2"}, 2)])
@pytest.mark.processes
def test_a_plain_compose_upgrade_reaches_every_running_service_of_ours(tmp_path, asked, runners):
    services = json.loads(compose_file(tmp_path, SECRETS | asked).stdout)["services"]

    assert {name for name in services if "profiles" in services[name]} == {"caddy", "tools"}
    assert services["runner"]["deploy"]["replicas"] == runners


@pytest.mark.processes
def test_compose_takes_several_web_services(tmp_path):
    several = {"WEB_SERVICES": "3", "WEB_PORTS": "8000-8002"}

    web = json.loads(compose_file(tmp_path, SECRETS | several).stdout)["services"]["web"]

    assert (web["deploy"]["replicas"], web["ports"][0]["published"]) == (3, "8000-8002")
