"""HTML as a tree, in which users' text stays text."""

from xml.etree.ElementTree import Element, tostring

Content = Element | str | None


def tag(name: str, classes: str = "", *contents: Content, **attributes: str | bool | None) -> Element:
    """`aria_label` becomes `aria-label`. Contents that are None, and attributes that are, are left out."""
    element = Element(name, {"class": classes} if classes else {})
    for key, value in attributes.items():
        if value is not None and value is not False:
            element.set(key.replace("_", "-"), "" if value is True else value)
    for content in contents:
        if isinstance(content, Element):
            element.append(content)
        elif content is not None and len(element):
            element[-1].tail = (element[-1].tail or "") + content
        elif content is not None:
            element.text = (element.text or "") + content
    return element


def as_html(element: Element) -> str:
    return tostring(element, encoding="unicode", method="html")
