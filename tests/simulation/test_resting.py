import numpy as np
import pytest

from csiwatch.errors import InputError
from csiwatch.simulation import Home, add_breathing, rest
from csiwatch.simulation.breath import draw_breath


def test_breaths_have_the_rate_and_depth_asked_for_and_no_two_are_alike():
    breath = draw_breath(3600, np.random.default_rng(0), per_min=12, depth_mm=6)
    times = np.arange(0, 3600, 0.1)
    belly = breath.shift(times, np.array([1.0, 0, 0]))[:, 0, 0]
    tops = np.flatnonzero((belly[1:-1] > belly[:-2]) & (belly[1:-1] >= belly[2:])) + 1
    lengths = np.diff(times[tops])

    assert 60 / np.median(lengths) == pytest.approx(12, abs=0.5)
    assert breath.per_min == pytest.approx(60 / np.median(lengths), abs=0.3)
    assert np.median(belly[tops]) == pytest.approx(0.006, rel=0.05)
    assert 0.08 < lengths.std() / lengths.mean() < 0.3


@pytest.mark.parametrize("posture", ["sitting", "sleeping"])
@pytest.mark.parametrize("seed", range(3))
def test_the_body_moves_more_than_a_breath_only_during_its_movements(posture, seed):
    scene = rest(seed, posture=posture, duration=400, arrives=20, leaves=370)
    times = np.arange(0, 400, 0.02)
    steps = np.linalg.norm(np.diff(scene.movers[0].locate(times), axis=0), axis=2).max(axis=1)
    moving = np.any([(it.start < times[1:]) & (times[:-1] < it.end) for it in scene.truth], axis=0)

    assert steps.max() / 0.02 < 7, "no point jumps"
    assert 0 < steps[~moving].max() / 0.02 < 0.03
    assert [scene.movements[at].action for at in (0, -1)] == ["arriving", "leaving"]
    assert [(it.label, it.interval.start) for it in scene.labels("").spans] == [
        *[("empty", 0), ("somebody", 20), ("empty", scene.truth[-1].end)]
    ]


def test_added_breathing_swings_at_its_rate_and_keeps_the_clock():
    empty = Home(0, rate=10).timeline(120, people=[]).record()
    breathing, per_min = add_breathing(empty, 1, breaths_per_min=18)
    rigid, _ = add_breathing(empty, 1, breaths_per_min=18, depth_mm=0)
    change = (np.abs(breathing.csi) / np.abs(rigid.csi).clip(1))[:, 10, 0, 0]
    rates = np.arange(6, 40, 0.5)
    waves = np.exp(2j * np.pi * np.outer(rates / 60, empty.times))

    assert rates[np.abs(waves @ (change - change.mean())).argmax()] == pytest.approx(per_min, abs=2)
    assert np.array_equal(breathing.times, empty.times)


@pytest.mark.parametrize(
    "options",
    [
        *[{"posture": "flying"}, {"arrives": -1}, {"arrives": 50, "leaves": 51}, {"leaves": 179}],
        *[{"leaves": 0}, {"breaths_per_min": 0}, {"depth_mm": float("nan")}, {"duration": 0}],
    ],
    ids=str,
)
def test_impossible_scenes_are_refused(options):
    with pytest.raises(InputError):
        rest(**options)
