"""The container of a model file: a zip of one JSON header and plain `.npy` arrays. Reading runs no code."""

import io
import json
import math
import os
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from pydantic import TypeAdapter

from clauselens.arrays import Array
from clauselens.errors import MissingFolderError, ModelFileError
from clauselens.files import whole_file

VERSION = 3  # storage/migrations.py has a step from each earlier one
MAX_BYTES = 8 << 30  # unpacked: a small zip must not fill the memory
_HEADER = "clauselens.json"
_REMEDY = "Download or save it again, or train the model anew."

T = TypeVar("T")
_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


@dataclass
class Archive:
    """Named values and arrays. What is taken out has the type, dtype and shape that were asked for."""

    header: dict[str, Any] = field(default_factory=dict)
    arrays: dict[str, Array] = field(default_factory=dict)

    def put(self, name: str, value: object) -> None:
        """Store a dataclass or a JSON value."""
        self.header[name] = _adapter(type(value)).dump_python(value, mode="json")

    def take(self, name: str, kind: type[T]) -> T:
        value: T = _adapter(kind).validate_python(self.header[name])
        return value

    def array(self, name: str, dtype: type, *shape: int | None) -> Array:
        """None in the shape stands for any length."""
        array = self.arrays[name]
        lengths = zip(shape, array.shape, strict=False)
        if array.dtype != dtype or array.ndim != len(shape) or any(a not in (None, b) for a, b in lengths):
            raise ValueError(f"{name} should be {np.dtype(dtype)} {shape}, not {array.dtype} {array.shape}")
        return array

    def to_bytes(self) -> bytes:
        """The same content always gives the same bytes."""
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as file:
            file.writestr(zipfile.ZipInfo(_HEADER), json.dumps({"version": VERSION, **self.header}))
            for name, array in self.arrays.items():
                content = io.BytesIO()
                np.lib.format.write_array(content, np.ascontiguousarray(array), (1, 0), allow_pickle=False)
                # Automata are nearly noise: deflating them costs much and saves little.
                method = zipfile.ZIP_STORED if name.endswith("planes") else zipfile.ZIP_DEFLATED
                file.writestr(zipfile.ZipInfo(f"{name}.npy"), content.getbuffer(), method, compresslevel=1)
        return buffer.getvalue()


@contextmanager
def opened(data: bytes) -> Iterator[Archive]:
    """Anything amiss in the archive, or in what is built from it, raises `ModelFileError`."""
    try:
        yield _read(data)
    except ModelFileError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ArithmeticError) as error:
        raise ModelFileError(f"This is not a model file, or it is damaged ({error}). {_REMEDY}") from error
    except (ValueError, LookupError, TypeError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).splitlines()[0]
        raise ModelFileError(f"This is not a model file, or it is damaged ({cause}). {_REMEDY}") from error


def is_model_file(path: Path) -> bool:
    """By its name, which a damaged one still has, or else by its content."""
    if path.suffix == ".clauselens":
        return True
    try:
        with zipfile.ZipFile(path) as file:
            return _HEADER in file.namelist()
    except (zipfile.BadZipFile, OSError):
        return False


def write_file(path: str | os.PathLike[str], data: bytes) -> None:
    if not Path(path).parent.is_dir():
        raise MissingFolderError(f"Cannot save {str(path)!r}: there is no folder {str(Path(path).parent)!r}.")
    with whole_file(Path(path)) as file:
        file.write(data)


def _read(data: bytes) -> Archive:
    with zipfile.ZipFile(io.BytesIO(data)) as file:
        if sum(entry.file_size for entry in file.infolist()) > MAX_BYTES:
            raise ValueError(f"it unpacks to more than {MAX_BYTES >> 30} GiB")
        header = json.loads(file.read(_HEADER))
        if header["version"] > VERSION:
            raise ModelFileError(
                f"The model file has format version {header['version']}, and this release reads up to "
                f"{VERSION}. Upgrade ClauseLens to open it."
            )
        names = (name for name in file.namelist() if name.endswith(".npy"))
        return Archive(header, {name.removesuffix(".npy"): _array(file.read(name)) for name in names})


def _array(content: bytes) -> Array:
    """Unlike `np.load`, this allocates nothing on the header's word alone."""
    stream = io.BytesIO(content)
    np.lib.format.read_magic(stream)
    shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
    return np.frombuffer(content, dtype, math.prod(shape), stream.tell()).reshape(shape).copy()
