"""The `shakeup` command. Results go to standard output, progress and errors to standard error."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Any

import click

from shakeup import definition, launcher, logins
from shakeup.client import GRADEBOOKS, Client
from shakeup.errors import ShakeupError
from shakeup.results import Competition, Record, Table

PATH = click.Path(path_type=Path)


@dataclass(frozen=True)
class Output:
    """A command's result: `text` for people, and `raw` for --json."""

    text: str
    raw: object

    def __str__(self) -> str:
        return self.text


@click.group()
@click.version_option(package_name="shakeup")
def main() -> None:
    """Take part in a Shakeup competition, or run one.

    Start with `shakeup login URL`, or set SHAKEUP_URL and SHAKEUP_TOKEN.
    """


def command(name: str) -> Callable[[Callable[..., Any]], click.Command]:
    """A command that prints what its function returns, and exits with 1 on any refusal."""

    def register(function: Callable[..., Any]) -> click.Command:
        @wraps(function)
        def run(as_json: bool, **arguments: Any) -> None:
            try:
                result = function(**arguments)
            except (ShakeupError, OSError) as error:
                if as_json:
                    click.echo(json.dumps(getattr(error, "body", {"detail": str(error)}), indent=2))
                raise click.ClickException(str(error)) from None
            click.echo(json.dumps(result, indent=2, default=lambda r: r.raw) if as_json else result)

        return main.command(name)(
            click.option("--json", "as_json", is_flag=True, help="Print JSON.")(run)
        )

    return register


def _client() -> Client:
    return Client(progress=sys.stderr.isatty())


@command("login")
@click.argument("url")
@click.option("--token", help="Without it, you are asked for the token.")
def login(url: str, token: str | None) -> Output:
    """Save a token for the server at URL."""
    url = logins.server(url)
    token = token or click.prompt(f"Token (from {url}/account/)", hide_input=True, err=True)
    found = logins.find(url, token)
    username = Client(found.url, found.token).username()
    logins.save(found)
    text = f"Logged in to {url} as {username}."
    if os.environ.get("SHAKEUP_URL") or os.environ.get("SHAKEUP_TOKEN"):
        text += " SHAKEUP_URL and SHAKEUP_TOKEN come first for as long as they are set."
    return Output(text, {"url": url, "username": username})


@command("list")
def competitions() -> Table[Any]:
    """List your competitions, and the public ones."""
    return _client().competitions()


@command("join")
@click.argument("slug")
@click.argument("code", default="")
@click.option("--team", default="", help="Your team's name on the boards.")
def join(slug: str, code: str, team: str) -> Output:
    """Accept a competition's rules, and join it."""
    joined = _client().join(slug, code, team_name=team)
    return Output(f"You are in {joined.slug}, as “{joined.team}”.", joined)


@command("download")
@click.argument("slug")
@click.argument("names", nargs=-1)
@click.option("--to", type=PATH, help="The folder. By default it is named SLUG.")
def download(slug: str, names: tuple[str, ...], to: Path | None) -> Output:
    """Download all the data, or the named files."""
    paths = [str(path) for path in _client().download(slug, to, names=names)]
    return Output("\n".join(paths), paths)


@command("check")
@click.argument("slug")
@click.argument("file", type=PATH)
def check(slug: str, file: Path) -> Output:
    """Check a file, without a score or an attempt."""
    text, raw = "This file can be scored. It is not submitted.", {"status": "done", "problems": []}
    if output := _client().check(slug, file):
        return Output(f"{output}\n{text}", {**raw, "output": output})
    return Output(text, raw)


@command("lay-out")
@click.argument("slug")
@click.option("--to", type=PATH, default=".", help="Your program's folder.")
def lay_out(slug: str, to: Path) -> Output:
    """Make the folder input/, as a program finds it in its trial."""
    path = str(_client().lay_out(slug, to))
    return Output(path, {"path": path})


