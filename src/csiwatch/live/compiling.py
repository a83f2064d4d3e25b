"""Compiling kernels in another process, while this one goes on reading its radios.

The compiler is Python. In the monitor it would starve the readers until their sockets overflow,
and leave some hundred megabytes behind.
"""

import pickle
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from threading import Lock
from time import monotonic
from typing import Any

from csiwatch import compiled

IDLE_S = 10.0


class Compiler:
    """Has a child put each missing kernel into the cache. If that fails, Numba compiles it here."""

    def __init__(self) -> None:
        self._child: subprocess.Popen[bytes] | None = None
        self._working, self._used_at = Lock(), 0.0

    def is_busy(self) -> bool:
        return self._working.locked()

    @contextmanager
    def standing_by(self) -> Iterator[None]:
        compiled.cache_fillers.append(self._fill)
        try:
            yield
        finally:
            compiled.cache_fillers.remove(self._fill)
            self._dismiss()

    def rest(self) -> None:
        """Call it now and then: a child that is idle gives its memory back."""
        if self._child and monotonic() - self._used_at > IDLE_S and self._working.acquire(False):
            self._dismiss()
            self._working.release()

    def _fill(self, function: Any, signature: Any) -> None:
        with self._working, suppress(OSError, ValueError, pickle.PicklingError):
            child = self._child = self._child or subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                start_new_session=True,  # Ctrl-C is for the monitor, which ends in good order
            )
            assert child.stdin
            assert child.stdout
            child.stdin.write(pickle.dumps((function.__module__, function.__qualname__, signature)))
            child.stdin.flush()
            child.stdout.readline()
            self._used_at = monotonic()

    def _dismiss(self) -> None:
        child, self._child = self._child, None
        if child:
            with suppress(OSError), child:
                child.kill()


def _serve() -> None:
    """Ends with an error once the monitor has closed the pipe."""
    while True:
        # Numba's types have no other form. Only the parent can write here, and never user data.
        module, name, signature = pickle.load(sys.stdin.buffer)
        with suppress(AttributeError):  # a kernel that is made at run time
            getattr(import_module(module), name).compile(signature)
        print(flush=True)


if __name__ == "__main__":
    _serve()
