"""Accounts, the organizer role and API tokens."""

import hashlib
import secrets

from django.contrib.auth.password_validation import validate_password
from django.db import transaction
from django.db.models import QuerySet
from django.utils.crypto import constant_time_compare, salted_hmac

from competition import access
from competition.access import Viewer
from competition.core.actions import inputs
from competition.errors import Conflict, NotFound, Refused
from competition.models import ApiToken, User, compiled

MAX_TOKENS = 50


def create_user(username: str, *, organizer: bool = False) -> User:
    """An account without a password. For callers that have checked their right to make one."""
    if User.objects.filter(username__iexact=username).exists():
        raise Refused(f"The username “{username}” is taken.", field="username")
    user = User(username=username, is_organizer=organizer)
    user.set_unusable_password()
    inputs.validate(user)
    user.save()
    return user


def set_password(user: User, password: str) -> None:
    with inputs.as_refusal("password"):
        validate_password(password, user)
    user.set_password(password)
    user.save(update_fields=["password"])


def setup_token() -> str | None:
    """The secret of the link that creates the administrator, until there is one."""
    if User.objects.filter(is_superuser=True).exists():
        return None
    return salted_hmac("shakeup.setup", "", algorithm="sha256").hexdigest()[:32]


def require_setup_token(token: str) -> None:
    expected = setup_token()
    if expected is None or not constant_time_compare(token, expected):
        raise NotFound("This set-up link has been used, or is not this server's.")


@transaction.atomic
def create_administrator(token: str, *, username: str, password: str) -> User:
    require_setup_token(token)
    user = create_user(username, organizer=True)
    set_password(user, password)
    user.is_superuser = True
    user.save(update_fields=["is_superuser"])
    return user


def add_person(by: Viewer, *, username: str, organizer: bool) -> User:
    access.administrator(by)
    return create_user(username, organizer=organizer)


def person(by: Viewer, user_id: int) -> User:
    access.administrator(by)
    if found := User.objects.filter(pk=user_id).first():
        return found
    raise NotFound("There is no such account.")


def set_organizer(by: Viewer, user_id: int, *, organizer: bool) -> User:
    user = person(by, user_id)
    user.is_organizer = organizer
    user.save(update_fields=["is_organizer"])
    return user


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def create_token(user: User, *, name: str) -> tuple[ApiToken, str]:
    """Return the token's row and its secret, which is kept nowhere."""
    if user.tokens.count() >= MAX_TOKENS:
        raise Conflict(f"You have {MAX_TOKENS} tokens. Revoke one first.")
    secret = f"shk_{secrets.token_hex(20)}"
    token = ApiToken(user=user, name=name.strip() or "Token", digest=_digest(secret))
    inputs.validate(token)
    token.save()
    return token, secret


def revoke_token(user: User, token_id: int) -> None:
    deleted, _ = user.tokens.filter(pk=token_id).delete()
    if not deleted:
        raise NotFound("There is no such token.")


def revoke_all_tokens(user: User) -> None:
    user.tokens.all().delete()


@compiled.rows
def _token_owners(digest: str) -> QuerySet[User]:
    return User.objects.filter(tokens__digest=digest, is_active=True)


def token_owner(secret: str) -> User | None:
    return next(iter(_token_owners(_digest(secret))), None)
