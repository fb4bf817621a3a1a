"""`Client`, with one method for each action of a participant or an organizer."""

from __future__ import annotations

import json
import os
import uuid
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, Union
from urllib.parse import quote

from shakeup import logins
from shakeup.errors import Rejected, ShakeupError, Unreachable
from shakeup.results import Attachment, Competition, Description, HandIn, Row, Submission, Table

if TYPE_CHECKING:
    from shakeup.connection import Upload


class Frame(Protocol):
    """A pandas or polars data frame."""

    @property
    def shape(self) -> tuple[int, ...]: ...


FilePath = Union[str, "os.PathLike[str]"]
Predictions = Union[FilePath, Frame]

GRADEBOOKS = {
    "csv": "gradebook.csv",
    "xlsx": "gradebook.xlsx",
    "canvas": "gradebook-canvas.csv",
    "moodle": "gradebook-moodle.csv",
}


class Client:
    """Without arguments, it uses SHAKEUP_URL and SHAKEUP_TOKEN, or else the saved login."""

    def __init__(
        self, url: str | None = None, token: str | None = None, *, progress: bool = True
    ) -> None:
        from shakeup.connection import Connection

        self._server = Connection(logins.find(url, token), progress=progress)

    def __repr__(self) -> str:
        return f"Client({self._server.url!r})"

    def username(self) -> str:
        return str(self._server.get("me/")["username"])

    def competitions(self) -> Table[Competition]:
        found = map(Competition.read, self._server.results("competitions/"))
        return Table(found, empty="You have not joined a competition.")

    def join(self, slug: str, code: str = "", *, team_name: str = "") -> Competition:
        """Joining accepts the competition's rules."""
        body = {"code": code, "team_name": team_name}
        joined = self._server.send("POST", _url(slug, "join/"), repeatable=True, json=body)
        return Competition.read(joined)

    def download(
        self, slug: str, folder: FilePath | None = None, *, names: Sequence[str] = ()
    ) -> list[Path]:
        """Save the released files, or just the named ones, in a folder named after the slug."""
        names = names or self._released_names(slug)
        target = Path(slug if folder is None else folder).expanduser()
        return [
            self._server.download(_url(slug, f"files/{quote(name, '')}"), target / Path(name).name)
            for name in names
        ]

    def _released_names(self, slug: str) -> list[str]:
        listed = self._server.results(_url(slug, "files/"))
        return [file["name"] for file in listed if file["kind"] != "archive"]

    def lay_out(self, slug: str, folder: FilePath = ".") -> Path:
        """Fill `input/` in the folder as a program finds it in its trial, and return its path."""
        if self._server.get(_url(slug)).get("takes") != "code":
            raise ShakeupError(f"{slug} takes no programs. Download its files instead.")
        inputs = Path(folder).expanduser() / "input"
        [packed] = self.download(slug, inputs, names=["trial.zip"])
        with zipfile.ZipFile(packed) as trial:
            trial.extractall(inputs)
            laid_out = {packed.name, *trial.namelist()}
        packed.unlink()
        if others := [name for name in self._released_names(slug) if name not in laid_out]:
            self.download(slug, inputs, names=others)
        return inputs

    def check(self, slug: str, data: Predictions) -> str | None:
        """Raise `Rejected` if a submission of this file would be. No score, and no attempt used.

        For a program, it returns what that has printed.
        """
        parts = [_predictions(data)]
        asked = self._server.send("POST", _url(slug, "checks/"), repeatable=True, parts=parts)
        done = self._server.wait(f"checks/{asked['id']}/", "status", ("queued", "running"))
        if done["status"] != "done":
            raise Rejected("This file would not be scored.", done)
        return done.get("output") or None

    def submit(
        self,
        slug: str,
        data: Predictions,
        *,
        description: str = "",
        validation_score: float | None = None,
        baseline: str = "",
        wait: bool = True,
    ) -> Submission:
        """Submit a file or a data frame, and wait for its score. A bad one raises `Rejected`."""
        form = {"description": description, "baseline": baseline}
        if validation_score is not None:
            form["validation_score"] = repr(float(validation_score))
        try:
            sent = self._server.send(
                "POST",
                _url(slug, "submissions/"),
                repeatable=True,
                headers={"Idempotency-Key": str(uuid.uuid4())},
                data=form,
                parts=[_predictions(data)],
            )
        except Unreachable as error:
            advice = "Look at your submissions before you send it again: it may have arrived."
            raise Unreachable(f"{error}\n{advice}") from None
        return self._wait_for_score(slug, sent["id"]) if wait else Submission.read(sent)

    def _wait_for_score(self, slug: str, number: int) -> Submission:
        try:
            waiting = ("queued", "running", "scoring")
            entry = self._server.wait(f"submissions/{number}/", "status", waiting)
        except ShakeupError as error:
            advice = f"Submission {number} has arrived and will be scored. Do not send it again."
            raise ShakeupError(f"{error}\n{advice}", {"id": number}) from None
        if entry["status"] == "failed":
            raise Rejected(f"Submission {number} was not scored, as the server failed.", entry)
        if entry["status"] != "scored":
            used = "an" if entry.get("crashed") else "no"
            raise Rejected(f"Submission {number} was not scored, and used {used} attempt.", entry)
        with suppress(ShakeupError):  # The score is worth having without these.
            entry["attempts_left"] = self._server.get(_url(slug, "attempts/"))["left"]
            own = self._server.get(_url(slug, "leaderboard/public/"), page_size=1)["own"]
            entry["rank"] = own["rank"] if own and not entry["late"] else None
        return Submission.read(entry)

    def submissions(self, slug: str) -> Table[Submission]:
        """Your team's submissions or, for staff, everybody's. The newest come first."""
        found = map(Submission.read, self._server.results(_url(slug, "submissions/")))
        return Table(found, empty="No submissions yet.")

    def select(self, slug: str, ids: Iterable[int]) -> Table[Submission]:
        """Select these as finals, in place of any before, and return the ones that now count."""
        body = {"submissions": [int(number) for number in ids]}
        finals = self._server.send("PUT", _url(slug, "finals/"), repeatable=True, json=body)
        return Table(map(Submission.read, finals["results"]), empty="Nothing counts yet.")

    def hand_in(self, slug: str, *files: FilePath) -> HandIn:
        """Hand in code or a report, and return the receipts. Without files, only return them."""
        path, parts = _url(slug, "hand-in/"), [_file("files", file) for file in files]
        if not parts:
            return HandIn.read(self._server.get(path))
        return HandIn.read(self._server.send("POST", path, repeatable=True, parts=parts))

    def hand_ins(self, slug: str, target: FilePath | None = None) -> Path:
        """For staff: save every team's files as one zip."""
        path = Path(target or f"{slug}-hand-ins.zip").expanduser()
        return self._server.download(_url(slug, "hand-ins.zip"), path)

    def board(self, slug: str, *, private: bool = False) -> Table[Row]:
        path = _url(slug, "leaderboard/private/" if private else "leaderboard/public/")
        return Table(map(Row.read, self._server.results(path)), empty="No team has a score yet.")

    def create(
        self, data: FilePath, *, files: Sequence[FilePath] = (), **settings: Any
    ) -> Competition:
        """Create a draft from a table, and wait for it. `settings` are the API's fields."""
        if isinstance(settings.get("packages"), (list, tuple)):
            settings["packages"] = "\n".join(map(str, settings["packages"]))
        form = {name: _field(value) for name, value in settings.items()}
        parts = [_file("data", data), *(_file("files", file) for file in files)]
        slug = self._server.send("POST", "competitions/", data=form, parts=parts)["slug"]
        return self._with_split(slug)

    def split(self, slug: str, **changes: Any) -> Competition:
        """Split a draft again, with these changes to its plan, and wait for it."""
        self._server.send("POST", _url(slug, "split/"), json=changes)
        return self._with_split(slug)

    def _with_split(self, slug: str) -> Competition:
        draft = self._wait_until_prepared(slug)
        return Competition.read({**draft, "split": self._server.get(_url(slug, "split/"))})

    def _wait_until_prepared(self, slug: str) -> Any:
        draft = self._server.wait(_url(slug), "state", ("preparing",))
        if draft["state"] == "invalid":
            page = f"{self._server.url}/c/{slug}/manage/"
            raise Rejected(f"The draft could not be prepared. Fix or delete it at {page}", draft)
        return draft

    def packages(self, slug: str, *names: str) -> dict[str, Any]:
        """The packages that programs can import. An organizer's `names` first replace the list."""
        if names:
            self._server.send("PATCH", _url(slug), json={"packages": "\n".join(names)})
            # Install again, even if an unchanged list failed.
            self._server.send("POST", _url(slug, "packages/"))
            self._wait_until_prepared(slug)
        return dict(self._server.get(_url(slug, "packages/")))

    def attachments(self, slug: str) -> Table[Attachment]:
        """For staff: the attached files, what is in them, and why any is not released."""
        found = map(Attachment.read, self._server.results(_url(slug, "attachments/")))
        return Table(found, empty="No file is attached.")

    def release(self, slug: str, name: str, *, reason: str, reviewed: str = "") -> Attachment:
        """Vouch for a held file. With `reviewed`, only if that is still the file's `version`."""
        form = {"reason": reason, **({"reviewed": reviewed} if reviewed else {})}
        path = _url(slug, f"attachments/{quote(name, safe='')}/release/")
        return Attachment.read(self._server.send("POST", path, json=form))

    def describe(
        self,
        slug: str,
        *,
        files: Mapping[str, str] | None = None,
        columns: Mapping[str, str] | None = None,
    ) -> Table[Description]:
        """What each file and column is. An organizer's texts, by name, are first saved."""
        path, body = _url(slug, "descriptions/"), {"files": files, "columns": columns}
        if given := {key: dict(texts) for key, texts in body.items() if texts}:
            found = self._server.send("PATCH", path, repeatable=True, json=given)
        else:
            found = self._server.get(path)
        return Table(
            (
                Description.read({"subject": subject, "name": name, "text": text})
                for subject in ("file", "column")
                for name, text in found[f"{subject}s"].items()
            ),
            empty="There is no data yet.",
        )

    def launch(self, slug: str, *, accept: str | Sequence[str] = ()) -> Competition:
        """Launch a draft. `accept` names the kinds of findings to launch in spite of."""
        form = {"accept": [accept] if isinstance(accept, str) else list(accept)}
        return Competition.read(self._server.send("POST", _url(slug, "launch/"), json=form))

    def roster(
        self,
        slug: str,
        file: FilePath,
        *,
        dry_run: bool = False,
        allow_drops: bool = False,
        allow_losses: bool = False,
        encoding: str = "",
        mail_domain: str = "",
        columns: dict[str, str] | None = None,
    ) -> dict[str, Any]:
        """Upload a class list, and return what it changes. `columns` maps fields to headings."""
        form = {
            "dry_run": dry_run,
            "allow_drops": allow_drops,
            "allow_losses": allow_losses,
            "encoding": encoding,
            "mail_domain": mail_domain,
            "columns": json.dumps(columns or {}),
        }
        parts = [_file("file", file)]
        return dict(self._server.send("POST", _url(slug, "roster/"), data=form, parts=parts))

    def gradebook(
        self,
        slug: str,
        target: FilePath | None = None,
        *,
        kind: str = "csv",
        course: bool = False,
        total: bool = False,
    ) -> Path:
        """Download a gradebook. `kind` is csv, xlsx, canvas or moodle.

        With `course`, `slug` names a course. Its Canvas and Moodle files then hold its competitions
        or, with `total`, their sum.
        """
        if kind not in GRADEBOOKS:
            raise ShakeupError(f"A gradebook's kind is one of: {', '.join(GRADEBOOKS)}.")
        if total and not course:
            raise ShakeupError("Only a course has a total: give `course` too.")
        path = Path(target or f"{slug}{'-total' * total}-{GRADEBOOKS[kind]}").expanduser()
        under = f"courses/{quote(slug, '')}/" if course else _url(slug)
        return self._server.download(under + GRADEBOOKS[kind] + "?total=1" * total, path)


def _url(slug: str, tail: str = "") -> str:
    return f"competitions/{quote(slug, '')}/{tail}"


def _field(value: object) -> object:
    if value in ([], ()):
        return ""  # A form would leave an empty list out, and so choose the default.
    return value.isoformat() if isinstance(value, date) else value


def _file(field: str, file: FilePath) -> Upload:
    path = Path(file).expanduser()
    if not path.is_file():
        raise ShakeupError(f"There is no file {path.absolute()}.")
    return field, path.name, path


def _predictions(data: Any) -> Upload:
    if isinstance(data, (str, os.PathLike)):
        return _file("file", data)
    # Look at the type, since a pandas frame has an attribute for each of its columns.
    if hasattr(type(data), "write_csv"):
        text = data.write_csv()
    elif hasattr(type(data), "to_csv"):
        # A named index holds the ids, unless a column does too.
        columns = getattr(data, "columns", ())
        text = data.to_csv(index=any(name not in (None, *columns) for name in data.index.names))
    else:
        raise ShakeupError(
            f"Give a path, or a pandas or polars frame with the ids, not {type(data).__name__}."
        )
    return "file", "submission.csv", text.encode()
