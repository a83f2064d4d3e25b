"""Markdown tables, and their places in a page."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # the speed benchmarks measure memory in processes that import this
    from csiwatch.evaluation import MotionScore

PAGE = Path(__file__).with_name("results.md")

_COLUMNS = {
    "E-FPR %": "e_fpr_percent",
    "E-FNR %": "e_fnr_percent",
    "MAE-S s": "mae_start_s",
    "MAE-E s": "mae_end_s",
    "T-IoU": "t_iou",
}


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(_cell, line))} |" for line in lines)


def event_table(keys: Sequence[str], scores: Mapping[tuple[str, ...], "MotionScore"]) -> str:
    """Paper 1's metrics, with a row for each score; `keys` are the titles of its name's parts."""
    rows = (
        [*name, score.events, *(score.figures()[figure] for figure in _COLUMNS.values())]
        for name, score in scores.items()
    )
    return table([*keys, "Events", *_COLUMNS], rows)


def rewrite(section: str, text: str, page: Path = PAGE) -> None:
    """Replace what stands between `<!-- section -->` and `<!-- /section -->`."""
    opening, closing = f"<!-- {section} -->", f"<!-- /{section} -->"
    before, rest = page.read_text(encoding="utf-8").split(opening)
    _, after = rest.split(closing)
    page.write_text(f"{before}{opening}\n\n{text}\n\n{closing}{after}", encoding="utf-8")


def _cell(value: object) -> str:
    return "-" if value is None else f"{value:.2f}" if isinstance(value, float) else str(value)
