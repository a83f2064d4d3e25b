import numpy as np
import pytest

from csiwatch import Interval, Recording
from csiwatch.formats.labels import Span
from csiwatch.plots.signals import draw
from csiwatch.simulation import trial


def titles(figure):
    return [title for panel in figure.axes if (title := panel.get_title(loc="left"))]


def test_the_doppler_panel_shows_an_echo_at_its_time_and_shift():
    times = np.arange(1000) / 100
    csi = np.ones((1000, 30, 2), complex) * [1, 2]
    csi[600:, :, 0] += 0.2 * np.exp(2j * np.pi * -20 * times[600:, None])
    figure = draw(Recording(csi, times), [Span(Interval(6, 10), "$leaves")])
    assert [title.split()[1].strip(",") for title in titles(figure)] == [
        "Labels",
        "Amplitude",
        "Sanitised",
        "Doppler",
    ]
    image = figure.axes[3].images[0]
    start, end, low, high = image.get_extent()
    rows, columns = (values := image.get_array()).shape
    row, column = np.unravel_index(values.argmax(), values.shape)
    assert low + (row + 0.5) / rows * (high - low) == pytest.approx(-20, abs=1)
    assert start + column / columns * (end - start) > 6


def test_amplitudes_have_no_phase_panel():
    amplitudes = np.random.default_rng(0).uniform(1, 2, (50, 8))
    assert titles(draw(Recording(amplitudes, rate=10))) == [
        "(a) Amplitude",
        "(b) Doppler, without a sign",
    ]


def test_the_command(cli, tmp_path):
    trial(0).write(capture := tmp_path / "a.dat", truth=tmp_path / "truth.csv")
    ran = cli("plot", capture, "-o", tmp_path / "a.svg", "--labels", tmp_path / "truth.csv")
    assert ran.status == 0
    assert "person 0 walking" in (tmp_path / "a.svg").read_text()
    assert "no packets then" in cli("plot", capture, "-o", tmp_path / "a.png", "--start", 99).err
