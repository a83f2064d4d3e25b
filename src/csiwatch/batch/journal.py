"""The results so far, kept on disk so that an interrupted run can resume."""

import json
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from csiwatch import __version__
from csiwatch.batch.tasks import Job, Outcome

VERSION = 1


class Journal:
    """JSON lines: the job, then each finished file with its size, its time and its result.

    A result is used again only for the same job, version of csiwatch and unchanged file.
    """

    def __init__(self, path: Path, job: Job, files: list[str]) -> None:
        self._path = path
        # Taken before the work, so that a file that grows meanwhile is not thought finished.
        self._stamps = {file: _stamp(file) for file in files}
        header = json.dumps(
            {"csiwatch_journal": VERSION, "csiwatch": __version__, "job": _describe(job)},
            default=repr,
        )
        lines = path.read_bytes().splitlines() if path.exists() else []
        self.finished: dict[str, Outcome] = {}
        if lines[:1] == [header.encode()]:
            for line in lines[1:]:
                with suppress(ValueError, TypeError):  # an interrupt can cut a line
                    file, stamp, value = json.loads(line)
                    if stamp and stamp == self._stamps.get(file):
                        self.finished[file] = Outcome(file, value, resumed=True)
        else:
            path.write_text(header)
        self._lines = path.open("a")

    def add(self, outcome: Outcome) -> None:
        if outcome.error is None:
            entry = [outcome.file, self._stamps[outcome.file], outcome.value]
            self._lines.write(f"\n{json.dumps(entry)}")
            self._lines.flush()

    def close(self) -> None:
        self._lines.close()

    def remove(self) -> None:
        self.close()
        self._path.unlink(missing_ok=True)


def _stamp(file: str) -> list[int] | None:
    try:
        status = Path(file).stat()
    except OSError:
        return None
    return [status.st_ino, status.st_size, status.st_mtime_ns]


def _describe(job: Job) -> Any:
    if isinstance(job, partial):
        return [_describe(job.func), job.args, job.keywords]
    return f"{job.__module__}.{job.__qualname__}" if hasattr(job, "__qualname__") else repr(job)