@command("submit")
@click.argument("slug")
@click.argument("file", type=PATH)
@click.option("-m", "--description", default="", help="A note for your history.")
@click.option("--validation-score", type=float, help="The score that you expect.")
@click.option("--baseline", default="", help="For staff: the name of a line on the boards.")
@click.option("--wait/--no-wait", default=True, help="Wait for the score, as by default.")
def submit(slug: str, file: Path, **options: Any) -> Record:
    """Submit a file, and print its score or its problems."""
    return _client().submit(slug, file, **options)


@command("submissions")
@click.argument("slug")
def submissions(slug: str) -> Table[Any]:
    """List your team's submissions."""
    return _client().submissions(slug)


@command("select")
@click.argument("slug")
@click.argument("ids", nargs=-1, type=int)
@click.option("--clear", is_flag=True, help="Select none, so that the best public scores count.")
def select(slug: str, ids: tuple[int, ...], clear: bool) -> Table[Any]:
    """Select your finals, and list what now counts."""
    if bool(ids) == clear:
        raise click.UsageError("Give either the ids of submissions or --clear.")
    return _client().select(slug, ids)


@command("hand-in")
@click.argument("slug")
@click.argument("files", nargs=-1, type=PATH)
def hand_in(slug: str, files: tuple[Path, ...]) -> Record:
    """Hand in code or a report. Without files, see what is due."""
    return _client().hand_in(slug, *files)


@command("hand-ins")
@click.argument("slug")
@click.option("--to", type=PATH, help="The file to write.")
def hand_ins(slug: str, to: Path | None) -> Output:
    """Staff: download every team's hand-ins, as one zip."""
    path = str(_client().hand_ins(slug, to))
    return Output(path, {"path": path})


@command("board")
@click.argument("slug")
@click.option("--private", is_flag=True, help="The private board, after the reveal.")
def board(slug: str, private: bool) -> Table[Any]:
    """Print the board."""
    return _client().board(slug, private=private)


@command("create")
@click.argument("file", type=PATH)
def create(file: Path) -> Output:
    """Staff: create a draft from a TOML file."""
    draft = _client().create(**definition.read(file))
    return _describe_draft(draft, f"Created the draft {draft.slug}.")


@command("split")
@click.argument("slug")
@click.option("--strip-tags", is_flag=True, help="Remove the files' EXIF, ID3 and other tags.")
@click.option("--repeats-together", is_flag=True, help="Keep repeated rows in one part.")
def split(slug: str, **remedies: bool) -> Output:
    """Staff: split a draft again, with the remedy for a finding."""
    draft = _client().split(slug, **{name: True for name in remedies if remedies[name]})
    return _describe_draft(draft, f"Split {slug} again.")


def _describe_draft(draft: Competition, heading: str) -> Output:
    report = draft.raw["split"]["report"]
    lines = [
        heading,
        *(f"{part['name']}: {part['rows']:,} rows" for part in report["parts"]),
        f"Left out for a missing target: {report['left_out']:,} rows",
        *(f"Warning: {found['text']} {found['remedy']}" for found in report["findings"]),
        *(
            f"{file.name} is {file.status}. {' '.join(file.problems)}"
            for file in _client().attachments(draft.slug)
            if file.problems
        ),
    ]
    return Output("\n".join(lines), draft)


@command("packages")
@click.argument("slug")
@click.argument("names", nargs=-1)
def packages(slug: str, names: tuple[str, ...]) -> Output:
    """List what programs can import. Staff: NAMES replace a draft's list."""
    found = _client().packages(slug, *names)
    heading = f"# Python {found['python']}"
    if not found["versions"]:
        heading = "# No packages are installed for this competition."
    elif not found["from_list"]:
        heading += ", the server's. A list of packages has no effect."
    pins = sorted(
        (f"{name}=={version}" for name, version in found["versions"].items()), key=str.lower
    )
    return Output("\n".join([heading, *pins]), found)


