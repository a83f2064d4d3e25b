import csiread
import numpy as np
import pytest

import csiwatch
from csiwatch.formats.labels import read_labels
from csiwatch.simulation import Home, trial
from csiwatch.simulation.writers import espectre_datagrams, espectre_records, ruview_datagrams


def test_csiread_decodes_the_intel_log(tmp_path):
    scene = trial(0, rate=300)
    scene.write(tmp_path / "a.dat")

    log = csiread.Intel(str(tmp_path / "a.dat"), 3, 1, if_report=False)
    log.read()

    recording = scene.record()
    assert np.array_equal(log.csi, recording.csi)
    assert (log.timestamp_low - log.timestamp_low[0]) / 1e6 == pytest.approx(recording.times)
    assert log.get_total_rss() == pytest.approx(recording.rssi, abs=0.6)


@pytest.mark.parametrize("radio", ["intel", "esp32"])
def test_a_capture_reads_back_across_the_wrap_of_its_clock(tmp_path, radio):
    scene = Home(3, radio=radio, rate=4).timeline(2**32 / 1e6 + 60, pause_s=(500, 600))
    scene.write(tmp_path / "new" / "capture", truth=tmp_path / "truth.json")

    read, simulated = csiwatch.read(tmp_path / "new" / "capture"), scene.record()

    assert np.array_equal(read.csi, simulated.csi)
    assert np.array_equal(read.subcarriers, simulated.subcarriers)
    assert np.abs(read.times - simulated.times).max() < 1e-6
    (truth,) = read_labels(tmp_path / "truth.json")
    assert truth.file == "capture"
    assert [span.label for span in truth.spans[:2]] == ["person 0 walking", "person 1 walking"]
    starts = [span.interval.start for span in truth.spans]
    assert starts == pytest.approx([interval.start for interval in scene.truth], abs=1e-3)


@pytest.mark.parametrize("write", [ruview_datagrams, espectre_datagrams, espectre_records])
def test_the_datagrams_of_wireless_boards_read_back(tmp_path, write):
    simulated = Home(3, radio="esp32", rate=20).timeline(20).record()
    datagrams = list(write([simulated[:100], simulated[100:]]))
    (tmp_path / "capture").write_bytes(b"".join(datagrams))

    read = csiwatch.read(tmp_path / "capture", rate=20)

    assert len(datagrams) == len(simulated)
    shared = np.isin(read.subcarriers, simulated.subcarriers)
    assert np.array_equal(read.csi[:, shared], simulated.csi)
    assert not read.csi[:, ~shared].any()
