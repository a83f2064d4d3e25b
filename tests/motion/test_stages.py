"""The default method's compiled stages against plain versions and worked examples."""

import math
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from csiwatch.motion.cusum import Cusum
from csiwatch.motion.frames import FrameAverager, Frames
from csiwatch.motion.novelty import measure_novelty
from csiwatch.motion.score import Scorer
from csiwatch.motion.tuning import DEFAULT


def test_a_frame_is_the_mean_of_its_commonest_state_without_gain():
    rng = np.random.default_rng(0)
    good = 1 + 0.01 * rng.normal(size=(5, 60))
    good[3] *= np.linspace(0.5, 1.5, 60)
    csi = (good * [[1], [7], [0.1], [3], [2]]).astype(np.float32)[..., None, None]
    framer = FrameAverager(DEFAULT)
    assert framer.push(csi, np.arange(5) / 100) is None
    frames = framer.flush()
    kept = good[[0, 1, 2, 4]]
    assert frames.shapes[0, 0, 0] == pytest.approx((kept.T / kept.mean(1)).mean(1), rel=1e-5)
    assert (frames.spans.tolist(), frames.packets.tolist()) == ([[0, 0.04]], [5])


def naive_novelty(times, shapes, packet_noise, frame):
    width = shapes.shape[1]
    count = round(DEFAULT.bands_per_root * math.sqrt(width))
    bounds = np.arange(count + 1) * width // count
    bands = np.add.reduceat(shapes, bounds[:-1], axis=1) / np.diff(bounds)
    last = max(frame, DEFAULT.frames_back) + DEFAULT.frames_ahead
    near = sorted(
        (np.mean((bands[frame] - bands[other]) ** 2), other)
        for other in range(len(times))
        if frame - DEFAULT.frames_back <= other <= last
        and abs(times[other] - times[frame]) >= DEFAULT.exclusion_s
        and packet_noise[other]
    )
    if len(near) < 2 or not packet_noise[frame]:
        return np.nan, np.nan
    near = near[: math.ceil(DEFAULT.neighbour_share * len(near))]
    leaps = [a for a, b in pairwise(near) if b[0] >= DEFAULT.state_leap * a[0]]
    distance, other = (leaps or near[-1:])[0]
    rough = np.mean(np.diff(shapes[frame] - shapes[other]) ** 2) / 2
    white = min(rough, DEFAULT.packet_noise_margin * packet_noise[[frame, other]].max())
    return distance - DEFAULT.nearest_noise * white * count / width, white * count / width


@given(st.integers(0, 999), st.integers(1, 70), st.integers(6, 120))
def test_novelty_equals_a_naive_search(seed, count, width):
    rng = np.random.default_rng(seed)
    times = np.cumsum(rng.uniform(0.045, 0.12, count))
    states = rng.random((8, 2, 1, width))[rng.integers(0, 8, count)]
    shapes = (states + rng.normal(0, 0.02, states.shape)).astype(np.float32)
    packet_noise = np.float32(
        rng.uniform(0, 1e-3, (count, 2, 1)) * (rng.random((count, 2, 1)) < 0.9)
    )
    frames = Frames(np.column_stack([times, times]), np.ones(count, int), shapes, packet_noise)
    first = count // 3
    found = np.stack(measure_novelty(frames, first, count, DEFAULT), axis=-1)
    expected = [
        [
            naive_novelty(times, np.float64(shapes[:, rx, 0]), packet_noise[:, rx, 0], frame)
            for frame in range(first, count)
        ]
        for rx in range(2)
    ]
    np.testing.assert_allclose(found, expected, rtol=2e-3, atol=1e-6)


def thresholds(changes):
    change = np.float32([changes])
    return Scorer(DEFAULT).push(change, 0 * change, np.full(len(changes), 5))[1]


def test_the_threshold_follows_a_quiet_background_but_never_motion():
    silent, humming, moving = (thresholds([level] * 3000) for level in (0, 1.5e-5, 1e-2))
    assert silent[-1] < 0.5 * silent[0]
    assert humming[-1] > 2 * silent[-1]
    assert moving == pytest.approx(moving[0])


def decide(*stretches):
    scores = np.concatenate([np.full(round(20 * seconds), score) for seconds, score in stretches])
    times = np.arange(len(scores)) / 20
    found = Cusum(DEFAULT).push(np.column_stack([times, times + 0.05]), scores, final=True)
    return [(round(i.start, 1), round(i.end, 1), round(i.score)) for i in found]


def test_a_step_gives_its_own_edges_and_level():
    assert decide((3, 0.0), (4, 20.0), (3, 0.0)) == [(3, 7, 20)]


def test_a_short_burst_starts_nothing_however_strong():
    assert decide((3, 0.0), (0.3, 1e6), (3, 0.0)) == []


def test_weak_motion_is_found_late_but_dated_from_its_start():
    assert decide((3, 0.0), (4, 2.0), (3, 0.0)) == [(3, 7, 2)]


def test_a_short_pause_is_bridged():
    (found,) = decide((3, 0.0), (2, 20.0), (0.8, 0.0), (2, 20.0), (3, 0.0))
    assert found[:2] == (3, 7.8)
