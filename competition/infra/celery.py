"""The Celery application. Messages carry only ids: the database says what is left to do."""

import ssl
from urllib.parse import urlsplit

from celery import Celery
from django.conf import settings

from competition.config import subjects

app = Celery("shakeup", include=subjects.CELERY_TASKS)
app.conf.update(
    task_ignore_result=True,
    task_publish_retry=False,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    broker_connection_max_retries=None,
    broker_connection_retry_on_startup=True,
    CELERY_DB_REUSE_MAX=1000,
)
if settings.REDIS_URL:
    app.conf.update(
        broker_url=settings.REDIS_URL,
        # A frozen Redis must not hold up an upload.
        broker_transport_options={
            "max_retries": 0,
            "socket_timeout": 1,
            "socket_connect_timeout": 1,
        },
        worker_prefetch_multiplier=1,
    )
    if urlsplit(settings.REDIS_URL).scheme == "rediss":
        # Without these, kombu takes any certificate.
        app.conf.broker_use_ssl = {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True}
else:
    app.conf.update(
        broker_url="filesystem://localhost",
        broker_transport="competition.infra.broker:Transport",
        broker_transport_options={
            "data_folder_in": str(settings.BROKER_DIR),
            "data_folder_out": str(settings.BROKER_DIR),
            "control_folder": str(settings.BROKER_DIR / "control"),
            "polling_interval": 1,
        },
        worker_prefetch_multiplier=0,
    )
