"""Who walked against what the verdict was."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray


def draw(truths: Sequence[str], verdicts: Sequence[str], counts: NDArray[np.float64]) -> Figure:
    """`counts[truth, verdict]` as shares of each row."""
    shares = 100 * counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    side = 2.8 + 0.36 * len(verdicts)
    figure = Figure(figsize=(side + 0.6, side), dpi=150)
    figure.set_layout_engine("constrained", rect=(0, 0, 1, 0.94))  # room for the title
    axes = figure.add_subplot(xlabel="Verdict (% of the row's clips)", ylabel="Who walked")
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=100)
    axes.set_xticks(range(len(verdicts)), verdicts, rotation=45, ha="right", parse_math=False)
    axes.set_yticks(range(len(truths)), truths, parse_math=False)
    for row, column in np.argwhere(shares >= 0.5):
        share = shares[row, column]
        colour = "white" if share > 55 else "black"
        axes.text(column, row, f"{share:.0f}", ha="center", va="center", color=colour, size=9)
    return figure
