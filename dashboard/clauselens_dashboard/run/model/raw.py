"""The page's buttons, for markup that is made of the engine's tags."""

import json
from xml.etree.ElementTree import Element

from clauselens.explain.page.tags import Content, tag


def chooser_tag(content: Content, look: str = "text-button", /, **choices: object) -> Element:
    """A button that sets these keys of the selection. None clears a key."""
    return tag("button", look, content, data_choose=json.dumps(choices))
