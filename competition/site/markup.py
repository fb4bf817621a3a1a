"""Organizers' Markdown as safe HTML, with tables, highlighted code and formulas."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import nh3
from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from mdit_py_plugins.dollarmath import dollarmath_plugin
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

MATH_TAGS = {
    *("math", "mfrac", "mi", "mn", "mo", "mover", "mpadded", "mphantom", "mroot", "mrow"),
    *("mspace", "msqrt", "mstyle", "msub", "msubsup", "msup", "mtable", "mtd", "mtext", "mtr"),
    *("munder", "munderover"),
}
MATH_ATTRIBUTES = {
    *("columnalign", "columnspacing", "display", "displaystyle", "fence", "form", "linethickness"),
    *("mathvariant", "stretchy", "width"),
}
# LaTeX environments that the converter would set on one line, each with a substitute that it knows.
ENVIRONMENTS = {"aligned": "align*", "gathered": "matrix", "gather": "matrix", "gather*": "matrix"}
ATTRIBUTES = {
    **nh3.ALLOWED_ATTRIBUTES,
    **dict.fromkeys(MATH_TAGS, MATH_ATTRIBUTES),
    # Only the highlighter and the formulas set classes, since typed HTML stays text.
    "span": {"class"},
    "div": {"class"},
}
# What scrolls sideways must be within reach of the keyboard.
SCROLLING = {"pre": {"tabindex": "0"}, "table": {"tabindex": "0"}}


def _code(code: str, language: str, attributes: str) -> str:
    try:
        return highlight(code, get_lexer_by_name(language), HtmlFormatter(nowrap=True))
    except ClassNotFound:
        return ""


def _formula(latex: str, options: dict[str, Any]) -> str:
    from latex2mathml.converter import convert  # Slow to load, and few texts have a formula.

    known = re.sub(
        r"(\\(?:begin|end))\s*\{([\w*]+)\}",
        lambda found: f"{found[1]}{{{ENVIRONMENTS.get(found[2], found[2])}}}",
        latex,
    )
    try:
        return convert(known, display="block" if options["display_mode"] else "inline")
    except Exception:  # The converter's many errors have no common base.
        return f"<code>{escape(latex)}</code>"


def _cell(renderer: RendererHTML, tokens: Sequence[Token], place: int, *context: Any) -> str:
    """Align by an attribute, since the content security policy forbids inline styles."""
    if style := tokens[place].attrs.pop("style", None):
        tokens[place].attrSet("align", str(style).removeprefix("text-align:"))
    return renderer.renderToken(tokens, place, *context)


_markdown = MarkdownIt("js-default", {"highlight": _code}).use(
    # "$5 or $10" is no formula.
    dollarmath_plugin,
    renderer=_formula,
    allow_space=False,
    allow_digits=False,
    double_inline=True,
)
_markdown.add_render_rule("th_open", _cell)
_markdown.add_render_rule("td_open", _cell)


@lru_cache(maxsize=128)
def to_html(text: str) -> SafeString:
    return mark_safe(
        nh3.clean(
            _markdown.render(text),
            tags=nh3.ALLOWED_TAGS | MATH_TAGS,
            attributes=ATTRIBUTES,
            set_tag_attribute_values=SCROLLING,
        )
    )
