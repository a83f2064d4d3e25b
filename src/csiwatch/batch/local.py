"""Worker processes on this machine."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from functools import lru_cache
from multiprocessing.connection import Connection
from types import ModuleType

import cloudpickle

from csiwatch.batch.tasks import Job, Outcome, attempt_all
from csiwatch.errors import InputError

_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS")


class LocalPool:
    """Processes with one thread each. When one dies the others stop too, and all start anew."""

    def __init__(self, workers: int) -> None:
        self.workers = min(workers, 61) if sys.platform == "win32" else workers  # Python's limit
        self._lifeline, self._held_end = multiprocessing.Pipe(duplex=False)
        self._executor = self._start()
        self._job: Job | None = None
        self._packed_job = b""

    def submit(self, job: Job, files: Sequence[str]) -> Future[list[Outcome]]:
        if job is not self._job:
            self._job, self._packed_job = job, _pack(job)
        with _without_main_module():  # a submission may start a worker
            try:
                return self._executor.submit(_attempt_packed, self._packed_job, files)
            except BrokenExecutor:
                self._executor.shutdown()
                self._executor = self._start()
                return self._executor.submit(_attempt_packed, self._packed_job, files)

    def result(self, future: Future[list[Outcome]], files: Sequence[str]) -> list[Outcome] | None:
        try:
            outcomes = future.result()
        except BrokenExecutor:
            return None
        return [it._replace(value=it.value and cloudpickle.loads(it.value)) for it in outcomes]

    def close(self) -> None:
        self._held_end.close()
        self._executor.shutdown(cancel_futures=True)
        self._lifeline.close()

    def _start(self) -> ProcessPoolExecutor:
        context = multiprocessing.get_context("fork" if _can_fork() else "spawn")
        pipe = self._lifeline, self._held_end
        return ProcessPoolExecutor(self.workers, context, _prepare_worker, pipe)


def _pack(job: Job) -> bytes:
    """By value, if it comes from a notebook or a script, where a worker could not import it."""
    try:
        return bytes(cloudpickle.dumps(job))
    except Exception as error:
        raise InputError(
            f"the function can't be sent to other processes ({error}); workers=1 runs it here"
        ) from None


def _attempt_packed(job: bytes, files: Sequence[str]) -> list[Outcome]:
    """Unpacking the job and packing its value can fail too, and then have a message."""
    return attempt_all(lambda file: cloudpickle.dumps(_unpack(job)(file)), files)


_unpack = lru_cache(maxsize=1)(cloudpickle.loads)


@contextmanager
def _without_main_module() -> Iterator[None]:
    """A spawned worker would run the user's script again, and die if that starts workers too."""
    main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = main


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
