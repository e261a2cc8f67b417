"""The pages that show a model while it learns; `show` and `Figures` serve one trained in Python."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from clauselens_dashboard.notebook import Figures, show

__all__ = ["Figures", "show"]


def __getattr__(name: str) -> Any:
    """On first use, since they import the whole application."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from clauselens_dashboard import notebook

    return getattr(notebook, name)
