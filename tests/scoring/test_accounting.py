"""What goes out by itself, and what is held, where no answers are found in a file."""

import base64
import gzip
import io
import json
import pickle
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pypdf
import pytest
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from scoring.leaks.gate import Hidden, judge
from scoring.leaks.gate.answers import AnswerSearch
from tests.scoring.test_gate import (
    FEATURES,
    PNG,
    SOURCE,
    TEST,
    TRAIN,
    USAGE,
    cells,
    csv,
    notebook,
    saved,
    verdict,
    zipped,
)

RNG = np.random.default_rng(1)
UNLABELLED = TEST[["id", *FEATURES]]
HANDOUT = [
    "Homework 3: animals",
    "Predict y for each row of test.csv, and submit a file like this one:",
    "id,y",
    "1001,cat",
    "1002,cat",
    "The deadline is on 3 March, at 23:59. Late work loses 10% a day.",
]
# Under numbers of their own and in no known order, so that no search can pair them with rows.
LISTED = [f"{n}: {label}" for n, label in enumerate(RNG.permutation(TEST.y[:200]), start=5000)]


def pdf(lines, picture=False):
    out = io.BytesIO()
    with PdfPages(out) as pages:
        for start in range(0, len(lines) or 1, 50):
            page = Figure(figsize=(8, 11))
            for place, line in enumerate(lines[start : start + 50]):
                page.text(0.1, 0.95 - place / 55, line)
            if picture:
                page.figimage(np.eye(8))
            pages.savefig(page)
    return out.getvalue()


def pdf_with_file(content):
    writer = pypdf.PdfWriter(clone_from=io.BytesIO(pdf(HANDOUT)))
    writer.add_attachment("more", content)
    return saved(writer.write)


def word(lines, **members):
    body = "".join(f"<w:p><w:r><w:t>{line}</w:t></w:r></w:p>" for line in lines)
    parts = {
        "[Content_Types].xml": "<Types/>",
        "word/document.xml": f"<w:document>{body}</w:document>",
    }
    return zipped(parts | {"word/media/image1.png": PNG} | members)


def page(lines):
    style = "".join(f".c{n} {{ margin: {n}px; }}\n" for n in range(99))
    return f"<html><style>{style}</style>{''.join(f'<p>{line}</p>' for line in lines)}".encode()


DOCUMENTS = {
    "a.pdf": pdf,
    "a.docx": word,
    "a.html": page,
    "a.md": lambda lines: "\n".join(lines).encode(),
    "a.txt": lambda lines: "\r\n".join(lines).encode("utf-16"),
    "a.ipynb": lambda lines: notebook("text/plain", "\n".join(lines)),
}


@pytest.mark.parametrize("name", DOCUMENTS)
def test_a_handout_is_released_unless_it_has_a_list_or_the_answers(tmp_path, name):
    answers = [f"{row.id} {row.y}" for row in TEST[:60].itertuples()]
    texts = (HANDOUT, HANDOUT + LISTED[:40], HANDOUT + answers)

    found = [verdict(tmp_path, DOCUMENTS[name](lines), name).status for lines in texts]

    assert found == ["released", "held", "refused"]


def commented(comment):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        archive.writestr("train.csv", csv(TRAIN))
        archive.comment = comment.encode()
    return out.getvalue()


def with_attrs(frame, **attrs):
    frame = frame.copy()
    frame.attrs = attrs
    return frame.to_parquet()


def noted(metadata, **output):
    cell = {"cell_type": "code", "source": [], "metadata": metadata, "outputs": [output]}
    return json.dumps({"cells": [cell] * 40, "nbformat": 4}).encode()


def tar(name, content):
    out, member = io.BytesIO(), tarfile.TarInfo(name)
    member.size = len(content)
    with tarfile.open(fileobj=out, mode="w") as archive:
        archive.addfile(member, io.BytesIO(content))
    return out.getvalue()


