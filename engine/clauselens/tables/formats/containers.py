"""Opening a file, unpacking it within the size limit, and telling its format from its first bytes."""

import bz2
import gzip
import io
import lzma
import os
import re
import stat
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path, PurePosixPath
from tempfile import TemporaryFile
from typing import IO, Literal

from clauselens.errors import TableError
from clauselens.tables.notes import Note, Report, listed, quoted
from clauselens.tables.options import Limits

Source = str | os.PathLike[str] | bytes | IO[bytes]
Format = Literal["text", "workbook", "parquet", "pictures", "picture"]

DAMAGE = (EOFError, OSError, RuntimeError, ValueError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)
"""What the standard library raises for a broken, encrypted or exotic archive."""

_PICTURES = {b"\x89PNG": "a PNG picture", b"\xff\xd8\xff": "a JPEG picture", b"GIF8": "a GIF picture"}
_FOREIGN = {
    b"%PDF-": "a PDF document",
    b"SQLite format 3": "an SQLite database",
    b"7z\xbc\xaf": "a 7z archive",
    b"Rar!\x1a": "a RAR archive",
    b"\x28\xb5\x2f\xfd": "a zstd archive",
    b"{\\rtf": "an RTF document",
}
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_TABLE_ENDINGS = {
    ".csv",
    ".tsv",
    ".data",
    ".xlsx",
    ".xls",
    ".ods",
    ".parquet",
    ".jsonl",
    ".ndjson",
    ".gz",
    ".arff",
}
_PICTURE_ENDINGS = {".png", ".jpg", ".jpeg", ".jfif", ".bmp", ".webp", ".tif", ".tiff", ".gif", ".heic"}
_MOST_LAYERS = 3  # more than people use, and an end to an archive that holds itself


def not_a_table(what: str) -> TableError:
    return TableError(
        f"The file is not a table: it is {what}. Expected CSV or other separated text, "
        "a spreadsheet (xlsx, xls, ods), Parquet, JSON or ARFF, or a zip of folders of pictures."
    )


@contextmanager
def unpacked(source: Source, limits: Limits, report: Report) -> Iterator[tuple[IO[bytes], Format]]:
    """The table's own bytes, seekable. What was packed goes through a temporary file, never memory."""
    with ExitStack() as stack:
        file = _opened(source, limits, stack)
        for _ in range(_MOST_LAYERS + 1):
            size = file.seek(0, os.SEEK_END)
            if size == 0:
                raise TableError("The file is empty.")
            limits.check_bytes(size)
            try:
                inner = _inner(file, limits, report)
                if inner is None:
                    break
                file = _copied(inner, limits, stack)
            except TableError:
                raise
            except DAMAGE as error:
                raise TableError(f"The archive cannot be unpacked: {error}.") from None
        else:
            raise TableError(f"The file is packed more than {_MOST_LAYERS} times over. Unpack it first.")
        yield file, _format(file)


def limits_for(source: Source, limits: Limits) -> Limits:
    """With the limit on what this file may unpack to. A stream has no size to go by."""
    if isinstance(source, bytes):
        return limits.for_file(len(source))
    if isinstance(source, str | os.PathLike):
        with suppress(OSError, ValueError):  # opening it says what is wrong
            return limits.for_file(Path(source).expanduser().stat().st_size)
    return limits


def can_rewind(stream: IO[bytes]) -> bool:
    """On Windows a pipe says that it can seek, so the system is asked what the stream is."""
    with suppress(OSError, AttributeError):  # one in memory or in an archive has no descriptor
        if not stat.S_ISREG(os.fstat(stream.fileno()).st_mode):
            return False
    return stream.seekable()


def _opened(source: Source, limits: Limits, stack: ExitStack) -> IO[bytes]:
    if isinstance(source, bytes | bytearray | memoryview):
        return io.BytesIO(source)
    if isinstance(source, io.TextIOBase):
        return io.BytesIO(source.read().encode(errors="replace"))
    if isinstance(source, str | os.PathLike):
        try:
            source = stack.enter_context(Path(source).expanduser().open("rb"))
        except OSError as error:
            raise TableError(f"Cannot open {quoted(source, 200)}: {error.strerror}.") from None
        except ValueError:  # a NUL, or half of a surrogate pair
            raise TableError(f"Cannot open {str(source)[:200]!a}: no file can have that name.") from None
    if not hasattr(source, "seekable"):
        raise TableError(f"Expected a path, bytes or an open file, found {type(source).__name__}.")
    if getattr(source, "closed", False):
        raise TableError("Expected an open file, found a closed one.")
    return source if can_rewind(source) else _copied(source, limits, stack)


