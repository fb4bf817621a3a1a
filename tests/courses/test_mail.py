"""Invitations through a real mail server on this machine."""

import re
from email import message_from_bytes, policy

import pytest
from aiosmtpd.controller import Controller

from competition.courses.actions import enrolment
from competition.courses.reads import invitations
from competition.errors import Conflict
from tests.courses.classes import apply, class_list, enrol, entry
from tests.live import free_port
from tests.world import Contest, browser, person, work


class Mailbox:
    def __init__(self):
        self.messages, self.room = [], 1000

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address.startswith("gone"):
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        if refusal := re.match(r"refused(\d+)(-hangup)?@", envelope.rcpt_tos[0]):
            if refusal[2]:
                server.loop.call_soon(server.transport.close)
            return f"{refusal[1]} Not this one"
        if len(self.messages) >= self.room:
            return "452 Quota reached"
        self.messages.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"

    @property
    def recipients(self):
        return [message["To"].split("@")[0] for message in self.messages]


@pytest.fixture
def mailbox(settings):
    server = Controller(Mailbox(), hostname="127.0.0.1", port=free_port())
    server.start()
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = server.hostname, server.port
    settings.PUBLIC_URL = "https://contest.example.edu"
    yield server.handler
    server.stop()


def mail(contest, **options):
    enrolment.mail_invitations(contest.staff, **options)
    work()
    return invitations.last_mailing(contest.competition.course)


def test_each_student_who_has_not_joined_gets_their_own_link_once(db, mailbox):
    contest = Contest(title="R&D <1>\nBcc: other@example.edu")
    apply(contest, class_list(1, 2, 3) + "no address,,9\n")
    apply(contest, class_list(1, 2) + "no address,,9\n")
    enrol(contest, 1)

    mail(contest)

    (message,) = mailbox.messages
    assert message["Subject"] == "Your invitation to R&D <1> Bcc: other@example.edu"
    assert "R&D <1>" in message.get_content()
    token = re.search(r"https://contest.example.edu/invite/(\S+)/", message.get_content())[1]
    assert (message["To"], token) == ("student2@example.edu", entry(contest, 2).token)
    with pytest.raises(Conflict, match="Nobody"):
        mail(contest)
    mail(contest, again=True)
    assert mailbox.recipients == ["student2", "student2"]


def test_a_refused_address_is_named_and_holds_up_nobody(contest, mailbox):
    apply(contest, class_list(*range(1, 46)).replace("student1@", "gone@"))

    mail(contest)

    assert len(set(mailbox.recipients)) == len(mailbox.recipients) == 44
    page = browser(person("organizer")).get("/c/contest/manage/students/")
    assert "The mail server refused gone@example.edu (550)." in page.text


@pytest.mark.parametrize("reply", ["552", "554-hangup", "451"])
def test_a_refused_message_is_named_and_holds_up_nobody(contest, mailbox, reply):
    apply(contest, class_list(1, 2, 3).replace("student2@", f"refused{reply}@"))

    (problem,) = mail(contest).problems

    assert mailbox.recipients == ["student1", "student3"]
    assert f"refused{reply}@example.edu ({reply[:3]})" in problem
    assert entry(contest, 2).mailed_at is None


def test_after_a_failure_only_the_rest_is_sent(contest, mailbox):
    apply(contest, class_list(1, 2, 3))
    mailbox.room = 1

    assert mail(contest).status == "failed"
    mailbox.room = 10
    assert mail(contest).status == "done"

    assert mailbox.recipients == ["student1", "student2", "student3"]


def test_without_a_mail_server_the_download_is_offered(contest):
    apply(contest, class_list(1))

    with pytest.raises(Conflict, match="mail merge"):
        mail(contest)
