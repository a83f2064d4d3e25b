"""Writing a file without harming the one before it."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives `path.partial` to write to, and moves it onto `path` if the block succeeds.

    After an interrupt the partial file stays; after an error it is removed.
    """
    if path.exists() and not path.is_file():
        yield path  # a pipe or device, which must not be replaced
        return
    path = path.resolve()
    partial = path.with_name(f"{path.name}.partial")
    try:
        yield partial
    except Exception:
        partial.unlink(missing_ok=True)
        raise
    if path.exists():
        shutil.copymode(path, partial)
    partial.replace(path)
