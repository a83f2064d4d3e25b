"""The list of commands, and the one place where errors become an exit status."""

import atexit
import gc
import io
import os
import sys
from typing import Annotated

import typer

from csiwatch import __version__
from csiwatch.cli.compile import compile_kernels
from csiwatch.cli.console import report_error
from csiwatch.cli.convert import convert
from csiwatch.cli.dataset import dataset
from csiwatch.cli.demo import demo
from csiwatch.cli.evaluate import evaluate
from csiwatch.cli.evaluate_identity import evaluate_identity
from csiwatch.cli.events import events
from csiwatch.cli.identify import identify
from csiwatch.cli.info import info
from csiwatch.cli.label_studio import label_studio
from csiwatch.cli.learning import at_home, correct, lessons, unlearn
from csiwatch.cli.live import live
from csiwatch.cli.plot import plot
from csiwatch.cli.presence import presence
from csiwatch.cli.residents import enroll, forget, people, rename
from csiwatch.cli.segment import segment
from csiwatch.cli.simulate import simulate
from csiwatch.cli.train import train
from csiwatch.errors import CsiwatchError

# Plain help text: rendering it with Rich takes longer than everything else in `--help`.
app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


app.command()(demo)
app.command()(info)
app.command()(plot)
app.command()(segment)
app.command()(presence)
app.command()(convert)
app.command()(dataset)
app.command()(label_studio)
app.command()(enroll)
app.command()(people)
app.command()(rename)
app.command()(forget)
app.command()(train)
app.command()(identify)
app.command()(live)
app.command()(events)
app.command()(correct)
app.command()(at_home)
app.command()(lessons)
app.command()(unlearn)
app.command()(evaluate)
app.command()(evaluate_identity)
app.command()(simulate)
app.command("compile")(compile_kernels)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"csiwatch {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Find when somebody moved, and who, from Wi-Fi Channel State Information."""


def main() -> None:
    # Otherwise a short run spends much of its time searching Numba's modules for garbage.
    gc.set_threshold(200_000, 1, 1)
    atexit.register(gc.freeze)
    # Our matrices are small: more threads only spin, at twice the CPU time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    try:
        app(prog_name="csiwatch")
    except (CsiwatchError, OSError) as error:
        report_error(error)
        raise SystemExit(1) from None
