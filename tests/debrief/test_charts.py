import io
from xml.etree import ElementTree

import matplotlib
import numpy as np
from matplotlib import font_manager
from matplotlib.figure import Figure

from competition.debrief.jobs import charts
from competition.debrief.rules import lessons
from tests.debrief.classes import facts


def texts(svg):
    return [node.text for node in ElementTree.fromstring(svg).iterfind(".//{*}text")]


def test_names_stay_text():
    names = [r"$\bad{$ a", "$x$ <b>&", "队伍\x07"]
    told = facts({name: [(place, place)] for place, name in enumerate(names)})

    drawn = dict(charts.images(lessons.shake_up(told), told))

    assert drawn["shake-up.png"].startswith(b"\x89PNG")
    for name in ("shake-up.svg", "shake-up-narrow.svg"):
        assert {r"3rd · $\bad{$ a", "$x$ <b>& · 2nd", "1st · 队伍 "} <= set(texts(drawn[name]))


def test_east_asian_names_need_no_font_of_the_system(recwarn):
    with matplotlib.rc_context(charts.STYLE):
        figure = Figure(figsize=(2, 1))
        figure.text(0, 0, "队伍 隊伍 さくら チーム 팀")
        figure.savefig(io.BytesIO(), format="png")

    assert not [warning for warning in recwarn if "Glyph" in str(warning.message)]
    assert str(charts.cjk.FONT_PATH) in {font.fname for font in font_manager.fontManager.ttflist}


def test_a_shortened_name_keeps_its_ending():
    assert charts.NARROW.name("Machine learning team 17") == "Machine… 17"
    assert charts.NARROW.name("机器学习第十七小组") == "机器学…组"


def test_a_large_class_gets_few_names_and_no_axis_follows_a_wild_score():
    scores = np.random.default_rng(0).normal(5, size=(300, 1, 2)).tolist()
    scores[7] = [[1e30, 1e30]]
    told = facts({f"team{n}": own for n, own in enumerate(scores)}, higher_is_better=False)

    _, ranks = next(charts.images(lessons.shake_up(told), told))
    _, dots = next(charts.images(lessons.scores(told), told))

    assert 6 <= sum("team" in text for text in texts(ranks)) <= 20
    assert "1 far-off point not shown" in texts(dots)
