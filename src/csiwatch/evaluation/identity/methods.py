"""The ways of judging that are compared. Each learns a roster and then answers for test clips."""

from collections.abc import Callable
from typing import NamedTuple

from csiwatch.evaluation.identity.control import mean_amplitude, no_walk
from csiwatch.identity.decision import likeness
from csiwatch.identity.features import Features, describe
from csiwatch.identity.openset import SingleThreshold
from csiwatch.identity.recogniser import Recogniser
from csiwatch.identity.roster import Roster
from csiwatch.identity.stay import Evidence
from csiwatch.identity.walks import Walk
from csiwatch.identity.weighing import excesses, gait_odds


class Answer(NamedTuple):
    verdict: str = "undecided"
    person: str | None = None
    score: float = -float("inf")
    """Higher for a likelier resident."""
    likest: str | None = None
    """Who it is, if it has to be a resident."""


Judge = Callable[[Walk], Answer]
UNTRAINED: dict[str, Callable[[Walk], Features]] = {
    "light": describe,
    "mean amplitude": mean_amplitude,
    "no walk": no_walk,
}


def answer(evidence: Evidence) -> Answer:
    verdict = evidence.verdict
    clues = evidence.clues
    nearness = {name: -excess for name, excess in excesses(clues).items()}
    fits = gait_odds(clues, (), steps=True) or nearness or gait_odds(clues, ())
    likest = verdict.person or max(fits, key=fits.__getitem__, default=None)
    return Answer(verdict.verdict, verdict.person, likeness(clues, evidence.limits), likest)


def untrained(method: str, roster: Roster[Walk]) -> Judge:
    features = UNTRAINED[method]
    recogniser = Recogniser.fit(roster.map(lambda walk: walk.derived(features)))
    return lambda walk: answer(recogniser.weigh_features(walk.derived(features)))


def with_network(network: SingleThreshold, roster: Roster[Walk]) -> Judge:
    """As a site judges when TFF-IID serves."""
    recogniser = Recogniser.fit(roster.map(lambda walk: walk.derived(describe)), network=network)
    return lambda walk: answer(recogniser.weigh_walk(walk))


def network_alone(network: SingleThreshold) -> Judge:
    """A site's network without the light encoder: one threshold, and nothing is undecided."""

    def judge(walk: Walk) -> Answer:
        name, inclusion = network.judge(walk)
        likest = name or network.names[int(network.encoder.distances(walk).argmin())]
        return Answer("resident" if name else "stranger", name, inclusion, likest)

    return judge
