"""A cache for views that lives only as long as the rows it was computed from."""

import functools
import threading
from collections import OrderedDict, deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, Concatenate, ParamSpec, TypeVar, cast
from weakref import WeakKeyDictionary

from clauselens.model.clause_set import ClauseSet
from clauselens_server.records.rows import RunRows

KEPT = 6
"""Results of one view for one run: the newest few moments and choices."""
RUNS_REMEMBERED = 64  # more than are watched at a time

P = ParamSpec("P")
T = TypeVar("T")


@dataclass
class _Slot:
    lock: threading.Lock = field(default_factory=threading.Lock)
    result: list[Any] = field(default_factory=list)


def cached(view: Callable[Concatenate[RunRows, P], T]) -> Callable[Concatenate[RunRows, P], T]:
    """Viewers who ask at the same time share one computation. A result must not refer to the rows."""
    runs: WeakKeyDictionary[RunRows, OrderedDict[Hashable, _Slot]] = WeakKeyDictionary()
    lock = threading.Lock()

    @functools.wraps(view)
    def look_up(rows: RunRows, /, *args: P.args, **named: P.kwargs) -> T:
        key = (args, tuple(named.items()))
        with lock:
            slots = runs.setdefault(rows, OrderedDict())
            slot = slots.setdefault(key, _Slot())
            slots.move_to_end(key)
            if len(slots) > KEPT:
                slots.popitem(last=False)
        with slot.lock:
            if not slot.result:
                slot.result.append(view(rows, *args, **named))
        return cast(T, slot.result[0])

    return look_up


def cached_with_memory(
    view: Callable[[RunRows, ClauseSet, T | None], T],
) -> Callable[[RunRows, ClauseSet], T]:
    """As `cached`, for a view that is also given its last result for the run, so that it can hold still."""

    @functools.lru_cache(RUNS_REMEMBERED)
    def memory(run_id: str, features: tuple[str, ...]) -> deque[T | None]:
        return deque([None], maxlen=1)

    @cached
    def follow(rows: RunRows, model: ClauseSet) -> T:
        last = memory(rows.run_id, model.encoder.features)
        result = view(rows, model, last[0])
        last.append(result)
        return result

    return follow
