"""What the user may override in the reading of a file, and the limits on what is read."""

import codecs
import json
from collections.abc import Mapping
from typing import Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    JsonValue,
    PositiveInt,
    PrivateAttr,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, SettingsConfigDict

from clauselens.errors import SettingError, TableError
from clauselens.schema import Kind

Decimal = Literal[".", ","]

WHITESPACE = "whitespace"
"""The separator of aligned text: any run of spaces and tabs."""

_ALWAYS_UNPACKED = 2**28  # any file may unpack to this much, however small it is

SEPARATOR_NAMES = {",": "comma", ";": "semicolon", "\t": "tab", "|": "pipe", " ": "space"}


class ReadOptions(BaseModel):
    """Whatever is left at None is found from the file."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    separator: str | None = Field(default=None, description="One character, its name, or 'whitespace'.")
    header_row: int | None = Field(
        default=None, ge=0, le=10_000, description="The header's line, from 1. 0: none."
    )
    decimal: Decimal | None = None
    encoding: str | None = None
    sheet: str | int | None = Field(default=None, description="A sheet's name, or its position from 1.")
    day_first: bool | None = Field(default=None, description="Whether 01/02/2024 is in February.")
    kinds: dict[str, Kind] = {}
    missing: dict[str, tuple[str, ...]] = Field(default={}, description="Further values that mean missing.")
    drop_duplicates: bool = False
    lenient: bool = Field(
        default=False, description="Take a cell that does not suit a model's column as missing."
    )
    quote: Literal['"', "'"] | None = Field(default=None, description="What stands around a quoted cell.")
    escape: Literal["\\"] | None = Field(
        default=None, description="What stands before a quote inside a cell. Otherwise it is doubled."
    )
    keep_totals: bool = Field(default=False, description="Take totals and subtotals as rows of data.")
    latest_year: int | None = Field(
        default=None, ge=1900, le=2200, description="The latest year that two digits can stand for."
    )

    @field_validator("separator")
    @classmethod
    def _one_character(cls, separator: str | None) -> str | None:
        if separator is None or separator == WHITESPACE:
            return separator
        by_name = {name: mark for mark, name in SEPARATOR_NAMES.items()} | {"\\t": "\t"}
        mark = by_name.get(separator, separator)
        if len(mark) != 1 or mark in '"\r\n\0':
            raise ValueError("expected one character, or comma, semicolon, tab, pipe, space or whitespace")
        return mark

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str | None) -> str | None:
        if encoding is None:
            return None
        try:
            "".encode(encoding)
        except (LookupError, ValueError):
            raise ValueError("expected the name of an encoding, such as utf-8 or cp1252") from None
        return codecs.lookup(encoding).name

    @model_validator(mode="after")
    def _storable(self) -> Self:
        """JSON can spell half of a surrogate pair, which no file holds and no store takes."""
        try:
            json.dumps(self.model_dump(), ensure_ascii=False).encode()
        except UnicodeEncodeError:
            raise ValueError("expected text, found half of a surrogate pair") from None
        return self

    def updated(self, changes: Mapping[str, object]) -> Self:
        """With these changes. `kinds` and `missing` change column by column; None undoes an override."""
        merged = self.model_dump()
        for name, change in changes.items():
            if name in ("kinds", "missing") and isinstance(change, Mapping):
                both = {**merged[name], **change}
                merged[name] = {column: value for column, value in both.items() if value is not None}
            elif change is None and name in merged:
                del merged[name]
            else:
                merged[name] = change
        try:
            return self.model_validate(merged)
        except ValidationError as error:
            raise SettingError(in_words(error)) from None

    def also_missing(self, column: str, *marks: str) -> dict[str, JsonValue]:
        """The change that adds these marks. It repeats the column's own, as `updated` replaces them."""
        return {"missing": {column: [*self.missing.get(column, ()), *marks]}}


class Limits(BaseSettings):
    """Each can also be set by its variable, such as CLAUSELENS_MAX_COLUMNS."""

    model_config = SettingsConfigDict(env_prefix="CLAUSELENS_", env_ignore_empty=True, frozen=True)

    max_bytes: PositiveInt = 2**30
    max_columns: PositiveInt = 5000
    max_cell_bytes: PositiveInt = 2**20
    max_classes: PositiveInt = 200
    max_expansion: PositiveInt = 100  # real tables pack to between a third and a fiftieth

    _file_bytes: int | None = PrivateAttr(default=None)

    def for_file(self, size: int) -> Self:
        """These limits, and also the one on what a file of this size may unpack to."""
        if self._file_bytes is not None:  # what counts is the size of the outermost archive
            return self
        limits = self.model_copy()
        limits._file_bytes = size
        return limits

    def most_unpacked(self, file_bytes: int) -> int:
        return max(_ALWAYS_UNPACKED, self.max_expansion * file_bytes)

    @property
    def max_row_bytes(self) -> int:
        """A row is held whole before it is split, so it needs a bound of its own."""
        return max(16 * self.max_cell_bytes, 64 * self.max_columns)

    def check_bytes(self, count: int) -> None:
        if count > self.max_bytes:
            raise TableError(
                f"Unpacked, the table is larger than the limit of {_size(self.max_bytes)}. "
                "Use fewer rows, or raise CLAUSELENS_MAX_BYTES."
            )
        if count > _ALWAYS_UNPACKED and self._file_bytes and count > self.most_unpacked(self._file_bytes):
            raise TableError(
                f"Unpacked, the table is larger than the limit for a file of its size: "
                f"{_size(_ALWAYS_UNPACKED)}, or {self.max_expansion:,} times the file if that is more. "
                "Look for a stray cell far from the table, save it as plain CSV, "
                "or raise CLAUSELENS_MAX_EXPANSION."
            )

    def check_columns(self, count: int) -> None:
        if count > self.max_columns:
            raise TableError(
                f"The table has {count:,} columns, and the limit is {self.max_columns:,}. "
                "Use fewer, or raise CLAUSELENS_MAX_COLUMNS."
            )

    def check_cell(self, size: int, where: str) -> None:
        if size > self.max_cell_bytes:
            raise TableError(
                f"A cell {where} is larger than the limit of {_size(self.max_cell_bytes)}. "
                "Look for a quote that is never closed, or raise CLAUSELENS_MAX_CELL_BYTES."
            )


def in_words(error: ValidationError) -> str:
    """Which settings are wrong, and why, without pydantic's codes and links."""
    return " ".join(
        f"{'.'.join(map(str, fault['loc'])) or 'Setting'}: {fault['msg'].removeprefix('Value error, ')}"
        + (f", found {fault['input']!r}." if fault["loc"] else ".")
        for fault in error.errors()
    )


def _size(count: int) -> str:
    for unit, size in (("GiB", 2**30), ("MiB", 2**20)):
        if count % size == 0:
            return f"{count // size} {unit}"
    return f"{count:,} bytes"
