"""The figures of a capture, and advice when it is a poor one."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from csiwatch.formats.records import MISSING_VALUES, OTHER_SUBCARRIERS, REPEATS
from csiwatch.intervals import Interval
from csiwatch.recording import GAP_S, Recording, Source, gaps_in

_SHORTEST_S = 2.0
_LOW_RATE_HZ, _GAIT_RATE_HZ = 10, 50
_DEAD_ANTENNA_DB = 20
_WEAK_SIGNAL_DBM = -80
_BAUD_RATES = (115_200, 230_400, 460_800, 921_600, 1_000_000, 2_000_000)
_BITS_A_BYTE = 10  # with a serial line's start and stop bits


@dataclass(frozen=True)
class Summary:
    """Of the packets that were read. Antennas and streams count if any packet has them."""

    source: Source
    packets: int
    duration_s: float
    rate_hz: float
    subcarriers: int
    tx: int
    complex_values: bool
    rssi_dbm: float | None
    gaps: list[Interval]
    antenna_packets: NDArray[np.int64]
    """For each receive slot, how many packets have it."""
    antenna_levels: NDArray[np.float64]
    """For each receive slot, its mean amplitude in those packets."""
    unchanged: int
    """Packets with the same values as the one before."""

    @property
    def rx(self) -> int:
        return int(np.count_nonzero(self.antenna_packets))

    @property
    def packets_in_file(self) -> int:
        """Also those of other senders, and those that were whole but skipped."""
        senders, skipped = self.source.senders, self.source.skipped
        others = sum(senders[name] for name in senders if name != self.source.sender)
        unused = sum(skipped.get(it, 0) for it in (REPEATS, OTHER_SUBCARRIERS, MISSING_VALUES))
        return self.packets + others + unused


def summarise(chunks: Iterable[Recording]) -> Summary:
    """One pass over the chunks of `stream`."""
    packets = unchanged = heard_steps = 0
    heard_s, rssi_sum, rssi_count = 0.0, 0.0, 0
    gaps: list[Interval] = []
    for chunk in chunks:
        if not packets:
            first = last = chunk.times[0]
            counts, levels = np.zeros(chunk.csi.shape[2], np.int64), np.zeros(chunk.csi.shape[2])
            streams = np.zeros(chunk.csi.shape[3], bool)
        times = np.r_[last, chunk.times]
        steps = np.diff(times)
        gaps += gaps_in(times)
        heard_s += steps[steps <= GAP_S].sum()
        heard_steps += int(np.count_nonzero(steps <= GAP_S))
        sizes = np.einsum("psrt->prt", np.abs(chunk.csi)) / chunk.csi.shape[1]
        counts += sizes.any(axis=2).sum(axis=0)
        levels += sizes[:, :, 0].sum(axis=0)
        streams |= sizes.any(axis=(0, 1))
        unchanged += int((chunk.csi[1:] == chunk.csi[:-1]).all(axis=(1, 2, 3)).sum())
        if chunk.rssi is not None:
            rssi_sum += float(np.nansum(chunk.rssi, dtype=float))
            rssi_count += int(np.isfinite(chunk.rssi).sum())
        packets, last = packets + len(chunk), chunk.times[-1]
    return Summary(
        chunk.source,
        packets,
        float(last - first),
        float((heard_steps - 1) / heard_s) if heard_s else 0.0,
        chunk.csi.shape[1],
        int(streams.sum()),
        chunk.csi.dtype.kind == "c",
        rssi_sum / rssi_count if rssi_count else None,
        gaps,
        counts,
        levels / np.maximum(counts, 1),
        unchanged,
    )


def timing_advice(summary: Summary, *, file_bytes: int) -> Iterator[str]:
    """What to change about the packet rate and the length."""
    rate, lost_s = summary.rate_hz, sum(gap.duration for gap in summary.gaps)
    if summary.duration_s < _SHORTEST_S:
        yield f"It lasts only {summary.duration_s:.2f} s. Record at least several seconds."
        return
    if rate < _GAIT_RATE_HZ:
        loss = "brief movements are missed" if rate < _LOW_RATE_HZ else "a gait is blurred"
        yield (
            f"At only {rate:.1f} packets a second {loss}. "
            "Have the sender transmit about 100 a second, as with ping -i 0.01."
        )
    if summary.gaps:
        yield (
            f"Nothing is known about {lost_s:.1f} s, in gaps longer than {GAP_S} s. If the "
            "recording was not paused, turn off the sender's power saving and check the link."
        )
    if summary.source.format == "esp32" and summary.duration_s > lost_s:
        bits_a_second = _BITS_A_BYTE * file_bytes / (summary.duration_s - lost_s)
        for baud in _BAUD_RATES:
            if 0.93 < bits_a_second / baud < 1.02:
                yield (
                    f"Its text would just fill a serial line at {baud} baud. If that is the line's "
                    "speed, it limits the packet rate: raise the baud rate on board and computer."
                )
                break


def signal_advice(summary: Summary) -> Iterator[str]:
    """What to change about the radio."""
    if not summary.rx or summary.unchanged > summary.packets / 2:
        yield "Most packets are blank or equal the one before. The radio is stuck: restart it."
        return
    strongest = summary.antenna_levels.max()
    for slot, packets in enumerate(summary.antenna_packets.tolist()):
        level = summary.antenna_levels[slot]
        if packets and level * 10 ** (_DEAD_ANTENNA_DB / 20) < strongest:
            problem = f"is more than {_DEAD_ANTENNA_DB} dB weaker than the strongest"
        elif 0 < packets < summary.packets / 2:
            problem = f"is in only {packets} of {summary.packets} packets"
        else:
            continue
        yield f"Antenna {slot + 1} {problem}. It may be dead: check its cable and connector."
    if summary.rssi_dbm is not None and summary.rssi_dbm < _WEAK_SIGNAL_DBM:
        yield f"The signal is weak, at {summary.rssi_dbm:.0f} dBm. Move the radios closer."
