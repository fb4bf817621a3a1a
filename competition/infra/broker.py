"""kombu's file transport, made safe against killed processes and quick under a backlog.

Beside each queue is a named pipe, its bell. A sender rings it, so that workers can sleep.
"""

import os
import uuid
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from queue import Empty
from time import time_ns
from typing import Any

from kombu.transport import filesystem
from kombu.utils.json import dumps, loads


def _bell(folder: str, queue: str) -> Path:
    return Path(folder, f"{queue}.bell")


class Channel(filesystem.Channel):
    """A queue is a folder, and a message is a file that appears whole or not at all."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        Path(self.data_folder_out).mkdir(mode=0o700, exist_ok=True)
        self._listed: defaultdict[str, list[str]] = defaultdict(list)

    def _put(self, queue: str, payload: dict[str, Any], **kwargs: Any) -> None:  # type: ignore[override]
        draft = Path(self.data_folder_out, queue, f"{time_ns()}_{uuid.uuid4().hex}")
        draft.parent.mkdir(exist_ok=True)
        try:
            draft.write_bytes(dumps(payload).encode())
            draft.rename(f"{draft}.msg")
        except BaseException:
            draft.unlink(missing_ok=True)
            raise
        with suppress(OSError):  # Nobody listens yet, or the bell has been rung enough.
            bell = os.open(_bell(self.data_folder_out, queue), os.O_WRONLY | os.O_NONBLOCK)
            try:
                os.write(bell, b".")
            finally:
                os.close(bell)

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        listed = self._listed[queue]
        if not listed:
            with suppress(FileNotFoundError), os.scandir(f"{self.data_folder_in}/{queue}") as found:
                listed += sorted((f.path for f in found if f.name.endswith(".msg")), reverse=True)
        while listed:
            message = Path(listed.pop())
            # Of several workers, the one that deletes the file has the message.
            with suppress(FileNotFoundError):
                text = message.read_bytes()
                message.unlink()
                return loads(text)
        raise Empty


class Transport(filesystem.Transport):
    Channel = Channel
    cycle: Any
    client: Any
    _callbacks: dict[str, Any]
    # Otherwise Celery's children share one lock, and killing the one that holds it stops them all.
    implements = filesystem.Transport.implements.extend(asynchronous=True)

    def register_with_event_loop(self, connection: Any, loop: Any) -> None:
        loop.call_soon(self._listen, loop)  # By then the worker has named its queues.
        # For a disk that has no named pipes, and for a ring that another worker took.
        loop.call_repeatedly(self.polling_interval, self._deliver_all)

    def _listen(self, loop: Any) -> None:
        for queue in self._callbacks:
            path = _bell(self.client.transport_options["data_folder_in"], queue)
            with suppress(OSError):
                with suppress(FileExistsError):
                    os.mkfifo(path, 0o600)
                # Open for writing too, or it would be readable for good after the first sender.
                bell = os.open(path, os.O_RDWR | os.O_NONBLOCK)
                loop.add_reader(bell, self._answer, bell)
        self._deliver_all()

    def _answer(self, bell: int) -> None:
        with suppress(BlockingIOError):
            os.read(bell, 65536)
        self._deliver_all()

    def _deliver_all(self) -> None:
        with suppress(Empty):
            while True:
                self.cycle.get(self._deliver)
