"""Django settings. What an operator can change comes from the environment."""

import os
import sys
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url
import django_stubs_ext

from competition.config import environment, subjects
from competition.config.api import *  # noqa: F403
from competition.config.sign_in import *  # noqa: F403
from competition.config.subjects import *  # noqa: F403

django_stubs_ext.monkeypatch()

env = environment.read()

PACKAGE = Path(__file__).resolve().parent.parent
DATA_DIR = env.folder
MEGABYTE = 1024 * 1024

SECRET_KEY = env.secret_key or environment.stored_secret(DATA_DIR)

# Limits

MAX_TABLE_BYTES = env.max_table_mb * MEGABYTE
MAX_SUBMISSION_BYTES = env.max_submission_mb * MEGABYTE
REJECTED_PER_HOUR = env.rejected_per_hour
CHECKS_PER_HOUR = env.checks_per_hour
WORKERS = env.workers
RUNNERS = env.runners
RUNNER_PYTHON = env.runner_python or sys.executable
BUILDS_PACKAGES = not env.runner_python
# One for each core, up to four: enough for 1,000 students, and each takes memory and connections.
WEB_PROCESSES = env.web_processes or min(os.cpu_count() or 1, 4)
LEASE_SECONDS = env.lease_seconds
# After this long without work, a process is replaced: see competition.operations.rest.
REST_SECONDS = 3 * LEASE_SECONDS
METRICS_TOKEN = env.metrics_token

# Address and transport security

PUBLIC_URL = env.public_url.rstrip("/")
_public = urlsplit(PUBLIC_URL)
HTTPS = _public.scheme == "https"
PROXIES = max(env.proxies, int(HTTPS))

DEBUG = False
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
ALLOWED_HOSTS += env.allowed_hosts.replace(",", " ").split()
if _public.hostname:
    ALLOWED_HOSTS.append(f"[{_public.hostname}]" if ":" in _public.hostname else _public.hostname)
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL] if PUBLIC_URL else []
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = HTTPS
SECURE_REDIRECT_EXEMPT = [r"^healthz$", r"^metrics$"]
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if HTTPS else 0
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = HTTPS

_issuer = urlsplit(env.oidc_issuer)
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "img-src": ["'self'", "data:"],
        "object-src": ["'none'"],
        "base-uri": ["'none'"],
        "frame-ancestors": ["'none'"],
        # Browsers also apply this to a form's redirects, and campus sign-in redirects.
        "form-action": ["'self'", *(["https:", _issuer.netloc] if _issuer.netloc else [])],
    }
}

# The application

INSTALLED_APPS = [
    "competition",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
    "django_htmx",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "rest_framework",
]
MIDDLEWARE = [
    # First, since any of the others may end in an error page.
    "django_htmx.middleware.HtmxMiddleware",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "competition.http.repeated_forms.middleware",
    "csp.middleware.CSPMiddleware",
    "competition.http.browser_state.Sessions",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "competition.http.browser_state.Authentication",
    "competition.http.browser_state.Messages",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "competition.accounts.pages.known_browsers.middleware",
    "competition.http.middleware.PageMiddleware",
    "competition.http.size_limits.middleware",
    "competition.http.ranges.middleware",
]
SESSION_ENGINE = "competition.infra.sessions"
ROOT_URLCONF = "competition.site.urls"
CSRF_FAILURE_VIEW = "competition.http.errors.stale_form"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # Inside the package in a wheel, beside it in a checkout.
        "DIRS": [PACKAGE / "templates", PACKAGE.parent / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": [
                "competition.site.slots",
                "competition.site.tags",
                *subjects.TEMPLATE_TAGS,
                "django.contrib.humanize.templatetags.humanize",
                "django.templatetags.static",
            ],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]
FORM_RENDERER = "competition.http.forms.Renderer"
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True
TIME_ZONE = "UTC"
USE_I18N = False
LOGGING: dict[str, Any] = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"discreet": {"()": "competition.operations.logs.Formatter"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "discreet"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        "waitress.queue": {"level": "ERROR"},
    },
}

# Database, broker, cache and storage

DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
_database: dict[str, Any]
if env.database_url:
    _database = dict(
        dj_database_url.parse(env.database_url, conn_max_age=None, conn_health_checks=True)
    )
else:
    _database = {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": DATA_DIR / "shakeup.sqlite3",
        "CONN_MAX_AGE": None,
    }
if _database["ENGINE"].endswith("sqlite3"):
    _database["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 20,
        # Automatic checkpoints are off: see competition.core.jobs.wal_checkpoint.
        "init_command": (
            "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA wal_autocheckpoint=0;"
            "PRAGMA journal_size_limit=67108864"
        ),
    }
else:
    _database["OPTIONS"] = {
        "connect_timeout": 5,
        # Planning these queries takes PostgreSQL longer than running them, so it keeps the plans.
        "server_side_binding": True,
        "prepare_threshold": 2,
        **_database.get("OPTIONS", {}),
    }
DATABASES = {"default": _database}

REDIS_URL = env.redis_url
BROKER_DIR = DATA_DIR / "broker"
CACHES = {
    "default": {
        "BACKEND": "competition.infra.cache.SharedCache",
        "LOCATION": REDIS_URL or str(DATA_DIR / "cache"),
    }
}


def _storage(name: str) -> dict[str, Any]:
    bucket = env.s3_bucket
    if not bucket:
        backend = "competition.infra.storage.DurableStorage"
        return {"BACKEND": backend, "OPTIONS": {"location": DATA_DIR / name}}
    if name == "vault":
        bucket = env.s3_vault_bucket
    options = {
        "bucket_name": bucket,
        "location": name,
        "endpoint_url": env.s3_endpoint or None,
        "max_memory_size": 8 * MEGABYTE,
    }
    return {"BACKEND": "competition.infra.storage_s3.BucketStorage", "OPTIONS": options}


STORAGES = {
    "default": _storage("files"),
    "inbox": _storage("inbox"),
    "vault": _storage("vault"),
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}

# Mail is optional

EMAIL_HOST = env.smtp_host
if EMAIL_HOST:
    DEFAULT_FROM_EMAIL = env.mail_from
    EMAIL_PORT = env.smtp_port
    EMAIL_HOST_USER = env.smtp_user
    EMAIL_HOST_PASSWORD = env.smtp_password
    EMAIL_USE_TLS = env.smtp_security == "starttls"
    EMAIL_USE_SSL = env.smtp_security == "tls"
    EMAIL_TIMEOUT = 20
else:
    EMAIL_BACKEND = "django.core.mail.backends.dummy.EmailBackend"
