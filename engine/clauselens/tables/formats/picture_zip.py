"""A zip with a folder of pictures a class, as a table: `file`, a column for each pixel, and `label`."""

import io
import warnings
import zipfile
from collections.abc import Collection, Iterator, Set
from contextlib import contextmanager
from typing import IO

import numpy as np
import pyarrow as pa
from PIL import ExifTags, Image, ImageOps

from clauselens.arrays import Array
from clauselens.errors import TableError
from clauselens.tables.cells import Block, Cells
from clauselens.tables.formats.containers import DAMAGE, files_in, not_a_table, picture_kind
from clauselens.tables.formats.picture_folders import Names, label_columns
from clauselens.tables.layout.numbered import COLOURS, numbered_columns
from clauselens.tables.notes import Note, Report, counted, listed, quoted
from clauselens.tables.options import Limits

LONGEST_SIDE = 40  # a colour picture of this size stays within the default limit on columns
_FORMATS = ("PNG", "JPEG", "BMP", "WEBP", "TIFF", "GIF")
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)  # the grey of red, green and blue, by ITU-R 601
_DEEP_STEP = 257  # one of 255 steps of grey, in sixteen bits
_TURNED = (5, 6, 7, 8)  # the values of EXIF's orientation that swap width and height
_BLOCK_CELLS = 1 << 23  # keeps memory flat
_NAMED = 10  # files in a note
_UNREADABLE = (*DAMAGE, SyntaxError, TypeError)  # Pillow's words for a broken PNG, and for a broken TIFF


def open_picture(file: IO[bytes], limits: Limits, expected: Set[str], report: Report) -> Cells:
    """One picture is a row for a model of pictures, and nothing to learn from."""
    wanted = numbered_columns(expected)
    if not (wanted and wanted.picture_shape):
        raise not_a_table(picture_kind(file))
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("picture", file.read())
    return open_pictures(packed, limits, expected, report)


def open_pictures(
    file: IO[bytes], limits: Limits, expected: Set[str], report: Report, optional: Collection[str] = ()
) -> Cells:
    """The `expected` columns, of a model that will score them, set the size and whether they are grey."""
    archive = _archive(file)
    members = sorted(files_in(archive), key=lambda member: member.filename)
    if "label" in optional:  # further rows are learnt in order, and class after class would tilt the model
        members = [members[place] for place in np.random.RandomState(0).permutation(len(members))]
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
            f"Expected PNG, JPEG, BMP, WebP, TIFF or GIF pictures, but none of {listed(skipped)} is one."
        )
    if skipped:
        files, named = counted(len(skipped), "file"), listed(skipped, _NAMED)
        message = f"Left out {files} that cannot be read as a picture: {named}."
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
        pixels = np.stack([_grey(own) for own in pixels])
    labels = label_columns(list(pictures), report)
    if not wanted and len(set(labels["label"])) == 1:
        message = "All pictures are in one folder. To learn classes, zip a folder for each."
        report(Note(kind="ambiguous", message=message))
    limits.check_columns(1 + len(names) + len(labels))
    return _cells(list(pictures), pixels.reshape(len(pictures), -1), names, labels)


def _archive(file: IO[bytes]) -> zipfile.ZipFile:
    """macOS writes names in UTF-8 without saying so."""
    try:
        return zipfile.ZipFile(file, metadata_encoding="utf-8")
    except UnicodeDecodeError:
        return zipfile.ZipFile(file)


def _grey(pixels: Array) -> Array:
    grey = pixels @ _LUMA
    return np.asarray(np.rint(grey).astype(np.uint8) if pixels.dtype == np.uint8 else grey)


def _cells(files: list[str], pixels: Array, names: list[str], labels: dict[str, Names]) -> Cells:
    wide = np.int64 if pixels.dtype == np.uint8 else np.float64

    def blocks(report: Report) -> Iterator[Block]:
        size = max(_BLOCK_CELLS // len(names), 1)
        for start in range(0, len(files), size):
            rows = slice(start, start + size)
            values = map(pa.array, np.ascontiguousarray(pixels[rows].T, wide).round(3))
            folders = [pa.array(column[rows], pa.string()) for column in labels.values()]
            yield Block.of_columns([pa.array(files[rows]), *values, *folders], start + 1)

    return Cells(["file", *names, *labels], blocks)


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
    """(height, width, 3), upright, from 0 to 255. None if it is damaged."""
    try:
        with _opened(archive, member) as picture:
            picture.draft(None, (2 * max(size),) * 2)  # a large JPEG is far quicker to decode small
            upright = ImageOps.exif_transpose(picture)
            if upright.mode == "F":  # floats, whose range is not known
                return None
            if upright.mode.startswith("I"):  # a camera may use only the low bits, so fractions are kept
                deep = Image.fromarray(np.asarray(upright, np.float32) / _DEEP_STEP)
                return np.dstack([np.asarray(deep.resize(size, Image.Resampling.BILINEAR))] * len(COLOURS))
            return _opaque(upright.convert("RGBA").resize(size, Image.Resampling.BILINEAR))
    except _UNREADABLE:
        return None


def _opaque(picture: Image.Image) -> Array:
    """On white, as a viewer shows it, unless all that is drawn is white."""
    pixels = np.asarray(picture)
    drawn = pixels[pixels[..., 3] > 0][:, :3]
    ground = "black" if drawn.size and (drawn == 255).all() else "white"
    return np.asarray(Image.alpha_composite(Image.new("RGBA", picture.size, ground), picture).convert("RGB"))
