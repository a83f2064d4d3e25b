"""The default method's compiled stages against plain versions and worked examples."""

import math
from unittest.mock import ANY

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from csiwatch import InputError
from csiwatch.motion.cusum import Cusum
from csiwatch.motion.frames import END, ORDER, PACKETS, START, STEP, FrameAverager, Frames
from csiwatch.motion.novelty import NOVELTY, measure_novelty
from csiwatch.motion.packets import LANES, Form
from csiwatch.motion.score import SCORED, Scorer
from csiwatch.motion.tuning import DEFAULT, as_record


def plain(frames):
    """Shapes and bands as `[frame, rx, tx, value]`, and each antenna's weight."""
    width, count, rx, tx = frames.form
    shapes = np.moveaxis(frames.shapes.reshape(-1, width + LANES, rx, tx)[:, :width], 1, -1)
    levels, weights = frames.bands.reshape(len(shapes), 2, rx, tx, -1)[..., :count].swapaxes(0, 1)
    return shapes, levels, weights.sum(axis=-1)


def averaged(csi, times):
    averager = FrameAverager(csi.shape[1], DEFAULT)
    return averager.push(csi, times).followed_by(averager.flush())


@given(st.integers(0, 999), st.integers(6, 120), st.integers(1, 5), st.booleans())
def test_packets_lose_their_gain_and_blank_or_repeated_ones_are_left_out(
    seed, width, tx, is_complex
):
    rng = np.random.default_rng(seed)
    csi = rng.normal(size=(6, width, 2, tx, 2)).astype(np.float32)
    csi = csi.view(np.complex64)[..., 0] if is_complex else csi[..., 0].copy()
    csi[1], csi[3], csi[5, :, 1] = 0, 3 * csi[2], 0
    frames = averaged(csi, np.arange(6.0))  # of one packet each
    found_shapes, bands, weights = plain(frames)
    assert frames.figures[:, START].tolist() == [0, 2, 4, 5]
    amplitudes = np.moveaxis(abs(csi[[0, 2, 4, 5]]), 1, -1)
    gains = amplitudes.mean(axis=-1)
    shapes = amplitudes / np.maximum(gains, 1e-9)[..., None]
    count = round(DEFAULT.bands_per_root * math.sqrt(width))
    edges = np.arange(count + 1) * width // count
    assert found_shapes == pytest.approx(shapes, rel=1e-4)
    assert bands == pytest.approx(
        np.add.reduceat(shapes, edges[:-1], axis=-1) / np.diff(edges), rel=1e-4
    )
    assert weights == pytest.approx(gains / gains.sum(axis=(1, 2), keepdims=True), rel=1e-4)


def test_a_frame_is_the_mean_of_one_state_without_gain():
    rng = np.random.default_rng(0)
    good = 1 + 0.01 * rng.normal(size=(5, 60))
    good[3] *= np.linspace(0.5, 1.5, 60)
    csi = (good * [[1], [7], [0.1], [3], [2]]).astype(np.float32)[..., None, None]
    averager = FrameAverager(60, DEFAULT)
    assert averager.push(csi, np.arange(5) / 100) is None
    frames = averager.flush()
    kept = good[[0, 1, 2, 4]]
    assert frames.shapes[0, :60] == pytest.approx((kept.T / kept.mean(1)).mean(1), rel=1e-5)
    assert frames.figures[:, [START, END, PACKETS]].tolist() == [[0, 0.04, 5]]


def test_packets_that_change_step_by_step_have_order_and_shuffled_ones_have_none():
    rng = np.random.default_rng(0)
    wandering = 100 + rng.normal(size=(2000, 30, 1, 1)).cumsum(axis=0).astype(np.float32) / 5
    ordered, shuffled = (
        FrameAverager(30, DEFAULT).push(csi, np.arange(2000) / 100).figures[:, ORDER].mean()
        for csi in (wandering, rng.permutation(wandering))
    )
    assert (ordered, shuffled) == pytest.approx((1, 0), abs=0.12)


def test_times_that_were_spoilt_later_cannot_overrun_the_frames():
    csi = np.random.default_rng(0).random((100, 30, 1, 1), np.float32)
    with pytest.raises(InputError, match="never decrease"):
        FrameAverager(30, DEFAULT).push(csi, np.r_[np.arange(99.0), 0])


def naive_frames(shapes, times):
    """Figures and mean shapes, for one antenna whose bands are six subcarriers each."""
    bands = shapes.reshape(len(shapes), -1, 6).mean(axis=2)
    opened, jitter, last = 0, np.inf, 0 * bands[0]

    def apart(packet, point):
        return np.mean((bands[packet] - point) ** 2)

    while opened < len(times):
        own = [it for it in range(opened, len(times)) if times[it] - times[opened] < 0.045][:256]
        least = step = apart(opened, bands[opened - 1]) if opened else np.inf
        anchor, order, older = opened, 0, min(6 * len(own), 48)
        if len(own) > 1:
            pairs = [(a, b) for a in own[:4] for b in range(max(a - 3, 0), a)]
            pairs = [(a, b) for a, b in pairs if times[a] - times[b] <= DEFAULT.exclusion_s]
            least = min(apart(a, bands[b]) for a, b in pairs)
            if far := [apart(a, bands[b - older]) for a, b in pairs if b >= older]:
                order = np.clip(np.log(min(far) / least), -1, 1)
            anchor = own[np.argmin([apart(it, last) for it in own])]
        jitter = min(jitter * DEFAULT.jitter_rise, least)
        used = [it for it in own if apart(it, bands[anchor]) <= DEFAULT.same_state * jitter]
        last, opened = bands[used].mean(axis=0), own[-1] + 1
        known = jitter / len(used) if jitter < np.inf else 0
        figures = times[own[0]], times[own[-1]], len(own), known, order, step / len(used)
        yield *figures, *shapes[used].mean(axis=0)


