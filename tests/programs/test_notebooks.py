"""Notebooks and zips as students make them, in the real sandbox."""

import zipfile

import nbformat
import pytest

from competition.programs.jobs.sandbox import MEGABYTE, Failure, Outcome
from tests.programs.test_walls import WRITES, run

pytestmark = pytest.mark.usefixtures("bubblewrap")


def notebook(*cells, **metadata):
    made = [nbformat.v4.new_code_cell(cell) if isinstance(cell, str) else cell for cell in cells]
    return nbformat.writes(nbformat.v4.new_notebook(cells=made, metadata=metadata))


def run_cells(folder, *cells, **metadata):
    return run(folder, notebook(*cells, **metadata), name="a.ipynb", memory_bytes=500 * MEGABYTE)


def run_zip(folder, members):
    with zipfile.ZipFile(folder / "a.zip", "w") as packed:
        for name, text in members.items():
            packed.writestr(name, text)
    return run(folder, None, name="a.zip")


def test_cells_do_what_they_do_in_jupyter(tmp_path):
    outcome = run_cells(
        tmp_path,
        "done = []",
        "%time done.append('time')",
        "%%time\ndone.append('cell')",
        "%%script false\ndone.append('off')",
        "%%script false --no-raise-error\ndone.append('off')",
        "  done.append('indented')",
        "names = !ls input\ndone += names",
        "%%bash\necho bash > made",
        "%%writefile helper.py\nWORD = 'helper'",
        "from __future__ import annotations\nimport helper\ndone.append(helper.WORD)",
        "import asyncio\ndone.append(await asyncio.sleep(0, 'await'))",
        "len?",
        nbformat.v4.new_code_cell("1 / 0", metadata={"tags": ["raises-exception"]}),
        "!echo {len(done)} >> made\ndone += open('made').read().split()",
        "display(7\n% 4)\n6 * 7",
        "unclosed = open('submission.csv', 'w')\nunclosed.write(' '.join(done));",
    )

    assert outcome.failure is None, outcome.output
    assert (tmp_path / "result").read_text() == "time cell indented test.csv helper await bash 6"
    assert outcome.output.endswith("3\nOut[15]: 42\n")
    assert "\x1b" not in outcome.output


def test_each_cell_draws_a_new_figure_whatever_window_it_asks_for(tmp_path):
    draws = "plt.plot([1, 2])\nassert len(plt.gca().lines) == 1"
    cells = ["import matplotlib.pyplot as plt", draws, draws, "%matplotlib qt", draws, WRITES]

    outcome = run_cells(tmp_path, *cells)

    assert outcome.failure is None, outcome.output


@pytest.mark.parametrize(
    ("cell", "error"),
    [
        ("half()", "Cell In[1], line 2"),
        ("%%time\nhalf()", "ZeroDivisionError"),
        ("%%capture\nhalf()", "ZeroDivisionError"),
        ("x = (", "SyntaxError"),
        ("import absent", "The Data tab lists the packages"),
        ("open('train.csv')", "The competition's files are in input/"),
    ],
)
def test_an_error_ends_the_run_and_names_its_cell(tmp_path, cell, error):
    text = nbformat.v4.new_markdown_cell("Text has no number.")

    outcome = run_cells(tmp_path, f"def half():\n  1 / 0\n{WRITES}", text, cell, "print('on' * 2)")

    assert outcome.failure == Failure.ERROR
    assert error in outcome.output
    assert f"stopped in cell In[2], which begins: {cell.splitlines()[0]}" in outcome.output
    assert "onon" not in outcome.output


@pytest.mark.parametrize(("ending", "failure"), [("exit()", None), ("sys.exit(3)", Failure.ERROR)])
def test_a_notebook_can_end_early(tmp_path, ending, failure):
    outcome = run_cells(tmp_path, f"import sys\n{WRITES};", ending, "print('on')")

    assert outcome == Outcome(failure, "")


def test_installs_are_skipped_with_a_note(tmp_path):
    cells = {
        "pip install a": "pip install a",
        "!pip install b \\\n  c && touch after": "pip install b c",
        "%conda install d": "conda install d",
        "%%capture\n%pip install e": "pip install e",
        "import sys\n!{sys.executable} -m pip install f": "pip install f",
        "%%bash\napt-get install g": "apt-get install g",
        "import subprocess\nsubprocess.check_call(['pip3', 'install', 'h']);": "pip3 install h",
    }

    outcome = run_cells(tmp_path, *cells, f"open('after')\n{WRITES};")

    notes = [f"Skipped `{line}`: nothing can be installed here.\n" for line in cells.values()]
    assert outcome == Outcome(None, "".join(notes))


@pytest.mark.parametrize("slug", ["contest", "competitions"])
def test_kaggles_paths_work(tmp_path, slug):
    folders = ["input", "../input", f"../input/{slug}", f"/kaggle/input/{slug}"]
    folders += ["/kaggle/input/competitions/contest"] * (slug == "contest")
    source = f"""
        read = [open(folder + "/test.csv").read() for folder in {folders}]
        open("/kaggle/working/submission.csv", "w").writelines(read)
    """

    assert run(tmp_path, source, slug=slug) == Outcome(None, "")
    assert (tmp_path / "result").read_text() == "id\n1\n" * len(folders)


def test_a_script_that_jupyter_has_exported_runs(tmp_path):
    source = f"open(__file__)\nget_ipython().run_line_magic('time', {WRITES!r})"

    assert run(tmp_path, source).failure is None
    assert (tmp_path / "result").read_text() == "done"


def test_what_cannot_be_run_or_scored_is_named(tmp_path):
    in_r = run_cells(
        tmp_path, "x <- 1", kernelspec={"name": "ir", "display_name": "R", "language": "R"}
    )
    misnamed = run(tmp_path, "open('mine.csv', 'w'); open(b'\\xff.csv', 'w')")

    assert "written in R. Only Python" in in_r.output
    assert "no readable notebook" in run(tmp_path, "[1]", name="b.ipynb").output
    assert "no readable .zip" in run(tmp_path, "text", name="b.zip").output
    assert "It holds a.ipynb, b.ipynb." in run_zip(tmp_path, {"a.ipynb": "", "b.ipynb": ""}).output
    assert misnamed.failure == Failure.NO_RESULT
    assert "“mine.csv” and “\ufffd.csv”" in misnamed.complaints[0]


@pytest.mark.parametrize("slash", ["/", "\\"])
@pytest.mark.parametrize("first", ["main.py", "work.ipynb"])
def test_a_zipped_folder_is_run_and_what_is_left_out_is_named(tmp_path, slash, first):
    source = f"import os\nprint(open('weights/w').read(), os.listdir('empty'))\n{WRITES};"
    members = {
        "model/": "",
        f"model/{first}": source if first == "main.py" else notebook(source),
        "model/.ipynb_checkpoints/work-checkpoint.ipynb": "",
        "model/weights/w": "0.5",
        "model/empty/": "",
        "model/input/test.csv": "a local copy",
        "notes.txt": "",
    }

    outcome = run_zip(tmp_path, {name.replace("/", slash): text for name, text in members.items()})

    assert outcome.failure is None, outcome.output
    assert outcome.output.splitlines() == [
        f"Left out, since only the folder of model/{first} is unpacked: notes.txt",
        "Left out, since input/ holds the competition's files: model/input/test.csv",
        "0.5 []",
    ]
