"""Seeded draws of who is a resident, and the figures of each."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from csiwatch.errors import InputError
from csiwatch.evaluation.identity.subjects import Subjects
from csiwatch.identity.openset import auroc
from csiwatch.identity.recogniser import Recogniser
from csiwatch.identity.roster import FEWEST_WALKS, Roster

FIGURES = {
    "balanced_accuracy": "Balanced accuracy",
    "auroc": "AUROC",
    "named": "Residents named",
    "false_rejects": "False rejects",
    "false_accepts": "False accepts",
    "wrong_name": "Admitted under a wrong name",
    "undecided": "Undecided or missed",
    "accuracy": "Accuracy",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
}
"""The last three are the paper's: a stranger is the positive, and is found if not admitted."""


class Trial(NamedTuple):
    """One test clip."""

    walker: str
    is_resident: bool
    verdict: str
    person: str | None
    score: float


@dataclass(frozen=True)
class Draw:
    residents: Sequence[str]
    strangers: Sequence[str]

    def roster(self, subjects: Subjects) -> Roster:
        rows = [
            (walk, name, visit)
            for name in self.residents
            for walk, visit in subjects[name].enrolment
        ]
        return Roster(*zip(*rows, strict=True))

    def trials(self, recogniser: Recogniser, subjects: Subjects) -> list[Trial]:
        trials = []
        for name in (*self.residents, *self.strangers):
            for walk in subjects[name].tests if name in subjects else ():
                found = walk and recogniser.judge_walk(walk)
                answer = (
                    (found.verdict, found.person, found.score) if found else ("undecided", None, 0)
                )
                trials.append(Trial(name, name in self.residents, *answer))
        return trials


def draws(
    subjects: Subjects, *, residents: int, strangers: int | None = None, count: int, seed: int = 0
) -> Iterator[Draw]:
    """Everybody else is a stranger, unless `strangers` limits them."""
    enrolled = [name for name in sorted(subjects) if len(subjects[name].enrolment) >= FEWEST_WALKS]
    if residents > len(enrolled) or residents + (strangers or 1) > len(subjects):
        raise InputError(
            f"{residents} residents and {strangers or 'some'} strangers cannot be drawn from "
            f"{len(subjects)} people, of whom {len(enrolled)} have {FEWEST_WALKS} walks to enrol"
        )
    for number in range(count):
        order = np.random.default_rng([seed, number]).permutation(sorted(subjects)).tolist()
        chosen = [name for name in order if name in enrolled][:residents]
        yield Draw(chosen, [name for name in order if name not in chosen][:strangers])


def figures(trials: Sequence[Trial]) -> dict[str, float]:
    """`FIGURES` for one draw; NaN where it has no clips to tell."""
    resident = np.array([trial.is_resident for trial in trials], bool)
    admitted = np.array([trial.person is not None for trial in trials], bool)
    named = np.array([trial.person == trial.walker for trial in trials], bool)
    scores = np.array([trial.score for trial in trials])
    precision, recall = _share(~resident[~admitted]), _share(~admitted[~resident])
    has_both = resident.any() and not resident.all()
    return {
        "balanced_accuracy": (_share(named[resident]) + recall) / 2,
        "auroc": auroc(scores[resident], scores[~resident]) if has_both else np.nan,
        "named": _share(named[resident]),
        "false_rejects": _share(~admitted[resident]),
        "false_accepts": 1 - recall,
        "wrong_name": _share(admitted & ~named),
        "undecided": _share(np.array([trial.verdict == "undecided" for trial in trials])),
        "accuracy": _share(np.where(resident, named, ~admitted)),
        "precision": precision,
        "recall": recall,
        "f1": 2 * precision * recall / (precision + recall) if recall else 0.0,
    }


def mean_figures(runs: Sequence[Sequence[Trial]]) -> dict[str, float | None]:
    """Each figure's mean over the draws that have it."""
    each = [figures(trials) for trials in runs]
    known = {name: [one[name] for one in each if not np.isnan(one[name])] for name in FIGURES}
    return {name: float(np.mean(values)) if values else None for name, values in known.items()}


def shown(name: str, value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:.3f}" if name == "auroc" else f"{100 * value:.1f} %"


def confusion(runs: Sequence[Sequence[Trial]]) -> tuple[list[str], list[str], NDArray[np.float64]]:
    """Row titles, column titles and clips: a row for each resident, and one for all strangers."""
    trials = [trial for run in runs for trial in run]
    names = sorted(
        {t.walker for t in trials if t.is_resident} | {t.person for t in trials if t.person}
    )
    counts = np.zeros((len(names) + 1, len(names) + 2))
    for trial in trials:
        row = names.index(trial.walker) if trial.is_resident else -1
        refusal = -1 if trial.verdict == "undecided" else -2
        counts[row, names.index(trial.person) if trial.person else refusal] += 1
    return [*names, "strangers"], [*names, "stranger", "undecided"], counts


def _share(flags: NDArray[np.bool_]) -> float:
    return float(flags.mean()) if len(flags) else np.nan
