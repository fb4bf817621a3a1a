import pytest

from competition.site.markup import to_html


def test_tables_code_and_formulas_are_rendered():
    html = to_html("| a |\n|---|\n| 1 |\n\n```python\nimport x\n```\n\n$x^2$\n\n$$\\frac{a}{b}$$")

    for part in ("<td>1</td>", '<span class="kn">import</span>', "<msup>", "<mfrac>"):
        assert part in html


@pytest.mark.parametrize("name", ["aligned", "align*", "gathered", "split"])
def test_a_formula_keeps_its_lines(name):
    html = to_html(f"$$\n\\begin{{{name}}} a = b \\\\ c = d \\end{{{name}}}\n$$")

    assert html.count("<mtr>") == 2


def test_a_table_is_aligned_without_inline_styles():
    html = to_html("| a | b |\n|:-:|--:|\n| 1 | 2 |")

    assert '<th align="center">a</th>' in html
    assert '<td align="right">2</td>' in html


def test_prices_are_no_formula():
    assert "<math" not in to_html("It costs $5 or $10.")


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script>",
        "<img src=x onerror=alert(1)>",
        "[x](javascript:alert(1))",
        "$\\text{<script>alert(1)</script>}$",
        "$\\href{javascript:alert(1)}{x}$",
        "$\\text{<img src=x onerror=alert(1)>}$",
        '```"><script>\nx\n```',
        "$\\left( \\begin{<script>}$",
    ],
)
def test_nothing_that_runs_gets_through(text):
    html = to_html(text)

    assert "<script" not in html
    assert '"javascript:' not in html
    assert ' onerror="' not in html
