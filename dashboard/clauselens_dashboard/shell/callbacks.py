"""Callbacks that leave the event loop free, and tell the user of their mistakes."""

import asyncio
import functools
import uuid
from collections.abc import Callable
from typing import Any

from dash import Dash, ctx, set_props

from clauselens.errors import ClauseLensError

Function = Callable[..., Any]


def callback(app: Dash, *dependencies: Any, **options: Any) -> Callable[[Function], Function]:
    """`app.callback` for a plain function, which runs in a thread and by default not as the page opens."""

    def register(function: Function) -> Function:
        @functools.wraps(function)
        async def in_thread(*values: Any, **named: Any) -> Any:
            return await asyncio.to_thread(function, *values, **named)

        app.callback(*dependencies, **{"prevent_initial_call": True} | options)(in_thread)
        return function

    return register


def clicked_button() -> Any:
    """From a callback on all buttons of a pattern: the id of the one that was clicked, if one was.

    Dash also calls such a callback when buttons come and go, and then names all of them.
    """
    is_click = len(ctx.triggered) == 1 and ctx.triggered[0]["value"]
    return ctx.triggered_id if is_click else None


def notify(text: str, error: bool = False) -> None:
    """From a callback: show a short message in the corner."""
    note = {
        "id": uuid.uuid4().hex,
        "action": "show",
        "message": text,
        "color": "red" if error else "indigo",
        "autoClose": 12_000 if error else 4_000,
        "closeButtonProps": {"aria-label": "Dismiss"},
    }
    set_props("notifications", {"sendNotifications": [note]})


def show_mistake(error: Exception) -> None:
    """A `ClauseLensError` that leaves a callback is shown, and the callback's outputs stay as they were."""
    if not isinstance(error, ClauseLensError):
        raise error
    notify(str(error), error=True)
