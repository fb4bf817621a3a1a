"""Extracts the text and tables of a web page, a notebook, an office document or a PDF."""

import csv
import io
import json
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from html.parser import HTMLParser
from typing import IO, TYPE_CHECKING, Any

from scoring.tables.errors import InvalidFile
from scoring.tables.unsupported_formats import PICTURE_SUFFIXES

if TYPE_CHECKING:
    import pypdf

MOST_PAGES = 300
_DRAWINGS = (*PICTURE_SUFFIXES, ".emf", ".wmf", ".svg", ".wdp")
_MARKUP = re.compile(r"<(!doctype html|html|body|table|div|style|p|h1)\b", re.I)
_NOTEBOOK = re.compile(r'\s*\{.*"(cell_type|nbformat)"', re.S)
_INLINE_PICTURE = re.compile(r"data:image/[\w.+-]+;base64,[\w+/=\s%]*")
_ROWS, _CELLS = ("tr", "table-row"), ("td", "th", "tc", "table-cell")
_LINES = (*_ROWS, "p", "br", "div", "li", "pre", "h", "h1", "h2", "h3", "h4", "comment", "pt")
# The attributes that hold an author's words or values, and not the layout.
_WORDY = re.compile(r"alt|title|descr|value|v|content|href|src|data-.*")
_SHEETS = ("xl/worksheets/sheet", "xl/sharedStrings")
_LAYOUT = re.compile(
    r"(^|/)(printerSettings|fonts|theme|_rels|\w+(Masters|Layouts))/"
    r".*\.(xml|rels|bin|odttf|ttf|fntdata)$|^mimetype$"
)
# The metadata that Jupyter, Colab and Kaggle keep for a cell is shorter than this.
_BULKY_TEXT, _BULKY_LIST = 200, 15


@dataclass
class Document:
    texts: list[str] = field(default_factory=list)
    shown: list[str] = field(default_factory=list)
    """The pieces of text that may be tables."""
    pictures: int = 0
    embedded: list[tuple[str, bytes]] = field(default_factory=list)

    def add_text(self, text: str) -> None:
        text, pictures = _INLINE_PICTURE.subn("", text)
        self.pictures += pictures
        self.texts.append(text)

    def add_markup(self, markup: str) -> None:
        parser = _Markup()
        parser.feed(markup)
        parser.close()
        self.add_text("".join(parser.pieces))
        self.add_text("\n".join(parser.attributes))
        self.shown += parser.preformatted
        if not parser.tables:
            self.shown.append("".join(parser.pieces))
        for rows in parser.tables:
            lines = io.StringIO()
            csv.writer(lines).writerows([cell.strip() for cell in row] for row in rows if row)
            self.shown.append(lines.getvalue())


class _Markup(HTMLParser):
    """HTML, or the XML of an office document. A row of a table becomes one line."""

    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self.attributes: list[str] = []
        self.tables: list[list[list[str]]] = []
        self.preformatted: list[str] = []
        self.inside = ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        tag = tag.rpartition(":")[2]
        self.attributes += [value for name, value in attrs if value and _WORDY.fullmatch(name)]
        if tag in ("table", "tbl"):
            self.tables.append([[]])
        elif tag in _ROWS and self.tables:
            self.tables[-1].append([])
            self.inside = ""
        elif tag in _CELLS and self.tables:
            self.tables[-1][-1].append("")
            self.inside = tag
        elif tag in ("pre", "style") and not self.inside:
            self.preformatted += [""] * (tag == "pre")
            self.inside = tag
        if tag in _LINES and self.inside not in _CELLS:
            self.pieces.append("\n")
        elif tag in (*_LINES, *_CELLS, "tab"):
            self.pieces.append("\t")

    def handle_endtag(self, tag: str) -> None:
        if tag.rpartition(":")[2] in (self.inside, "table"):
            self.inside = ""

    def handle_data(self, data: str) -> None:
        if self.inside == "pre":
            self.preformatted[-1] += data
        elif self.inside in _CELLS and self.tables[-1][-1]:
            self.tables[-1][-1][-1] += data
        if self.inside != "style":
            self.pieces.append(data if data.strip() or self.inside == "pre" else " ")

    def handle_comment(self, data: str) -> None:
        self.pieces.append(f"\n{data}\n")

    unknown_decl = handle_comment


