"""A capture above several sets of labels for it, such as the truth and what was found."""

from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from csiwatch.formats.labels import Span
from csiwatch.plots.panels import AMPLITUDE_TITLE, draw_amplitude, time_panels
from csiwatch.recording import Recording

_COLOURS = ("#56b4e9", "#7fcba4", "#e69f00", "#cc79a7", "#b0b0b0")


def draw(recording: Recording, tracks: Mapping[str, Sequence[Span]]) -> Figure:
    """Each track is a row of bars. A label has the same colour in every row."""
    titles = [AMPLITUDE_TITLE, "Who moved, and when"]
    figure, (above, below), _ = time_panels(recording, titles)
    draw_amplitude(above, recording)
    draw_tracks(below, tracks)
    return figure


def draw_tracks(panel: Axes, tracks: Mapping[str, Sequence[Span]], *, titled: bool = True) -> None:
    """A named row of bars for each track. If `titled`, each bar shows its label."""
    labels = list(dict.fromkeys(span.label for spans in tracks.values() for span in spans))
    for row, spans in enumerate(tracks.values()):
        colours = [_COLOURS[labels.index(span.label) % len(_COLOURS)] for span in spans]
        bars = [(span.interval.start, span.interval.duration) for span in spans]
        panel.broken_barh(bars, (row - 0.3, 0.6), facecolors=colours, edgecolors=colours, lw=0.3)
        for span, (start, duration) in zip(spans if titled else (), bars, strict=False):
            middle = start + duration / 2
            panel.text(middle, row, span.label, ha="center", va="center", size=7, parse_math=False)
    if titled:
        panel.set_yticks(range(len(tracks)), list(tracks))
    else:  # beside the bars, where a long name has room
        panel.set_yticks([])
        for row, name in enumerate(tracks):
            place = panel.get_yaxis_transform()
            size = min(9, 90 / len(tracks))
            panel.text(0.005, row, name, va="center", size=size, transform=place, parse_math=False)
    panel.set_ylim(max(len(tracks), 1) - 0.5, -0.5)
