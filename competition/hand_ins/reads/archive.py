"""The zip of what the teams have handed in."""

from collections.abc import Iterator
from datetime import datetime

from django.utils.text import slugify

from competition.access import Seat
from competition.hand_ins.reads import marking
from competition.infra import sheets
from competition.infra.archives import Archive, OnLost, Zip
from competition.infra.sheets import Cell

HEADINGS = ("team_id", "team", "members", "name", "status", "path", "received_at", "by", "sha256")


def class_archive(seat: Seat, *, now: datetime) -> Archive:
    """A folder of each team's latest files, and `manifest.csv`, which lists missing ones too."""
    teams = marking.class_work(seat, now=now).teams
    stored = seat.competition.hand_ins.in_bulk()
    zone = seat.competition.zone

    def chunks(on_lost: OnLost) -> Iterator[bytes]:
        packed = Zip(on_lost)
        rows: list[list[Cell]] = [[*HEADINGS]]
        for team in teams:
            status = team.status
            who: list[Cell] = [status.team_id, status.team, team.names]
            folder = f"team-{status.team_id}-{slugify(status.team)[:60]}".rstrip("-")
            for file in (*status.files, *status.unasked):
                path = None
                if file.id in stored:
                    path = yield from packed.send(stored[file.id], f"{folder}/{file.name}")
                label = "handed in" if file in status.files else "no longer asked for"
                at = file.received_at.astimezone(zone).isoformat(timespec="seconds")
                found = [label if path else "lost", path, at, file.author, file.sha256]
                rows.append([*who, file.name, *found])
            rows += [[*who, name, "missing", "", "", "", ""] for name in status.missing]
        manifest = sheets.as_csv("manifest.csv", rows)
        yield from packed.end(manifest.name, manifest.content)

    return Archive(f"{seat.competition.slug}-hand-ins.zip", chunks)
