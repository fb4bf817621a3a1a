"""Mailing invitations. Each is marked as it goes, so a second try sends only the rest."""

import logging
import smtplib

from django.conf import settings
from django.core import mail
from django.core.mail.backends.base import BaseEmailBackend
from django.template.loader import render_to_string
from django.utils import timezone

from competition.course import invitations
from competition.models import Competition, Job, RosterEntry, Status
from competition.worker import leases
from scoring.messages import listed

logger = logging.getLogger(__name__)

# Mail servers limit how many messages one connection may carry.
PER_CONNECTION = 20


def send(job: Job) -> None:
    competition, report = job.subject, leases.progress(job)
    due = list(invitations.unmailed(competition).values_list("pk", flat=True))
    refused = []
    try:
        for start in range(0, len(due), PER_CONNECTION):
            batch = invitations.unmailed(competition).filter(pk__in=due[start:][:PER_CONNECTION])
            with mail.get_connection() as connection:
                refused += [e.email for e in batch if not _mail(competition, e, connection)]
            report(start / len(due))
    except OSError as error:
        # Waiting would not mend a wrong password, and the organizer can send the rest again.
        logger.error("Invitations were not mailed: %r", error)
        problem = "The mail server could not be reached, or turned the mail down."
        leases.finish(job, Status.FAILED, problems=[f"{problem} The server's log has the cause."])
        return
    problem = f"The mail server refused {listed(refused[:20], len(refused))}."
    leases.finish(job, problems=[problem] if refused else [])


def _mail(competition: Competition, entry: RosterEntry, connection: BaseEmailBackend) -> bool:
    """Return whether the mail server accepted the address."""
    link = invitations.link(entry, base_url=settings.PUBLIC_URL)
    context = {"competition": competition, "entry": entry, "link": link}
    message = mail.EmailMessage(
        subject=" ".join(f"Your invitation to {competition.title}".split()),
        body=render_to_string("course/invitation.txt", context),
        to=[entry.email],
        connection=connection,
    )
    try:
        message.send()
    except (smtplib.SMTPRecipientsRefused, ValueError):
        return False
    RosterEntry.objects.filter(pk=entry.pk, token=entry.token).update(mailed_at=timezone.now())
    return True