@command("attachments")
@click.argument("slug")
def attachments(slug: str) -> Table[Any]:
    """Staff: list the attached files, and why any is held."""
    return _client().attachments(slug)


@command("release")
@click.argument("slug")
@click.argument("name")
@click.option("--reason", required=True, help="How you know that it holds no answers.")
def release(slug: str, name: str, reason: str) -> Output:
    """Staff: vouch for a held file, and so release it."""
    released = _client().release(slug, name, reason=reason)
    return Output(f"Released {released.name}.", released)


@command("describe")
@click.argument("slug")
@click.option("--file", nargs=2, multiple=True, metavar="NAME TEXT", help="Describe a file.")
@click.option("--column", nargs=2, multiple=True, metavar="NAME TEXT", help="Describe a column.")
@click.option("--from", "source", type=PATH, help="A TOML file with [files] and [columns].")
def describe(
    slug: str, file: list[tuple[str, str]], column: list[tuple[str, str]], source: Path | None
) -> Table[Any]:
    """List what each file and column is. Staff: describe some."""
    texts = definition.read_descriptions(source) if source else {}
    files, columns = texts.get("files", {}) | dict(file), texts.get("columns", {}) | dict(column)
    return _client().describe(slug, files=files, columns=columns)


@command("launch")
@click.argument("slug")
@click.option("--accept", multiple=True, metavar="KIND", help="Launch in spite of such findings.")
def launch(slug: str, accept: tuple[str, ...]) -> Output:
    """Staff: launch a draft."""
    launched = _client().launch(slug, accept=accept)
    way_in = f"Its join code is {launched.join_code}."
    if launched.raw.get("roster_only"):
        way_in = "It admits only its roster, by their personal links."
    return Output(f"{slug} is {launched.state}. {way_in}", launched)


@command("roster")
@click.argument("slug")
@click.argument("file", type=PATH)
@click.option("--dry-run", is_flag=True, help="Only show what would change.")
@click.option("--allow-drops", is_flag=True, help="Go on even if most of the class is dropped.")
@click.option("--allow-losses", is_flag=True, help="Go on even if it changes what counts.")
@click.option("--encoding", default="", help="The file's encoding, where it is not Unicode.")
@click.option("--mail-domain", default="", help="Makes addresses of logins: login@DOMAIN.")
@click.option(
    "--column", nargs=2, multiple=True, metavar="FIELD HEADING", help="Read it from there."
)
def roster(slug: str, file: Path, column: list[tuple[str, str]], **options: Any) -> Output:
    """Staff: upload the class list."""
    changes = _client().roster(slug, file, columns=dict(column), **options)
    lines = [changes["summary"], *changes["notes"]]
    if ignored := changes["ignored_columns"]:
        lines.append(f"Columns ignored: {', '.join(ignored)}.")
    if not changes["applied"]:
        lines.append("Nothing has been changed.")
    return Output("\n".join(lines), changes)


@command("gradebook")
@click.argument("slug")
@click.option("--kind", type=click.Choice(list(GRADEBOOKS)), default="csv", show_default=True)
@click.option("--to", type=PATH, help="The file to write.")
@click.option("--course", is_flag=True, help="SLUG is a course: all its points, and the total.")
@click.option("--total", is_flag=True, help="For Canvas or Moodle: only the course's total.")
def gradebook(slug: str, kind: str, to: Path | None, course: bool, total: bool) -> Output:
    """Staff: download the gradebook."""
    path = str(_client().gradebook(slug, to, kind=kind, course=course, total=total))
    return Output(path, {"path": path})


@main.command(context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False})
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def kaggle(arguments: tuple[str, ...]) -> None:
    """Launch the official Kaggle client against this server.

    For example: shakeup kaggle competitions submit SLUG -f FILE -m TEXT
    """
    try:
        launcher.run(logins.find(), arguments)
    except ShakeupError as error:
        raise click.ClickException(str(error)) from None
