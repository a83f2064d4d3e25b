import shutil

import pytest

from csiwatch import Site
from tests.identity.walkers import walks


@pytest.fixture(scope="session")
def home(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("site") / "home")
    site.enroll_walk("Ada", *walks(0, 10))
    site.enroll_walk("Benedikta", *walks(1, 10))
    return site


@pytest.fixture
def site(home, tmp_path):
    """Walker 0 is Ada, and walker 1 is Benedikta."""
    return Site(shutil.copytree(home.folder, tmp_path / "home"))
