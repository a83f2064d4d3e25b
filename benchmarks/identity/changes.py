"""Harder cases, made from a set's own walks."""

from dataclasses import replace
from itertools import cycle

import numpy as np

from csiwatch import Recording
from csiwatch.errors import InputError
from csiwatch.evaluation.identity.protocol import Draw
from csiwatch.evaluation.identity.subjects import Subject, Subjects
from csiwatch.identity.walks import PIECE_S, Walk, make_walk

_KEPT = ((0, 0.5), (0.4, 1), (0, 0.35), (0, 0.7))  # shares of a walk


def three_walks(own: Subject) -> Subject:
    return replace(own, enrolment=own.enrolment[:3])


def in_clips(own: Subject) -> Subject:
    """Each enrolled piece becomes two clips."""
    halves = [
        (_walk(_packets(walk).between(start, start + walk.duration / 2), walk), visit)
        for walk, visit in own.enrolment
        for start in (0, walk.duration / 2)
    ]
    return replace(own, enrolment=[pair for pair in halves if pair[0]])


def cut_short(own: Subject) -> Subject:
    """With nothing to show that the signal was lost."""
    tests = [
        _walk(_packets(walk).between(*np.multiply(kept, walk.duration)), walk)
        for walk, kept in zip(filter(None, own.tests), cycle(_KEPT))
    ]
    return replace(own, tests=tests)


def two_walkers(subjects: Subjects, draw: Draw) -> Subjects:
    """In one interval, a resident is followed by another resident, or by a stranger."""
    mixed = Subjects(subjects)
    for number, who in enumerate((*draw.residents, *draw.strangers)):
        first = subjects[draw.residents[(number + 1) % len(draw.residents)]].tests
        pairs = [pair for pair in zip(first, subjects[who].tests, strict=False) if all(pair)]
        mixed[who] = replace(subjects[who], tests=[_joined(*pair) for pair in pairs[:2]])
    return mixed


def _joined(first: Walk, second: Walk) -> Walk | None:
    one, other = (_packets(walk).between(0, PIECE_S) for walk in (first, second))
    later = Recording(other.csi, other.times + one.duration + 1 / one.rate)
    return _walk(Recording.join([one, later]), first)


def _packets(walk: Walk) -> Recording:
    return Recording((walk.relative * walk.profile).mT, walk.times)


def _walk(packets: Recording, like: Walk) -> Walk | None:
    try:
        return replace(make_walk(packets), packet_shape=like.packet_shape, still=like.still)
    except InputError:
        return None
