import numpy as np
import pytest

from csiwatch import Recording
from csiwatch.motion.paper import analyse
from csiwatch.plots import panels, paper_method, save
from csiwatch.simulation import trial


def panel_for(times):
    _, (panel,), _ = panels.time_panels(Recording(np.ones((len(times), 1)), times), ["only"])
    return panel


@pytest.mark.parametrize("rate", [2, 1000])
def test_a_curve_keeps_its_peak_and_breaks_at_a_gap(rate):
    times = np.r_[0 : 40 : 1 / rate, 60 : 100 : 1 / rate]
    values = np.zeros(len(times))
    values[len(times) // 4] = 7
    panel = panel_for(times)
    panels.draw_curve(panel, times, values, label="score")
    x, y = panel.lines[0].get_data()
    (gap,) = np.flatnonzero(np.isnan(y))
    assert len(x) < 4000
    assert (x[gap - 1], x[gap + 1]) == pytest.approx((40, 60), abs=0.5)
    assert (np.nanmax(y), x[np.nanargmax(y)]) == pytest.approx((7, 20), abs=0.1)


@pytest.mark.parametrize("rate", [10, 1000])
def test_an_image_is_placed_by_time_and_empty_in_a_gap(rate):
    times = np.r_[0 : 40 : 1 / rate, 60 : 100 : 1 / rate]
    panel = panel_for(times)
    panels.draw_image(panel, times, times[None], limits=(0, 100), label="")
    (shown,) = panel.images[0].get_array()
    expected = np.linspace(0, 100, len(shown))
    assert shown.mask.mean() == pytest.approx(0.2, abs=0.005)
    assert abs(shown - expected).max() < 0.2


def test_the_papers_figure_shows_its_threshold_and_intervals(tmp_path):
    recording = trial(0, faults=False).record()
    analysis = analyse(recording)
    figure = paper_method.draw(recording, analysis)
    result, histogram = figure.axes[2], figure.axes[4]
    shaded = [path.get_extents().intervalx for path in result.collections[0].get_paths()]
    np.testing.assert_allclose(shaded, [(i.start, i.end) for i in analysis.intervals])
    assert histogram.lines[0].get_ydata()[0] == analysis.threshold
    save(figure, tmp_path / "a.pdf", title=r"$\broken$.dat")
    assert (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")
