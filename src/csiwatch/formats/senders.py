"""Senders as numbers, and which of them to listen to. Times are microseconds.

The board that heard a packet is part of its sender, so that no two boards are ever mixed.
"""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from ipaddress import IPv4Address
from itertools import compress
from numbers import Integral
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from csiwatch.errors import InputError
from csiwatch.formats.clock import GAP_US, RESUME_US
from csiwatch.formats.records import ADDRESS_BITS, HOST, MOST_NODES, NODE, Integers

_Senders = TypeVar("_Senders", int, Integers)

SECOND = 1_000_000
_FIRST_LOOK = 1_100_000  # any sender that is worth following is heard within this
_CONTEST = 8 * SECOND
_STEADY = 6 * SECOND  # a sender that is heard for less is a burst
_ABANDONED = 60 * SECOND
_REMEMBERED = 3600 * SECOND
_BUSIER = 1.25
_SLOWEST_HZ = 2


def parse_sender(text: str) -> int:
    digits = re.sub(r"[:.\s-]", "", text)
    if not re.fullmatch(r"[0-9A-Fa-f]{12}", digits):
        raise InputError(f"a sender is an address such as 1a:00:00:00:00:00, not {text!r}")
    return int(digits, 16)


class Wanted(NamedTuple):
    """The packets that the user asks for: from one address, heard by one board, or any."""

    address: int | None = None
    node: int | None = None

    @staticmethod
    def parse(sender: str | None, node: int | None) -> "Wanted":
        if node is not None and not (isinstance(node, Integral) and 0 <= node < MOST_NODES):
            raise InputError(f"a node is a whole number from 0 to {MOST_NODES - 1}, not {node!r}")
        return Wanted(None if sender is None else parse_sender(sender), node)

    def matches(self, senders: Integers) -> NDArray[np.bool_]:
        matching = np.ones(len(senders), bool)
        if self.address is not None:
            matching &= senders & (HOST | ADDRESS_BITS) == self.address
        if self.node is not None:
            matching &= node_of(senders) == self.node
        return matching

    def among(self, senders: Counter[int]) -> Counter[int]:
        matching = compress(senders.items(), self.matches(np.array([*senders], np.int64)))
        return Counter(dict(matching))

    @property
    def name(self) -> str:
        return sender_name((self.address or 0) + (0 if self.node is None else self.node + 1) * NODE)


_ANY = Wanted()


def node_of(sender: _Senders) -> _Senders:
    """-1 where no board is named."""
    return sender % HOST // NODE - 1


@lru_cache(1024)
def sender_name(sender: int) -> str:
    node, address = node_of(sender), sender & ADDRESS_BITS
    if sender & HOST:
        return f"node {node} at {IPv4Address(address)}"
    name = address.to_bytes(6).hex(":")
    return name if node < 0 else f"node {node} from {name}" if address else f"node {node}"


def choose_sender(senders: Counter[int], wanted: Wanted) -> int:
    """The busiest of those that are wanted."""
    if matching := wanted.among(senders):
        # Frames without an address, such as acknowledgements, may come from anybody.
        return max(matching, key=lambda sender: senders[sender] * (10 if sender else 1))
    if wanted.node is not None and max(map(node_of, senders)) < 0:
        raise InputError("it names no boards, so node= cannot choose one")
    if wanted.address is not None and not any(it & ADDRESS_BITS and it < HOST for it in senders):
        raise InputError("it names no senders, so sender= cannot choose one")
    busiest = ", ".join(sender_name(sender) for sender, _ in senders.most_common(8))
    raise InputError(f"it has no packet from {wanted.name}, only from {busiest}")


def sender_notes(chosen: int, senders: Mapping[int, int]) -> list[str]:
    if len(senders) == 1:
        return []
    used = f"only {sender_name(chosen)} is used"
    if len({*map(node_of, senders)}) > 1:
        return [f"of several boards {used}; node= chooses another"]
    if chosen & HOST:
        return [f"of several boards with one node {used}; give each a number of its own"]
    return [f"of several senders {used}; sender= chooses another"]


def opening_length(times: Integers, senders: Integers) -> int:
    """How many packets the first choice rests on: more if several senders compete."""
    first_look = int(np.searchsorted(times, times[0] + _FIRST_LOOK))
    is_stray = senders[0] != 0 and first_look <= _SLOWEST_HZ
    is_contested = is_stray or (senders[:first_look] != senders[0]).any()
    return int(np.searchsorted(times, times[0] + _CONTEST)) if is_contested else first_look


def _last_gap(before: int, times: Integers) -> int:
    """The index of the last packet that follows a gap, or -1."""
    if not len(times) or times[-1] - before <= GAP_US:
        return -1
    (gaps,) = (times[1:] - times[:-1] > GAP_US).nonzero()
    return int(gaps[-1]) + 1 if len(gaps) else 0 if times[0] - before > GAP_US else -1


@dataclass
class _Run:
    """A sender's packets since its last gap."""

    since: int
    latest: int
    packets: int = 0

    @property
    def length(self) -> int:
        return self.latest - self.since

    @property
    def rate(self) -> float:
        return self.packets * SECOND / max(self.length, SECOND)


