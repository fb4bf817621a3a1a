"""Hand-ins: parsing and validating the file names in the setting `hand_in_files`."""

import re
import unicodedata

from django.core.exceptions import ValidationError

from competition.models.fields import folded_file_name

MAX_FILES = 10
MAX_LENGTH = 80
WINDOWS_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


def parse(text: str) -> list[str]:
    names = re.split(r"[,;\r\n]", unicodedata.normalize("NFC", text))
    return [name.strip() for name in names if name.strip()]


def validate(text: str) -> None:
    """Refuse a name that could not be unpacked from a zip on every operating system."""
    names = parse(text)
    if len(names) > MAX_FILES:
        raise ValidationError(f"Ask for at most {MAX_FILES} files. A zip can hold more.")
    if len(set(map(folded_file_name, names))) < len(names):
        raise ValidationError("A name is listed twice.")
    for name in names:
        odd = re.search(r'[<>:"/\\|?*]|^[.-]|\.$', name) or WINDOWS_DEVICES.fullmatch(name)
        if odd or not name.isprintable() or len(name) > MAX_LENGTH:
            raise ValidationError(
                f"“{name[:MAX_LENGTH]}” will not do. Give a whole name, such as report.pdf, "
                f"of at most {MAX_LENGTH} characters, with no folder and no wildcard."
            )
