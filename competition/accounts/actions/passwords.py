"""Password-reset links that staff hand over in person, so that no mail server is needed."""

from datetime import timedelta

from allauth.socialaccount.models import SocialAccount
from django.core import signing
from django.db import transaction
from django.db.models import Q

from competition import access
from competition.access import AnySeat, Viewer
from competition.accounts.actions import accounts
from competition.core.actions import audit
from competition.errors import Forbidden, NotFound
from competition.models import Role, User

LIFETIME = timedelta(days=3)
SALT = "shakeup.password-reset"


def _may_reset(by: User, user: User) -> bool:
    """Whoever holds the link holds the account, so it must open nothing new to its issuer."""
    if by.is_superuser:
        return True
    if user.is_superuser or user.is_organizer or SocialAccount.objects.filter(user=user).exists():
        return False
    if user.staff_roles.exists() or user.platform_identities.exists():
        return False
    theirs = {
        *user.participants.values_list("competition__course", flat=True),
        *user.roster_entries.values_list("course", flat=True),
    }
    return bool(theirs) and theirs <= set(by.staff_roles.values_list("course", flat=True))


def _why_staff_cannot_reset(user: User) -> str:
    """Why staff cannot reset this account, and what gets its owner back in."""
    if SocialAccount.objects.filter(user=user).exists():
        return f"{user.username} needs no password here. Have them sign in through the campus."
    if user.platform_identities.exists():
        return f"{user.username} needs no password here. Have them come from Canvas or Moodle."
    administrators = User.objects.filter(is_superuser=True).values_list("username", flat=True)
    named = "".join(f" ({name})" for name in administrators[:1])
    return (
        f"The account {user.username} reaches beyond the competitions where you are a member of "
        f"staff, or is staff itself, and a link would open all of it. Ask the administrator{named} "
        "for one: it is under Admin, as “Password link”."
    )


def _token(user: User, *, by: User | None) -> str:
    # The session hash follows the password, so using the link ends it.
    return signing.dumps([user.pk, by and by.pk, user.get_session_auth_hash()[:16]], salt=SALT)


def token_from_staff(seat: AnySeat, user_id: int) -> str:
    seat.require(Role.ASSISTANT)
    joined = Q(participants__competition__course=seat.course)
    user = User.objects.filter(joined | Q(roster_entries__course=seat.course), pk=user_id).first()
    if user is None:
        raise NotFound("There is no such student here.")
    if not _may_reset(seat.user, user):
        raise Forbidden(_why_staff_cannot_reset(user))
    audit.record_in_course(seat, f"Made a password-reset link for {user.username}.")
    return _token(user, by=seat.user)


def token_from_administrator(by: Viewer, user_id: int) -> str:
    return _token(accounts.person(by, user_id), by=access.administrator(by))


def token_from_operator(user: User) -> str:
    """A token for the operator, whose shell on the server opens every account already."""
    return _token(user, by=None)


def account_for(token: str) -> User:
    """The account that the link resets, if its issuer still may."""
    spent = NotFound("This link has been used or has expired. Ask for a new one.")
    try:
        user_id, issuer_id, fingerprint = signing.loads(token, salt=SALT, max_age=LIFETIME)
    except signing.BadSignature:
        raise spent from None
    people = User.objects.in_bulk([user_id, issuer_id])
    user, issuer = people.get(user_id), people.get(issuer_id)
    if user is None or user.get_session_auth_hash()[:16] != fingerprint:
        raise spent
    if issuer_id is not None and not (issuer and _may_reset(issuer, user)):
        raise spent
    return user


@transaction.atomic
def reset(token: str, *, password: str) -> User:
    user = account_for(token)
    accounts.set_password(user, password)
    # Whoever had the old password may have made a token, or linked an LTI identity.
    accounts.revoke_all_tokens(user)
    user.platform_identities.all().delete()
    return user
