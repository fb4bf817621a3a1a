"""Why mail or campus sign-in failed: for the log, and for the administrator's status page."""

import logging
import re

from django.utils import timezone

from competition.models.operations import ServiceFault

logger = logging.getLogger(__name__)

Service = ServiceFault.Service
# A spam filter may quote the link that it objects to.
URL_PATH = re.compile(r"(https?://[^\s/]+/)\S+")


def record(service: Service, cause: str) -> None:
    cause = " ".join(cause.replace("\0", " ").split())[:600]
    logger.error("%s failed: %s", service.label, cause)
    values = {"cause": cause, "at": timezone.now()}
    ServiceFault.objects.update_or_create(service=service, defaults=values)


def record_mail_error(error: OSError) -> None:
    text = URL_PATH.sub(r"\1…", f"{type(error).__name__}: {error}")
    record(Service.MAIL, f"{text}. Check the SHAKEUP_SMTP settings and SHAKEUP_MAIL_FROM.")


def clear(service: Service) -> None:
    if fault := ServiceFault.objects.filter(service=service).first():
        fault.delete()


def describe_all() -> list[str]:
    return [
        f"{fault.get_service_display()} failed on {fault.at:%Y-%m-%d at %H:%M} UTC: {fault.cause}"
        for fault in ServiceFault.objects.order_by("service")
    ]
