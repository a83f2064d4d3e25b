"""Where `--plot` puts the picture of each capture."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from csiwatch.cli.console import notice, printable
from csiwatch.cli.outputs import check_output

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class PlotFiles:
    path: Path
    root: Path | None
    """With several captures, the folder whose tree their plots repeat."""

    @staticmethod
    def of(plot: Path, files: list[str]) -> PlotFiles:
        if len(files) == 1:
            return PlotFiles(plot.absolute(), None)
        notice(f"a plot for each capture goes in {plot.with_suffix('')}{os.sep}")
        root = os.path.commonpath([Path(file).parent.resolve() for file in files])
        return PlotFiles(plot.absolute(), Path(root))

    def save(self, figure: Figure, file: str) -> None:
        from csiwatch.plots import save

        target, capture = self.path, Path(file)
        if self.root:
            folder = target.with_suffix("") / capture.parent.resolve().relative_to(self.root)
            folder.mkdir(parents=True, exist_ok=True)
            target = folder / f"{capture.name}{target.suffix}"
        check_output(target)
        save(figure, target, title=printable(capture.name))
