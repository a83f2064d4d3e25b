"""What the commands that take many captures share: inputs, progress, errors and the output."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TextIO

import typer

from csiwatch.cli.console import notice, printable
from csiwatch.cli.outputs import check_output
from csiwatch.errors import InputError
from csiwatch.wording import listed

if TYPE_CHECKING:
    from csiwatch.batch import Outcome

Paths = Annotated[
    list[str], typer.Argument(metavar="PATH...", help="Captures, or folders of them.")
]
Jobs = Annotated[
    int | None,
    typer.Option("--jobs", "-j", min=1, metavar="N", help="Processes. Default: one for each core."),
]
Scheduler = Annotated[
    str | None, typer.Option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
]

Results = Iterable[tuple[str, dict[str, Any]]]
"""Each file that succeeded, with what its job returned."""


def find_captures(paths: list[str], *, outputs: Iterable[Path | None] = ()) -> list[str]:
    """The files to work on. Refuses `outputs` that cannot be written, or that are among them."""
    from csiwatch.collection.captures import captures_in, may_be_capture

    written = [output for output in outputs if output]
    existing = [output.stat() for output in written if output.is_file()]
    empty = [status for status in existing if not status.st_size]  # an earlier run found nothing
    others = []

    def is_wanted(file: str) -> bool:
        if not (wanted := may_be_capture(file) and not _is_among(file, empty)):
            others.append(file)
        return wanted

    files = captures_in(paths, is_wanted)
    if clash := next((file for file in files if _is_among(file, existing)), None):
        raise InputError(f"{clash}: it is an input, so it cannot also be the output")
    for output in written:
        check_output(output)
    if others:
        notice(printable(f"passed over {listed(others, 1)}: labels, pictures, notes or code"))
    return files


def process(
    job: Callable[[str], dict[str, Any]],
    files: list[str],
    render: Callable[[Results], Iterable[str]],
    *,
    output: Path | None,
    jobs: int | None,
    scheduler: str | None,
    journal: Path | None = None,
) -> None:
    """Run `job` on each file, and write the text that `render` makes of the results as they come.

    Sentences under a result's key `notices` go to standard error. If any file failed, the command
    ends with status 1; if all did, `output` is left as it was. An interrupted run resumes from
    `journal`, which lies beside `output` by default.
    """
    from csiwatch.batch import run
    from csiwatch.replacing import replacing

    if output and len(files) > 1 and (output.is_file() or not output.exists()):
        journal = journal or output.with_name(f".{output.name}.resume")
    failed: list[str] = []
    try:
        with ExitStack() as stack:
            advance = stack.enter_context(_progress(len(files)))
            outcomes = run(job, files, workers=jobs, scheduler=scheduler, journal=journal)
            results = _successes(stack.enter_context(closing(outcomes)), failed, advance)
            if (first := next(results, None)) is None:
                raise typer.Exit(1)
            text: TextIO = sys.stdout
            if output:
                partial = stack.enter_context(replacing(output))
                text = partial.open("w", encoding="utf-8", errors="surrogateescape", newline="")
                stack.enter_context(text)
            for piece in render(chain([first], results)):
                text.write(piece)
                if not text.isatty():  # a terminal shows each whole line by itself
                    text.flush()
    except KeyboardInterrupt:
        notice("interrupted" + ("; the same command goes on from here" if journal else ""))
        raise typer.Exit(130) from None
    if failed:
        notice(f"{len(failed)} of {len(files)} files failed")
        raise typer.Exit(1)


def _successes(
    outcomes: Iterable[Outcome], failed: list[str], advance: Callable[[], None]
) -> Iterator[tuple[str, dict[str, Any]]]:
    resumed = 0
    for outcome in outcomes:
        advance()
        resumed += outcome.resumed
        if outcome.error is not None:
            notice(printable(f"error: {outcome.error}"))
            failed.append(outcome.file)
            continue
        for sentence in outcome.value.get("notices", ()):
            notice(printable(f"{outcome.file}: {sentence}"))
        yield outcome.file, outcome.value
    if resumed:
        notice(f"resumed: {resumed} of the results are from the interrupted run")


@contextmanager
def _progress(total: int) -> Iterator[Callable[[], None]]:
    if not sys.stderr.isatty():
        yield lambda: None
        return
    from rich import progress
    from rich.console import Console

    with progress.Progress(
        progress.SpinnerColumn(),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        "files",
        progress.TimeElapsedColumn(),
        console=Console(stderr=True, soft_wrap=True, highlight=False),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    ) as bar:
        task = bar.add_task("", total=total)
        yield lambda: bar.advance(task)


def _is_among(file: str, others: list[os.stat_result]) -> bool:
    with suppress(OSError):
        return any(os.path.samestat(Path(file).stat(), other) for other in others)
    return False
