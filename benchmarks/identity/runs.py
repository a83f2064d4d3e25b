"""The trials of one method on one draw of one protocol."""

from dataclasses import replace
from pathlib import Path

from benchmarks.identity.sets import PROTOCOLS, drawn
from csiwatch.evaluation.identity.methods import UNTRAINED
from csiwatch.evaluation.identity.protocol import Trial
from csiwatch.identity.recogniser import Recogniser
from csiwatch.identity.stay import Evidence, Stay
from csiwatch.identity.weighing import Limits

Stays = list[tuple[str, bool, list[Evidence]]]
"""Each trial's walker, whether they are a resident, and the evidence of their clips."""


def weighed(data: Path, protocol: str, number: int, method: str = "light") -> Stays:
    subjects, draw = drawn(data, protocol, number)
    features = UNTRAINED[method]
    recogniser = Recogniser.fit(draw.roster(subjects).map(lambda walk: walk.derived(features)))
    length, stays = 3 if PROTOCOLS[protocol].in_turn else 1, []
    for who in (*draw.residents, *draw.strangers):
        clips = [
            recogniser.weigh_features(walk.derived(features)) if walk else Evidence(0, 0)
            for walk in subjects[who].tests
        ]
        starts = range(len(clips) - length + 1)
        stays += [(who, who in draw.residents, clips[at : at + length]) for at in starts]
    return stays


def decided(stays: Stays, limits: Limits) -> list[Trial]:
    """By the latest verdict of each stay that is not undecided."""
    trials = []
    for who, is_resident, clips in stays:
        stay = Stay()
        verdicts = [stay.add(replace(clip, limits=limits)) for clip in clips]
        last = [it for it in verdicts if it.verdict != "undecided"][-1:] or verdicts
        trials.append(Trial(who, is_resident, last[0].verdict, last[0].person, last[0].score))
    return trials
