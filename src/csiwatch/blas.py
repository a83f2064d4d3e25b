"""Keeping linear algebra on small matrices to one thread."""

from contextlib import ContextDecorator
from functools import cached_property
from threading import Lock

from threadpoolctl import ThreadpoolController


class _OneThread(ContextDecorator):
    """More threads only wait for each other: twice as long on idle cores, ten times on busy ones.

    The limit is the whole process's, so it is lifted when the last caller has left.
    """

    def __init__(self) -> None:
        self._callers, self._lock = 0, Lock()

    @cached_property
    def _libraries(self) -> ThreadpoolController:
        """NumPy and SciPy each bring one, and those that are loaded by now are found."""
        return ThreadpoolController().select(user_api="blas")

    def __enter__(self) -> None:
        with self._lock:
            if not self._callers:
                self._limit = self._libraries.limit(limits=1)
            self._callers += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._callers -= 1
            if not self._callers:
                self._limit.restore_original_limits()


one_blas_thread = _OneThread()
