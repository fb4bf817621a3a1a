"""A database opens no account without the secret key, and the key can be changed or lost."""

import hashlib
import json
import re
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing

import pytest
import requests
from allauth.mfa.models import Authenticator
from allauth.mfa.recovery_codes.internal.auth import RecoveryCodes
from allauth.mfa.totp.internal.auth import TOTP, format_hotp_value, generate_totp_secret, hotp_value
from django.contrib.sessions.backends.db import SessionStore
from django.contrib.sessions.models import Session
from django.core import signing
from django.db import connection
from django.utils import timezone
from django.utils.crypto import salted_hmac

from competition.courses.actions import staff
from competition.models import Role
from competition.models.encryption import WrongKey
from competition.operations import secret_key
from tests.courses.classes import apply, class_list, enrol, entry
from tests.live import ROOT, Server, post_form, wait_for
from tests.stored.make import PASSWORD
from tests.world import api, browser, person

OLD_KEY, NEW_KEY = "o" * 40, "n" * 40


def code(secret):
    return format_hotp_value(hotp_value(secret, int(time.time()) // 30))


class Secrets:
    def __init__(self, contest):
        apply(contest, class_list(1, 2))
        self.spent = entry(contest, 1).token
        enrol(contest, 1)
        self.roster = entry(contest, 2).token
        self.staff = staff.invite(contest.staff, Role.ORGANIZER).token
        self.totp = generate_totp_secret()
        TOTP.activate(person("organizer"), self.totp)
        self.recovery = RecoveryCodes.activate(person("organizer")).get_unused_codes()[0]

    def links_open(self):
        visitor = browser(person("visitor"))
        links = (f"/invite/{self.roster}/", f"/staff/{self.staff}/")
        return [visitor.get(link).status_code for link in links]


@pytest.fixture
def made(settings, contest):
    settings.SECRET_KEY = OLD_KEY
    return Secrets(contest)


def dump():
    with connection.cursor() as cursor:
        rows = []
        for table in connection.introspection.table_names():
            cursor.execute(f"SELECT * FROM {connection.ops.quote_name(table)}")
            rows += cursor.fetchall()
    return repr(rows)


def test_a_dump_holds_nothing_that_opens_an_account(made):
    client = browser(person("organizer"))
    token = api(person("organizer")).defaults["HTTP_AUTHORIZATION"].split()[1]
    seed = Authenticator.objects.get(type="recovery_codes").data["seed"]
    row = Session.objects.get()

    text = dump()

    assert "student2@example.edu" in text
    for secret in (*vars(made).values(), token, client.cookies["sessionid"].value):
        assert secret not in text
    assert not re.fullmatch("[0-9a-f]+", seed)
    assert SessionStore().decode(row.session_data) == {}
    thief = browser()
    thief.cookies["sessionid"] = row.session_key
    assert (thief.get("/account/").status_code, client.get("/account/").status_code) == (302, 200)
    assert made.links_open() == [200, 200]


def test_signing_out_ends_the_session_on_the_server(db):
    client, copy = browser(person("student")), browser()
    copy.cookies["sessionid"] = client.cookies["sessionid"].value

    client.post("/accounts/logout/")

    assert (copy.get("/account/").status_code, Session.objects.count()) == (302, 0)


def test_another_key_is_named_with_its_remedy(made, settings):
    earlier = browser(person("organizer"))
    settings.SECRET_KEY = NEW_KEY

    with pytest.raises(WrongKey, match="shakeup-server rekey"):
        secret_key.require_right_key()
    page = browser(person("organizer")).get("/c/contest/manage/invitations.csv")

    assert (page.status_code, "shakeup-server rekey" in page.text) == (503, True)
    assert earlier.get("/account/").status_code == 302


def test_the_old_key_moves_everything_to_the_new_one(made, settings):
    settings.SECRET_KEY = NEW_KEY
    with pytest.raises(WrongKey):
        secret_key.reencrypt("a wrong guess")

    for _ in range(2):
        secret_key.reencrypt(OLD_KEY)

    secret_key.require_right_key()
    assert made.links_open() == [200, 200]
    assert Authenticator.objects.get(type="totp").wrap().validate_code(code(made.totp))
    assert Authenticator.objects.get(type="recovery_codes").wrap().validate_code(made.recovery)


def test_a_lost_key_costs_links_and_second_factors_alone(made, settings, contest):
    contest.competition.course.roster.update(mailed_at=timezone.now())
    assert secret_key.reset_unreadable() == []
    assert made.links_open() == [200, 200]
    settings.SECRET_KEY = NEW_KEY

    assert secret_key.reset_unreadable() == ["organizer"]

    secret_key.require_right_key()
    assert made.links_open() == [404, 404]
    assert (entry(contest, 1).user.username, entry(contest, 2).mailed_at) == ("student1", None)
    made.roster = entry(contest, 2).token
    assert made.links_open()[0] == 200


def released_folder(folder, totp):
    """The folder of 0.1.0, with a staff link, an authenticator and a session as it kept them."""
    shutil.unpack_archive(ROOT / "tests/stored/0.1.0.tar.xz", folder)
    (folder / "secret-key").write_text(OLD_KEY)
    with closing(sqlite3.connect(folder / "shakeup.sqlite3")) as database, database:
        run = database.execute
        [(user, hashed)] = run("SELECT id, password FROM competition_user WHERE is_organizer")
        now = str(timezone.now().replace(tzinfo=None))
        run(
            "INSERT INTO mfa_authenticator (user_id, type, data, created_at) VALUES (?, ?, ?, ?)",
            (user, "totp", json.dumps({"secret": totp}), now),
        )
        run(
            "INSERT INTO competition_staffinvitation (competition_id, role, token, created_at) "
            "VALUES (2, 2, 'a-staff-link', ?)",
            (now,),
        )
        salt = "django.contrib.auth.models.AbstractBaseUser.get_session_auth_hash"
        session = {
            "_auth_user_id": str(user),
            "_auth_user_backend": "competition.config.authentication.Backend",
            "_auth_user_hash": salted_hmac(salt, hashed, OLD_KEY, algorithm="sha256").hexdigest(),
        }
        signed = signing.dumps(session, key=OLD_KEY, salt="django.contrib.sessions.SessionStore")
        run("INSERT INTO django_session VALUES ('averyoldsession', ?, '2199-01-01')", (signed,))
        [(link,)] = run("SELECT token FROM competition_rosterentry WHERE user_id IS NULL")
    return [f"/invite/{link}/", "/staff/a-staff-link/"]


def command(server, *arguments, typed=""):
    return subprocess.run(
        [*server.command, *map(str, arguments)],
        env=server.env,
        input=typed,
        capture_output=True,
        text=True,
        start_new_session=True,  # Without a terminal, the old key is read from the input.
    )


@pytest.mark.processes
def test_what_0_1_0_issued_works_after_an_upgrade_a_new_key_and_a_restore(tmp_path):
    first, totp = Server(tmp_path / "first"), generate_totp_secret()
    links = released_folder(first.data_dir, totp)
    first.run("setup")
    with closing(first.database()) as database:
        text = "".join(database.iterdump())
    for secret in (totp, "averyoldsession", *(link.split("/")[2] for link in links)):
        assert secret not in text

    first.env["SHAKEUP_SECRET_KEY"] = NEW_KEY
    refused = command(first, "setup")
    assert (refused.returncode, len(refused.stderr.splitlines())) == (1, 1)
    assert "shakeup-server rekey" in refused.stderr
    assert command(first, "rekey", typed=OLD_KEY).returncode == 0
    first.run("backup", tmp_path / "backup")
    # Back under the first key, so that the session counts again.
    second = Server(tmp_path / "second", env={"SHAKEUP_SECRET_KEY": OLD_KEY}).with_tables()
    second.run("restore", tmp_path / "backup")

    with subprocess.Popen([*second.command, "web", f"--port={second.port}"], env=second.env) as web:
        try:
            wait_for(lambda: requests.get(f"{second.url}/healthz").ok)
            earlier = requests.get(
                f"{second.url}/account/", cookies={"sessionid": "averyoldsession"}
            )
            opened = [requests.get(second.url + link).url for link in links]
            session = requests.Session()
            asked = post_form(
                session, f"{second.url}/accounts/login/", login="organizer", password=PASSWORD
            )
            landed = post_form(session, asked.url, code=code(totp))
        finally:
            web.terminate()

    assert earlier.url.endswith("/account/")
    assert all("/accounts/signup/" in url for url in opened)
    assert (asked.url.endswith("/2fa/authenticate/"), landed.url) == (True, f"{second.url}/")


@pytest.mark.processes
def test_a_backup_of_0_1_0_brings_its_key_to_a_new_server(tmp_path):
    backup, server = tmp_path / "backup", Server(tmp_path)
    link, _ = released_folder(backup, generate_totp_secret())
    sums = [
        f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.relative_to(backup)}\n"
        for path in backup.rglob("*")
        if path.is_file()
    ]
    (backup / "SHA256SUMS").write_text("".join(sums))

    server.run("restore", backup)

    assert (server.data_dir / "secret-key").read_text() == OLD_KEY
    query = "print(*RosterEntry.objects.filter(user=None).values_list('token', flat=True))"
    assert link.split("/")[2] in server.run("shell", "-c", query)
