"""Which motions, and which views of them, a site may learn."""

import time
from collections import Counter
from collections.abc import Sequence

from csiwatch.errors import InputError
from csiwatch.identity.walks import PacketShape
from csiwatch.identity.whole_walk import NoWalkError, examine, is_clearly_a_walk
from csiwatch.recording import Recording, View
from csiwatch.site import walks

Motion = Recording | View | Sequence[View]
"""One motion interval that is already cut out, or a view of it from each link that saw it."""


def whole_walks(
    motions: Sequence[Motion], shapes: Sequence[PacketShape], visit: str | None
) -> tuple[list[tuple[walks.Examined, str]], Counter[str]]:
    """The walks to enrol, each with its visit, and how many were left out for which reason."""
    whole: list[tuple[walks.Examined, str]] = []
    refused: Counter[str] = Counter()
    no_walks = 0
    for motion in motions:
        try:
            views = views_of(motion)
            whole.append((learnable(views, shapes), visit or _day_of(views[0].motion)))
        except InputError as error:
            refused[str(error)] += 1
            no_walks += isinstance(error, NoWalkError)
    if 2 * no_walks >= len(whole):
        clear = [it for it in whole if any(is_clearly_a_walk(seen) for _, seen in it[0])]
        refused += Counter({"too like those that are no walks": len(whole) - len(clear)})
        whole = clear
    if not whole:
        raise InputError(f"nobody was enrolled: {'; '.join(refused)}")
    return whole, refused


def views_of(motion: Motion) -> list[View]:
    views = [View.of(motion)] if isinstance(motion, Recording | View) else list(motion)
    if not views:
        raise InputError("a walk needs at least one view")
    return views


def learnable(views: Sequence[View], shapes: Sequence[PacketShape]) -> walks.Examined:
    """The views that can be learnt. Raises `InputError` with the reason if none can."""
    examined, errors = [], []
    for view in views:
        try:
            examined.append(examine(view, shapes))
        except InputError as error:
            errors.append(error)
    if not examined:
        raise errors[0]
    return examined


def _day_of(motion: Recording) -> str:
    start = motion.source.start_unix
    return walks.day_of(time.time() if start is None else start + motion.times[0])