class SenderChoice:
    """Keeps to one sender at a time, in a stream whose future is unknown.

    The choice is reviewed each second, from past packets alone, so it is the same for a file and
    for any chunking of its stream. A change leaves a gap. A burst never takes the link, and a
    neighbour's beacons, or another board, do not stand in for a radio that has died.

    Args:
        times, senders: The packets of `opening_length`.
        goes_on: More follow, so a sender that has already stopped is of no use.
    """

    def __init__(
        self, times: Integers, senders: Integers, *, wanted: Wanted, goes_on: bool
    ) -> None:
        self._runs: dict[int, _Run] = {}
        self._wanted, matching = wanted, wanted.matches(senders)
        if matching.any():
            self._count(times[matching], senders[matching])
        elif not senders.any():
            choose_sender(Counter([0]), wanted)  # refuses at once, since nobody is named
        longest = max((run.length for run in self._runs.values()), default=0)
        steady = {
            sender: run.packets
            for sender, run in self._rivals(int(times[-1])).items()
            if goes_on and 3 * run.length >= 2 * longest
        }
        self.sender = -1  # until one that is wanted is heard
        if matching.any():
            self.sender = choose_sender(Counter(steady or senders.tolist()), wanted)
        self.changes: list[str] = []
        """A note on the latest change."""
        self._runs = {}
        self._began = self._resume_at = self._review_at = int(times[0])
        self._kept, self._displaced, self._changed_at = 0, -1, 0

    def keep(self, times: Integers, senders: Integers) -> NDArray[np.bool_]:
        """Which of the next packets to use."""
        times, senders = np.ascontiguousarray(times), np.ascontiguousarray(senders)
        kept = None if self._wanted == _ANY else self._wanted.matches(senders)
        if kept is None or np.count_nonzero(kept) == len(kept):
            return self._keep(times, senders)
        kept[kept] = self._keep(times[kept], senders[kept])
        return kept

    def _keep(self, times: Integers, senders: Integers) -> NDArray[np.bool_]:
        if self.sender < 0 and len(senders):
            self.sender = int(senders[0])
        kept: NDArray[np.bool_] = senders == self.sender
        is_safe, start = self._is_safe(times, kept), 0
        while start < len(times):
            if times[start] >= self._review_at:
                self._review(int(times[start]))
            self._review_at = (int(times[-1 if is_safe else start]) // SECOND + 1) * SECOND
            stop = len(times) if is_safe else int(times.searchsorted(self._review_at))
            if not is_safe:
                kept[start:stop] = senders[start:stop] == self.sender
            if times[start] < self._resume_at:
                kept[start:stop] &= times[start:stop] >= self._resume_at
            self._count(times[start:stop], senders[start:stop])
            self._kept, start = self._kept + int(np.count_nonzero(kept[start:stop])), stop
        return kept

    def _is_safe(self, times: Integers, ours: NDArray[np.bool_]) -> bool:
        """Whether no review among these packets can change the choice."""
        if not (len(times) and (own := self._runs.get(self.sender))):
            return False
        heard = times if np.count_nonzero(ours) == len(times) else times[ours]
        others = sum(run.packets for run in self._runs.values()) - own.packets
        if others + len(times) - len(heard) > self._kept or _last_gap(own.latest, heard) >= 0:
            return False
        return bool(times[-1] - (heard[-1] if len(heard) else own.latest) <= GAP_US)

    def _count(self, times: Integers, senders: Integers) -> None:
        is_alone = not np.count_nonzero(senders != senders[0])
        for sender in [int(senders[0])] if is_alone else {*senders.tolist()}:
            own = times if is_alone else times[senders == sender]
            if not (run := self._runs.get(sender)):
                run = self._runs[sender] = _Run(int(own[0]), int(own[0]))
            if (gap := _last_gap(run.latest, own)) >= 0:
                own = own[gap:]
                run.since, run.packets = int(own[0]), 0
            run.latest, run.packets = int(own[-1]), run.packets + len(own)

    def _rivals(self, now: int) -> dict[int, _Run]:
        return {
            sender: run
            for sender, run in sorted(self._runs.items())
            if sender and now - run.latest <= GAP_US and run.rate >= _SLOWEST_HZ
        }

    def _review(self, now: int) -> None:
        own = self._runs.get(self.sender) or _Run(now, now)
        self._runs = {
            sender: run
            for sender, run in self._runs.items()
            if run is own or now - run.latest <= GAP_US
        }
        rivals = self._rivals(now)
        able = [it for it in rivals if it != self.sender and self._takes_over(it, own, now)]
        if able:
            self._displaced, self._changed_at = self.sender, now
            self.sender = max(able, key=lambda sender: rivals[sender].rate)
            self._resume_at = own.latest + RESUME_US
            before, after = sender_name(self._displaced), sender_name(self.sender)
            self.changes = [f"at {now / SECOND:.0f} s the sender changed from {before} to {after}"]

    def _takes_over(self, sender: int, own: _Run, now: int) -> bool:
        run, silence = self._runs[sender], now - own.latest
        if node_of(sender) != node_of(self.sender) and own.latest - self._began >= _STEADY:
            return False
        is_busiest = run.packets > self._kept and run.length >= _STEADY
        if silence <= GAP_US:
            return is_busiest and run.rate > _BUSIER * own.rate
        has_roamed = run.since >= own.latest - _STEADY or silence > _ABANDONED
        return run.length >= SECOND and (
            is_busiest
            or (has_roamed and 2 * run.rate >= own.rate)
            or (sender == self._displaced and own.latest - self._changed_at < _REMEMBERED)
            or own.latest - self._began < _STEADY
        )
