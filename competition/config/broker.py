"""kombu's file transport, with messages that appear whole or not at all."""

import uuid
from pathlib import Path
from time import time_ns
from typing import Any

from kombu.transport import filesystem
from kombu.utils.json import dumps


class Channel(filesystem.Channel):
    def _put(self, queue: str, payload: dict[str, Any], **kwargs: Any) -> None:
        # A worker that reads a half-written message crashes. It ignores names without a queue.
        draft = Path(self.data_folder_out, f"{time_ns()}_{uuid.uuid4().hex}")
        try:
            draft.write_text(dumps(payload))
            draft.rename(f"{draft}.{queue}.msg")
        finally:
            draft.unlink(missing_ok=True)


class Transport(filesystem.Transport):
    Channel = Channel
