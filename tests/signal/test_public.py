import doctest
import inspect
from contextlib import suppress
from itertools import product

import csiread
import numpy as np
import pytest

import csiwatch
from benchmarks.signals import hurried, lap_checks, true_approach
from benchmarks.speed.signals import PAIRS
from csiwatch import InputError, Recording, signal
from csiwatch.formats import write
from csiwatch.simulation import Home, trial
from tests.signal import naive

FUNCTIONS = [getattr(signal, name) for name in signal.__all__]


@pytest.fixture(scope="module")
def scene():
    return trial(1, action="walking", rate=200)


@pytest.fixture(scope="module")
def walk(scene):
    return scene.record()


@pytest.fixture(scope="module")
def capture(scene, tmp_path_factory):
    scene.write(path := tmp_path_factory.mktemp("signal") / "walk.dat")
    return path


def call(function, given):
    return function(given, 50) if function is signal.resample else function(given)


@pytest.mark.parametrize("function", FUNCTIONS, ids=signal.__all__)
def test_each_function_has_an_example_that_runs(function):
    (example,) = doctest.DocTestFinder().find(
        function, globs=vars(inspect.getmodule(function)) | {}
    )
    assert example.examples
    assert not doctest.DocTestRunner().run(example).failed


@pytest.mark.parametrize("function", FUNCTIONS, ids=signal.__all__)
def test_a_path_and_its_chunks_give_what_the_recording_gives(function, capture):
    results = [
        call(function, it) for it in (csiwatch.read(capture), capture, csiwatch.stream(capture))
    ]
    values = [it.csi if isinstance(it, Recording) else it for it in results]
    np.testing.assert_equal(values[1:], values[:1] * 2)


@pytest.mark.parametrize("function", FUNCTIONS, ids=signal.__all__)
@pytest.mark.filterwarnings("error")
def test_barren_input_gives_a_result_or_a_clear_error(function):
    for packets, shape, fill in product([0, 1, 2, 7, 300], [(1,), (30, 2, 2)], [0, 1j, np.nan]):
        with suppress(InputError):
            found = call(function, Recording(np.full((packets, *shape), fill), rate=100))
            assert found is None if function in (signal.cadence, signal.breathing) else len(found)


def test_intel_scaling_is_csireads(capture, real_data):
    for file in (capture, real_data / "formats/intel5300/wiar_mixed_streams.dat"):
        theirs = csiread.Intel(str(file), 3, 3, if_report=False)
        theirs.read()
        ours = np.asarray(signal.amplitude(file))
        expected = np.abs(theirs.get_scaled_csi())[:, :, :, : ours.shape[3]]
        np.testing.assert_allclose(ours, expected, rtol=0.01)


def test_only_raw_intel_captures_are_scaled_unasked(walk):
    np.testing.assert_array_equal(signal.amplitude(walk), np.abs(walk.csi))
    np.testing.assert_allclose(
        signal.amplitude(walk, scaled=True), naive.scaled_amplitude(walk), 1e-4
    )


def test_phase_loses_the_line_of_each_packet_and_keeps_the_rest():
    rng, numbers = np.random.default_rng(0), np.r_[-26:-2, 3:27]
    bend = np.cos(numbers / 6)
    lines = rng.uniform(-0.9, 0.9, (40, 1)) * numbers + rng.uniform(-3, 3, (40, 1))
    found = signal.phase(Recording(np.exp(1j * (bend + lines)), rate=10, subcarriers=numbers))
    np.testing.assert_allclose(found.csi[..., 0, 0] - (bend - bend.mean()), 0, atol=1e-4)
    assert found.subcarriers.tolist() == numbers.tolist()


@pytest.mark.parametrize("name", PAIRS)
@pytest.mark.parametrize("quarter_turns", [False, True])
def test_the_functions_agree_with_the_benchmarks_plain_versions(name, quarter_turns):
    walk = Home(1, rate=200).walk(0).record()
    walk = walk[walk.csi.all(axis=(1, 2, 3))]  # a zero has no phase and gives no ratio
    if quarter_turns:
        turns = 1j ** np.random.default_rng(0).integers(0, 4, (len(walk), 1, 3, 1))
        walk = walk.with_values(walk.csi * turns)
    ours, plain = (function(walk) for function in PAIRS[name])
    if name == "doppler":
        np.testing.assert_allclose(ours.times, plain[0])
        np.testing.assert_allclose(ours.hertz, plain[1], atol=1e-9)
        np.testing.assert_allclose(ours.power, plain[2], rtol=0.01)
    elif name == "phase":  # in a deep fade, the two may unwrap differently
        assert np.isclose(ours, plain, atol=1e-3).mean() > 0.99
    else:
        values = np.asarray(ours.values if name == "speed" else ours)
        assert values.any()
        np.testing.assert_allclose(values.reshape(np.shape(plain)), plain, rtol=1e-4, atol=1e-3)


def test_a_zero_keeps_the_last_ratio_and_a_packet_without_an_antenna_is_left_out():
    csi = np.random.default_rng(0).normal(3, 0.1, (200, 30, 4)).view(complex)
    expected = csi[:, :, 0] / csi[:, :, 1]
    for packet in range(5, 200, 5):  # at every place in a block
        csi[packet, 7, packet % 2] = 0 if packet < 100 else np.nan
        expected[packet, 7] = expected[packet - 1, 7]
    csi[[33, 101, 102], :, 1] = 0
    found = signal.ratio(csi, antennas=(0, 1), rate=1)
    assert {*range(200)} - {*found.times} == {33, 101, 102}
    np.testing.assert_allclose(found.csi[..., 0, 0], expected[found.times.astype(int)], 1e-5)


