"""Numbers as people write them: 1.234,5 and $1,200 and (45) and 12%."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clauselens.arrays import Array, Bools, Floats
from clauselens.tables.cells import matches, truths
from clauselens.tables.options import Decimal

_CURRENCY = (
    r"(?:US|AU|CA|NZ|HK|[ACRS])?\$|[€£¥₹₩₽₺₪฿₫₴¢]"
    r"|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK|PLN|CZK|BRL|kr\.?|zł|Kč"
)
_GAP = "[ \u00a0\u202f\u2009]"
_GROUP = "[ \u00a0\u202f\u2009'’]"
_MINUS = "[-−–]"
_EXPONENT = r"(?:[eE][-+]?\d+)?"
_DIGITS = {
    ".": rf"(?:\d+|[1-9]\d{{0,2}}(?:(?:,|{_GROUP})\d{{3}})+|[1-9]\d?(?:,\d\d)+,\d{{3}})(?:\.\d*)?|\.\d+",
    ",": rf"(?:\d+|[1-9]\d{{0,2}}(?:(?:\.|{_GROUP})\d{{3}})+)(?:,\d+)?|,\d+",
}
_INFINITY = r"(?i:inf|infinity)|∞"


def _grammar(decimal: str) -> str:
    size = rf"(?:(?:{_DIGITS[decimal]}){_EXPONENT}|{_INFINITY})"
    before, after = rf"(?:(?:{_CURRENCY}){_GAP}*)?", rf"(?:{_GAP}*(?:{_CURRENCY}|%))?"
    sign = rf"(?:(?:\+|{_MINUS}){_GAP}?)?"
    return (
        rf"(?:{sign}{before}|{before}{sign}){size}{after}|{before}{size}-{after}"
        rf"|{before}\({_GAP}*{before}{size}{after}{_GAP}*\){after}"
    )


GRAMMAR = {decimal: _grammar(decimal) for decimal in _DIGITS}
ANY_NUMBER = f"{GRAMMAR['.']}|{GRAMMAR[',']}"


@dataclass(frozen=True)
class Spellings:
    """Which texts are numbers with a decimal point, and which with a decimal comma. `1,234` is both."""

    point: Bools
    comma: Bools
    either_way: Bools
    """Those whose value depends on the choice."""

    @classmethod
    def of(cls, texts: pa.Array) -> "Spellings":
        point, comma = matches(texts, GRAMMAR["."]), matches(texts, GRAMMAR[","])
        return cls(point, comma, point & comma & matches(texts, ".*[.,].*"))

    @property
    def readable(self) -> Bools:
        return self.point | self.comma

    @property
    def evidence(self) -> set[Decimal]:
        """The marks that some text can only be read with."""
        only: dict[Decimal, Bools] = {".": self.point & ~self.comma, ",": self.comma & ~self.point}
        return {decimal for decimal, texts in only.items() if texts.any()}


def plain(texts: pa.Array) -> Array | None:
    """The quick way, for a column that a program wrote. None if any cell needs a closer look."""
    for number_type in (pa.int64(), pa.float64()):
        try:
            # A cast that fails is slow, so try a few cells first.
            pc.cast(texts[:: len(texts) // 50 + 1], number_type)
            values: Array = pc.cast(texts, number_type).to_numpy(zero_copy_only=False, writable=True)
        except pa.ArrowInvalid:
            continue
        is_hexadecimal = number_type == pa.int64() and matches(_after_zero(texts), "0[xX].*").any()
        return None if is_hexadecimal else values
    return None


def parse(texts: pa.Array, spellings: Spellings, decimal: Decimal) -> Floats:
    """NaN for what is no number. `decimal` is the mark in texts that can be read either way."""
    with_comma = spellings.comma & (~spellings.point | (decimal == ","))
    digits = pc.replace_substring_regex(texts, rf"{_CURRENCY}|{_GROUP}|[%()]|[-−–]$", "")
    digits = pc.replace_substring_regex(digits, rf"^(?:\+|{_MINUS})", "")
    digits = pc.if_else(
        with_comma,
        pc.replace_substring(pc.replace_substring(digits, ".", ""), ",", "."),
        pc.replace_substring(digits, ",", ""),
    )
    digits = pc.if_else(spellings.readable, pc.replace_substring(digits, "∞", "inf"), "nan")
    sizes = np.asarray(pc.cast(digits, pa.float64()))
    return np.where(matches(texts, rf"[^\d]*(?:\(|{_MINUS}).*|.*-[^\d]*"), -sizes, sizes)


def are_codes(texts: pa.Array, values: Array) -> bool:
    """Whether digits would be lost as numbers: leading zeros, or more digits than a float holds."""
    if values.dtype.kind != "f":
        return bool(matches(_after_zero(texts), r"0\d+").any())
    if (np.floor(values[:100]) < values[:100]).any() or (np.floor(values) < values).any():
        return False
    too_long = texts.filter(np.abs(values) >= 2**53)
    return bool(matches(_after_zero(texts), r"0\d+").any() or matches(too_long, r"\d+").any())


def _after_zero(texts: pa.Array) -> pa.Array:
    """The distinct texts that start with a zero: far fewer to match than all."""
    return texts.filter(pc.starts_with(texts, "0")).unique()


def units(texts: pa.Array) -> list[str]:
    """The currency and percent signs that stand beside the numbers."""
    found = pc.extract_regex(texts, f"(?P<unit>{_CURRENCY}|%)")
    return sorted(pc.unique(found.filter(truths(found.is_valid())).field("unit")).to_pylist())
