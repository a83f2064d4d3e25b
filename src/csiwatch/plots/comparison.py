"""A capture above several sets of labels for it, such as the truth and what was found."""

from collections.abc import Mapping, Sequence

from matplotlib.figure import Figure

from csiwatch.formats.labels import Span
from csiwatch.plots.panels import draw_amplitude, time_panels
from csiwatch.recording import Recording

_COLOURS = ("#56b4e9", "#7fcba4", "#e69f00", "#cc79a7", "#b0b0b0")


def draw(recording: Recording, tracks: Mapping[str, Sequence[Span]]) -> Figure:
    """Each track is a row of bars. A label has the same colour in every row."""
    titles = ["Change of amplitude on each subcarrier", "Who moved, and when"]
    figure, (above, below), _ = time_panels(recording, titles)
    draw_amplitude(above, recording)
    labels = list(dict.fromkeys(span.label for spans in tracks.values() for span in spans))
    for row, spans in enumerate(tracks.values()):
        for span in spans:
            colour = _COLOURS[labels.index(span.label) % len(_COLOURS)]
            bars = below.barh(row, span.interval.duration, 0.6, span.interval.start, color=colour)
            below.bar_label(bars, [span.label], label_type="center", size=7, parse_math=False)
    below.set_yticks(range(len(tracks)), list(tracks))
    below.set_ylim(len(tracks) - 0.5, -0.5)
    return figure
