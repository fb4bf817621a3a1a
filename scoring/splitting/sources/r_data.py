from scoring.formats.files import Files
from scoring.splitting.sources.source import Reading, Source


def read(files: Files, reading: Reading) -> Source | None:
    return None
