"""How a model was made, as named facts in words: for its summary, and for its report."""

import json
from collections.abc import Mapping
from typing import Any

from clauselens.encoding.fields.number import Number
from clauselens.model.scorecard import Scorecard

Facts = dict[str, str]

_SAID_ELSEWHERE = ("special", "monotonic")


def settings_in_words(settings: Mapping[str, Any]) -> str:
    given = {name: value for name, value in settings.items() if name not in _SAID_ELSEWHERE}
    return "; ".join([*_assignments(given), "the rest chosen from the data"])


def constraints(model: Scorecard) -> Facts:
    """What a scorecard was told to respect. It is read from the model, so it is what holds."""
    directions, codes = [], []
    for field, direction in zip(model.encoder.fields, model.card.directions, strict=True):
        if direction:
            directions.append(f"the score can only {'rise' if direction > 0 else 'fall'} with {field.name}")
        if isinstance(field, Number) and field.special:
            codes.append(f"{field.name}: {', '.join(map(field.spell, field.special))}")
    return {"Directions": "; ".join(directions) or "none", "Special codes": "; ".join(codes) or "none"}


def reading(origin: Mapping[str, Any]) -> Facts:
    """How the training file was read, as far as the model's `origin_` says."""
    facts = {}
    if "found" in origin:
        facts["Read with"] = "; ".join(_assignments(origin["found"])) or "the file's own types"
    if "options" in origin:
        overrides = {name: value for name, value in origin["options"].items() if value != {}}
        for switch in ("drop_duplicates", "lenient", "keep_totals"):  # these are off, not unset, by default
            overrides[switch] = overrides.get(switch) or None
        facts["Overrides"] = "; ".join(_assignments(overrides)) or "none"
    return facts


def split_in_words(split: Mapping[str, Any]) -> str:
    if not split["share"]:
        return "none"
    kind = f"by {split['kind']} ({split['column']})" if split.get("column") else "at random, stratified"
    return f"{split['share']:.0%} held out {kind}, seed {split['seed']}"


def origin_facts(origin: Mapping[str, Any]) -> Facts:
    """Empty for a model that was fitted in Python, unless its `origin_` was filled in."""
    facts = {"SHA-256 of the data": origin.get("sha256"), **reading(origin)}
    facts["Weights"] = origin.get("weight")
    if isinstance(split := origin.get("split"), Mapping) and split.keys() >= {"share", "kind", "seed"}:
        facts["Split"] = split_in_words(split)
    return {name: str(words) for name, words in facts.items() if words}


def _assignments(values: Mapping[str, Any]) -> list[str]:
    return [
        f"{name} = {json.dumps(value, ensure_ascii=False, default=str)}"
        for name, value in values.items()
        if value is not None
    ]
