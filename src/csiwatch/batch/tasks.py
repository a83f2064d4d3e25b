"""What a worker does with a group of files."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from csiwatch.errors import CsiwatchError
from csiwatch.wording import error_text

Job = Callable[[str], Any]


class Outcome(NamedTuple):
    """What the job returned for a file, or a message that names the file and why it failed."""

    file: str
    value: Any = None
    error: str | None = None
    resumed: bool = False


def attempt(job: Job, file: str) -> Outcome:
    try:
        return Outcome(file, job(file))
    except (CsiwatchError, OSError) as error:
        cause = error_text(error)
    except Exception as error:  # a fault that one file brings out must not cost the others
        cause = f"unexpected {type(error).__name__}: {error}"
    return Outcome(file, error=cause if cause.startswith(f"{file}:") else f"{file}: {cause}")


def attempt_all(job: Job, files: Sequence[str]) -> list[Outcome]:
    return [attempt(job, file) for file in files]
