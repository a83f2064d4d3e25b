"""Worker processes on this machine."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection

from csiwatch.batch.tasks import Job, Outcome, attempt_all

_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS")


class LocalPool:
    """Processes with one thread each. When one dies the others stop too, and all start anew."""

    def __init__(self, workers: int) -> None:
        self.workers = min(workers, 61) if sys.platform == "win32" else workers  # Python's limit
        self._lifeline, self._held_end = multiprocessing.Pipe(duplex=False)
        self._executor = self._start()

    def submit(self, job: Job, files: Sequence[str]) -> Future[list[Outcome]]:
        try:
            return self._executor.submit(attempt_all, job, files)
        except BrokenExecutor:
            self._executor.shutdown()
            self._executor = self._start()
            return self._executor.submit(attempt_all, job, files)

    def result(self, future: Future[list[Outcome]], files: Sequence[str]) -> list[Outcome] | None:
        try:
            return future.result()
        except BrokenExecutor:
            return None

    def close(self) -> None:
        self._held_end.close()
        self._executor.shutdown(cancel_futures=True)
        self._lifeline.close()

    def _start(self) -> ProcessPoolExecutor:
        context = multiprocessing.get_context("fork" if _can_fork() else "spawn")
        pipe = self._lifeline, self._held_end
        return ProcessPoolExecutor(self.workers, context, _prepare_worker, pipe)


def _can_fork() -> bool:
    """A fork starts sooner, but it would copy other threads' locks and NumPy's thread counts."""
    return sys.platform == "linux" and threading.active_count() == 1 and "numpy" not in sys.modules


def _prepare_worker(lifeline: Connection, held_end: Connection) -> None:
    held_end.close()
    os.environ.update(dict.fromkeys(_THREAD_LIMITS, "1"))
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_when_cut, args=(lifeline,), daemon=True).start()


def _exit_when_cut(lifeline: Connection) -> None:
    """End this worker as soon as its parent closes the pool or dies, even in mid-file."""
    with suppress(EOFError):
        lifeline.recv_bytes()
    os._exit(0)
