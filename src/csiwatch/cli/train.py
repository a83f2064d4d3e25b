"""`csiwatch train`: TFF-IID on a site's walks."""

from typing import Annotated

import typer

from csiwatch.cli.batching import find_captures
from csiwatch.cli.console import notice
from csiwatch.cli.options import SiteFolder, reads_captures
from csiwatch.formats.options import ReadOptions
from csiwatch.identity.tffiid.settings import Settings


@reads_captures
def train(
    folder: SiteFolder,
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
    *,
    reading: ReadOptions,
) -> None:
    """Train TFF-IID on the enrolled walks, and use it if it beats the light encoder.

    It needs the `torch` extra; using the trained network does not. After training it learns again
    without a third of the residents, and lets those come as strangers. The network serves only if
    it raises balanced accuracy there by two standard errors and admits no more of them, which is
    rare on a few dozen walks. Once another walk is enrolled or learnt, the light encoder serves
    until you train again.

    Ctrl-C keeps the best weights so far for `identify --encoder tffiid`, unless the site has
    finished ones. Training takes a CUDA GPU if there is one; that path is untested.
    """
    from csiwatch.formats import follow
    from csiwatch.site.site import Site

    settings = Settings(window_s=window_s, rate=sample_rate, epochs=epochs, seed=seed)
    recordings = (
        follow(file, **reading) for file in (find_captures(unlabelled) if unlabelled else ())
    )
    site = Site(folder)
    try:
        site.train(unlabelled=recordings, settings=settings, progress=_show_epoch)
    except KeyboardInterrupt:
        notice(f"interrupted; {site.serving().why}")
        raise typer.Exit(130) from None
    print(site.serving().why)


def _show_epoch(stage: str, epoch: int, loss: float) -> None:
    notice(f"{stage}: epoch {epoch}, loss {loss:.3f}")
