"""Which labels mean that nobody moves."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from csiwatch.formats.labels import Labels

_STILL = re.compile(
    r"(standing|sitting|lying|stand|sit)?still|static|stationary|idle|quiet|baseline|background"
    r"|empty(room)?|vacant|unoccupied|absent|nobody|none|nothing|null|inactive"
    r"|non?(activity|action|motion|move|movement|moving|person|people|human|presence|one)"
)
_POSTURE = re.compile(r"sit(ting)?|stand(ing)?|l(ie|ying|ay|aying)|sleep(ing)?|rest(ing)?|0")


def with_plain_stillness(
    recordings: Sequence[Labels], also: Collection[str]
) -> tuple[list[Labels], list[str]]:
    """The same recordings with `still` for each label that means it, and notes on what was guessed.

    Where every packet has a label, so does stillness: there it is 0 unless `also` names another.
    """
    named = {*map(_letters, also)}
    zero = {"0"} if not also and all(labels.by_packet for labels in recordings) else set()
    used = sorted({span.label for labels in recordings for span in labels.spans})
    still = {it for it in used if _STILL.fullmatch(_letters(it)) or _letters(it) in named | zero}
    doubts = {
        "taken to mean that nobody moves: {}": [
            it for it in used if it in still and _letters(it) not in {"still", *named}
        ],
        "taken for movement: {}; name those that are not with still=": [
            it for it in used if it not in still and not also and _POSTURE.fullmatch(_letters(it))
        ],
    }
    plain = [
        replace(it, spans=[replace(s, label="still") if s.label in still else s for s in it.spans])
        for it in recordings
    ]
    return plain, [note.format(", ".join(labels)) for note, labels in doubts.items() if labels]


def _letters(label: str) -> str:
    return re.sub(r"[\s_]|(?<=\w)-", "", label.casefold())
