"""Workers of a Dask cluster, which see the same files under the same paths."""

from collections.abc import Sequence
from concurrent.futures import Future
from importlib import import_module
from pathlib import Path

from csiwatch.batch.tasks import Job, Outcome, attempt_all
from csiwatch.errors import CsiwatchError, require_extra

_CONNECT_S = 10
_FIRST_WORKER_S = 120


class ClusterPool:
    """Dask itself moves a lost worker's files to the others."""

    def __init__(self, address: str) -> None:
        require_extra("dask", "distributed", feature="a Dask scheduler")
        distributed = import_module("distributed")  # most of it has no types
        self._address, self._killed = address, distributed.KilledWorker
        try:
            self._client = distributed.Client(address, timeout=_CONNECT_S, set_as_default=False)
        except (OSError, ValueError) as error:
            raise CsiwatchError(f"cannot reach a Dask scheduler at {address}: {error}") from None
        try:
            self._client.wait_for_workers(1, timeout=_FIRST_WORKER_S)
        except TimeoutError:
            self.close()
            raise CsiwatchError(f"the Dask scheduler at {address} has no workers") from None
        self.workers: int = sum(self._client.nthreads().values())
        self._executor = self._client.get_executor(pure=False)

    def submit(self, job: Job, files: Sequence[str]) -> Future[list[Outcome]]:
        future: Future[list[Outcome]] = self._executor.submit(
            attempt_all, job, [str(Path(file).absolute()) for file in files]
        )
        return future

    def result(self, future: Future[list[Outcome]], files: Sequence[str]) -> list[Outcome] | None:
        try:
            outcomes = future.result()
        except self._killed:
            return None
        except Exception as error:  # the job's own errors come back as outcomes
            raise CsiwatchError(
                f"the Dask cluster at {self._address} failed ({type(error).__name__}: {error}); "
                "its scheduler and workers must be running, with this version of csiwatch"
            ) from None
        return [
            Outcome(file, done.value, done.error and done.error.replace(done.file, file))
            for file, done in zip(files, outcomes, strict=True)
        ]

    def close(self) -> None:
        self._client.close()