TRAIN_ZIP = zipped({"train.csv": csv(TRAIN)})
RELEASED = {
    "timed.ipynb": noted({"papermill": {"duration": 0.5, "end": "2030-01-01T10:00"}, "tags": []}),
    "font.docx": word(HANDOUT, **{"word/fonts/Lato-bold.ttf": b"\0\1"}),
    "train.csv": csv(TRAIN),
    "part of train.csv": csv(TRAIN[["a", "y"]].sample(99, random_state=0), sep=";", decimal=","),
    "with an index.csv": TRAIN.to_csv().encode(),
    "train.parquet": TRAIN.to_parquet(),
    "train.xlsx": saved(TRAIN.to_excel, index=False),
    "train.jsonl": TRAIN.to_json(orient="records", lines=True).encode(),
    "test.csv": csv(UNLABELLED),
    "shuffled.csv": csv(UNLABELLED.sample(frac=0.5, random_state=0)),
    "both.csv": csv(pd.concat([TRAIN[[*FEATURES, "y"]], TEST[FEATURES]])),
    "sample.csv": csv(TEST[["id"]].assign(y="cat")),
    "pieces.zip": zipped({f"{n}.csv": csv(TRAIN[n : n + 3]) for n in range(0, 360, 3)}),
    "from a mac.zip": zipped({"d/": "", "d/t.csv": csv(TRAIN), "__MACOSX/d/._t.csv": b"\0\5\26\7"}),
    "note.zip": commented("Made in March."),
    "script.py": Path(io.__file__).read_bytes(),
    "head.ipynb": notebook("text/html", TRAIN.head().to_html()),
    "figure.pdf": pdf(HANDOUT, picture=True),
    "empty.txt": b"",
}


@pytest.mark.parametrize("name", RELEASED)
def test_what_is_accounted_for_is_released(tmp_path, name):
    found = verdict(tmp_path, RELEASED[name], name)

    assert (found.status, found.reasons) == ("released", [])


BLURRED = SOURCE[["a", "y"]].round(2)
NOISY = TEST.y.where(RNG.random(240) < 0.6, RNG.permutation(TEST.y))
BITS = (RNG.permutation(TEST.y) == "cat").astype(int)
HELD = {
    "rounded and sorted.csv": (csv(BLURRED.round(1).sort_values("a")), "rows that neither"),
    "rounded and short.csv": (csv(BLURRED.round(1)[3:]), "rows that neither"),
    "extra column.csv": (csv(UNLABELLED.assign(hint=NOISY)), "neither train nor test has: “hint”"),
    "good guesses.csv": (csv(TEST[["id"]].assign(y=NOISY)), "may be labels: “y”"),
    "only labels.csv": (csv(TEST[["y"]][5:]), "rows that neither"),
    "sorted.csv": (csv(TEST.sort_values("y")[FEATURES]), "order of its test rows"),
    "mostly one class.csv": (csv(UNLABELLED[(TEST.y == "eel") | (TEST.b < 2)]), "choice of test"),
    "small.csv": (b"code,name\n1,one\n2,two\n", "neither train nor test"),
    "extra member.zip": (zipped({"train.csv": csv(TRAIN), "x.bin": b"\0\1"}), "“x.bin” is of a"),
    "comment.zip": (commented("\n".join(LISTED)), "like-shaped lines"),
    "attrs.parquet": (with_attrs(TRAIN, key=BITS.tolist()), "like-shaped values"),
    "title.csv": (f"# {' '.join(map(str, BITS))}\n".encode() + csv(TRAIN), "."),
    "pictures.zip": (zipped({f"{n}.png": PNG for n in TEST.id}), "not known to be one of the"),
    "a label each.zip": (zipped({f"{n}.txt": "0 .5 .5" for n in range(50)}), "50 separate texts"),
    "folders.zip": (zipped({f"cat/{n}/": "" for n in range(50)}), "50 separate texts"),
    "1007.txt": (b"cat", "named after a test row"),
    "photo.txt": (b"0 0.51 0.32 0.2 0.1\n1 0.4 0.7 0.1 0.3", "mostly numbers"),
    "list.py": (f"import os\nkey = {BITS.tolist()[9:]}".encode(), "like-shaped values"),
    "printed.ipynb": (notebook("text/plain", str(BITS[9:])), "like-shaped values"),
    "words.txt": (" ".join(TEST.y).encode(), "one after another"),
    "records.txt": (json.dumps([{"n": 1, "box": [1, 2]}] * 50, indent=2).encode(), "like-shaped"),
    "encoded.py": (b"key = " + base64.b64encode(csv(TEST[["y"]])), "encoded data"),
    "comment.html": (page(HANDOUT) + f"<!-- {BITS.tolist()} -->".encode(), "like-shaped values"),
    "scan.pdf": (pdf([], picture=True), "only a picture"),
    "bundle.pdf": (pdf_with_file(b"\0\1"), "“more” is of a kind"),
    "embedded.docx": (word(HANDOUT, **{"word/embeddings/o.bin": b"\0"}), "“o.bin” is of a kind"),
    "metadata.ipynb": (noted({"key": BITS.tolist()}), "like-shaped"),
    "error.ipynb": (noted({}, evalue=str(BITS.tolist())), "like-shaped"),
    "theme.docx": (word(HANDOUT, **{"word/theme/key.txt": "\n".join(LISTED)}), "like-shaped"),
    "before.zip": (zipped({"x.bin": b"\0\1"}) + TRAIN_ZIP, "before or after its members"),
    "after.zip": (TRAIN_ZIP + BITS.tobytes(), "before or after its members"),
    "joined.tar": (tar("train.csv", csv(TRAIN)) + tar("x.bin", b"\0\1"), "“x.bin” is of a"),
    "model.pkl": (pickle.dumps(np.eye(3)), "not opened"),
    "weights.npy": (saved(np.save, np.eye(3)), "an array"),
}


