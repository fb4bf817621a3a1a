"""The names of the files that a competition asks for, as its setting holds them."""

import re
import unicodedata

from django.core.exceptions import ValidationError

from competition.models.fields import folded_file_name

MOST = 10
LENGTH = 80
DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


def listed(text: str) -> list[str]:
    names = re.split(r"[,;\r\n]", unicodedata.normalize("NFC", text))
    return [name.strip() for name in names if name.strip()]


def validate(text: str) -> None:
    """Each name must unpack on any system."""
    names = listed(text)
    if len(names) > MOST:
        raise ValidationError(f"Ask for at most {MOST} files. A zip can hold more.")
    if len(set(map(folded_file_name, names))) < len(names):
        raise ValidationError("A name is listed twice.")
    for name in names:
        odd = re.search(r'[<>:"/\\|?*]|^[.-]|\.$', name) or DEVICES.fullmatch(name)
        if odd or not name.isprintable() or len(name) > LENGTH:
            raise ValidationError(
                f"“{name[:LENGTH]}” will not do. Give a whole name, such as report.pdf, of at most "
                f"{LENGTH} characters, with no folder and no wildcard."
            )