def _copied(stream: IO[bytes] | io.BufferedIOBase, limits: Limits, stack: ExitStack) -> IO[bytes]:
    copy = stack.enter_context(TemporaryFile())  # noqa: SIM115
    while piece := stream.read(2**20):
        limits.check_bytes(copy.tell() + len(piece))
        copy.write(piece)
    return copy


def _start(file: IO[bytes]) -> bytes:
    file.seek(0)
    start = file.read(512)  # a tar header, the longest that is looked at
    file.seek(0)
    return start


def _inner(file: IO[bytes], limits: Limits, report: Report) -> IO[bytes] | io.BufferedIOBase | None:
    """What an archive holds, or None if the file is no archive."""
    start = _start(file)
    if start.startswith(b"\x1f\x8b"):
        return gzip.GzipFile(fileobj=file, mode="rb")
    if re.match(rb"BZh\d1AY&SY", start):
        return bz2.BZ2File(file)
    if start.startswith(b"\xfd7zXZ\0"):
        return lzma.LZMAFile(file)
    if not start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return None
    archive = zipfile.ZipFile(file)
    if _WORKBOOK_PARTS & set(archive.namelist()) or _holds_pictures(archive):
        limits.check_bytes(sum(member.file_size for member in archive.infolist()))
        return None
    member = _only_table(archive)
    limits.check_bytes(member.file_size)
    report(Note(kind="guess", message=f"Read {quoted(member.filename)} from the zip archive."))
    if any(PurePosixPath(name.lower()).suffix in _PICTURE_ENDINGS for name in archive.namelist()):
        message = "Its pictures were left out. To learn from them, zip only a folder for each class."
        report(Note(kind="guess", message=message))
    return archive.open(member)


def files_in(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    """Without folders and hidden files."""
    unwanted = re.compile(r"(^|[/\\])(\.[^./\\]|__MACOSX)|[/\\]$")  # Windows may part names by a backslash
    return [member for member in archive.infolist() if not unwanted.search(member.filename)]


def _holds_pictures(archive: zipfile.ZipFile) -> bool:
    """A table beside the pictures' folders comes first. One among the pictures is a stray."""
    paths = [PurePosixPath(member.filename.lower()) for member in files_in(archive)]
    folders = [path.parent for path in paths if path.suffix in _PICTURE_ENDINGS]
    tables = [path.parent for path in paths if path.suffix in _TABLE_ENDINGS]
    is_document = {*_WORKBOOK_PARTS, "[Content_Types].xml"} & set(archive.namelist())
    are_strays = not tables or (len(set(folders)) > 1 and set(tables) <= set(folders))
    return bool(folders) and are_strays and not is_document


def _only_table(archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    if "[Content_Types].xml" in archive.namelist():
        raise not_a_table("an Office document other than a spreadsheet")
    files = files_in(archive)
    tables = [m for m in files if PurePosixPath(m.filename).suffix.lower() in _TABLE_ENDINGS]
    tables = tables or [m for m in files if not re.search(r"(?i)readme|licen[cs]e", m.filename)]
    if len(tables) != 1:
        held = listed(member.filename for member in files) or "nothing"
        raise TableError(f"Expected one table in the zip archive, but it holds {held}. Unpack it first.")
    return tables[0]


def picture_kind(file: IO[bytes]) -> str:
    """In words, or empty if it is no picture."""
    start = _start(file)
    return next((what for mark, what in _PICTURES.items() if start.startswith(mark)), "")


def _format(file: IO[bytes]) -> Format:
    start = _start(file)
    if picture_kind(file):
        return "picture"
    for mark, what in _FOREIGN.items():
        if start.startswith(mark):
            raise not_a_table(what)
    if start[257:263] in (b"ustar\0", b"ustar "):
        raise not_a_table("a tar archive")
    if start.startswith(b"PK\x03\x04"):
        holds_pictures = _holds_pictures(zipfile.ZipFile(file))
        file.seek(0)
        return "pictures" if holds_pictures else "workbook"
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        return "workbook"
    return "parquet" if re.match(rb"PAR1[\0-\x08\x0e-\x1f]", start) else "text"
