import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

from csiwatch.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def real_data():
    """The folder of public recordings, which are not part of the project."""
    if not DATA.is_dir():
        pytest.skip("the real recordings are not beside this checkout")
    return DATA


@pytest.fixture
def cli(monkeypatch, capsys):
    """Runs the command in this process; returns its `status`, `out` and `err`."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["csiwatch", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(status=stop.value.code or 0, out=out, err=err)

    return run
