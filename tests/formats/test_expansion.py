"""Small files that would cost much are refused before they do."""

import gzip

import numpy as np
import pytest
from scipy.io import savemat

from csiwatch import read
from csiwatch.errors import InputError
from csiwatch.formats import scratch

NOTHING = np.zeros((4000, 1000), np.uint8)


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("a.gz", lambda path: path.write_bytes(gzip.compress(NOTHING.tobytes() * 10))),
        ("a.npz", lambda path: np.savez_compressed(path, csi=NOTHING)),
        ("a.mat", lambda path: savemat(path, {"csi": NOTHING}, do_compression=True)),
    ],
)
def test_compressed_nothing_is_refused(tmp_path, monkeypatch, name, save):
    monkeypatch.setattr(scratch, "_ALWAYS_UNPACKED_BYTES", 1 << 20)
    save(tmp_path / name)
    with pytest.raises(InputError, match="unpacks to over 100 times"):
        read(tmp_path / name)
