import os
import shutil

import pytest

import csiwatch
from csiwatch.live import monitor
from tests.live import parts


@pytest.fixture(autouse=True)
def no_secrets(monkeypatch):
    """The developer's own webhook and passwords stay out of the tests."""
    for name in [name for name in os.environ if name.startswith("CSIWATCH_")]:
        monkeypatch.delenv(name)


@pytest.fixture
def no_farewell(monkeypatch):
    monkeypatch.setattr(monitor, "FAREWELL_S", 0.0)


@pytest.fixture
def receiver():
    with parts.Receiver() as server:
        yield server
        server.shutdown()


@pytest.fixture
def broker(tmp_path):
    mosquitto = parts.Mosquitto(tmp_path)
    yield mosquitto
    mosquitto.close()


@pytest.fixture(scope="session")
def _enrolled_site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    walks = [parts.home().walk(0, take=take).record() for take in range(10)]
    csiwatch.Site(folder).enroll("Ada", walks)
    return folder


@pytest.fixture
def site(_enrolled_site, tmp_path):
    """A site in which person 0 of the simulated home is Ada."""
    return shutil.copytree(_enrolled_site, tmp_path / "site")
