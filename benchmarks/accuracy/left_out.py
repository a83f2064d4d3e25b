"""How much of the default's accuracy is due to choosing its constants on the same recordings."""

from functools import cache, partial
from pathlib import Path
from statistics import fmean

import numpy as np

from benchmarks.accuracy import real
from benchmarks.accuracy.page import table
from benchmarks.accuracy.run import Run
from csiwatch import Interval, Recording, Segmenter
from csiwatch.evaluation import MotionScore
from csiwatch.motion.tuning import DEFAULT, Tuning
from csiwatch.simulation import trial

_DRAWS = 200
_SPREAD = 3.0
_TUNING_SEEDS = range(60)
_CONSTANTS = (
    "noise_discount",
    "noise_share",
    "lone_packet_noise",
    "lone_packet_change",
    "spread_share",
    "background_gain",
    "most_raised",
    "jitter_share",
    "strongest_level",
    "hold_score",
    "hold_power",
    "edge_depth",
)
_TARGETS = {
    "loops": "missed %",
    "resting": "alarms/h",
    "gestures": "clips %",
    "doorway": "clips %",
    "quiet-or-walk": "clips %",
    "chair-walk": "MAE-E s",
}

Figures = dict[str, dict[str, float]]


def section(run: Run) -> str:
    rng = np.random.default_rng(0)
    candidates = [_draw(rng) for _ in range(max(2, round(_DRAWS * run.scale)))]
    shipped, *results = run.pool.map(partial(_score, data=run.data), [DEFAULT, *candidates])
    unseen = {name: min(results, key=partial(_cost, without=name))[name] for name in shipped}
    errors = [name for name in shipped if "error %" in shipped[name]]
    means = (fmean(figures[name]["error %"] for name in errors) for figures in (shipped, unseen))
    rows = [
        [f"`{name}`", figure, shipped[name][figure], unseen[name].get(figure)]
        for name, figure in [*((name, "error %") for name in errors), *_TARGETS.items()]
    ]
    header = ["Set", "Figure", "Shipped constants", "Chosen without this set"]
    return table(header, [["**Mean**", "error %", *means], *rows])


def _draw(rng: np.random.Generator) -> Tuning:
    drawn = {name: getattr(DEFAULT, name) * _SPREAD ** rng.uniform(-1, 1) for name in _CONSTANTS}
    return DEFAULT._replace(**drawn)


def _cost(scores: Figures, without: str) -> float:
    """The mean share of time, or else of clips, that the other sets get wrong."""
    return fmean(
        figures.get("error %", figures.get("missed %", 100 - figures.get("clips %", 0)) / 2)
        for name, figures in scores.items()
        if name != without
    )


@cache
def _recordings(data: Path) -> dict[str, Recording]:
    return {rows[0]["file"]: recording for recording, rows in real.labelled_recordings(data)}


@cache
def _trials() -> list[tuple[Recording, list[Interval]]]:
    return [(scene.record(), scene.truth) for scene in map(trial, _TUNING_SEEDS)]


def _score(tuning: Tuning, data: Path) -> Figures:
    def segment(recording: Recording) -> list[Interval]:
        segmenter = Segmenter(tuning=tuning)
        return segmenter.push(recording) + segmenter.finish()

    found = {file: segment(recording) for file, recording in _recordings(data).items()}
    trials = (MotionScore.of(truth, segment(recording)) for recording, truth in _trials())
    overlap = sum(trials, MotionScore()).figures()["t_iou"]
    return real.score(data, found) | {"simulated": {"missed %": 100 * (1 - overlap)}}
