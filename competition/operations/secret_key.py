"""Checking, changing and backing up the secret key that encrypts parts of the database."""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from allauth.mfa.models import Authenticator
from django.apps import apps
from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, transaction
from django.db.models import Field, Model, TextField
from django.db.models.functions import Cast

from competition.config import environment
from competition.models import RosterEntry, encryption
from competition.models.encryption import WrongKey
from competition.models.fields import SecretField

# Where allauth keeps an authenticator app's secret, and the seed of the recovery codes.
SECOND_FACTORS = {"secret", "seed"}


def _secret_columns() -> list[tuple[type[Model], Field[str, str]]]:
    fields = ((model, field) for model in apps.get_models() for field in model._meta.fields)
    return [(model, field) for model, field in fields if isinstance(field, SecretField)]


def _ciphertexts(model: type[Model], field: Field[str, str], using: str) -> list[tuple[int, str]]:
    rows = model._base_manager.using(using).exclude(**{field.name: ""})
    return list(rows.values_list("pk", Cast(field.name, TextField())))


def _second_factors(using: str) -> Iterator[tuple[Authenticator, str]]:
    for row in list(Authenticator.objects.using(using)):
        yield from ((row, name) for name in SECOND_FACTORS & row.data.keys())


def _decrypts(stored: str) -> bool:
    with suppress(WrongKey):
        encryption.decrypt(stored)
        return True
    return False


def require_right_key(*, using: str = DEFAULT_DB_ALIAS) -> None:
    """Raise WrongKey unless the server's key decrypts every secret in its database."""
    for row, name in _second_factors(using):
        encryption.decrypt(row.data[name])
    for model, field in _secret_columns():
        for _, stored in _ciphertexts(model, field, using):
            encryption.decrypt(stored)


def reencrypt(old_key: str, *, using: str = DEFAULT_DB_ALIAS) -> None:
    """Move every secret from the old key to the server's key, in one transaction."""
    with transaction.atomic(using=using):
        for row, name in _second_factors(using):
            if not _decrypts(row.data[name]):
                row.data[name] = encryption.encrypt(encryption.decrypt(row.data[name], key=old_key))
                row.save(update_fields=["data"])
        for model, field in _secret_columns():
            for pk, stored in _ciphertexts(model, field, using):
                if not _decrypts(stored):
                    plain = encryption.decrypt(stored, key=old_key)
                    model._base_manager.using(using).filter(pk=pk).update(**{field.name: plain})


@transaction.atomic
def reset_unreadable() -> list[str]:
    """Replace the secrets that cannot be decrypted. Return who lost their two-factor sign-in."""
    for model, field in _secret_columns():
        for pk, stored in _ciphertexts(model, field, DEFAULT_DB_ALIAS):
            if not _decrypts(stored):
                model._base_manager.filter(pk=pk).update(**{field.name: field.get_default()})
                if model is RosterEntry:
                    RosterEntry.objects.filter(pk=pk).update(mailed_at=None)
    lost = [row for row, name in _second_factors(DEFAULT_DB_ALIAS) if not _decrypts(row.data[name])]
    Authenticator.objects.filter(pk__in=[row.pk for row in lost]).delete()
    return sorted({row.user.username for row in lost})


def save_in_backup(backup: Path, *, using: str) -> None:
    """Put the key in use, wherever it is set, into the backup whose database is `using`."""
    require_right_key(using=using)
    (backup / environment.SECRET_FILE).touch(mode=0o600)
    (backup / environment.SECRET_FILE).write_text(f"{settings.SECRET_KEY}\n")


def adopt_from_backup(backup: Path, *, using: str) -> None:
    """Use the backup's key, unless the operator has set one. Re-encrypt its rows as needed."""
    saved = backup / environment.SECRET_FILE
    if not saved.exists():
        return
    old_key = saved.read_text().strip()
    if not environment.read().secret_key:
        shutil.copy(saved, settings.DATA_DIR)
        # Migrating the backup may have encrypted rows under the key that this process began with.
        old_key, settings.SECRET_KEY = settings.SECRET_KEY, old_key
    reencrypt(old_key, using=using)
