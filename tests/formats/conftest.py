import numpy as np
import pytest

from csiwatch.formats import read, stream
from csiwatch.recording import Recording


@pytest.fixture(scope="session")
def read_bytes(tmp_path_factory):
    """Reads bytes as a file, and checks that `stream` gives the same."""
    path = tmp_path_factory.mktemp("formats") / "capture"

    def run(*parts, **options):
        path.write_bytes(b"".join(parts))
        whole, joined = read(path, **options), Recording.join(list(stream(path, **options)))
        np.testing.assert_array_equal(joined.csi, whole.csi)
        np.testing.assert_array_equal(joined.times, whole.times)
        assert joined.source == whole.source
        return whole

    return run
