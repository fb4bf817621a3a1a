"""Organizers' Markdown as safe HTML, with tables, highlighted code and formulas."""

from functools import lru_cache
from typing import Any

import nh3
from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe
from latex2mathml.converter import convert
from markdown_it import MarkdownIt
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
MATH_ATTRIBUTES = {"display", "fence", "form", "linethickness", "mathvariant", "stretchy", "width"}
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
    try:
        return convert(latex, display="block" if options["display_mode"] else "inline")
    except Exception:  # The converter's many errors have no common base.
        return f"<code>{escape(latex)}</code>"


_markdown = MarkdownIt("js-default", {"highlight": _code}).use(
    # "$5 or $10" is no formula.
    dollarmath_plugin,
    renderer=_formula,
    allow_space=False,
    allow_digits=False,
    double_inline=True,
)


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
