import json
import re

import numpy as np
import pytest

import csiwatch
from tests.formats import encoders as e


@pytest.fixture
def describe(cli, tmp_path):
    def run(*parts, options=()):
        (tmp_path / "capture").write_bytes(b"".join(parts))
        result = cli("info", tmp_path / "capture", "--json", *options)
        assert result.status == 0
        return json.loads(result.out)

    return run


def test_the_figures_of_a_capture(describe, cli, tmp_path):
    clocks = np.r_[0:2_000_000:10_000, 5_000_000:6_000_001:10_000]
    _, records, _ = e.records("intel5300", clocks, senders=[e.ADA] * 300 + [e.BOB])
    facts = describe(*records, b"cut")
    expected = {
        "format": "intel5300",
        "packets": 301,
        "packets_used": 300,
        "duration_s": 5.99,
        "rate_hz": 100,
        "subcarriers": 30,
        "rx": 3,
        "tx": 1,
        "senders": {e.ADA: 300, e.BOB: 1},
        "gaps": [{"start_s": 1.99, "end_s": 5}],
        "skipped": {"stray or cut bytes": 3},
    }
    assert {name: facts[name] for name in expected} == expected
    assert ["about 3.0 s" in advice for advice in facts["advice"]] == [True]
    assert "gaps         2.0-5.0 s\n" in cli("info", tmp_path / "capture").out


def test_every_whole_packet_is_accounted_for(describe):
    _, lines, _ = e.records("esp32", range(0, 100_000, 10_000), senders=[e.ADA] * 8 + [e.BOB] * 2)
    narrow = e.esp32(e.random_csi(20), 200_000)
    facts = describe(lines[0], lines[0], *lines, narrow, lines[1][:150])
    assert (facts["packets"], facts["packets_used"]) == (13, 8)
    assert facts["skipped"] == {
        "damaged records": 1,
        "repeated packets": 2,
        "packets on other subcarriers": 1,
    }


def test_a_good_capture_gets_no_advice(describe):
    assert describe(*e.records("intel5300", range(0, 2_500_000, 12_500))[1])["advice"] == []


def test_advice_on_a_low_rate_and_a_dead_antenna(describe):
    csi = np.round(e.random_csi(30, 30, 3, 1) * np.array([[1], [0.03], [1]]))
    rate, antenna = describe(*(e.intel(it, 200_000 * n) for n, it in enumerate(csi)))["advice"]
    assert "5.0 packets a second" in rate
    assert "Antenna 2" in antenna


def test_advice_on_a_slow_serial_line_and_a_stuck_radio(describe):
    pairs = e.spread(e.random_csi(52), e.LEGACY, 64)
    step = len(e.esp32(pairs, 10**6)) * 10 / 115_200
    advice = describe(*(e.esp32(pairs, round(1e6 * n * step)) for n in range(100)))["advice"]
    assert "115200 baud" in advice[1]
    assert "stuck" in advice[2]


def test_a_file_without_a_clock_is_still_described(describe):
    _, records, _ = e.records("intel5300", [4] * 11)
    facts = describe(*records)
    assert (facts["packets"], facts["duration_s"], facts["rate_hz"]) == (11, None, None)
    assert "--rate" in facts["advice"][0]
    assert describe(*records, options=["--rate", 2])["duration_s"] == 5


@pytest.mark.parametrize("name", ["empty", "missing", "."])
def test_bad_input_gets_one_line(cli, tmp_path, name):
    (tmp_path / "empty").touch()
    result = cli("info", tmp_path / name)
    assert (result.status, result.out, result.err.count("\n")) == (1, "", 1)
    assert str(tmp_path / name) in result.err


def test_the_library_names_a_keyword_and_the_command_a_flag(cli, tmp_path):
    np.save(file := tmp_path / "rate=9.npy", np.random.default_rng(0).uniform(1, 9, (200, 30)))
    with pytest.raises(csiwatch.InputError, match=r"with rate=$"):
        csiwatch.read(file)
    assert re.search(r"rate=9\.npy: .* with --rate$", cli("segment", file).err, re.MULTILINE)
