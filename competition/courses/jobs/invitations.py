"""Mailing invitations. Each is marked as it goes, so a second try sends only the rest."""

import smtplib
from collections import deque
from dataclasses import dataclass

from django.conf import settings
from django.core import mail
from django.core.mail.backends.base import BaseEmailBackend
from django.template.loader import render_to_string
from django.utils import timezone

from competition.core.jobs import leases
from competition.courses.reads import invitations
from competition.infra import service_faults
from competition.models import Course, Job, RosterEntry, Status, payloads
from competition.owners import owner_of
from scoring.tables.messages import listed

# Mail servers limit how many messages one connection may carry.
PER_CONNECTION = 20


@dataclass(frozen=True)
class Refusal:
    address: str
    # The mail server's reply code, if the message reached it.
    code: int | None = None

    @property
    def is_temporary(self) -> bool:
        return self.code is not None and self.code < 500

    def __str__(self) -> str:
        return f"{self.address} ({self.code})" if self.code else self.address


def send(job: Job) -> None:
    payload, report = payloads.Invite.model_validate(job.payload), leases.progress_reporter(job)
    course = Course.objects.get(pk=payload.course) if payload.course else job.subject.course
    due = deque(invitations.unmailed(course).values_list("pk", flat=True))
    total, problems = len(due), []
    refused: list[Refusal] = []
    try:
        while due:
            with mail.get_connection() as connection:
                refused += _mail_some(course, due, connection)
            report(1 - len(due) / total)
    except OSError as error:
        # Waiting would not mend a wrong password, and the organizer can send the rest again.
        service_faults.record_mail_error(error)
        problems.append(
            "The mail server could not be reached, or turned the mail down. "
            "The administrator's status page has the cause."
        )
    else:
        service_faults.clear(service_faults.Service.MAIL)
    failed = bool(problems) or any(refusal.is_temporary for refusal in refused)
    if refused:
        names = listed([str(refusal) for refusal in refused[:20]], len(refused))
        problems.append(
            f"The mail server refused {names}. Mail them again, or hand out their links yourself."
        )
    leases.finish(job, Status.FAILED if failed else Status.DONE, problems=problems)


def _mail_some(course: Course, due: deque[int], connection: BaseEmailBackend) -> list[Refusal]:
    """Mail a batch over one connection. Stop at a refusal, after which a server may hang up."""
    for _ in range(min(PER_CONNECTION, len(due))):
        entry = invitations.unmailed(course).filter(pk=due.popleft()).first()
        if entry and (refusal := _mail(course, entry, connection)):
            return [refusal]
    return []


def _mail(course: Course, entry: RosterEntry, connection: BaseEmailBackend) -> Refusal | None:
    link = invitations.link(entry, base_url=settings.PUBLIC_URL)
    owner = owner_of(course)
    context = {"owner": owner, "entry": entry, "link": link}
    message = mail.EmailMessage(
        subject=" ".join(f"Your invitation to {owner.subject.title}".split()),
        body=render_to_string("courses/invitation.txt", context),
        to=[entry.email],
        connection=connection,
    )
    try:
        message.send()
    except smtplib.SMTPRecipientsRefused as error:
        return Refusal(entry.email, min(code for code, _ in error.recipients.values()))
    except smtplib.SMTPDataError as error:
        return Refusal(entry.email, error.smtp_code)
    except ValueError:
        return Refusal(entry.email)
    RosterEntry.objects.filter(pk=entry.pk, token=entry.token).update(mailed_at=timezone.now())
    return None
