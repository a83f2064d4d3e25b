"""Running the detector, and scoring it as `csiwatch evaluate` does."""

from collections.abc import Iterable, Sequence

from csiwatch.evaluation import PresenceScore
from csiwatch.formats.labels import Span
from csiwatch.intervals import Interval
from csiwatch.offline import scan_presence
from csiwatch.presence_detection.tuning import DEFAULT, PresenceTuning
from csiwatch.recording import Recording


def score(
    chunks: Iterable[Recording], truth: Sequence[Span], tuning: PresenceTuning = DEFAULT
) -> PresenceScore:
    _, spans = scan_presence(chunks, 1.0, tuning=tuning)
    found = [Span(Interval(start, end), state, rate) for start, end, state, rate in spans]
    return PresenceScore.of(truth, found)


def throughout(label: str, duration: float) -> list[Span]:
    return [Span(Interval(0, duration), label)]


def cells(scores: PresenceScore | Iterable[PresenceScore], *names: str) -> list[str]:
    total = scores if isinstance(scores, PresenceScore) else sum(scores, PresenceScore())
    figures = total.figures()
    return ["" if figures[name] is None else f"{figures[name]:.2f}" for name in names]
