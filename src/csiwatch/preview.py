"""Facts and a small picture as HTML, which is how a notebook shows a recording."""

import base64
import io
from collections.abc import Iterable
from html import escape

import numpy as np

from csiwatch.arrays import Floats

COLUMNS = 600


def html_preview(facts: Iterable[tuple[str, object]], image: Floats, caption: str) -> str:
    """`image` is `[row, column]`, and NaN where nothing is known."""
    cell = 'style="text-align:left"'
    rows = (
        f"<tr><th>{name}</th><td {cell}>{escape(str(value))}</td></tr>" for name, value in facts
    )
    table = f"<table>{''.join(rows)}</table>"
    if not np.isfinite(image).any():
        return table
    from matplotlib.image import imsave

    low, high = np.percentile(image[np.isfinite(image)], [1, 99])
    imsave(png := io.BytesIO(), image, vmin=low, vmax=high, origin="lower", format="png")
    source = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
    return (
        f'{table}<img src="{source}" alt="{escape(caption)}" style="width:{COLUMNS}px;'
        f'height:150px;image-rendering:pixelated"><br><small>{escape(caption)}</small>'
    )
