"""From bytes to text."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import chardet

from clauselens.errors import TableError
from clauselens.tables.formats.containers import not_a_table
from clauselens.tables.notes import Note, Remedy, Report

_SAMPLE_SIZE = 2**16  # hundreds of rows, and looked through in milliseconds

# A table has little prose to go by, so every rare encoding on offer takes files from a common one.
# The East Asian ones are left out: they take an accent and the next letter for one character.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257"),
    *("iso8859-1", "iso8859-2", "koi8-r", "mac-roman", "cp850"),
)


class TextFile:
    """A file's text, which can be read from the start any number of times."""

    def __init__(self, file: IO[bytes], encoding: str | None, report: Report) -> None:
        self._file = file
        self.encoding = encoding or _detect_encoding(file, report)
        with self.opened() as stream:
            self.start = stream.read(_SAMPLE_SIZE)
        if not self.start.strip(" \t\n\0\x1a") and len(self.start) < _SAMPLE_SIZE:
            raise TableError("The file is empty: it has only blank lines.")
        if re.match(r"(?i)\s*<(\?xml|!doctype|html|head>|table|svg)", self.start):
            raise not_a_table("a web page or XML")

    @contextmanager
    def opened(self) -> Iterator[IO[str]]:
        """Every kind of line end reads as a line feed."""
        self._file.seek(0)
        encoding = "utf-8-sig" if self.encoding == "utf-8" else self.encoding
        stream = io.TextIOWrapper(self._file, encoding)
        try:
            yield stream
        except UnicodeError as error:
            reason = getattr(error, "reason", error)
            raise TableError(f"The file is not {self.encoding} text: {reason}. Set its encoding.") from None
        finally:
            if not self._file.closed:
                stream.detach()


def _detect_encoding(file: IO[bytes], report: Report) -> str:
    detected = chardet.detect(_sample(file), include_encodings=_ENCODINGS, prefer_superset=True)["encoding"]
    if detected is None:
        raise not_a_table("binary data")
    encoding = codecs.lookup(detected).name.removesuffix("-sig")
    message = f"The text was read as {encoding}. If letters look wrong, set the encoding."
    if encoding in ("cp1252", "utf-16", "utf-16-le", "utf-16-be", "utf-32"):
        report(Note(kind="guess", message=message))
    elif encoding != "utf-8":
        remedy = Remedy(label="Read it as Western text", options={"encoding": "cp1252"})
        report(Note(kind="ambiguous", message=message, remedy=remedy))
    return encoding


def _sample(file: IO[bytes]) -> bytes:
    """The first piece that is more than plain ASCII, which says nothing of an encoding."""
    file.seek(0)
    while piece := file.read(_SAMPLE_SIZE):
        piece = piece.removesuffix(b"\x1a")  # the end-of-file mark of DOS
        if not piece.isascii() or b"\0" in piece.rstrip(b"\0"):
            return piece
    return b""
