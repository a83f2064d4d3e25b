"""The one way in which hot loops are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

_Function = TypeVar("_Function", bound=Callable[..., Any])

# Everything in fast-math that vectorises sums, without the promise that there is no NaN.
_VECTOR_MATH = {"reassoc", "contract", "nsz", "arcp"}


def kernel(
    *, vectorised: bool = False, parallel: bool = False, inline: bool = False
) -> Callable[[_Function], _Function]:
    """Compile a function with Numba, cached on disk and without the GIL.

    `vectorised` lets the compiler reorder floating-point sums. Division by zero follows NumPy.
    """

    def compile_lazily(function: _Function) -> _Function:
        compiled = numba.njit(
            cache=True,
            nogil=True,
            error_model="numpy",
            fastmath=_VECTOR_MATH if vectorised else False,
            parallel=parallel,
            inline="always" if inline else "never",
        )(function)
        return cast(_Function, compiled)

    return compile_lazily
