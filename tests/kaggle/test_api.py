"""What the real client, which tests/client drives, never tries."""

import pytest
from django.test import Client

from competition.kaggle import actions as staging
from competition.kaggle.api.base import SERVICE
from competition.models import Participant, Submission, Upload
from tests import world
from tests.calls import Calls


@pytest.fixture
def student(contest):
    contest.join("student1")
    return Calls("student1")


def rpc(person, method, *, expect=200, **body):
    return person.post(
        f"/{SERVICE}/{method}", {"competitionName": "contest", **body}, expect=expect
    )


def uploaded(person, content):
    started = rpc(person, "StartSubmissionUpload", contentLength=len(content), fileName="a.csv")
    assert Client(enforce_csrf_checks=True).put(started["createUrl"], content).status_code == 201
    return started


def test_an_upload_is_submitted_once_and_by_its_owner(contest, student):
    started = uploaded(student, b"id,label\n")
    token = {"blobFileTokens": started["token"]}
    contest.join("student2")
    assert Client().put(started["createUrl"], b"id,other\n").status_code == 409
    rpc(Calls("student2"), "CreateSubmission", expect=400, **token)
    rpc(student, "CreateSubmission", sandbox=True, expect=400, **token)

    first, again = (rpc(student, "CreateSubmission", **token)["ref"] for _ in range(2))
    world.work()

    assert first == again == Submission.objects.get(author=student.user).pk
    assert not Upload.objects.exists()
    shown = rpc(student, "GetSubmission", ref=first)
    assert shown["status"] == "ERROR"
    assert shown["errorDescription"]
    rpc(Calls("student2"), "GetSubmission", ref=first, expect=400)


def test_a_file_cannot_be_held_back_past_the_close(contest, student):
    started = uploaded(student, b"id,label\n")
    contest.close()
    refusal = rpc(student, "CreateSubmission", blobFileTokens=started["token"], expect=400)
    assert (refusal["code"], "closed" in refusal["message"]) == (400, True)
    assert "closed" in rpc(student, "StartSubmissionUpload", contentLength=9, expect=400)["message"]


def test_uploads_are_bounded_in_size_and_number(student, settings):
    rpc(student, "StartSubmissionUpload", expect=400)
    too_many = settings.MAX_SUBMISSION_BYTES + 1
    rpc(student, "StartSubmissionUpload", contentLength=too_many, expect=400)
    link = rpc(student, "StartSubmissionUpload", contentLength=2)["createUrl"]
    assert Client().put(link, b"more").status_code == 400

    for _ in range(staging.MOST_WAITING + 2):
        uploaded(student, b"id,label\n")
    assert Upload.objects.count() == staging.MOST_WAITING


def test_a_link_opens_one_file_for_a_while_to_a_member(student):
    body = {"competitionName": "contest", "fileName": "test.csv"}
    url = student.url(f"/{SERVICE}/DownloadDataFile")
    link = student.client.post(url, body, content_type="application/json").url

    assert Client().get(link.replace("test.csv", "train.csv")).getvalue() == student.get(
        "files/test.csv"
    )
    assert Client().get(link.replace("/test.csv", "x/test.csv")).status_code == 403
    assert (
        Client().put(link.replace("files", "uploads").removesuffix("/test.csv")).status_code == 403
    )
    with world.later(minutes=11):
        assert Client().get(link).status_code == 403
    Participant.objects.filter(user=student.user).update(active=False)
    assert Client().get(link).status_code == 404


def test_the_board_turns_private_at_the_reveal_and_can_be_paged(contest, student):
    contest.join("student2")
    contest.submit("student1", private_wrong=4)
    contest.submit("student2", public_wrong=4)

    def names(**body):
        board = rpc(student, "GetLeaderboard", **body)
        return [row["teamName"] for row in board["submissions"]], board["nextPageToken"]

    assert names(pageSize=1) == (["student1"], "1")
    assert names(pageSize=1, pageToken="1") == (["student2"], "")
    assert rpc(student, "ListSubmissions")["submissions"][0]["privateScore"] is None
    contest.reveal()
    assert names() == (["student2", "student1"], "")
    assert rpc(student, "ListSubmissions")["submissions"][0]["privateScore"] == "0.9"


def test_no_answer_makes_the_client_delete_a_kaggle_login(db):
    stranger = Client(headers={"Authorization": "Bearer dummy"})
    assert stranger.post("/api/v1/security.OAuthService/IntrospectToken").json() == {
        "active": False
    }
    assert stranger.post("/api/v1/users.AccountService/GenerateAccessToken").status_code == 404
