"""The ways in which people save a table, shared by the tests of everything that reads one."""

import gzip
import io
import zipfile

import pandas as pd
import pytest

from scoring import InvalidFile


def zipped(members, compression=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def xlsx(frame, **options):
    buffer = io.BytesIO()
    frame.to_excel(buffer, index=False, engine="xlsxwriter", **options)
    return buffer.getvalue()


def text(frame, **options):
    return frame.to_csv(**{"index": False, "lineterminator": "\n", **options})


def below(title):
    return lambda frame: title + text(frame)


FORMS = {
    "plain": text,
    "bom": lambda frame: text(frame).encode("utf-8-sig"),
    "utf-16": lambda frame: text(frame, sep="\t", lineterminator="\r\n").encode("utf-16"),
    "utf-16-be": lambda frame: ("\ufeff" + text(frame)).encode("utf-16-be"),
    "windows-1252": lambda frame: text(frame).encode("cp1252"),
    "crlf": lambda frame: text(frame, lineterminator="\r\n"),
    "cr": lambda frame: text(frame, lineterminator="\r"),
    "cr-crlf": lambda frame: text(frame).replace("\n", "\r\r\n"),
    "no-last-line-end": lambda frame: text(frame).rstrip(),
    "semicolons": lambda frame: text(frame, sep=";", decimal=","),
    "semicolons-with-points": lambda frame: text(frame, sep=";"),
    "tabs": lambda frame: text(frame, sep="\t"),
    "tabs-with-commas": lambda frame: text(frame, sep="\t", decimal=","),
    "pipes": lambda frame: text(frame, sep="|"),
    "quotes": lambda frame: text(frame, quoting=1),
    "spaces": lambda frame: text(frame).replace(",", " , "),
    "spaces-and-quotes": lambda frame: text(frame, quoting=1).replace(",", " , "),
    "empty-rows": lambda frame: "\n" + text(frame).replace("\n", "\n\n,,\n  \n"),
    "trailing-separator": lambda frame: text(frame).replace("\n", ",\n"),
    "title": below("Results\n\n"),
    "padded-title": below("Results,,\n,,\n"),
    "comments": below("# made by a script, version 2\n# seed 1\n"),
    "separator-hint": lambda frame: "sep=;\n" + text(frame, sep=";", decimal=","),
    "gzip": lambda frame: gzip.compress(text(frame).encode()),
    "zip": lambda frame: zipped({"a.csv": text(frame)}),
    "macos-zip": lambda frame: zipped(
        {"d/": "", "d/a.csv": text(frame), "d/.DS_Store": "x", "__MACOSX/d/._a.csv": "x"}
    ),
    "parquet": lambda frame: frame.to_parquet(),
    "parquet-indexed-by-id": lambda frame: frame.set_index(frame.columns[0]).to_parquet(),
    "gzipped-parquet": lambda frame: gzip.compress(frame.to_parquet()),
    "xlsx": xlsx,
    "offset-xlsx": lambda frame: xlsx(frame, startrow=2, startcol=3),
    "zipped-xlsx": lambda frame: zipped({"a.xlsx": xlsx(frame)}),
}

SAMPLE = pd.DataFrame({"id": [1, 2, 3], "kind": ["café", "None", "NA"], "y": [0.5, -1.25, 1e-3]})


def save(folder, content, name="file"):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def refusal(function, *arguments, **options):
    """The problems, a line each, of a call that must raise InvalidFile."""
    with pytest.raises(InvalidFile) as caught:
        function(*arguments, **options)
    return str(caught.value)
