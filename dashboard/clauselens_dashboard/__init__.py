"""The pages that show a model while it learns; `show`, `watch` and `Figures` serve one trained in Python."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from clauselens_dashboard.notebook import Figures, show
    from clauselens_dashboard.watching import watch

__all__ = ["Figures", "show", "watch"]


def __getattr__(name: str) -> Any:
    """On first use, since they import the whole application."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = "watching" if name == "watch" else "notebook"
    return getattr(import_module(f"{__name__}.{module}"), name)
