"""Seeded draws of who is a resident, and the figures of each."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from csiwatch.arrays import Floats
from csiwatch.errors import InputError
from csiwatch.evaluation.identity.methods import Answer, Judge
from csiwatch.evaluation.identity.subjects import Subjects
from csiwatch.identity.roster import FEWEST_WALKS, Roster
from csiwatch.identity.walks import Walk

FIGURES = {
    "named": "Residents named",
    "false_alarms": "Residents called stranger",
    "false_accepts": "Strangers admitted",
    "caught": "Strangers called stranger",
    "balanced_accuracy": "Balanced accuracy",
    "auroc": "AUROC",
    "closed_set_accuracy": "Closed-set accuracy",
    "false_rejects": "Residents not admitted",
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
    likest: str | None = None


@dataclass(frozen=True)
class Draw:
    residents: Sequence[str]
    strangers: Sequence[str]

    def roster(self, subjects: Subjects) -> Roster[Walk]:
        rows = [
            (walk, name, visit)
            for name in self.residents
            for walk, visit in subjects[name].enrolment
        ]
        return Roster(*zip(*rows, strict=True))

    def trials(self, judge: Judge, subjects: Subjects) -> list[Trial]:
        return [
            Trial(name, name in self.residents, *(judge(walk) if walk else Answer()))
            for name in (*self.residents, *self.strangers)
            for walk in (subjects[name].tests if name in subjects else ())
        ]


def draws(
    subjects: Subjects, *, residents: int, strangers: int | None = None, count: int, seed: int = 0
) -> Iterator[Draw]:
    """Everybody else is a stranger, unless `strangers` limits them."""
    enrolled = [name for name in sorted(subjects) if len(subjects[name].enrolment) >= FEWEST_WALKS]
    if residents > len(enrolled) or residents + (1 if strangers is None else strangers) > len(
        subjects
    ):
        raise InputError(
            f"{residents} residents and {'some' if strangers is None else strangers} strangers "
            f"cannot be drawn from {len(subjects)} people, of whom {len(enrolled)} have "
            f"{FEWEST_WALKS} walks to enrol"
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
    likest = np.array([trial.likest == trial.walker for trial in trials], bool)
    accused = np.array([trial.verdict == "stranger" for trial in trials], bool)
    scores = np.array([trial.score for trial in trials])
    precision, recall = _share(~resident[~admitted]), _share(~admitted[~resident])
    has_both = resident.any() and not resident.all()
    return {
        "balanced_accuracy": (_share(named[resident]) + recall) / 2,
        "auroc": auroc(scores[resident], scores[~resident]) if has_both else np.nan,
        "closed_set_accuracy": _share(likest[resident]),
        "named": _share(named[resident]),
        "false_alarms": _share(accused[resident]),
        "caught": _share(accused[~resident]),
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


def auroc(higher: Floats, lower: Floats) -> float:
    """The chance that one of `higher` exceeds one of `lower`; ties count half."""
    ordered = np.sort(lower)
    beaten = np.searchsorted(ordered, higher) + np.searchsorted(ordered, higher, "right")
    return float(beaten.mean() / (2 * len(lower)))


def _share(flags: NDArray[np.bool_]) -> float:
    return float(flags.mean()) if len(flags) else np.nan
