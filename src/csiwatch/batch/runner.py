"""Sharing files out, and handing their outcomes back in order."""

from __future__ import annotations

import math
import os
from collections.abc import Generator, Sequence
from concurrent.futures import Future, as_completed
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Protocol

from csiwatch.batch.journal import Journal
from csiwatch.batch.tasks import Job, Outcome, attempt
from csiwatch.errors import InputError

# Work is guessed in bytes: a file's size, and this much more for having it at all.
_BYTES_A_FILE = 300_000
_BYTES_WORTH_A_POOL = 40_000_000  # less is done before a worker process has started
_BYTES_A_GROUP = 10_000_000  # small files travel together, since a message costs as much as one
_GROUPS_A_WORKER = 8


class Pool(Protocol):
    workers: int

    def submit(self, job: Job, files: Sequence[str]) -> Future[list[Outcome]]: ...

    def result(self, future: Future[list[Outcome]], files: Sequence[str]) -> list[Outcome] | None:
        """The outcomes of a submitted group, or None if they were lost with a worker."""

    def close(self) -> None: ...


def run(
    job: Job,
    files: Sequence[str],
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    journal: Path | None = None,
) -> Generator[Outcome, None, None]:
    """Call `job(file)` for each distinct file, and yield the outcomes in the order of `files`.

    A file that raises an exception or kills its worker gives an outcome with an error.

    Args:
        job: Any function, also one from a notebook.
        files: Their paths, as `expand` lists them.
        workers: The number of processes; 1 is this process. By default there is one for each core,
            unless the files are so few and small that this process is faster.
        scheduler: The address of a Dask scheduler to use in place of local processes.
        journal: A file that keeps the results until the run ends, so that the same call resumes
            after an interrupt. The job must then return what JSON can hold.

    Example:
        >>> from os.path import getsize
        >>> from pathlib import Path
        >>> from csiwatch.batch import run
        >>> size = Path("a.txt").write_text("four")
        >>> for outcome in run(getsize, ["a.txt", "b.txt"]):
        ...     print(outcome.file, outcome.value, outcome.error)
        a.txt 4 None
        b.txt None b.txt: No such file or directory
    """
    if workers is not None and (workers < 1 or scheduler):
        raise InputError("the number of jobs must be 1 or more, and does not go with a scheduler")
    files = list(dict.fromkeys(files))
    with ExitStack() as stack:
        log = stack.enter_context(closing(Journal(journal, job, files))) if journal else None
        ready = dict(log.finished) if log else {}
        todo = [file for file in files if file not in ready]
        arriving = stack.enter_context(closing(_in_any_order(job, todo, workers, scheduler)))
        for file in files:
            while file not in ready:
                outcome = next(arriving)
                ready[outcome.file] = outcome
                if log:
                    log.add(outcome)
            yield ready.pop(file)
        if log:
            log.remove()


def usable_cores() -> int:
    """The cores that this process may run on, within a container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    with suppress(OSError, ValueError):
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        return min(cores or 1, math.ceil(quota / period))
    return cores or 1


def _in_any_order(
    job: Job, files: list[str], workers: int | None, scheduler: str | None
) -> Generator[Outcome, None, None]:
    work = {file: _guess_work(file) for file in files}
    if workers is None:
        workers = usable_cores() if sum(work.values()) >= _BYTES_WORTH_A_POOL else 1
    pool: Pool
    if scheduler:
        from csiwatch.batch.cluster import ClusterPool

        pool = ClusterPool(scheduler)
    elif min(workers, len(files)) > 1:
        from csiwatch.batch.local import LocalPool

        pool = LocalPool(min(workers, len(files)))
    else:
        yield from (attempt(job, file) for file in files)
        return
    with closing(pool):
        yield from _on_pool(pool, job, _group(work, pool.workers))


def _on_pool(pool: Pool, job: Job, groups: list[list[str]]) -> Generator[Outcome, None, None]:
    while groups:
        futures = {pool.submit(job, group): index for index, group in enumerate(groups)}
        lost = []
        for future in as_completed(futures):
            index = futures.pop(future)
            if (outcomes := pool.result(future, groups[index])) is None:
                lost.append(index)
            else:
                yield from outcomes
        groups = [groups[index] for index in sorted(lost)]
        # A dying worker takes innocent files with it. Only a file that does it alone is blamed.
        for file in groups.pop(0) if groups else []:
            yield from pool.result(pool.submit(job, [file]), [file]) or [
                Outcome(file, error=f"{file}: its worker process died, perhaps out of memory")
            ]


def _guess_work(file: str) -> int:
    try:
        return _BYTES_A_FILE + Path(file).stat().st_size
    except OSError:
        return _BYTES_A_FILE


def _group(work: dict[str, int], workers: int) -> list[list[str]]:
    limit = min(_BYTES_A_GROUP, sum(work.values()) / (workers * _GROUPS_A_WORKER))
    groups: list[list[str]] = []
    filled = math.inf
    for file, amount in work.items():
        if filled + amount > limit:
            groups.append([])
            filled = 0
        groups[-1].append(file)
        filled += amount
    return groups
