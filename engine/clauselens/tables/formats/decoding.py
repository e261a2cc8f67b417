"""From bytes to text: finding the encoding."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import IO

import charset_normalizer

from clauselens.errors import TableError
from clauselens.tables.formats.containers import not_a_table
from clauselens.tables.notes import Note, Report, quoted

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_SAMPLE_BYTES = 2**16
_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1e]")

# Code pages for Latin letters decode any bytes, and a table has too little prose for statistics of
# language. What tells them apart is that the words of one language use only its own letters.
_ALPHABETS = {
    "cp1252": (
        "äöüßé",
        "àâæçéèêëîïôœùûü",
        "áéíóúüñ",
        "áàâãçéêíóôõú",
        "àèéìòóù",
        "åäöæøéü",
        "áðéíóúýþæö",
    ),
    "cp1250": ("ąćęłńóśźż", "áčďéěíňóřšťúůýžäľĺôŕ", "áéíóöőúüű", "čćđšž", "ăâîşţ"),
    "iso8859-2": ("ąćęłńóśźż", "áčďéěíňóřšťúůýžäľĺôŕ", "čćđšž"),
    "cp1254": ("çğıİöşüâ",),
    "cp1257": ("ąčęėįšųūž", "āčēģīķļņšūž"),
    "mac-roman": ("äöüßé", "àâçéèêëîïôùûü", "áéíóúüñ", "åäöæøé"),
    "cp850": ("äöüßé", "àâçéèêëîïôùûü", "áéíóúüñ", "åäöæøé"),
}
_SIGNS = r"[€£¥°©®§±×·–—‘’“”„«»…\xa0]|(?<![^\W\d])[µ¿¡]|[²³ºª™](?!\w)"
_OTHER_SCRIPTS = ["cp1251", "koi8_r", "cp1253", "cp1255", "cp1256", "cp932", "gb18030", "big5", "cp949"]


def _as_windows(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("clauselens-windows", _as_windows)


class Text:
    """A file's text, which can be read from the start any number of times."""

    def __init__(self, file: IO[bytes], encoding: str | None, report: Report) -> None:
        self._file = file
        self.encoding = encoding or _find_encoding(file, report)
        self._errors = "clauselens-windows" if encoding is None and self.encoding == "utf-8" else "strict"
        with self.opened() as stream:
            self.start = stream.read(_SAMPLE_BYTES)
        if len(_CONTROLS.findall(self.start.rstrip("\0"))) > 0.01 * len(self.start):
            raise not_a_table("binary data")
        if not self.start.strip(" \t\n\0\x1a") and len(self.start) < _SAMPLE_BYTES:
            raise TableError("The file is empty: it has only blank lines.")
        if re.match(r"(?i)\s*<(\?xml|!doctype|html|head>|table|svg)", self.start):
            raise not_a_table("a web page or XML")

    @contextmanager
    def opened(self) -> Iterator[IO[str]]:
        """Every kind of line end reads as a line feed."""
        self._file.seek(0)
        encoding = "utf-8-sig" if self.encoding == "utf-8" else self.encoding
        stream = io.TextIOWrapper(self._file, encoding, self._errors)
        try:
            yield stream
        except UnicodeError as error:
            reason = getattr(error, "reason", error)
            raise TableError(f"The file is not {self.encoding} text: {reason}. Set its encoding.") from None
        finally:
            if not self._file.closed:
                stream.detach()


def _find_encoding(file: IO[bytes], report: Report) -> str:
    file.seek(0)
    start = file.read(_SAMPLE_BYTES)
    encoding = next((name for mark, name in _MARKS.items() if start.startswith(mark)), None)
    even, odd = start[::2].count(0), start[1::2].count(0)
    if encoding is None and max(even, odd) > max(len(start) / 10, 10 * min(even, odd)):
        encoding = "utf-16-be" if even > odd else "utf-16-le"
    if encoding is not None:
        report(Note(kind="guess", message=f"The text is encoded as {encoding.upper()}."))
        return encoding

    sample, is_utf8 = _foreign_words(file)
    if is_utf8:
        return "utf-8"
    as_utf8 = sample.decode(errors="replace")
    broken = as_utf8.count("\ufffd")
    if start.startswith(codecs.BOM_UTF8) or sum(not c.isascii() for c in as_utf8) >= 2 * broken:
        message = "The text is UTF-8, but for some bytes that were read as cp1252. Check accented letters."
        report(Note(kind="ambiguous", message=message))
        return "utf-8"
    encoding = _code_page(sample)
    example = quoted(sample.split(b" ", 1)[0].decode(encoding, "replace"))
    message = f"The text is not UTF-8, and was read as {encoding}. If {example} is wrong, set the encoding."
    report(Note(kind="guess" if encoding == "cp1252" else "ambiguous", message=message))
    return encoding


def _foreign_words(file: IO[bytes]) -> tuple[bytes, bool]:
    """A sample of the words beyond ASCII, and whether the whole file is valid UTF-8."""
    file.seek(0)
    decoder = codecs.getincrementaldecoder("utf-8")()
    earlier = b""
    while True:
        piece = file.read(2**20)
        try:
            decoder.decode(piece, final=not piece)
        except UnicodeDecodeError:
            break
        if not piece:
            return b"", True
        earlier = earlier if piece.isascii() else piece
    words = re.findall(rb"[@-\xff]+", piece + file.read(2**22) + b" " + earlier)
    return b" ".join(dict.fromkeys(word for word in words if not word.isascii()))[:_SAMPLE_BYTES], False


def _code_page(sample: bytes) -> str:
    letters = sample.replace(b" ", b"")
    if len(letters) >= 12 and sum(byte > 127 for byte in letters) > 0.6 * len(letters):
        best = charset_normalizer.from_bytes(sample, cp_isolation=_OTHER_SCRIPTS).best()
        if best is not None:
            return codecs.lookup(best.encoding).name
    fits = {page: _fit(sample, page) for page in _ALPHABETS}
    best_page = max(fits, key=fits.__getitem__)
    return best_page if fits[best_page] >= 0 else "iso8859-1"


def _fit(sample: bytes, page: str) -> float:
    """The share of the characters beyond ASCII that one language explains; -1 if the page lacks some."""
    try:
        text = re.sub(_SIGNS, ".", sample.decode(page))
    except UnicodeDecodeError:
        return -1
    foreign = [c if c == "İ" else c.lower() for c in text if not c.isascii()]
    if not foreign:
        return 1
    capitals_inside = sum(a.islower() and b.isupper() and not b.isascii() for a, b in pairwise(text))
    explained = max(sum(c in alphabet for c in foreign) for alphabet in _ALPHABETS[page])
    if page == "cp1252":
        # By far the commonest page, and its tables often mix names from several countries.
        explained = (explained + sum(c in "".join(_ALPHABETS[page][:-1]) for c in foreign) * 3) // 4
    return max(0, explained - capitals_inside) / len(foreign)
