"""The one way to write HTML. A `str` is text, and is escaped; a `Markup` is HTML already."""

from markupsafe import Markup, escape

Content = str | None

_WITHOUT_END = {"br", "hr", "img", "input", "link", "meta"}


def tag(name: str, classes: str = "", /, *contents: Content, **attributes: object) -> Markup:
    """`aria_label` becomes `aria-label`. Contents and attributes that are None are left out, as is False."""
    start = f'{name} class="{escape(classes)}"' if classes else name
    for key, value in attributes.items():
        if value is not None and value is not False:
            start += f' {key.replace("_", "-")}="{"" if value is True else escape(value)}"'
    if name in _WITHOUT_END:
        return Markup(f"<{start}>")
    inside = "".join(escape(content) for content in contents if content is not None)
    return Markup(f"<{start}>{inside}</{name}>")
