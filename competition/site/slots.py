"""`{% slot "NAME" %}`, with which a page includes parts from subjects that it does not know.

It includes every `templates/SUBJECT/slots/NAME.html`, with the page's context.
"""

from functools import cache
from pathlib import Path

from django import template
from django.utils.safestring import SafeString, mark_safe

register = template.Library()


@cache
def _parts(engine: template.Engine, name: str) -> list[template.Template]:
    found = (
        path.relative_to(folder).as_posix()
        for folder in engine.dirs
        for path in Path(folder).glob(f"*/slots/{name}.html")
    )
    return [engine.get_template(path) for path in sorted(found)]


@register.simple_tag(takes_context=True)
def slot(context: template.Context, name: str) -> SafeString:
    assert context.template is not None
    with context.push():
        parts = _parts(context.template.engine, name)
        return mark_safe("".join(part.render(context) for part in parts))