def read_text(text: str) -> Document | None:
    """The document in a notebook or a web page; None for any other text."""
    document, start = Document(), text[:4096]
    if _NOTEBOOK.match(start):
        try:
            notebook = json.loads(text)
        except ValueError:  # JSON lines, which are read as a table.
            return None
        _add_notebook(notebook, document)
    elif start.lstrip().startswith("<") and _MARKUP.search(start):
        document.add_markup(text)
    else:
        return None
    return document


def _add_notebook(notebook: dict[str, Any], document: Document) -> None:
    """Move the cells' sources and outputs into `document`, and add the rest as JSON text."""
    for cell in notebook.pop("cells", []):
        bundles = [{"text/plain": cell.pop("source", "")}, *cell.pop("attachments", {}).values()]
        outputs = cell.pop("outputs", [])
        for output in outputs:
            printed = {"text/plain": output.pop("text", ""), "trace": output.pop("traceback", "")}
            bundles += [printed, output.pop("data", {})]
        bundles += [{"rest": value} for rest in (cell, *outputs) for value in _bulky(rest)]
        for form, value in (pair for bundle in bundles for pair in bundle.items()):
            is_text = isinstance(value, str | list) and all(isinstance(v, str) for v in value)
            text = "".join(value) if is_text else json.dumps(value)
            if not text:
                continue
            if form.startswith("image/"):
                document.pictures += 1
            elif form == "text/html":
                document.add_markup(text)
            else:
                document.add_text(text)
                document.shown.append(text)
    document.add_text(json.dumps(notebook))


def _bulky(value: object) -> Iterator[object]:
    """The texts, lists and objects in a JSON value that are long enough to be data."""
    if isinstance(value, str):
        yield from [value] * (len(value) > _BULKY_TEXT)
    elif isinstance(value, list | dict) and len(value) > _BULKY_LIST:
        yield json.dumps(value)
    elif isinstance(value, list | dict):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _bulky(inner)


def read_office(packed: IO[bytes]) -> Document:
    """The document in a Word, PowerPoint or OpenDocument file, or around a workbook's cells.

    The caller has bounded the size that it unpacks to.
    """
    document = Document()
    with zipfile.ZipFile(packed) as archive:
        for entry in archive.infolist():
            name = entry.filename
            if not entry.file_size or name.startswith(_SHEETS) or _LAYOUT.search(name):
                continue
            if name.lower().endswith(_DRAWINGS):
                document.pictures += 1
            elif name.endswith((".xml", ".vml", ".rdf")):
                document.add_markup(archive.read(entry).decode(errors="replace"))
            else:
                document.embedded.append((name, archive.read(entry)))
        document.add_text(archive.comment.decode(errors="replace"))
    return document


def read_pdf(stream: IO[bytes]) -> Document:
    """The document in a PDF. If some of it is unreadable, InvalidFile says why, as a clause."""
    import pypdf

    document, reader = Document(), pypdf.PdfReader(stream)
    if len(reader.pages) > MOST_PAGES:
        raise InvalidFile(f"has over {MOST_PAGES} pages")
    pages = []
    for page in reader.pages:
        pages.append(page.extract_text())
        document.pictures += (pictures := len(page.images))
        if pictures and not pages[-1].strip():
            raise InvalidFile("has a page that is only a picture")
    if not any(map(str.strip, pages)):
        raise InvalidFile("has no text that can be read")
    document.shown.append("\n".join(pages))
    document.texts += [*pages, *_pdf_notes(reader)]
    for name, versions in reader.attachments.items():
        document.embedded += [(name, content) for content in versions]
    return document


def _pdf_notes(reader: "pypdf.PdfReader") -> Iterator[str]:
    """The PDF's properties, comments and filled form fields."""
    yield from map(str, (reader.metadata or {}).values())
    for page in reader.pages:
        for annotation in page.annotations or ():
            entries = annotation.get_object()
            yield from (str(entries[key]) for key in ("/Contents", "/V") if key in entries)
