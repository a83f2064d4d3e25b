"""What the simulated protocol allows at best: each walk's true traits, with no radio at all."""

import numpy as np

from benchmarks.identity.sets import ENROLLED_DAYS, TESTED_DAYS, WALKS_A_DAY
from csiwatch.evaluation.identity.protocol import auroc
from csiwatch.simulation import body

KNOWN = {
    "speed": ["speed"],
    "speed and cadence": ["speed", "cadence"],
    "those, surge and bulk": ["speed", "cadence", "surge", "bulk"],
    "those, arm swing, arm balance and bounce": [
        *("speed", "cadence", "surge", "bulk", "arm_swing", "arm_balance", "bounce")
    ],
}


def ceiling(traits: list[str], homes: int = 100) -> tuple[float, float]:
    """Balanced accuracy at the best single threshold, and AUROC, for 5 residents of 15."""
    rng = np.random.default_rng(0)

    def walks(person, days, takes):
        moods = [person.varied(rng, body.BETWEEN_DAYS) for _ in days]
        taken = [mood.varied(rng, body.BETWEEN_WALKS) for mood in moods for _ in range(takes)]
        return np.log([[getattr(walk, trait) for trait in traits] for walk in taken])

    distances = []
    for _ in range(homes):
        people = [body.draw_person(rng) for _ in range(15)]
        enrolled = np.array([walks(person, ENROLLED_DAYS, WALKS_A_DAY) for person in people[:5]])
        tested = np.array([walks(person, TESTED_DAYS, 1) for person in people])
        means = enrolled.mean(axis=1)
        spread = (enrolled - means[:, None]).reshape(-1, len(traits))
        precision = np.linalg.inv(spread.T @ spread / len(spread))
        offsets = tested[:, :, None] - means
        distances.append(np.einsum("pwri,ij,pwrj->pwr", offsets, precision, offsets))
    nearest, found = np.min(distances, axis=3), np.argmin(distances, axis=3)
    own, others = nearest[:, :5], nearest[:, 5:]
    right = found[:, :5] == np.arange(5)[:, None]
    limits = np.quantile(own, np.linspace(0.01, 0.99, 99))
    best = max((np.mean(right & (own <= limit)) + np.mean(others > limit)) / 2 for limit in limits)
    return float(best), auroc(others.ravel(), own.ravel())
