"""Calls to the server, with retries and progress bars. No redirect is ever followed."""

from __future__ import annotations

import filecmp
import io
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, TypeVar, Union

import httpx

from shakeup.errors import Refused, ShakeupError, Unreachable
from shakeup.logins import Login

if TYPE_CHECKING:
    from tqdm import tqdm

T = TypeVar("T")
Content = Union[Path, bytes]
# An upload: the form's field, the file's name, and its content.
Upload = tuple[str, str, Content]

RETRY_PAUSES = (0.25, 0.5, 1, 2, 4, 8)
OUTAGES = (502, 503, 504)
TIMEOUT = httpx.Timeout(300, connect=10)
LONGEST_POLL_PAUSE = 2


def _keep_if_different(old: Path, *, new: Path) -> None:
    """Rename `old` if it differs: it may hold somebody's work, such as an edited sample."""
    if old.is_file() and not filecmp.cmp(old, new, shallow=False):
        names = (old.with_name(f"{old.stem}.old{number}{old.suffix}") for number in count(1))
        kept = old.rename(next(name for name in names if not name.exists()))
        sys.stderr.write(f"Your {old.name} differed from the server's, and is now {kept.name}.\n")


class Connection:
    def __init__(self, login: Login, *, progress: bool) -> None:
        self.url = login.url
        self._progress = progress
        self._http = httpx.Client(
            base_url=f"{login.url}/api/v1/",
            headers={"Authorization": f"Bearer {login.token}"},
            timeout=TIMEOUT,
            # A kept connection may have been closed while a notebook sat idle.
            limits=httpx.Limits(max_keepalive_connections=0),
        )

    def get(self, path: str, **query: Any) -> Any:
        return self.send("GET", path, repeatable=True, params=query)

    def results(self, path: str) -> Iterator[Any]:
        """Every item of a paged list."""
        for number in count(1):
            page = self.get(path, page=number, page_size=1000)
            yield from page["results"]
            if not page["next"]:
                return

    def wait(self, path: str, field: str, waiting: Sequence[str]) -> Any:
        """Poll until the answer's `field` is none of `waiting`."""
        pause = 0.1
        with self._bar("Waiting for the server", bar_format="{desc}: {elapsed}") as bar:
            while (answer := self.get(path))[field] in waiting:
                time.sleep(pause)
                pause = min(pause * 1.5, LONGEST_POLL_PAUSE)
                bar.update()
        return answer

    def send(
        self,
        method: str,
        path: str,
        *,
        repeatable: bool = False,
        parts: Sequence[Upload] = (),
        **options: Any,
    ) -> Any:
        """Make a call and return its JSON. It is retried only if `repeatable` (idempotent)."""

        def attempt() -> Any:
            with ExitStack() as stack:
                files = [(field, (name, self._open(stack, name, c))) for field, name, c in parts]
                response = self._http.request(method, path, files=files or None, **options)
            self._require_success(response)
            try:
                return response.json()
            except ValueError:
                raise ShakeupError(f"{self.url} does not answer as a Shakeup server.") from None

        return self._retry(attempt, repeatable=repeatable)

    def download(self, path: str, target: Path) -> Path:
        """Download a file, resuming a broken transfer. Only a complete file replaces `target`."""
        partial = target.with_name(f"{target.name}.part")
        version = ""

        def attempt() -> Path:
            nonlocal version
            have = partial.stat().st_size if version else 0
            rest = {"Range": f"bytes={have}-", "If-Range": version} if version else {}
            with self._http.stream("GET", path, headers=rest) as response:
                self._require_success(response)
                have = have if response.status_code == 206 else 0
                version = response.headers.get("ETag", "")
                size = have + int(response.headers.get("Content-Length", 0)) or None
                target.parent.mkdir(parents=True, exist_ok=True)
                bar = self._bar(target.name, total=size, initial=have)
                with partial.open("ab" if have else "wb") as file, bar:
                    for chunk in response.iter_bytes():
                        bar.update(file.write(chunk))
            _keep_if_different(target, new=partial)
            return partial.replace(target)

        try:
            return self._retry(attempt, repeatable=True)
        finally:
            partial.unlink(missing_ok=True)

    def _retry(self, attempt: Callable[[], T], *, repeatable: bool) -> T:
        pauses = list(RETRY_PAUSES if repeatable else ())
        while True:
            try:
                return attempt()
            except httpx.TransportError as error:
                if not pauses:
                    raise Unreachable(f"No answer from {self.url}: {error}") from None
            except Refused as refusal:
                if refusal.status not in OUTAGES or not pauses:
                    raise
            time.sleep(pauses.pop(0))

    def _require_success(self, response: httpx.Response) -> None:
        if response.is_success:
            return
        response.read()
        try:
            body = response.json()
        except ValueError:
            body = None
        if not (isinstance(body, dict) and "detail" in body):
            detail = f"{self.url} answered {response.status_code} {response.reason_phrase}."
            if response.has_redirect_location:
                detail += f" If you trust {response.headers['Location']}, use that server instead."
            body = {"detail": detail}
        raise Refused(response.status_code, body)

    def _open(self, stack: ExitStack, name: str, content: Content) -> Any:
        from tqdm.utils import CallbackIOWrapper

        file: IO[bytes]
        if isinstance(content, bytes):
            file, size = io.BytesIO(content), len(content)
        else:
            file, size = stack.enter_context(content.open("rb")), content.stat().st_size
        bar = stack.enter_context(self._bar(name, total=size))
        return CallbackIOWrapper(bar.update, file, "read")

    def _bar(self, label: str, **options: Any) -> tqdm[Any]:
        """A progress bar, which appears only after half a second."""
        from tqdm import tqdm

        quiet = not self._progress
        return tqdm(
            desc=label, unit="B", unit_scale=True, delay=0.5, leave=False, disable=quiet, **options
        )
