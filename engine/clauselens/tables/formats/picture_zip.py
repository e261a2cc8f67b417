"""A zip with a folder of pictures a class, as a table: `file`, a column for each pixel, and `label`."""

import warnings
import zipfile
from collections.abc import Iterator, Set
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import IO

import numpy as np
import pyarrow as pa
from PIL import ExifTags, Image, ImageOps

from clauselens.arrays import Array
from clauselens.errors import TableError
from clauselens.tables.cells import Block, Cells
from clauselens.tables.formats.containers import DAMAGE, files_in
from clauselens.tables.layout.numbered import COLOURS, numbered_columns
from clauselens.tables.notes import Note, Report, counted, listed, quoted
from clauselens.tables.options import Limits

LONGEST_SIDE = 40  # a colour picture of this size stays within the default limit on columns
_FORMATS = ("PNG", "JPEG")
_TURNED = (5, 6, 7, 8)  # the values of EXIF's orientation that swap width and height
_BLOCK_CELLS = 1 << 23  # keeps memory flat
_NAMED = 10  # files in a note
_UNREADABLE = (*DAMAGE, SyntaxError)  # the last is Pillow's word for a broken PNG


def open_pictures(file: IO[bytes], limits: Limits, expected: Set[str], report: Report) -> Cells:
    """The `expected` columns, of a model that will score them, set the size and whether they are grey."""
    archive = zipfile.ZipFile(file)
    members = sorted(files_in(archive), key=lambda member: member.filename)
    sizes = {member: size for member in members if (size := _size(archive, member, limits))}
    wanted = numbered_columns(expected)
    if wanted and wanted.picture_shape:
        height, width = wanted.picture_shape[:2]
    else:
        width, height = _common_size(list(sizes.values()))
        wanted = None
    limits.check_bytes(len(sizes) * height * width * len(COLOURS))
    decoded = {member: _pixels(archive, member, (width, height)) for member in sizes}
    pictures = {member.filename: pixels for member, pixels in decoded.items() if pixels is not None}
    skipped = [member.filename for member in members if member.filename not in pictures]
    if not pictures:
        raise TableError(
            f"Expected PNG or JPEG pictures in the zip archive, but none of {listed(skipped)} is one."
        )
    if skipped:
        files, named = counted(len(skipped), "file"), listed(skipped, _NAMED)
        message = f"Left out {files} that cannot be read as PNG or JPEG: {named}."
        report(Note(kind="unreadable", message=message))
    if set(sizes.values()) != {(width, height)}:
        report(
            Note(kind="guess", message=f"The pictures were scaled to {width} pixels wide and {height} high.")
        )

    pixels = np.stack(list(pictures.values()))
    is_grey = bool((pixels == pixels[..., :1]).all())
    if wanted:
        is_grey = wanted.names.size == height * width
        names = wanted.in_order(1 if is_grey else len(COLOURS))
    else:
        channels = ("pixel",) if is_grey else COLOURS
        names = [f"{channel}_{y}_{x}" for y, x in np.ndindex(height, width) for channel in channels]
    if is_grey:
        pixels = np.asarray(Image.fromarray(pixels.reshape(-1, width, len(COLOURS))).convert("L"))
    limits.check_columns(len(names) + 2)
    return _cells(list(pictures), pixels.reshape(len(pictures), -1), names)


def _cells(files: list[str], pixels: Array, names: list[str]) -> Cells:
    labels = [PurePosixPath(name.replace("\\", "/")).parent.name.strip() or None for name in files]

    def blocks(report: Report) -> Iterator[Block]:
        size = max(_BLOCK_CELLS // len(names), 1)
        for start in range(0, len(files), size):
            rows = slice(start, start + size)
            values = map(pa.array, np.ascontiguousarray(pixels[rows].T, np.int64))
            yield Block.of_columns(
                [pa.array(files[rows]), *values, pa.array(labels[rows], pa.string())], start + 1
            )

    return Cells(["file", *names, "label"], blocks)


def _common_size(sizes: list[tuple[int, int]]) -> tuple[int, int]:
    """The median width and height, shrunk in proportion if they are large."""
    median = np.median(sizes or [(1, 1)], axis=0)
    width, height = np.rint(median * min(LONGEST_SIDE / median.max(), 1)).clip(min=1).astype(int).tolist()
    return width, height


@contextmanager
def _opened(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[Image.Image]:
    with warnings.catch_warnings(action="ignore"), archive.open(member) as stream:  # our own limits apply
        yield Image.open(stream, formats=_FORMATS)


def _size(archive: zipfile.ZipFile, member: zipfile.ZipInfo, limits: Limits) -> tuple[int, int] | None:
    """Width and height, from the file's head alone. None if it is no picture."""
    try:
        with _opened(archive, member) as picture:
            width, height = picture.size
            limits.check_bytes(4 * width * height)  # Pillow holds a pixel in four bytes
            is_turned = (
                picture.format != "PNG" and picture.getexif().get(ExifTags.Base.Orientation) in _TURNED
            )
    except (TableError, Image.DecompressionBombError) as error:
        raise TableError(f"The picture {quoted(member.filename)} is too large. {error}") from None
    except _UNREADABLE:
        return None
    return (height, width) if is_turned else (width, height)


def _pixels(archive: zipfile.ZipFile, member: zipfile.ZipInfo, size: tuple[int, int]) -> Array | None:
    """(height, width, 3), upright and on white, as a viewer shows it. None if it is damaged."""
    try:
        with _opened(archive, member) as picture:
            picture.draft(
                None, (2 * max(size),) * 2
            )  # a large JPEG can be decoded small, which is far quicker
            upright = ImageOps.exif_transpose(picture)
            if upright.mode.startswith("I"):  # sixteen bits, which converting would clip
                upright = Image.fromarray((np.asarray(upright) >> 8).astype(np.uint8))
            small = upright.convert("RGBA").resize(size, Image.Resampling.BILINEAR)
            return np.asarray(Image.alpha_composite(Image.new("RGBA", size, "white"), small).convert("RGB"))
    except _UNREADABLE:
        return None
