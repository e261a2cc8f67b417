"""How every kernel is compiled: cached on disk, and free of the interpreter lock."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile with numba. Its cache misses edits to a kernel that is called from another file."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def bare_kernel(function: Function) -> Function:
    """A kernel that allocates nothing, so that passing arrays around in it counts no references."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy", _nrt=False)(function))


def inlined(function: Function) -> Function:
    """A kernel that is pasted into its callers, for the bodies of hot loops."""
    return cast(Function, numba.njit(inline="always", error_model="numpy")(function))