@pytest.mark.parametrize("rate", [10, 100, 1000, 10_000])
def test_frames_equal_a_naive_average(rate):
    rng = np.random.default_rng(rate)
    times = rng.exponential(1 / rate, 1200).cumsum()
    states = 1 + rng.random((3, 42))
    csi = np.float32(states[rng.integers(0, 3, 1200)] + rng.normal(0, 0.02, (1200, 42)))
    frames = averaged(csi[..., None, None], times)
    expected = np.array([*naive_frames(np.float64(csi) / csi.mean(axis=1, keepdims=True), times)])
    found = np.hstack([frames.figures, frames.shapes[:, :42]])
    assert np.delete(found, ORDER, 1) == pytest.approx(np.delete(expected, ORDER, 1), rel=1e-3)
    assert found[:, ORDER] == pytest.approx(expected[:, ORDER], abs=1e-3)


def naive_novelty(frames, frame, seen):
    times, figures = frames.figures[:, START], frames.figures
    shapes, bands, weights = plain(frames)
    bands, weights = np.float64(bands), weights[frame]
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
        return None
    alike = [it for it in near if it[0] < DEFAULT.state_leap * near[0][0]]
    change, kth = alike[math.ceil(DEFAULT.neighbour_share * len(alike)) - 1]
    stateless, _ = near[math.ceil(DEFAULT.neighbour_share * len(near)) - 1]
    earlier, later = ([o for _, o in near if side * o > side * frame] for side in (-1, 1))
    if earlier and later:
        halfway = (bands[earlier[0]] + bands[later[0]]) / 2
        change, stateless = np.minimum([change, stateless], DEFAULT.drift_limit * apart(halfway))
    rough = np.mean(np.diff(shapes[frame] - shapes[kth]) ** 2, axis=-1) / 2
    white = min(
        np.sum(weights * rough) * bands.shape[-1] / shapes.shape[-1],
        4 * figures[[frame, kth], STEP].max(),
    )
    if sum(math.isclose(it, apart(bands[kth]), rel_tol=2**-15) for it, _ in near) > 1:
        white = ANY  # a key can't tell which of two such neighbours is the K-th
    packets, jitter, order = figures[window, PACKETS:STEP].mean(axis=0)
    spread = np.mean([distance for distance, _ in near])
    return [change, white, spread, packets, jitter, order * math.sqrt(len(window)), stateless]


@given(st.integers(0, 999), st.integers(1, 90), st.integers(6, 120), st.sampled_from([1, 5]))
def test_novelty_equals_a_naive_search(seed, count, width, tx):
    rng = np.random.default_rng(seed)
    times = np.cumsum(rng.uniform(0.045, 0.12, count))
    states = rng.random((8, width + LANES, 2 * tx))[rng.integers(0, 8, count)]
    shapes = np.float32(states + rng.normal(0, 0.02, states.shape))
    bands = np.zeros((count, 2, 2 * tx, LANES), np.float32)
    bands[:, 0, :, :5] = shapes[:, :5].mT
    bands[:, 1] = rng.random((count, 2 * tx, 1))
    bands[:, 1, -1] *= rng.random() < 0.7
    figures = rng.uniform((1, 0, -1, 0), (9, 1e-3, 1, 1e-3), (count, 4))
    frames = Frames(
        Form(width, 5, 2, tx),
        np.column_stack([times, times, figures]),
        bands.reshape(count, 2, -1),
        shapes.reshape(count, -1),
    )
    first = count // 5
    found = measure_novelty(frames, first, count, 30, as_record(DEFAULT))
    assert len(found) == count - first
    for frame, novelty in enumerate(found.tolist(), first):
        if expected := naive_novelty(frames, frame, 30):
            assert [*novelty] == pytest.approx(expected, rel=2e-3, abs=1e-6)
        else:
            assert math.isnan(novelty[0])


def scored(change, *, jitter=0.0, order=0.0):
    novelty = np.array([(change, 0, 0, 5, jitter, order, change)] * 3000, NOVELTY)
    return Scorer(DEFAULT).push(novelty).view(np.recarray)


def test_the_threshold_follows_a_quiet_background_but_never_motion():
    silent, humming, moving = (scored(level).threshold for level in (0, 1.5e-6, 1e-2))
    assert silent[-1] == pytest.approx(DEFAULT.least_change)
    assert humming[-1] == pytest.approx(DEFAULT.least_change + DEFAULT.background_gain * 1.5e-6)
    assert moving == pytest.approx(DEFAULT.least_change + DEFAULT.most_raised)


def test_jitter_is_noise_only_where_packets_have_no_order():
    assert scored(1e-2, jitter=5e-3, order=0).score.max() == 0
    assert scored(1e-2, jitter=5e-3, order=4).score.min() > 2


def decide(*stretches):
    scores = np.concatenate([np.full(round(20 * seconds), score) for seconds, score in stretches])
    times, frames = np.arange(len(scores)) / 20, np.zeros(len(scores), SCORED)
    frames["score"] = scores
    found = Cusum(0, DEFAULT).push(np.column_stack([times, times + 0.05]), frames, final=True)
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
