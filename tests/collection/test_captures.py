import json

import numpy as np

from csiwatch import Interval
from csiwatch.collection.captures import captures_in
from csiwatch.formats.labels import Labels, Span, write_labels


def test_a_folders_json_captures_are_found_among_its_settings_and_labels(tmp_path):
    packets = [{"time": n / 50, "csi": row} for n, row in enumerate(np.eye(52).tolist())]
    (tmp_path / "hall.json").write_text(json.dumps(packets, indent=2))
    (tmp_path / "setup.json").write_text(json.dumps({"channel": 6, "antennas": [1, 2, 3]}))
    spans = [Span(Interval(n, n + 0.5)) for n in range(600)]
    write_labels(tmp_path / "labels.json", [Labels("hall.json", spans)])
    assert captures_in(tmp_path) == [str(tmp_path / "hall.json")]
