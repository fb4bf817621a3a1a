"""Streamed zips."""

import hashlib
import io
import random
import zipfile
from types import SimpleNamespace

import pytest
from django.core.files.base import ContentFile

from competition.infra import archives, files

LABELS = "".join(f"{row},{'spam' if row % 3 else 'ham'}\n" for row in range(5000)).encode()


@pytest.mark.parametrize(
    ("content", "shrinks"),
    [(LABELS, True), (random.Random(0).randbytes(50_000), False), (b"", False)],
    ids=["labels", "noise", "empty"],
)
def test_a_file_arrives_whole_and_is_compressed_where_that_gains_much(content, shrinks):
    path = files.store().save("zipped/file", ContentFile(content))
    digest = hashlib.sha256(content).hexdigest()
    stored = SimpleNamespace(path=path, size=len(content), sha256=digest)

    packed = archives.Zip(on_lost=pytest.fail)
    sent = b"".join([*packed.send(stored, "file"), *packed.end("last", b"")])

    with zipfile.ZipFile(io.BytesIO(sent)) as opened:
        assert opened.read("file") == content
        assert (opened.getinfo("file").compress_size < len(content) / 2) == shrinks