@pytest.mark.parametrize("name", HELD)
def test_the_rest_is_held_with_the_reason_and_an_inventory_without_labels(tmp_path, name):
    content, reason = HELD[name]

    found = verdict(tmp_path, content, name)

    assert found.status == "held"
    assert reason in " ".join(found.reasons)
    assert found.inventory
    assert not any(label in f"{found.reasons}{found.inventory}" for label in ("cat", "dog", "eel"))


@pytest.mark.parametrize("name", ["Shot_7.txt", "shot_7.jpg.md", "Shot_7.png"])
def test_a_file_that_is_named_after_a_test_picture_is_held(tmp_path, name):
    paths = cells(pd.DataFrame({"file": [f"v1.0/all/Shot_{n}.jpg" for n in range(240)]}))["file"]
    key = cells(TEST[["id", "y"]].assign(Usage=USAGE))
    hidden = Hidden(key, "id", ["y"], np.ones(240, bool), source_ids={"file": paths})
    (tmp_path / "file").write_bytes(PNG if name.endswith("png") else b"It shows a pet.")

    found = judge(name, tmp_path / "file", hidden)

    assert (found.status, "named after a test row" in found.reasons[0]) == ("held", True)


def test_the_inventory_counts_by_kind_and_names_no_folder(tmp_path):
    members = {f"dog/{n}.png": PNG for n in range(3)} | {
        "eel.bin": b"\0",
        "t.csv": csv(BLURRED[:9]),
    }

    assert verdict(tmp_path, zipped(members)).inventory == [
        "A table of 9 rows and 2 columns: “a” and “y”",
        "3 pictures (.png)",
        "1 unopened file (.bin)",
    ]


def test_a_pickle_is_never_loaded(tmp_path):
    class Touch:
        def __reduce__(self):
            return Path.touch, (tmp_path / "touched",)

    found = verdict(tmp_path, saved(np.save, np.array([Touch()])), "vocabulary.npy")

    assert (found.status, (tmp_path / "touched").exists()) == ("held", False)


@pytest.mark.parametrize("header", ["u,v", "u{0},v{0}", "{0},{0}"])
def test_small_tables_are_searched_together(tmp_path, monkeypatch, header):
    searches, search = [], AnswerSearch.refusal
    monkeypatch.setattr(
        AnswerSearch, "refusal", lambda *given: searches.append(1) or search(*given)
    )
    tables = {f"{n}.csv": header.format(n) + "\n1,2" * 12 for n in range(300)}

    assert verdict(tmp_path, zipped(tables)).status == "held"
    assert len(searches) <= 3


def test_a_label_file_for_each_test_row_is_refused(tmp_path):
    labels = {f"labels/{row.id}.txt": row.y for row in TEST.itertuples()}

    assert verdict(tmp_path, zipped(labels)).status == "refused"


