"""A backup of a busy server, restored on SQLite and on PostgreSQL with S3."""

import shutil
import subprocess

import pytest
import requests
from botocore.exceptions import ClientError

from tests.live import Caller, Server, post_form
from tests.operations.forms import Compose
from tests.operations.load import Class, Load

pytestmark = pytest.mark.xdist_group("server")
PASSWORD = "a long walk by the sea"


@pytest.fixture(scope="module")
def original(server, tmp_path_factory):
    """A backup made while students submit, and what the server showed of two other classes."""

    class Original:
        folder = tmp_path_factory.mktemp("backups") / "first"
        people = organizer, *students = server.people(3, organizer=True)
        running, revealed = Class(organizer, students), Class(organizer, students)

    for course in (Original.running, Original.revealed):
        for constant, student in enumerate(course.students * 2):
            course.submit(student, constant / 7)
    Original.organizer.post(f"{Original.revealed.path}/close/")
    link = server.run("resetlink", student.name).strip()
    post_form(requests.Session(), server.url + link, password=PASSWORD)
    # The reset ended the student's token.
    student.token = server.run("adduser", student.name).split()[1]
    Original.organizer.wait_for_state(Original.revealed.slug, "revealed")
    # This makes the key that platforms know the server by. A server without one would make another.
    assert requests.get(f"{server.url}/lti/jwks/").json()["keys"]
    with Load(Original.organizer, Original.students, pause=0.1) as Original.load:
        Original.acknowledged = set(Original.load.acknowledged)
        server.run("backup", Original.folder)
    return Original


def shown(original, server):
    """What the organizer sees there, with the token of the first server."""
    organizer = Caller(server.url, original.organizer.name, original.organizer.token)
    boards = [
        organizer.get(f"{course.path}/leaderboard/{part}/")["results"]
        for course, part in (
            (original.running, "public"),
            (original.revealed, "public"),
            (original.revealed, "private"),
        )
    ]
    return (
        [[(r["rank"], r["team"], r["score"], r["entries"]) for r in board] for board in boards],
        organizer.get(f"{original.running.path}/submissions/")["results"],
        organizer.download(original.revealed.slug, "solution.csv").to_dict(),
        requests.get(f"{server.url}/lti/jwks/").json(),
    )


def assert_whole(original, restored, *, like):
    assert shown(original, restored) == shown(original, like)
    student = Caller(restored.url, original.students[-1].name, original.students[-1].token)
    session = requests.Session()
    post_form(session, f"{restored.url}/accounts/login/", login=student.name, password=PASSWORD)
    assert "sessionid" in session.cookies
    new = student.submit(original.load.slug, original.load.sample.assign(label=2))
    assert new["public_score"] == pytest.approx(2 - original.load.offset, abs=0.002)
    organizer = Caller(restored.url, original.organizer.name, original.organizer.token)
    listed = organizer.get(f"{original.load.path}/submissions/")["results"]
    assert {organizer.outcome(entry["id"])["status"] for entry in listed} == {"scored"}
    assert {organizer.outcome(pk)["status"] for pk in original.acknowledged} == {"scored"}
    assert new["id"] == max(entry["id"] for entry in listed)


def test_a_backup_comes_back_whole_and_overwrites_nothing(original, server, tmp_path):
    restored = Server(tmp_path).with_tables()
    restored.run("restore", original.folder)

    assert "has accounts already" in refusal(restored, "restore", original.folder)
    with restored:
        assert_whole(original, restored, like=server)


def test_a_backup_goes_to_postgresql_and_s3_and_back(original, server, s3, tmp_path):
    env = s3.settings() | s3.keys("web")
    large = Compose(tmp_path / "large", env=env, for_workers=s3.keys("workers"))
    large.start(restore=original.folder)
    try:
        assert_whole(original, large, like=server)
        organizer, student = (Caller(large.url, p.name, p.token) for p in original.people[:2])
        assert Class(organizer, [student]).submit(student, 1)["status"] == "scored"
        large.run("backup", tmp_path / "second")
    finally:
        large.stop()
    assert not [path for path in (large.folder / "volumes").rglob("*") if path.is_file()]
    assert large.environment("web")["AWS_ACCESS_KEY_ID"] == "web"
    hidden = s3.client("workers").list_objects_v2(Bucket="shakeup-vault")["Contents"][0]["Key"]
    with pytest.raises(ClientError, match="AccessDenied"):
        s3.client("web").get_object(Bucket="shakeup-vault", Key=hidden)

    small = Server(tmp_path / "small")
    small.run("restore", tmp_path / "second")
    with small:
        assert_whole(original, small, like=server)


def refusal(server, *arguments):
    command = [*server.command, *map(str, arguments)]
    done = subprocess.run(command, env=server.env, capture_output=True, text=True)
    assert done.returncode == 1
    assert "Traceback" not in done.stderr
    return done.stderr


def test_a_backup_is_private_and_is_never_overwritten(original, server):
    assert original.folder.stat().st_mode & 0o777 == 0o700
    assert "exists already" in refusal(server, "backup", original.folder)


@pytest.mark.processes
def test_a_folder_without_a_server_is_not_backed_up(tmp_path):
    assert "no server's data" in refusal(Server(tmp_path), "backup", tmp_path / "backup")


def test_a_damaged_backup_is_refused(original, tmp_path):
    damaged = shutil.copytree(original.folder, tmp_path / "damaged")
    solution = next(damaged.glob("vault/*/splits/*/solution.csv"))
    solution.write_bytes(solution.read_bytes()[:-20])

    said = refusal(Server(tmp_path).with_tables(), "restore", damaged)

    assert "solution.csv is missing or has changed" in said
