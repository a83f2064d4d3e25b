"""The one way in which hot loops are compiled."""

import functools
import inspect
import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

_Function = TypeVar("_Function", bound=Callable[..., Any])

# Everything in fast-math that vectorises sums, without the promise that there is no NaN.
_VECTOR_MATH = {"reassoc", "contract", "nsz", "arcp"}

cache_fillers: list[Callable[[Any, Any], None]] = []
"""Each gets the function and signature of a kernel that the cache lacks, and may put it there."""


def kernel(
    *, vectorised: bool = False, inline: bool = False, allocates: bool = True
) -> Callable[[_Function], _Function]:
    """Compile a function with Numba, cached on disk and without the GIL.

    Division by zero follows NumPy.

    Args:
        vectorised: Let the compiler reorder floating-point sums.
        inline: Copy its code into the kernels that call it.
        allocates: False if it neither makes nor returns arrays. It then counts no references,
            and so compiles and runs faster.
    """
    jit = functools.partial(
        numba.njit,
        nogil=True,
        error_model="numpy",
        fastmath=_VECTOR_MATH if vectorised else False,
        inline="always" if inline else "never",
        no_cfunc_wrapper=True,
        _nrt=allocates,
    )

    def compile_lazily(function: _Function) -> _Function:
        compiled = jit(function)
        # Raised where no folder can be written. Such an install compiles on every run.
        with suppress(RuntimeError):
            if (cache := _quick_cache()) and hasattr(compiled, "_cache"):
                compiled._cache = cache(function)
            else:
                compiled = jit(function, cache=True)
        return cast(_Function, compiled)

    return compile_lazily


def helper(function: _Function) -> _Function:
    """Let kernels call a function, which becomes part of them and takes their options.

    This compiles much faster than a kernel of its own. Called from Python, it is plain Python.
    """
    return cast(_Function, register_jitable(forceinline=True, no_cfunc_wrapper=True)(function))


@functools.cache
def _quick_cache() -> type | None:
    """A subclass of Numba's private cache; None if that is no longer what it builds on."""
    try:
        from numba.core.caching import FunctionCache
        from numba.core.runtime import rtsys
        from numba.core.sigutils import normalize_signature

        for name in ("load_overload", "_load_overload", "save_overload"):
            inspect.signature(getattr(FunctionCache, name)).bind("self", "signature", "other")
        initialise_runtime, flush = rtsys.initialize, FunctionCache.flush
    except (ImportError, AttributeError, TypeError):
        return None

    class QuickCache(FunctionCache):  # type: ignore[misc]
        """As with `cache=True`, but quicker to load, and damage or a full disk is no error."""

        def load_overload(self, signature: Any, context: Any) -> Any:
            # Numba would first import its whole compiler and SciPy, which doubles a short run.
            # Machine code that is ready needs only the runtime.
            initialise_runtime(context)
            if loaded := self._load_sound(signature, context):
                return loaded
            _say_compiling()
            for fill in cache_fillers:
                fill(self._py_func, signature)
            return self._load_sound(signature, context) if cache_fillers else None

        def _load_sound(self, signature: Any, context: Any) -> Any:
            try:
                loaded = self._load_overload(signature, context)
            except Exception:  # a file that a power cut left short
                loaded = None
                with suppress(OSError):
                    flush(self)
            # Two first runs at once can leave one signature's code under another's name.
            if loaded and loaded.signature.args == tuple(normalize_signature(signature)[0]):
                return loaded
            return None

        def save_overload(self, signature: Any, result: Any) -> None:
            with suppress(OSError):
                super().save_overload(signature, result)

    return QuickCache


@functools.cache
def _say_compiling() -> None:
    logging.getLogger("csiwatch").warning("compiling for this computer; later runs start at once")