def sentences(count):
    words = [
        "amber",
        "boat",
        "cedar,",
        "drum",
        "elbow;",
        "fern",
        "(gravel)",
        "harp",
        "it's",
        "jade",
    ]
    return [" ".join(RNG.choice(words, RNG.integers(6, 14))) + "." for _ in range(count)]


PAIRS = pd.DataFrame({"id": range(100), "source": sentences(100), "target": sentences(100)})
SQUAD = [{"question": s, "answers": [{"text": t}]} for _, s, t in PAIRS.itertuples(index=False)]
TEXTS = {
    "one a line": "\n".join(PAIRS.target.sample(frac=1, random_state=0)[2:]).encode(),
    "a few in other case": "\n".join(PAIRS.target[70:90]).upper().encode(),
    "aligned": zipped({name: "\n".join(PAIRS[name]) for name in ("source", "target")}),
    "pairs": "\n".join(PAIRS.source + " ||| " + PAIRS.target).encode(),
    "squad": json.dumps({"data": [{"paragraphs": [{"qas": SQUAD}]}]}).encode(),
    "conll": "\n\n".join("\n".join(f"{w}\tO" for w in s.split()) for s in PAIRS.source).encode(),
    "a class before each input": "\n".join("__label__a " + PAIRS.source).encode(),
}


@pytest.mark.parametrize("form", TEXTS)
def test_answers_that_are_texts_are_not_released(tmp_path, form):
    train, test = PAIRS[:50], PAIRS[50:]
    key = cells(test[["id", "target"]].assign(Usage=USAGE[:50]))
    known = {"test": cells(test[["source"]]), "train": cells(train), "lists": ["target"]}
    (tmp_path / "file").write_bytes(TEXTS[form])

    found = judge(
        "file", tmp_path / "file", Hidden(key, "id", ["target"], np.ones(50, bool), **known)
    )

    partial = form in ("a few in other case", "conll", "a class before each input")
    assert found.status == ("held" if partial else "refused")


def test_a_list_of_many_columns_is_no_run(tmp_path):
    names = [f"Feature{n}" for n in range(60)]
    key = cells(TEST[["id", "y"]].assign(Usage=USAGE))
    hidden = Hidden(
        key, "id", ["y"], np.ones(240, bool), test=cells(pd.DataFrame(0, TEST.id, names))
    )
    lines = [f"| {name} | Its size |" for name in names]
    (tmp_path / "file").write_text("\n".join([*lines, f"features = {names}"]))

    assert judge("columns.md", tmp_path / "file", hidden).status == "released"


BOXES = {f"p{n}": RNG.integers(1, 99, 4).tolist() for n in range(4000, 4040)}
COCO = [{"image_id": n, "bbox": box} for n, box in enumerate(BOXES.values())]
EXPORTS = {
    "coco": {"annotations.json": json.dumps({"images": list(BOXES), "annotations": COCO})},
    "voc": {f"{n}.xml": f"<annotation><x>{box}</x></annotation>" for n, box in BOXES.items()},
    "yolo": {f"{n}.txt": " ".join(str(v / 128) for v in box) for n, box in BOXES.items()},
    "masks": {f"masks/{n}.png": PNG + bytes(box) for n, box in BOXES.items()},
}


@pytest.mark.parametrize("form", EXPORTS)
def test_a_data_sets_own_annotations_are_not_released(tmp_path, form):
    labels = [" ".join(map(str, box)) for box in BOXES.values()]
    key = pd.DataFrame({"id": [f"{n}.png" for n in BOXES], "y": labels, "Usage": USAGE[:40]})
    (tmp_path / "file").write_bytes(zipped(EXPORTS[form]))
    hidden = Hidden(cells(key), "id", ["y"], np.ones(40, bool), lists=["y"])

    assert judge("export.zip", tmp_path / "file", hidden).status != "released"


def test_an_archive_in_a_document_that_unpacks_past_the_limit_holds_it(tmp_path):
    content = word(HANDOUT, **{"word/embeddings/more": gzip.compress(bytes(200_000))})

    found = verdict(tmp_path, content, "handout.docx", max_bytes=10_000)

    assert (found.status, "unpacks to over" in found.reasons[0]) == ("held", True)
