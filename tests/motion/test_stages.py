"""The default method's compiled stages against plain versions and worked examples."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from csiwatch.motion.cusum import Cusum
from csiwatch.motion.frames import ORDER, PACKETS, STEP, FrameAverager, Frames
from csiwatch.motion.novelty import Novelty, measure_novelty
from csiwatch.motion.packets import normalise
from csiwatch.motion.score import Scorer
from csiwatch.motion.tuning import DEFAULT


@given(st.integers(0, 999), st.integers(6, 120), st.booleans())
def test_packets_lose_their_gain_and_blank_or_repeated_ones_are_left_out(seed, width, is_complex):
    rng = np.random.default_rng(seed)
    csi = rng.normal(size=(6, width, 2, 2, 2)).astype(np.float32)
    csi = csi.view(np.complex64)[..., 0] if is_complex else csi[..., 0].copy()
    csi[1], csi[3], csi[5, :, 1] = 0, 3 * csi[2], 0
    packets = normalise(None, csi, np.arange(6.0), DEFAULT)
    assert packets.times.tolist() == [0, 2, 4, 5]
    amplitudes = np.moveaxis(abs(csi[[0, 2, 4, 5]]), 1, -1)
    gains = amplitudes.mean(axis=-1)
    shapes = amplitudes / np.maximum(gains, 1e-9)[..., None]
    count = round(DEFAULT.bands_per_root * math.sqrt(width))
    edges = np.arange(count + 1) * width // count
    assert packets.shapes == pytest.approx(shapes, rel=1e-4)
    assert packets.bands == pytest.approx(
        np.add.reduceat(shapes, edges[:-1], axis=-1) / np.diff(edges), rel=1e-4
    )
    assert packets.weights == pytest.approx(gains / gains.sum(axis=(1, 2), keepdims=True), rel=1e-4)


def test_a_frame_is_the_mean_of_one_state_without_gain():
    rng = np.random.default_rng(0)
    good = 1 + 0.01 * rng.normal(size=(5, 60))
    good[3] *= np.linspace(0.5, 1.5, 60)
    csi = (good * [[1], [7], [0.1], [3], [2]]).astype(np.float32)[..., None, None]
    averager = FrameAverager(DEFAULT)
    assert averager.push(csi, np.arange(5) / 100) is None
    frames = averager.flush()
    kept = good[[0, 1, 2, 4]]
    assert frames.shapes[0, 0, 0] == pytest.approx((kept.T / kept.mean(1)).mean(1), rel=1e-5)
    assert (frames.spans.tolist(), frames.figures[0, PACKETS]) == ([[0, 0.04]], 5)


def test_packets_that_change_step_by_step_have_order_and_shuffled_ones_have_none():
    rng = np.random.default_rng(0)
    wandering = 100 + rng.normal(size=(2000, 30, 1, 1)).cumsum(axis=0).astype(np.float32) / 5
    ordered, shuffled = (
        FrameAverager(DEFAULT).push(csi, np.arange(2000) / 100).figures[:, ORDER].mean()
        for csi in (wandering, rng.permutation(wandering))
    )
    assert (ordered, shuffled) == pytest.approx((1, 0), abs=0.12)


def naive_novelty(frames, frame, seen):
    times, figures = frames.spans[:, 0], frames.figures
    bands, weights = np.float64(frames.bands), frames.weights[frame]
    last = min(max(frame + 1 + DEFAULT.frames_ahead, seen), len(times))
    window = range(max(0, frame - DEFAULT.frames_back), last)

    def apart(point):
        return np.sum(weights * np.mean((bands[frame] - point) ** 2, axis=-1))

    near = sorted(
        (apart(bands[other]), other)
        for other in window
        if abs(times[other] - times[frame]) >= DEFAULT.exclusion_s
    )
    if len(near) < 2:
        return [np.nan] * 7
    alike = [it for it in near if it[0] < DEFAULT.state_leap * near[0][0]]
    change, kth = alike[math.ceil(DEFAULT.neighbour_share * len(alike)) - 1]
    stateless, _ = near[math.ceil(DEFAULT.neighbour_share * len(near)) - 1]
    earlier, later = ([o for _, o in near if side * o > side * frame] for side in (-1, 1))
    if earlier and later:
        halfway = (bands[earlier[0]] + bands[later[0]]) / 2
        change, stateless = np.minimum([change, stateless], DEFAULT.drift_limit * apart(halfway))
    rough = np.mean(np.diff(frames.shapes[frame] - frames.shapes[kth]) ** 2, axis=-1) / 2
    white = min(
        np.sum(weights * rough) * bands.shape[-1] / frames.shapes.shape[-1],
        4 * figures[[frame, kth], STEP].max(),
    )
    packets, jitter, order, _ = figures[window].mean(axis=0)
    spread = np.mean([distance for distance, _ in near])
    return [change, white, spread, packets, jitter, order * math.sqrt(len(window)), stateless]


@given(st.integers(0, 999), st.integers(1, 90), st.integers(6, 120))
def test_novelty_equals_a_naive_search(seed, count, width):
    rng = np.random.default_rng(seed)
    times = np.cumsum(rng.uniform(0.045, 0.12, count))
    states = rng.random((8, 2, 1, width))[rng.integers(0, 8, count)]
    shapes = np.float32(states + rng.normal(0, 0.02, states.shape))
    frames = Frames(
        np.column_stack([times, times]),
        shapes,
        shapes[..., :5].copy(),
        np.float32(rng.random((count, 2, 1)) * [[1], [rng.random() < 0.7]]),
        np.float32(rng.uniform((1, 0, -1, 0), (9, 1e-3, 1, 1e-3), (count, 4))),
    )
    first = count // 5
    found = np.column_stack(measure_novelty(frames, first, count, 30, DEFAULT))
    expected = [naive_novelty(frames, frame, 30) for frame in range(first, count)]
    np.testing.assert_allclose(found, expected, rtol=2e-3, atol=1e-6)


def scored(change, *, jitter=0.0, order=0.0):
    figures = np.float32([change, 0, 0, 5, jitter, order, change])
    return Scorer(DEFAULT).push(Novelty(*np.repeat(figures[:, None], 3000, axis=1)))


def test_the_threshold_follows_a_quiet_background_but_never_motion():
    silent, humming, moving = (scored(level).thresholds for level in (0, 1.5e-6, 1e-2))
    assert silent[-1] == pytest.approx(DEFAULT.least_change)
    assert humming[-1] == pytest.approx(DEFAULT.least_change + DEFAULT.background_gain * 1.5e-6)
    assert moving == pytest.approx(DEFAULT.least_change + DEFAULT.most_raised)


def test_jitter_is_noise_only_where_packets_have_no_order():
    assert scored(1e-2, jitter=5e-3, order=0).scores.max() == 0
    assert scored(1e-2, jitter=5e-3, order=4).scores.min() > 2


def decide(*stretches):
    scores = np.concatenate([np.full(round(20 * seconds), score) for seconds, score in stretches])
    times = np.arange(len(scores)) / 20
    found = Cusum(0, DEFAULT).push(np.column_stack([times, times + 0.05]), scores, final=True)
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
