"""The password hasher."""

from django.contrib.auth.hashers import Argon2PasswordHasher


class Argon2(Argon2PasswordHasher):
    """OWASP's setting for Argon2id. Django's own is too costly for a lecture hall at once."""

    memory_cost = 19 * 1024
    time_cost = 2
    parallelism = 1
