"""Registering and removing platforms, and replacing this server's signing key."""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import QuerySet

from competition import access
from competition.access import Viewer
from competition.core.actions import inputs
from competition.errors import Conflict, NotFound, Refused
from competition.lti.actions import appointments, sending
from competition.lti.actions.protocol import calls, registration
from competition.models.lti import Platform, RegistrationLink, SigningKey

LINK_LIFETIME = timedelta(days=7)


def ensure_key() -> SigningKey:
    return SigningKey.objects.order_by("pk").last() or SigningKey.objects.create()


@transaction.atomic
def rotate_key(by: Viewer, *, now: datetime) -> None:
    access.administrator(by)
    SigningKey.objects.filter(retired_at=None).update(retired_at=now)
    SigningKey.objects.create()


def save(platform: Platform) -> Platform:
    """Validate and save a platform. The caller checks permissions."""
    for field in ("auth_url", "token_url", "jwks_url"):
        _origin(getattr(platform, field), field=field)
    hosts = (host if "://" in host else f"https://{host}" for host in platform.hosts)
    platform.hosts = sorted({_origin(host, field="hosts") for host in hosts})
    platform.deployment_ids = sorted(set(filter(None, platform.deployment_ids)))
    inputs.validate(platform)
    ensure_key()
    platform.save()
    return platform


def _origin(url: str, *, field: str) -> str:
    if found := calls.origin(url):
        return found
    raise Refused(f"“{url}” must be an HTTPS address, or plain HTTP on loopback.", field=field)


def find(by: Viewer, platform_id: int) -> Platform:
    access.administrator(by)
    if found := Platform.objects.filter(pk=platform_id).first():
        return found
    raise NotFound("There is no such platform.")


@transaction.atomic
def remove(by: Viewer, platform_id: int) -> None:
    """Remove a platform and unlink its courses. Their rosters and all accounts stay."""
    platform = find(by, platform_id)
    for link in platform.links.order_by("course"):
        appointments.end_all(link)
        sending.save_sent_checkpoints(link)
    platform.delete()


def open_links(*, now: datetime) -> QuerySet[RegistrationLink]:
    return RegistrationLink.objects.filter(created_at__gt=now - LINK_LIFETIME)


@transaction.atomic
def new_link(by: Viewer) -> RegistrationLink:
    """Make a registration link, which replaces any earlier one."""
    access.administrator(by)
    ensure_key()
    RegistrationLink.objects.all().delete()
    return RegistrationLink.objects.create()


def register(
    key: str, *, configuration_url: str, token: str, base_url: str, now: datetime
) -> Platform:
    """Spend a registration link. An attempt that fails leaves it open."""
    link = open_links(now=now).filter(token=key).first()
    if link is None:
        raise NotFound("This link has been used or has expired. Ask Shakeup's administrator.")
    if not configuration_url:
        raise Refused("Paste this link into Canvas or Moodle, which opens it. It is still unused.")
    platform = registration.register(configuration_url, token=token, base_url=base_url)
    with transaction.atomic():
        if not RegistrationLink.objects.filter(pk=link.pk).delete()[0]:
            raise Conflict("This link has just been used.")
        return save(platform)
