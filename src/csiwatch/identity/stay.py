"""Evidence, and how it adds up over the links that saw one walk and over the walks of a stay."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from csiwatch.identity.clue import Clue
from csiwatch.identity.decision import decide
from csiwatch.identity.verdict import Verdict
from csiwatch.identity.weighing import Limits, gait_odds

_REMEMBERED = 7
_PAUSE_S = 3.0


@dataclass(frozen=True)
class Evidence:
    """What is known of one walk."""

    start: float
    end: float
    clues: Sequence[Clue] = ()
    """One from each link that could compare it with the residents."""
    reason: str = ""
    """Why there is none."""
    is_walk: bool = False
    """Whether the first view is a whole walk."""
    limits: Limits = Limits()  # noqa: RUF009 (frozen)

    @cached_property
    def verdict(self) -> Verdict:
        """On this walk by itself."""
        return self.after(())

    def knows(self, name: str) -> bool:
        """Whether there are walks of `name` to compare this one with."""
        matches = (clue.matches[name] for clue in self.clues if name in clue.matches)
        return any(it.same_room for it in matches) or name in gait_odds(self.clues, (), steps=True)

    def after(self, earlier: Iterable[Evidence]) -> Verdict:
        """The verdict if the same person made the `earlier` walks."""
        if not self.clues:
            return Verdict(self.start, self.end, "undecided", reason=self.reason)
        before = [walk.clues for walk in earlier if walk.clues]
        return decide((self.start, self.end), self.clues, before, self.limits)


def combine_views(seen: Sequence[Evidence]) -> Evidence:
    """The evidence of several links on one walk. Its times are those of the first view.

    A link that cannot tell is left out. If two links decide differently, nothing is decided.
    """
    answers = {(it.verdict.verdict, it.verdict.person) for it in seen}
    if len(answers - {("undecided", None)}) > 1:
        return replace(seen[0], clues=(), reason="the links disagree")
    return replace(seen[0], clues=[clue for it in seen for clue in it.clues])


class Stay:
    """The walks that one person seems to have made since the place was last empty.

    Earlier walks can settle an undecided walk, and withhold a name from a lucky one.
    """

    def __init__(self) -> None:
        self._walks: deque[Evidence] = deque(maxlen=_REMEMBERED)
        self._decided: tuple[str, str | None] | None = None

    def add(self, walk: Evidence) -> Verdict:
        verdict = walk.verdict
        answer = verdict.verdict, verdict.person
        if verdict.verdict != "undecided" and self._decided not in (None, answer):
            self._walks.clear()  # somebody else has come
            self._decided = None
        if verdict.verdict != "stranger" and self._walks:
            verdict = walk.after(self._walks)
        if verdict.verdict != "undecided":
            self._decided = verdict.verdict, verdict.person
        if walk.clues:
            self._walks.append(walk)
        return verdict


def judge_in_turn(walks: Iterable[Evidence]) -> Iterator[Verdict]:
    """Where nothing tells who stayed: only walks with hardly a pause between count as a stay."""
    stay, last_end = Stay(), 0.0
    for walk in walks:
        if abs(walk.start - last_end) > _PAUSE_S:
            stay = Stay()
        last_end = walk.end
        yield stay.add(walk)
