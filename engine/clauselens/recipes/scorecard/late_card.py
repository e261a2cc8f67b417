"""A card whose smaller sizes are fitted when somebody asks. Most of a stream's models only ever predict."""

from collections.abc import Callable
from dataclasses import fields
from typing import Any

from clauselens.model.card import Card

_FIELDS = frozenset(field.name for field in fields(Card))


class LateCard(Card):
    """It is made when any field is first read, and is a card like any other from then on."""

    @classmethod
    def of(cls, brief: Card, make: Callable[[], Card]) -> "LateCard":
        """`brief` has the same size in force as the card that `make` gives."""
        card = object.__new__(cls)
        vars(card)["_waiting"] = brief, make
        return card

    def __getattr__(self, name: str) -> Any:
        """Python calls this only for what the instance lacks."""
        if name in _FIELDS:
            self._make()
        return object.__getattribute__(self, name)

    def __getstate__(self) -> dict[str, Any]:
        self._make()
        return vars(self)

    def _make(self) -> None:
        if waiting := vars(self).get("_waiting"):
            _, make = waiting
            vars(self).update(vars(make()))
            vars(self).pop("_waiting", None)


def in_force(card: Card) -> Card:
    """A card with the same size in force, which takes no work to read."""
    brief, _ = vars(card).get("_waiting", (card, None))
    assert isinstance(brief, Card)
    return brief