def test_a_ratio_loses_a_radios_quarter_turns_but_not_a_fast_echos():
    slow, fast = (np.exp(1j * step * np.arange(200))[:, None] * np.ones(8) for step in (0.1, 1.0))
    jumps = 1j ** np.r_[0, np.random.default_rng(0).integers(0, 4, 199)][:, None]
    for heard, true in ((slow * jumps, slow), (fast, fast)):
        found = signal.ratio(np.dstack([heard, np.ones((200, 8))]), antennas=(0, 1), rate=100)
        np.testing.assert_allclose(found.csi[..., 0, 0], true, atol=1e-4)


def test_cleaning_and_resampling_keep_the_amplitudes_of_a_raw_capture(walk):
    for found in (signal.clean(walk), signal.resample(walk, 40)):
        assert np.abs(found.csi).mean() == pytest.approx(np.abs(walk.csi).mean(), rel=0.01)


def test_gaps_and_missing_antennas_are_not_filled_in():
    times = np.r_[0:100, 100_000:100_100] / 50
    csi = np.where(times < 9, 1.0, 5.0)[:, None, None] * np.ones((8, 2))
    csi[1::3, :, 1] = 0
    recording = Recording(csi, times)
    np.testing.assert_allclose(signal.clean(recording).csi[..., 0], csi, atol=1e-4)
    even = signal.resample(recording, 100)
    assert even.gaps() == recording.gaps()
    assert np.unique(even.csi.round(4)).tolist() == [1, 5]
    assert len(signal.doppler(recording).times) < 100


def test_doppler_and_speed_are_the_simulators(scene, walk):
    times, speeds, _ = signal.speed(walk, carrier_hz=5.32e9)
    _, hertz, power = signal.doppler(walk)
    true = true_approach(scene, times)
    fast = np.abs(true) > 0.3
    assert np.median(np.abs(hertz[power.argmax(axis=1)] * 0.0564 / 2 - true)[fast]) < 0.2
    assert np.median(np.abs(speeds - np.abs(true))[fast]) < 0.2
    assert not speeds[times < scene.truth[0].start - 0.3].any()


def test_one_antenna_gives_the_size_of_the_shift_without_a_sign():
    times = np.arange(400) / 100
    csi = 1 + 0.1 * np.exp(-2j * np.pi * 14 * times[:, None] + 1j * np.linspace(0, 5, 52))
    _, hertz, power = signal.doppler(Recording(csi, times))
    assert hertz[0] == 0
    assert hertz[power.mean(axis=0).argmax()] == pytest.approx(14)


def test_cadence_is_the_walkers_and_follows_the_clock():
    home = Home(1, rate=200)
    for person in range(3):
        walks = [home.walk(person, take=take).record() for take in range(3)]
        found = signal.cadence(walks)
        assert found == pytest.approx(home.person(person).cadence, rel=0.05)
        assert signal.cadence([hurried(it, 1.2) for it in walks]) == pytest.approx(
            1.2 * found, 0.02
        )


@pytest.mark.parametrize("radio", ["intel", "esp32"])
def test_an_empty_room_has_no_cadence(radio):
    rooms = [Home(seed, radio=radio).timeline(12, people=[], fan=seed < 3) for seed in range(6)]
    assert {signal.cadence(room.record()) for room in rooms} == {None}


def test_real_laps(real_data):
    laps = [
        [*map(csiwatch.read, lap.iterdir())] for lap in (real_data / "three-receivers").iterdir()
    ]
    found = [[it for link in lap if (it := signal.cadence(link))] for lap in laps]
    assert sum(map(len, found)) >= 0.6 * 24
    for lap, each in zip(laps, found, strict=True):
        assert each == pytest.approx([signal.cadence(lap)] * len(each), rel=0.025)
    left_over, nearness = np.transpose([lap_checks(link) for lap in laps for link in lap])
    assert np.median(left_over) < 0.2
    assert np.mean(nearness > 0) > 0.85


def test_resampling_a_file_without_a_clock_gives_advice_that_can_be_followed(tmp_path):
    np.save(path := tmp_path / "a.npy", np.random.default_rng(0).uniform(1, 2, (201, 30)))
    with pytest.raises(InputError, match=r"with rate= to read\(\), and resample"):
        signal.resample(path, 50)
    assert len(signal.resample(csiwatch.read(path, rate=100), 50)) == 101


def test_a_receiver_with_20_db_more_noise_has_amplitudes_a_tenth_as_large():
    weak = csiwatch.Recording(np.full((5, 30), 400 + 300j), rate=100, rssi=np.full(5, -90))
    usual, noisy = (signal.amplitude(weak, scaled=True, noise_dbm=it).csi for it in (-92, -72))
    np.testing.assert_allclose(noisy, usual / 10, rtol=0.01)


@pytest.mark.parametrize("suffix", [".npz", ".mat"])
def test_speed_uses_the_channel_that_a_capture_states(tmp_path, suffix):
    text = b"".join(Home(0, radio="esp32").walk(0).capture())
    (tmp_path / "6.csv").write_bytes(text)
    (tmp_path / "36.csv").write_bytes(text.replace(b",-95,0,6,0,", b",-95,0,36,0,"))
    low, high = signal.speed(tmp_path / "6.csv"), signal.speed(tmp_path / "36.csv")
    assert (low.carrier_hz, high.carrier_hz) == (2.437e9, 5.18e9)
    assert high.values.max() == pytest.approx(low.values.max() * 2437 / 5180)
    assert high.values.any()
    write(converted := tmp_path / f"36{suffix}", csiwatch.read(tmp_path / "36.csv"))
    assert signal.speed(converted).carrier_hz == 5.18e9
