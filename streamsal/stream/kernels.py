"""Compilation of the inner loops."""

import functools
import logging
from collections.abc import Callable, Iterator
from contextlib import suppress
from types import ModuleType
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime.nrt import rtsys
from numba.extending import is_jitted

F = TypeVar("F", bound=Callable[..., Any])

# Enough freedom to vectorise sums, while NaN keeps its meaning of "absent".
_FAST_MATH = {"reassoc", "contract", "nsz", "arcp"}

_stamps: dict[Any, Any] = {}  # By kernel: the hash of its file, as that was imported.


def kernel(function: F) -> F:
    """Compile on first call, cache on disk, and run without the GIL.

    Kernels are plain loops over arrays that the caller allocates: those compile and load fastest.
    """
    compiled: Any = numba.njit(nogil=True, fastmath=_FAST_MATH, error_model="numpy")(function)
    with suppress(RuntimeError):  # With nowhere to write, every run compiles.
        compiled._cache = _Cache(function)
        _stamps[function] = compiled._cache._cache_file._source_stamp
    return cast(F, compiled)


class _Cache(FunctionCache):
    """numba's own cache starts its whole compiler before each load, which triples the wait."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with suppress(OSError):
            if loaded := self._load_overload(sig, target_context):
                return loaded
        _announce()
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):  # A full disk costs the next run time, and this one nothing.
            super().save_overload(sig, data)

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        # numba watches only the kernel's own file, though it compiles in whatever the kernel uses.
        return super()._index_key(sig, codegen), tuple(_ingredients(self._py_func, set()))


def _ingredients(function: Any, seen: set[Any]) -> Iterator[str]:
    """The constants that `function` names, and the source of every kernel that it reaches."""
    seen.add(function)
    names = function.__code__.co_names
    values = [function.__globals__.get(name) for name in names]
    modules = [vars(value) for value in values if isinstance(value, ModuleType)]
    for value in values + [module.get(name) for module in modules for name in names]:
        if is_jitted(value) and value.py_func not in seen:
            yield repr(_stamps.get(value.py_func))
            yield from _ingredients(value.py_func, seen)
        elif isinstance(value, int | float | tuple):
            yield repr(value)


@functools.cache
def _announce() -> None:
    logging.getLogger(__name__).info("compiling for this machine, once; it takes some seconds")
