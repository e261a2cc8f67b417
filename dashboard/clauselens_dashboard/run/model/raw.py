"""The page's buttons, for markup that is made of the engine's tags."""

import json

from markupsafe import Markup

from clauselens.explain.page.tags import Content, tag


def chooser_tag(
    content: Content,
    look: str = "text-button",
    extra: dict[str, str] | None = None,
    /,
    **choices: object,
) -> Markup:
    """A button that sets these keys of the selection. None clears a key. `extra` are further attributes."""
    return tag("button", look, content, data_choose=json.dumps(choices), **extra or {})
