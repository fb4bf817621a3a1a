"""Helpers that host a demo: placeholder accounts, and jobs run without a worker."""

from datetime import datetime
from typing import Any

import pandas as pd
from django.contrib.auth.hashers import make_password
from django.core.files.base import ContentFile

from competition import access
from competition.access import Seat
from competition.core.actions import drafts, lifecycle
from competition.core.jobs import handlers, score
from competition.infra import files
from competition.models import Competition, Evaluation, Job, Status, User
from scoring.splitting import Plan


def placeholder_user(label: str, *, organizer: bool = False) -> User:
    """An account that cannot sign in. No person can take its name, which has a space."""
    defaults = {"password": make_password(None), "is_active": False, "is_organizer": organizer}
    return User.objects.get_or_create(username=f"demo {label}", defaults=defaults)[0]


def as_file(table: pd.DataFrame, name: str) -> "ContentFile[bytes]":
    return ContentFile(table.to_csv(index=False).encode(), name=name)


def read_released(competition: Competition, name: str) -> pd.DataFrame:
    with files.store().open(competition.files.get(name=name).path) as file:
        return pd.read_csv(file)


def run_jobs(competition: Competition, kind: Job.Kind) -> None:
    for job in competition.jobs.filter(kind=kind, status=Status.QUEUED):
        handlers.run(job.pk)


def launch(
    data: "pd.DataFrame | ContentFile[bytes]",
    plan: Plan,
    *,
    slug: str,
    now: datetime,
    **choices: Any,
) -> Seat:
    """Upload, split and launch, and return the organizer's seat."""
    organizer = placeholder_user("organizer", organizer=True)
    file = as_file(data, f"{slug}.csv") if isinstance(data, pd.DataFrame) else data
    upload = drafts.upload_table(organizer, file)
    seat = drafts.create(upload, slug=slug, plan=plan, now=now, **choices)
    run_jobs(seat.competition, Job.Kind.PREPARE)
    for baseline in Evaluation.objects.filter(revision__competition=seat.competition):
        score.evaluate(baseline.pk)
    lifecycle.launch(seat, now=now)
    return access.seat(organizer, slug)
