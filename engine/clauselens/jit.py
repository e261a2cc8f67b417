"""How every kernel is compiled: cached on disk, and free of the interpreter lock."""

import hashlib
import inspect
import pickle
import re
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from filelock import FileLock
from numba.core import caching
from numba.core.compiler_lock import global_compiler_lock
from numba.misc.appdirs import user_cache_dir

Function = TypeVar("Function", bound=Callable[..., Any])

_HOLDS_KERNELS = re.compile(r"^(@kernel|@bare_kernel|@inlined|import numba|from numba)", re.MULTILINE)
_TURN_SECONDS = 120  # no kernel takes so long, so whoever holds its lock by then has been suspended
_caches: "list[tuple[str, _Cache]]" = []


def kernel(function: Function) -> Function:
    """Compile with numba."""
    return _cached(function)


def bare_kernel(function: Function) -> Function:
    """A kernel that allocates nothing, so that passing arrays around in it counts no references."""
    return _cached(function, _nrt=False)


def inlined(function: Function) -> Function:
    """A kernel that is pasted into its callers, for the bodies of hot loops."""
    return cast(Function, numba.njit(inline="always", error_model="numpy")(function))


@cache
def cache_folder(module: str) -> Path:
    """Under NUMBA_CACHE_DIR or the user's cache, named by the versions and the source that kernels rest on.

    numba's own check looks at one file's time, and so misses an edit to a kernel that another file calls.
    """
    versions = sys.version_info[:2], numba.__version__, np.__version__, version("clauselens")
    root = numba.config.CACHE_DIR or user_cache_dir("clauselens", appauthor=False)
    return Path(root, f"kernels-{_digest(repr(versions))}", f"{module}-{_source_key(module)}")


@cache
def _source_key(module: str) -> str:
    """Of a module with kernels, and of all such modules that it imports from. Empty for any other."""
    source = inspect.getsource(sys.modules[module])
    if not _HOLDS_KERNELS.search(source):
        return ""
    imported = {inspect.getmodule(value) for value in vars(sys.modules[module]).values()}
    names = {other.__name__ for other in imported if other is not None} - {module}
    ours = sorted(name for name in names if name.startswith(f"{__package__}."))
    return _digest(source + "".join(map(_source_key, ours)))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def compiled_so_far(without: str) -> tuple[int, int]:
    """How many of the imported kernels outside that package are in the cache, and how many there are."""
    indexes = [each.index for module, each in _caches if not module.startswith(without)]
    return sum(index.exists() for index in indexes), len(indexes)


def _cached(function: Function, **options: bool) -> Function:
    # No kernel is called from C, and a wrapper for that takes time to compile.
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(function)
    compiled._cache = _Cache(function)  # as `cache=True` does, which offers no choice of folder
    compiled.compile = partial(_in_turn, compiled.compile, compiled._cache.index)
    _caches.append((function.__module__, compiled._cache))
    return cast(Function, compiled)


def _in_turn(load_or_compile: Callable[[Any], Any], index: Path, signature: Any) -> Any:
    """One process compiles a kernel, and others that need it wait and load it, so processes share the work.

    Locks are taken from caller to callee, and after numba's own, so they cannot form a ring.
    """
    with global_compiler_lock, ExitStack() as turn:
        with suppress(OSError):  # the folder cannot be written, or the wait was too long
            index.parent.mkdir(parents=True, exist_ok=True)
            turn.enter_context(FileLock(f"{index}.lock", _TURN_SECONDS, is_singleton=True))
        return load_or_compile(signature)


class _Locator(caching._CacheLocator):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        self._module = function.__module__
        self._py_file = function.__code__.co_filename  # numba names it when a kernel cannot be cached

    @classmethod
    def from_function(cls, function: Callable[..., Any], file: str) -> "_Locator":
        return cls(function)

    def get_cache_path(self) -> str:
        return str(cache_folder(self._module))

    def get_source_stamp(self) -> str:
        return cache_folder(self._module).name

    def get_disambiguator(self) -> str:
        return "0"  # no two kernels of a module share a name


class _Files(caching.CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = (_Locator,)


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    """A folder that cannot be read or written only means compiling again."""

    _impl_class = _Files

    @property
    def index(self) -> Path:
        """The file that lists the compiled signatures."""
        return Path(self._cache_file._index_path)

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except (OSError, EOFError, pickle.UnpicklingError, AttributeError, ImportError):
            # The last two: the index names a type that has since been renamed.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):
            super().save_overload(signature, compiled)
