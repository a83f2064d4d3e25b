"""Senders: their addresses as numbers, and the choice of one."""

import re
from collections import Counter
from collections.abc import Mapping

from csiwatch.errors import InputError


def parse_sender(text: str) -> int:
    digits = re.sub(r"[:.\s-]", "", text)
    if not re.fullmatch(r"[0-9A-Fa-f]{12}", digits):
        raise InputError(f"a sender is an address such as 1a:00:00:00:00:00, not {text!r}")
    return int(digits, 16)


def sender_name(sender: int) -> str:
    return sender.to_bytes(6).hex(":")


def choose_sender(senders: Counter[int], wanted: int | None) -> int:
    """The busiest sender, unless one is wanted."""
    if wanted is None:
        # Frames without an address, such as acknowledgements, may come from anybody.
        return max(senders, key=lambda sender: senders[sender] * (10 if sender else 1))
    if not any(senders):
        raise InputError("it names no senders, so --sender cannot choose one")
    if wanted not in senders:
        busiest = ", ".join(sender_name(sender) for sender, _ in senders.most_common(8))
        raise InputError(f"it has no packet from {sender_name(wanted)}, only from {busiest}")
    return wanted


def sender_notes(chosen: int, senders: Mapping[int, int]) -> list[str]:
    if len(senders) == 1:
        return []
    return [f"of several senders only {sender_name(chosen)} is used; --sender chooses another"]
