"""Made-up texts, and the steps from an upload to a split, for the tests of the forms of text."""

import gzip
import io
import tarfile

import numpy as np
import pandas as pd

from scoring import load_checker
from scoring.splitting import Plan, split
from scoring.splitting.sources.outline import first_look
from scoring.tasks.solution import load_part
from tests.scoring.saving import zipped

WORDS = [first + second for first in ("ma", "lé", "ko", "su", "ri", "ta") for second in "bdfgklnrs"]


def words(rng, fewest=3, most=9):
    return rng.choice(WORDS, rng.integers(fewest, most)).tolist()


def tagged(count, seed=0):
    """Sentences of rows: a word, its part of speech, its chunk and its entity."""
    rng = np.random.default_rng(seed)
    tags = (["NN", "VB", "DT"], ["B-NP", "I-NP", "B-VP"], ["O", "O", "B-PER", "I-PER", "B-LOC"])
    return [
        [[word, *(str(rng.choice(own)) for own in tags)] for word in words(rng)]
        for _ in range(count)
    ]


def as_conll(sentences, separator=" ", columns=(0, 1, 2, 3)):
    return "".join(
        "".join(separator.join(row[at] for at in columns) + "\n" for row in rows) + "\n"
        for rows in sentences
    )


def qrels():
    """Thirty queries, each with twelve of fifty documents."""
    rng = np.random.default_rng(0)
    return "".join(
        f"{query} 0 d{document} {rng.choice([0, 0, 0, 1, 3])}\n"
        for query in range(1, 31)
        for document in rng.permutation(50)[:12]
    )


def tarred(members):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, text in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))
    return buffer.getvalue()


ENCODINGS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr-crlf": lambda text: text.replace("\n", "\r\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "windows-1252": lambda text: text.encode("cp1252"),
    "trailing-blanks": lambda text: (text.replace("\n", " \n") + "\n\n").encode(),
    "no-last-line-end": lambda text: text.rstrip().encode(),
}
PACKINGS = {
    "gzip": lambda text: gzip.compress(text.encode()),
    "zip": lambda text: zipped({"set/DATA.TXT": text, "__MACOSX/set/._DATA.TXT": "x"}),
}
BESIDE_NOTES = {
    "tar": lambda text: tarred({"set/data": text, "set/README": "A set.\n\nOf ours.\n"}),
    "gzip-in-zip": lambda text: zipped({"data.gz": gzip.compress(text.encode()), "LICENSE": "x"}),
}
SAVINGS = ENCODINGS | PACKINGS | BESIDE_NOTES


def saved(folder, content, name="upload"):
    content = zipped(content) if isinstance(content, dict) else content
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


def look(folder, content, max_bytes=2**24):
    return first_look(saved(folder, content), max_bytes=max_bytes, encoding=None)


def made(folder, content, target, metric, *, max_bytes=2**24, **options):
    plan = Plan((target,), metric, **options)
    return split(saved(folder, content), plan, out=folder, seed=1, max_bytes=max_bytes)


def table(folder, name):
    return pd.read_csv(folder / f"{name}.csv", dtype=str, keep_default_na=False)


def predictions(folder, task, content):
    checker = load_checker(folder / "sample_submission.csv", task)
    return checker.read(saved(folder, content, "submission"))


def public_score(folder, task, content):
    part = load_part(folder / "solution.csv", task, "public")
    return part.score(predictions(folder, task, content))
