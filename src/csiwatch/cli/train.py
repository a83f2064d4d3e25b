"""`csiwatch train`: TFF-IID on a site's walks."""

from typing import Annotated

import typer

from csiwatch.cli.batching import find_captures
from csiwatch.cli.console import notice
from csiwatch.cli.options import Axes, Rate, Sender, Variable
from csiwatch.cli.residents import SiteFolder
from csiwatch.identity.tffiid.settings import Settings


def train(
    site: SiteFolder,
    unlabelled: Annotated[
        list[str] | None,
        typer.Option(metavar="PATH", help="Captures of anybody, for pre-training. Repeatable."),
    ] = None,
    epochs: Annotated[int, typer.Option(help="At most; training stops early.")] = Settings.epochs,
    seed: Annotated[int, typer.Option(help="The same seed gives the same network.")] = 0,
    window_s: Annotated[
        float,
        typer.Option("--window", metavar="SECONDS", help="How much the network sees at once."),
    ] = Settings.window_s,
    sample_rate: Annotated[
        float, typer.Option(metavar="HZ", help="Of the network's input. The paper has 1000.")
    ] = Settings.rate,
    rate: Rate = None,
    sender: Sender = None,
    variable: Variable = None,
    axes: Axes = None,
) -> None:
    """Train TFF-IID on the enrolled walks, and use it if it beats the light encoder."""
    from csiwatch.formats import read
    from csiwatch.identity.site import Site

    settings = Settings(window_s=window_s, rate=sample_rate, epochs=epochs, seed=seed)
    recordings = (
        read(file, rate=rate, sender=sender, variable=variable, axes=axes)
        for file in (find_captures(unlabelled) if unlabelled else ())
    )
    home = Site(site)
    try:
        home.train(unlabelled=recordings, settings=settings, progress=_show_epoch)
    except KeyboardInterrupt:
        notice(f"interrupted; {home.serving().why}")
        raise typer.Exit(130) from None
    print(home.serving().why)


def _show_epoch(stage: str, epoch: int, loss: float) -> None:
    notice(f"{stage}: epoch {epoch}, loss {loss:.3f}")
