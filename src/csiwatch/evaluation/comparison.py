"""Several methods, a user's own among them, on the same captures and labels."""

import logging
from collections.abc import Collection, Iterable, Mapping
from functools import partial
from typing import Unpack

from csiwatch import batch
from csiwatch.collection.captures import (
    CaptureLabels,
    CapturePaths,
    LabelSource,
    absolute,
    captures_in,
)
from csiwatch.errors import InputError
from csiwatch.evaluation.labelled import evaluate_labels
from csiwatch.formats.labels import Labels, Span
from csiwatch.formats.options import ReadOptions
from csiwatch.methods import COLLAR_S, Finder, check_method


def compare(
    paths: CapturePaths,
    truth: LabelSource,
    methods: Mapping[str, str | Finder] | Iterable[str | Finder],
    *,
    still: Collection[str] = (),
    collar_s: float = COLLAR_S,
    workers: int | None = None,
    **reading: Unpack[ReadOptions],
) -> dict[str, dict[str, float | None]]:
    """The figures of each method on the captures that `truth` labels, fit for `pandas.DataFrame`.

    A method that fails on a capture has found nothing in it, and that is logged.

    Args:
        methods: Names that `segment` takes, and functions from a `Recording` to intervals or to
            pairs of start and end. A mapping gives each a title.
        still: More labels that mean that nobody moves.

    Example:
        >>> from csiwatch.simulation import trial
        >>> trial(0).write("captures/hall.dat", truth="truth.csv")
        >>> def first_second(recording):
        ...     return [(0, 1)]
        >>> figures = compare("captures", "truth.csv", ["default", first_second])
        >>> figures["default"]["matched"], figures["first_second"]["matched"]
        (1, 0)
    """

    if not isinstance(methods, Mapping):
        listed = [methods] if isinstance(methods, str) or callable(methods) else [*methods]
        methods = {getattr(it, "__name__", str(it)): it for it in listed}
        if len(methods) < len(listed):
            raise InputError("two methods have one name; give them titles in a dict")
    files = captures_in(paths)
    true = CaptureLabels.load(truth, files, reading)
    files = [file for file in files if file in true]
    figures, notes = {}, list[str]()
    for method in methods.values():
        check_method(method)
    for title, method in methods.items():
        outcomes = list(batch.run(partial(_find, method, reading), files, workers=workers))
        errors = [f"{title}: {outcome.error}" for outcome in outcomes if outcome.error]
        if errors and len(errors) == len(files):
            raise InputError(errors[0])
        found = [outcome.value for outcome in outcomes if not outcome.error]
        result = evaluate_labels([*true.by_path.values()], found, collar_s=collar_s, still=still)
        figures[title], notes = result.total.figures(), [*notes, *errors, *result.notes]
    for note in dict.fromkeys(notes):
        logging.getLogger("csiwatch").warning("%s", note)
    return figures


def _find(method: str | Finder, reading: ReadOptions, file: str) -> Labels:
    from csiwatch.offline import find_motion

    found = find_motion(file, method, reading)
    return Labels(absolute(file), [*map(Span, found.intervals)], found.observed_s)
